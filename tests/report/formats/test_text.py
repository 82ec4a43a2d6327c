"""The text report, and the figures behind its first screen."""

import os
import pty
import re
import subprocess
from pathlib import Path

import pytest
from support.captures import MS, OOM_A, PEAK, SECOND, Capture, record, training_run
from support.harness import (
    COMMAND,
    GIB,
    MIB,
    TESTS,
    environment,
    find_space,
    gpumemtrace,
    program,
    read_report,
    sites_in,
    text_report,
)
from support.reports import section

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture
def training(tmp_path):
    training_run().write(tmp_path, status=1)
    return tmp_path


def owners(holder):
    return {share["owner"]: share["bytes"] for share in holder["breakdown"]}


def test_the_first_screen_says_who_holds_the_gpu(training):
    text = text_report(training)
    assert text.startswith(
        "gpumemtrace: python train.py (pid 100) exited with status 1 after 10.0s"
    )
    assert section(text, "GPU 0").startswith(
        'GPU 0, Test GPU: peak 75.0 GiB of 80.0 GiB at 2.0s, in "step/forward" '
        "60.0 GiB torch tensors 12.0 GiB torch cache, unused 2.0 GiB libnccl "
        "512.0 MiB CUDA context (measured) 256.0 MiB loaded kernels (measured) "
        "256.0 MiB unexplained 75.0 GiB in all, as the driver counts it; "
        "this process allocated 74.0 GiB"
    )
    assert text.splitlines()[2] == "Out of GPU memory, because of fragmentation"
    assert max(map(len, text.splitlines()[:-1])) <= 100


def test_the_post_mortem(training):
    post_mortem = section(text_report(training), "Out of memory")
    for part in (
        "torch asked for 8.0 GiB; 5.0 GiB free, largest gap in its cache 3.0 GiB",
        "attention (model.py:88) via softmax (functional.py:5) < Block.forward (model.py:140)",
        "Held then, by site: 30.0 GiB 60% 1 block attention",
        "50.0 GiB torch tensors 22.0 GiB torch cache, unused",
        "30.0 GiB 3.0s old attention",
    ):
        assert part in post_mortem


def test_the_other_sections(training):
    text = text_report(training)
    tensors = section(text, "Held at the peak, torch tensors on GPU 0: 60.0 GiB")
    assert "(inferred): parameter 20.0 GiB, activation 40.0 GiB" in tensors
    assert section(text, "Held at the peak, GPU 0 outside torch: 2.0 GiB")
    assert "cuMemFree of 0x7f00 (2 times)" in section(text, "Double free")
    assert "60.0 GiB +40.0 GiB +1.0 GiB 3 step/forward" in section(text, "Scopes, pool:torch")
    assert "1,234 gemm: grid 8, block 256" in section(text, "Kernels")
    assert "3.0 GiB host to device, in 2 copies" in section(text, "Transfers")
    assert "A note for the reader." in section(text, "Notes")


def test_each_breakdown_adds_up_or_is_unknown(training):
    (process,) = read_report(training)["processes"]
    (device,), (oom,) = process["devices"], process["ooms"]
    for moment, tensors in ((device, 60 * GIB), (oom, 50 * GIB)):
        assert sum(owners(moment).values()) == moment["used_bytes"] == 75 * GIB
        assert owners(moment)["torch tensors"] == tensors
    assert device["at_end"]["used_bytes"] is None
    assert owners(device["at_end"])["CUDA context"] is None
    at_end = section(text_report(training, "--at", "end"), "GPU 0")
    assert at_end.startswith("GPU 0, Test GPU: 74.0 GiB of 80.0 GiB allocated at exit")
    assert "unknown CUDA context" in at_end


@pytest.mark.parametrize(
    ("polled", "level", "source"),
    [
        (1500, "peak about 4.0 GiB", "estimated from the driver's count at 1.5s"),
        (2001, "peak 4.0 GiB", "as the driver counts it"),
    ],
)
def test_a_total_is_an_estimate_if_blocks_came_after_its_poll(tmp_path, polled, level, source):
    capture = Capture()
    gpu = capture.gpu()
    gpu.change(1 * SECOND, capture.line("first"), 1 * GIB)
    gpu.change(2 * SECOND, capture.line("second"), 2 * GIB)
    gpu.mark(OOM_A, 3 * SECOND)
    capture.add("oom", id=1, kind=2, time_ns=3 * SECOND, mark=OOM_A)
    figures = {"held_bytes": 3 * GIB, "context_bytes": GIB, "used_bytes": 4 * GIB}
    for mark, time in ((PEAK, 2 * SECOND), (OOM_A, 3 * SECOND)):
        capture.add("breakdown", mark=mark, time_ns=time, polled_ns=polled * MS, **figures)
    capture.write(tmp_path)
    rows = section(text_report(tmp_path), "GPU 0")
    assert rows.startswith(f"GPU 0, Test GPU: {level} of 80.0 GiB at 2.0s")
    assert rows.endswith(f"4.0 GiB in all, {source}; this process allocated 3.0 GiB")
    (process,) = read_report(tmp_path)["processes"]
    for moment in (*process["devices"], *process["ooms"]):
        assert moment["used_estimated"] == (polled < 2000)


