"""Captures of every format version open whole. The figures are those of tests/samples/sample.c."""

import re
import shutil

import pytest
from support.harness import MIB, ROOT, find_space, gpumemtrace, read_report, total

SAMPLES = ROOT / "tests/samples"


@pytest.fixture(params=sorted(path.name for path in SAMPLES.glob("v*")))
def sample(request, tmp_path):
    return shutil.copytree(SAMPLES / request.param, tmp_path / "run")


def test_every_version_has_a_sample():
    header = (ROOT / "common/capture/format.h").read_text()
    (current,) = re.findall(r"CAPTURE_VERSION = (\d+)", header)
    for version in range(1, int(current) + 1):
        (capture,) = (SAMPLES / f"v{version}").glob("*.gmt")
        assert int.from_bytes(capture.read_bytes()[8:12], "little") == version


def test_spaces_and_names(sample):
    (process,) = read_report(sample)["processes"]
    assert (process["ended"], process["exit_status"]) == ("exit", 3)
    device = find_space(process, "device", 0)
    assert (device["peak_bytes"], device["live_bytes"]) == (120 * MIB, 100 * MIB)
    assert total(device, "hold_device", "bytes_at_peak") == 120 * MIB
    assert total(find_space(process, "host"), "hold_host", "live_bytes") == 12345
    held = {"pinned": MIB, "managed": 2 * MIB, "pool": 5000}
    assert {kind: find_space(process, kind)["live_bytes"] for kind in held} == held
    assert 8192 in [site["live_bytes"] for site in find_space(process, "mmap")["sites"]]
    assert find_space(process, "pool")["sites"][0]["category"] == "gradient"


def test_gpu_records(sample):
    (process,) = read_report(sample)["processes"]
    owners = {row["owner"]: row["bytes"] for row in process["devices"][0]["breakdown"]}
    assert (owners["program"], owners["CUDA context"]) == (120 * MIB, 400 * MIB)
    assert [(oom["requested_bytes"], oom["recovered"]) for oom in process["ooms"]] == [
        (1 << 40, False)
    ]
    assert [error["kind"] for error in process["errors"]] == ["double_free"]
    assert [(k["name"], k["launches"]) for k in process["kernels"]] == [("scale(float*)", 3)]
    assert process["probe"]["kernels_in_flight"] == 3
    (scope,) = process["scopes"]
    assert (scope["label"], scope["usage"]["device"]["peak_increase_bytes"]) == ("step", 20 * MIB)


def test_event_log(sample):
    events = gpumemtrace("report", "--format", "events", "--space", "device", sample).stdout
    assert re.findall(r'"action": ?"(\w+)"', events) == ["Alloc", "Alloc", "Free"]


def test_session_file(sample):
    (session,) = sample.glob("*.gmts")
    (process,) = read_report(session)["processes"]
    assert find_space(process, "host")["total_bytes"] == 12345
