"""What scripts read from the release is still written: JSON keys, metrics and sample types."""

import gzip

import pytest
from release.surface import json_facts, make_runs, metrics, pinned
from support.harness import gpumemtrace


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return make_runs(tmp_path_factory.mktemp("runs"))


def test_json_keys_keep_their_names_types_and_words(runs):
    released, found = pinned("json"), set(json_facts(runs))
    assert sorted(released - found) == []

    def typed(facts):
        return {fact.split()[0] for fact in facts if " is " in fact and "always" not in fact}

    assert typed(found - released) & typed(released) == set(), "these keys have a new type"


def test_prometheus_metrics_keep_their_names_types_and_labels(runs):
    assert sorted(pinned("metrics") - set(metrics(runs))) == []


@pytest.mark.parametrize(
    ("filters", "sample_type"),
    [
        (["--at", "5s"], "at_space"),
        (["--since", "1s"], "growth_space"),
        (["--scope", "step"], "scope_space"),
    ],
)
def test_pprof_keeps_its_sample_types_and_labels(runs, tmp_path, filters, sample_type):
    job, output = runs[2], tmp_path / "memory.pb.gz"
    assert gpumemtrace("report", "--format", "pprof", "-o", output, *filters, job).returncode == 0
    message = gzip.decompress(output.read_bytes())
    usual = [f"{a}_{b}" for a in ("peak", "inuse", "alloc") for b in ("space", "objects")]
    for name in [*usual, sample_type, "space", "pid", "rank"]:
        # An entry of the string table, which is field 6 of profile.proto.
        assert bytes([6 << 3 | 2, len(name)]) + name.encode() in message, name