@pytest.mark.parametrize(
    ("library", "less", "rows"),
    [
        ("libnccl.so.2", 512, "GPU 0 was held as shown above."),
        ("libnccl.so.2", GIB, "3.0 GiB libnccl"),
        ("libcudnn.so.9", 0, "4.0 GiB libcudnn"),
    ],
)
def test_the_post_mortem_repeats_the_owners_only_if_they_differ(tmp_path, library, less, rows):
    capture = Capture()
    gpu, main = capture.gpu(), ("main", "/project/train.py", 9)
    first = capture.stack("libnccl.so.2", main)
    gpu.change(1 * SECOND, first, 4 * GIB)
    gpu.change(2 * SECOND, first, -4 * GIB)
    gpu.change(3 * SECOND, capture.stack(library, main), 4 * GIB - less)
    gpu.mark(OOM_A, 4 * SECOND)
    capture.add("oom", id=1, kind=2, time_ns=4 * SECOND, mark=OOM_A)
    capture.write(tmp_path)
    assert rows in section(text_report(tmp_path), "Out of memory")


def test_owners_come_from_the_stack(tmp_path):
    capture = Capture()
    gpu = capture.gpu()
    stacks = [
        ("libcuda.so.1", "libcudart.so.13", "/project/app", "libc.so.6"),
        ("libcublasLt.so.12", "libcublas.so.12", "/project/app"),
        ("libcudnn_ops.so.9", "/project/app"),
        ("libffi.so.8", "libpython3.12.so.1.0", ("main", "a.py", 1)),
        ("/env/site-packages/cupy/memory.cpython-312.so", "libpython3.12.so.1.0"),
    ]
    for number, stack in enumerate(stacks):
        gpu.change(SECOND, capture.stack(*stack), 1 << number)
    capture.write(tmp_path)
    found = owners(read_report(tmp_path)["processes"][0]["devices"][0])
    known = {owner: size for owner, size in found.items() if size}
    assert known == {"program": 1 + 8, "libcublas": 2, "libcudnn": 4, "cupy": 16}


def test_filters(training):
    def tensors(*filters):
        return find_space(read_report(training, *filters)["processes"][0], "pool")

    assert [site["bytes_at"] for site in tensors("--at", "oom")["sites"]] == [30 * GIB, 20 * GIB]
    assert tensors("--top", "1")["unlisted"] == {"bytes_at_peak": 20 * GIB, "live_bytes": 20 * GIB}
    for pattern in ("attention", "model.py:88", "Block.*ward", "nn/functional"):
        assert [site["live_bytes"] for site in tensors("--ignore", pattern)["sites"]] == [20 * GIB]
    assert len(tensors("--ignore", "project")["sites"]) == 2
    assert tensors("--scope", "step")["bytes_in_scope"] == 70 * GIB
    assert "70.0 GiB 100% 2 blocks attention" in section(
        text_report(training, "--scope", "forward"), 'Allocated, in "forward", Pool'
    )
    (process,) = read_report(training, "--space", "host")["processes"]
    assert ([space["kind"] for space in process["spaces"]], process["devices"]) == (["host"], [])


def test_estimates_and_cut_stacks_are_labelled(tmp_path):
    capture = Capture()
    host = capture.space("host")
    host.sampled = True
    for stack in (capture.stack(("deep", "a.py", 1), "cut"), *[capture.line("whole")] * 3):
        host.change(SECOND, stack, MIB)
    capture.gpu().change(SECOND, capture.line("texture"), MIB, tag=6)
    capture.write(tmp_path)
    text = text_report(tmp_path)
    assert section(text, "Host (sampled, so estimated)")
    assert "texture (app.py:7) (size estimated)" in text
    notes = section(text_report(tmp_path, "--space", "host"), "Notes")
    assert "25% of the peak of host has a stack that was cut short" in notes
    assert "GPUMEMTRACE_UNWIND=libunwind" in notes


def test_short_stacks_that_hold_much_get_a_note(tmp_path):
    capture = Capture(host_mode=3)
    host = capture.space("host")
    host.change(SECOND, capture.stack(("parse", "a.py", 1), "short"), MIB)
    host.change(SECOND, capture.line("whole"), 3 * MIB)
    capture.write(tmp_path)
    notes = section(text_report(tmp_path), "Notes")
    assert "25% of the peak of host is in rows marked [short stack]" in notes
    assert "GPUMEMTRACE_HOST=exact" in notes


def test_stacks_start_at_the_users_code(profile):
    run = profile(program(TESTS / "report/programs/sites.cpp", "-O2"), report="stderr")
    host = section(run.stderr, "Host:")
    for item in ("char", "long"):
        assert re.search(
            rf"2.0 MiB \d+% 1 block shop::Cart<{item}>::fill \(sites.cpp:\d+\) <", host
        )
    for plumbing in ("std::", "operator new", "__libc_start", "_start"):
        assert plumbing not in host
    assert "via fopen" in text_report(run.directory, "--top", "20")


