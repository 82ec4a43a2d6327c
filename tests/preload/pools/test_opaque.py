"""Pools that cannot be seen into, and POOLS=bypass. tests/apps has real libraries."""

import sys
from pathlib import Path

import pytest
from sim.simulator import SIM, simulate
from support import stacks
from support.answers import first_row, planted_line
from support.harness import MIB, cuda_headers, gpumemtrace, program, text_report, total

PROGRAMS = Path(__file__).parent / "programs"
# The names are those of the real libraries' files and symbols.
LIBRARIES = {
    "XLA's own pool": ("xla_cuda_plugin.so", "tsl BFCAllocator Extend DEVICE"),
    "TensorFlow's own pool": ("libtensorflow_framework.so", "tsl BFCAllocator Extend DEVICE"),
    "ONNX Runtime's arena": ("libonnxruntime_providers_cuda.so", "a b c DEVICE"),
    "RMM's pool": ("librmm.so", "rmm pool_memory_resource_impl expand_pool DEVICE"),
    "CUB's caching allocator": ("libmine.so", "cub CachingDeviceAllocator DeviceAllocate DEVICE"),
    "PyTorch's pinned cache": ("libtorch_cuda.so", "at CUDACachingHostAllocatorImpl grow PINNED"),
    "the jemalloc inside libstore": ("libstore.so", "a b pages_map MAPPING"),
    "the mimalloc inside libstore": ("libstore.so", "a b mi_os_prim_alloc MAPPING"),
}
SWITCHES = {
    "XLA_PYTHON_CLIENT_ALLOCATOR": "cuda_async",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "TF_GPU_ALLOCATOR": "cuda_malloc_async",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "PYTHONMALLOC": "malloc",
}
UNSET = dict.fromkeys(SWITCHES)


def grow(folder, file, words, *sizes, **options):
    names = zip(("SPACE", "CLASS", "METHOD", "TAKE"), words.split(), strict=True)
    flags = *(f"-D{name}={word}" for name, word in names), "-O0", f"-isystem{cuda_headers()}"
    library = program(PROGRAMS / "arena_library.cpp", *flags, SIM / "libcudart.so.13", name=file)
    caller = program(PROGRAMS / "first_caller.c", "-O0", library, f"-Wl,-rpath-link,{SIM}")
    return simulate(folder, caller, *sizes, gpu={"capacity": "1G"}, **options)


def opaque_findings(run):
    return [finding for finding in run.report["findings"] if finding["kind"] == "opaque_pool"]


@pytest.mark.parametrize(
    ("name", "library"),
    [*LIBRARIES.items(), ("ONNX Runtime's arena", ("libonnxruntime.so", "a BFCArena Extend HEAP"))],
)
def test_a_row_names_the_pool_and_not_its_caller(tmp_path, name, library):
    run = grow(tmp_path, *library, 200)
    (finding,) = run.report["findings"]
    assert finding["kind"] == "opaque_pool"
    assert name in finding["text"]
    assert finding["bytes"] == pytest.approx(200 * MIB, rel=0.02)
    text = text_report(run.directory)
    assert first_row(text).endswith(f"{name} (opaque)")
    assert "innocent" not in text.replace("by innocent", "").split("Context made")[0]


def test_a_small_pool_is_no_finding_and_other_code_is_no_pool(tmp_path):
    assert opaque_findings(grow(tmp_path, *LIBRARIES["XLA's own pool"], 10)) == []
    run = grow(tmp_path, "xla_cuda_plugin.so", "stream_executor Platform Allocate DEVICE", 200)
    assert "opaque" not in text_report(run.directory).replace(str(run.directory), "")


def test_running_out_names_the_line_that_asked_and_the_pool_that_holds(tmp_path):
    run = grow(tmp_path, *LIBRARIES["XLA's own pool"], 800, 400, status=1)
    text = run.report["findings"][0]["text"]
    assert planted_line(PROGRAMS / "first_caller.c") in text
    assert "800.0 MiB at XLA's own pool (opaque)" in text
    assert "GPUMEMTRACE_POOLS=bypass" in text


@pytest.mark.parametrize("option", ["--max-peak", "--max-live"])
def test_a_host_budget_does_not_pass_in_silence(tmp_path, option):
    run = grow(tmp_path, *LIBRARIES["the jemalloc inside libstore"], 200)
    tight, loose = (gpumemtrace("check", run.directory, option, f"host={n}M") for n in (100, 300))
    assert (tight.returncode, loose.returncode) == (2, 0)
    assert "the jemalloc inside libstore" in tight.stderr
    assert "the jemalloc inside libstore" in loose.stderr


SMALL_OBJECTS = """
import time
def make():
    return [(number, number + 0.5) for number in range(1_500_000)]
kept = make()
time.sleep(2)
"""


def test_the_small_objects_of_python(profile, tmp_path):
    (script := tmp_path / "rows.py").write_text(SMALL_OBJECTS)
    (finding,) = opaque_findings(profile(sys.executable, script, env=UNSET))
    assert "Python's pool of small objects" in finding["text"]
    assert "rows.py:4" in finding["text"]
    run = profile(sys.executable, script, env=UNSET, pools="bypass", host="exact")
    assert opaque_findings(run) == []
    (ignored,) = opaque_findings(profile(sys.executable, "-I", script, env=UNSET, pools="bypass"))
    assert "bypass did not turn it off" in ignored["text"]
    each = sum(map(sys.getsizeof, [(1000, 0.5), 1000, 0.5])) + 8
    assert total(run.space("host"), "make", "bytes_at_peak") == pytest.approx(
        1_500_000 * each, rel=0.1
    )


def test_the_mimalloc_of_free_threaded_python(profile, tmp_path):
    (script := tmp_path / "rows.py").write_text(SMALL_OBJECTS)
    run = profile(stacks.python("3.14t").executable, script, env=UNSET, pools="bypass")
    (finding,) = opaque_findings(run)
    assert "free-threaded Python's mimalloc" in finding["text"]


SHOW = f"import os; print(*(os.environ.get(name) or '-' for name in {list(SWITCHES)}))"


def test_bypass_sets_only_what_the_user_has_not(profile):
    assert profile(sys.executable, "-c", SHOW, env=UNSET).stdout == "- - - - -\n"
    env = {**UNSET, "ARROW_DEFAULT_MEMORY_POOL": "jemalloc"}
    run = profile("sh", "-c", f'"$0" -c "{SHOW}"; true', sys.executable, env=env, pools="bypass")
    assert run.stdout == "cuda_async false cuda_malloc_async jemalloc malloc\n"
    ours, theirs = run.report["processes"][-1]["notes"]
    assert [name for name in SWITCHES if name not in ours] == ["ARROW_DEFAULT_MEMORY_POOL"]
    assert theirs.endswith("set already: ARROW_DEFAULT_MEMORY_POOL=jemalloc.")


def test_a_free_threaded_child_still_starts(profile):
    start = "import subprocess, sys; subprocess.run(sys.argv[1:], check=True)"
    child = stacks.python("3.14t").executable
    run = profile(sys.executable, "-c", start, child, "-c", SHOW, env=UNSET, pools="bypass")
    assert run.stdout == "cuda_async false cuda_malloc_async system -\n"
