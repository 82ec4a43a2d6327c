"""Every route to the driver is seen, and each allocation is counted once."""

import sys
from pathlib import Path

import pytest
from scenarios.compare import ROUTES, SCENARIOS, device_of, differences, scenario, shares
from sim.simulator import SIM, simulate, strictly
from support.harness import LIBRARY, ROOT, execute, find_space, program
from support.tools import nvcc

PROGRAMS = Path(__file__).parent / "programs"

# What NVIDIA's runtime looks up for the calls that a profile cannot do without.
ESSENTIAL = {
    "cuMemAlloc_v2",
    "cuMemAllocPitch_v2",
    "cuMemAllocManaged",
    "cuMemFree_v2",
    "cuMemHostAlloc",
    "cuMemFreeHost",
    "cuMemHostRegister_v2",
    "cuMemAllocAsync",
    "cuMemAllocAsync_ptsz",
    "cuMemFreeAsync",
    "cuMemFreeAsync_ptsz",
    "cuLaunchKernel",
    "cuLaunchKernel_ptsz",
    "cuLaunchKernelEx",
    "cuGraphLaunch",
    "cuStreamSynchronize",
    "cuDevicePrimaryCtxRetain",
    "cuDevicePrimaryCtxReset",
}


@pytest.mark.parametrize("route", ROUTES)
def test_each_route_equals_the_ledger(tmp_path, route):
    run = strictly(tmp_path, *scenario("basics", route=route))
    assert run.differences() == {}
    assert run.ledger["spaces"]["device:0"]["sites"]["leak_a_buffer"]["live_bytes"] > 0
    assert run.process["errors"] == []


@pytest.mark.parametrize("route", ROUTES)
def test_the_probe_gives_the_devices_memory(tmp_path, route):
    run = strictly(tmp_path, *scenario("basics", route=route), gpu={"context_bytes": "300M"})
    assert run.process["probe"] == run.ledger["probe"]


@pytest.mark.parametrize(
    "name", ["runtime-shared", "runtime-sim-static", "nvcc-shared", "nvcc-sim-static"]
)
def test_a_runtime_program_equals_the_ledger(tmp_path, name):
    if name.startswith("nvcc"):
        nvcc()
    run = strictly(tmp_path, SCENARIOS / name)
    assert run.ledger["spaces"] == run.book["spaces"]
    assert run.differences() == {}
    assert run.process["errors"] == []


def plugin(name, runtime):
    return program(PROGRAMS / "runtime_user.c", str(SIM / runtime), name=name)


def test_three_runtimes_in_one_process_keep_their_own_state_and_owners(tmp_path):
    plugins = [
        plugin("libnccl.so.2", "libcudart_static.a"),
        plugin("libcublas.so.12", "libcudart.so.12"),
        plugin("libcudnn.so.9", "libcudart.so.13"),
    ]
    run = strictly(tmp_path, program(PROGRAMS / "load_plugins.c"), *plugins)
    assert run.differences() == {}
    assert shares(device_of(run.process)) == {"libnccl": 1000, "libcublas": 2000, "libcudnn": 3000}


@pytest.mark.parametrize("form", ["cuGetProcAddress", "cuGetProcAddress_v2"])
@pytest.mark.parametrize("runtime", ["12.9", "13.0", "13.2"])
def test_every_look_up_of_a_real_runtime_gets_its_abi(tmp_path, runtime, form):
    requests = (ROOT / f"tests/cudart-lookups/{runtime}.tsv").read_text().splitlines()

    def answers(exports, profiled):
        lines = "".join(f"{each}\t{name}\n" for each, name in zip(requests, exports, strict=True))
        run = simulate(
            tmp_path, program(PROGRAMS / "look_ups.c"), form, input=lines, profiled=profiled
        )
        return [line.split() for line in run.stdout.splitlines()]

    bare = answers([""] * len(requests), profiled=False)
    exports = [export for _, export, _ in bare]
    assert exports.count("none") == sum(request.startswith("\t") for request in requests)
    profiled = answers(exports, profiled=True)
    assert [answer[:2] for answer in profiled] == [answer[:2] for answer in bare]
    assert {export for _, export, holder in profiled if holder == LIBRARY.name} >= ESSENTIAL


@pytest.mark.parametrize("linking", ["static", "shared"])
def test_nvidias_runtime_stores_our_wrappers(tmp_path, linking):
    binary = tmp_path / "runtime_table"
    source = PROGRAMS / "runtime_table.cu"
    built = execute(nvcc(), "-cudart", linking, source, "-o", binary, timeout=500)
    assert built.returncode == 0, built.stderr
    (tmp_path / "libcuda.so.1").symlink_to(SIM / "libcuda.so.1")
    toolkit = Path(nvcc()).resolve().parent.parent
    libraries = {"LD_LIBRARY_PATH": f"{tmp_path}:{toolkit}/lib64:{toolkit}/lib"}

    def stored(profiled):
        run = simulate(tmp_path, binary, env=libraries, profiled=profiled)
        assert run.ledger["calls"]["cuGetExportTable"] > 0, "this is not NVIDIA's runtime"
        return {place: rest for place, *rest in map(str.split, run.stdout.splitlines())}

    places = {place: name for place, (name, _) in stored(False).items() if name in ESSENTIAL}
    assert set(places.values()) == ESSENTIAL
    profiled = stored(True)
    assert [name for place, name in places.items() if profiled[place][1] != LIBRARY.name] == []


def test_cuda_bindings(tmp_path):
    pytest.importorskip("cuda.bindings", reason="cuda-bindings is not installed")
    run = simulate(tmp_path, sys.executable, PROGRAMS / "use_bindings.py")
    assert run.differences() == {}
    device = run.space("device")
    assert (device["peak_bytes"], device["live_bytes"]) == (1_020_000, 20_000)
    assert (run.space("managed")["live_bytes"], run.space("pinned")["live_bytes"]) == (3_000, 400)
    assert run.ledger["devices"][0]["contexts_made"] == 2


@pytest.mark.parametrize("target", ["built-in", "numba-cuda"])
def test_numba(tmp_path, target):
    pytest.importorskip("numba", reason="Numba is not installed")
    driver = {"NUMBA_CUDA_DRIVER": SIM / "libcuda.so.1"}
    command = (sys.executable, PROGRAMS / "use_numba.py", target)
    run = simulate(tmp_path, *command, env=driver, host="sampled")
    (ledger,) = run.ledgers.values()
    (process,) = (each for each in run.report["processes"] if each["pid"] == ledger["pid"])
    assert differences(process, ledger) == {}
    assert find_space(process, "device")["peak_bytes"] == 8 * 1000 + 4 * 250_000
    assert find_space(process, "pinned")["peak_bytes"] == 400