def test_pytorchs_allocator_is_folded_away_like_any_other(profile):
    run = profile(program(PROGRAMS / "caching_allocator.cpp", "-std=c++17"))
    assert sites_in(run.space("host"), "c10::cuda::CUDACachingAllocator::take")
    folded = text_report(run.directory, "--format", "folded")
    assert re.search(r"^main \(caching_allocator.cpp:\d+\) 1234567$", folded, re.MULTILINE)


def test_ten_thousand_sites_fit_one_screen(profile):
    run = profile(program(TESTS / "report/programs/many_sites.c"), "4", report="stderr")
    assert len(run.space("host")["sites"]) >= 10_000
    lines = run.stderr.splitlines()
    assert len(lines) < 45
    assert max(map(len, lines[1:-1])) <= 100


def on_terminal(stream, *arguments, env=None):
    """Gives the status of a report, and the start of what it wrote to a terminal on one stream."""
    ours, theirs = pty.openpty()
    streams = {"stdout": subprocess.DEVNULL, stream: theirs}
    variables = environment({"TERM": "dumb", **(env or {})})
    command = [COMMAND, "report", *arguments]
    status = subprocess.run(command, **streams, env=variables, check=False, timeout=60).returncode
    os.write(theirs, b"\n")
    written = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    return status, written.decode().strip()


@pytest.mark.parametrize("name", ["html", "pprof"])
def test_a_terminal_is_spared_what_it_cannot_show(training, name):
    assert on_terminal("stdout", "--format", name, training) == (2, "")


def test_huge_json_gets_a_hint_on_a_terminal(tmp_path):
    capture = Capture()
    capture.space("host")
    capture.gpu()
    capture.tail += (record("site", space=0, id=number) for number in range(100_001))
    capture.write(tmp_path)
    status, hint = on_terminal("stderr", "--format", "json", tmp_path)
    assert (status, len(hint.splitlines())) == (0, 1)
    assert re.search("100,001 sites .* --top N or --space", hint)
    for fewer in (("--top", "5"), ("--space", "device")):
        assert on_terminal("stderr", "--format", "json", *fewer, tmp_path) == (0, "")
    assert gpumemtrace("report", "--format", "json", tmp_path).stderr == ""


@pytest.mark.parametrize(("no_color", "coloured"), [(None, True), ("1", False)])
def test_colour_only_on_a_terminal(training, no_color, coloured):
    assert "\x1b" not in text_report(training)
    variables = {"TERM": "xterm", "NO_COLOR": no_color}
    status, text = on_terminal("stdout", "--space", "host", training, env=variables)
    assert (status, "\x1b[1m" in text) == (0, coloured)


def test_imports_are_one_row_with_or_without_the_users_line(tmp_path):
    capture = Capture()
    host, loader = capture.space("host"), ("_load", "<frozen importlib._bootstrap>", 1)
    for line in (1, 2):
        module = ("<module>", "/env/lib/python3.12/site-packages/big/part.py", line)
        host.change(SECOND, capture.stack(module, loader, ("<module>", "app.py", 3)), MIB)
        host.change(SECOND, capture.stack(module, loader, "cut"), MIB)
    capture.write(tmp_path)
    rows = section(text_report(tmp_path), "Host:")
    assert "2 blocks <module> (app.py:3) via import" in rows
    assert "2 blocks inside Python's imports" in rows


def test_an_out_of_memory_can_lack_a_size(tmp_path):
    capture = Capture()
    capture.add("oom", id=1, kind=2, call="cuGraphLaunch", requested_bytes=None, mark=None)
    capture.gpu()
    capture.write(tmp_path)
    assert read_report(tmp_path)["processes"][0]["ooms"][0]["requested_bytes"] is None
    assert "cuGraphLaunch failed" in section(text_report(tmp_path), "Out of memory")
    assert "cuGraphLaunch failed" in gpumemtrace("top", tmp_path).stdout
    assert '"requested_bytes":null' in text_report(tmp_path, "--format", "perfetto")


def test_json_has_the_scope_spans_that_the_timelines_draw(tmp_path):
    capture = Capture()
    capture.add("scope", id=1, label="step", open_since_ns=None)
    capture.add("scope", id=2, parent=1, label="forward", open_since_ns=None)
    capture.add("scope_span", scope=1, thread=7, start_ns=1, end_ns=9)
    capture.add("scope_span", scope=2, thread=7, start_ns=2, end_ns=5)
    capture.write(tmp_path)
    inner = {"path": "step/forward", "thread": 7, "start_ns": 2, "end_ns": 5}
    outer = {"path": "step", "thread": 7, "start_ns": 1, "end_ns": 9}
    assert read_report(tmp_path)["processes"][0]["scope_spans"] == [outer, inner]
    assert read_report(tmp_path, "--scope", "forward")["processes"][0]["scope_spans"] == [inner]
