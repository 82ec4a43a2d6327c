"""The dlsym hook, other preloads, and corners of the driver that the scenarios leave out."""

import sys
from pathlib import Path

import pytest
from sim.simulator import SIM
from support.harness import LIBRARY, cuda_headers, execute, find_space, program, total

PROGRAMS = Path(__file__).parent / "programs"
ON_SIM = {"LD_LIBRARY_PATH": SIM}
HEADERS = f"-I{cuda_headers()}"
DRIVER = (HEADERS, "-Wl,--no-as-needed", SIM / "libcuda.so.1")


def link(digit, *flags):
    return program(PROGRAMS / "chain.c", f"-DDIGIT={digit}", *flags, name=f"liblink{digit}.so")


def corners(*flags):
    return program(PROGRAMS / "corners.c", *DRIVER, *flags)


def with_odd_nvml():
    nvml = program(PROGRAMS / "odd_nvml.c", *DRIVER, name="libnvidia-ml.so.1")
    return {"LD_LIBRARY_PATH": f"{nvml.parent}:{SIM}"}


def figures(space):
    return space["peak_bytes"], space["live_bytes"], space["allocations"]


@pytest.mark.parametrize("cuda", ["absent", "linked", "local", "in a plugin"])
def test_look_ups_give_what_they_give_without_us(profile, cuda):
    chain = ("-rdynamic", "-Wl,--no-as-needed", link(1), link(2))
    command = [program(PROGRAMS / "lookups.c", *chain, *(DRIVER if cuda == "linked" else ()))]
    command += {"local": [SIM / "libcuda.so.1"], "in a plugin": [link(3, *DRIVER)]}.get(cuda, [])
    expected = execute(*command, env=ON_SIM).stdout
    assert "chain 21" in expected
    assert f"default cuMemAlloc_v2: found {int(cuda == 'linked')}" in expected
    assert profile(*command, env=ON_SIM).stdout == expected


@pytest.mark.parametrize("handle", ["RTLD_NEXT", 'dlopen("libcuda.so.1",RTLD_NOW)'])
@pytest.mark.parametrize("order", ["{us}:{other}", "{other}:{us}"])
def test_another_cuda_preload_sees_its_calls_and_each_block_counts_once(profile, order, handle):
    other = program(PROGRAMS / "interposer.c", f"-DHANDLE={handle}", name="libinterposer.so")
    preload = order.format(us=LIBRARY, other=other)
    run = profile(corners(), "both_routes", env={**ON_SIM, "LD_PRELOAD": preload})
    assert run.stdout == "interposed 100\n"
    assert figures(run.space("device")) == (123, 123, 3)


def test_a_constructor_that_runs_before_ours_is_counted(profile):
    run = profile(corners(program(PROGRAMS / "early.c", *DRIVER, name="libearly.so")), env=ON_SIM)
    assert total(run.space("device"), "allocate_early", "live_bytes") == 1234
    sites = run.space("host")["sites"]
    assert [s["live_bytes"] for s in sites if s["stack"][0]["function"] == "allocate_early"] == [
        4321
    ]


@pytest.mark.parametrize("route", ["dlsym", "cuGetProcAddress"])
def test_a_newer_abi_passes_through_and_is_noted(profile, route):
    flags = "-Wl,-soname,libcuda.so.1,-Bsymbolic"
    driver = program(PROGRAMS / "newer_driver.c", flags, name="libcuda.so.1")
    script = f"""
from ctypes import *
driver, found = CDLL("{driver}"), c_void_p()
if "{route}" == "dlsym":
    print(driver.cuMemAlloc_v3())
else:
    driver.cuGetProcAddress_v2(b"cuMemAlloc", byref(found), 99000, c_long(0), None)
    print(CFUNCTYPE(c_int)(found.value)())
"""
    run = profile(sys.executable, "-c", script, host="off")
    assert run.stdout == "3\n"
    assert "device" in run.process["unmeasured_kinds"]
    assert "cuMemAlloc that is newer" in str(run.process["notes"])


def test_a_runtime_that_bypasses_the_driver_hooks_is_still_counted(profile):
    runtime = program(PROGRAMS / "opaque_runtime.c", HEADERS, "-DRUNTIME", name="libopaque.so")
    run = profile(program(PROGRAMS / "opaque_runtime.c", HEADERS, runtime), env=ON_SIM)
    assert figures(run.space("device")) == (1200, 30, 3)
    probe = run.process["probe"]
    assert (probe["oom_total"], probe["max_generation_observed"]) == (1, 1)


@pytest.mark.parametrize(
    ("corner", "expected"),
    [
        ("end_main_thread", (123, 123, 3)),
        ("release_at_exit", (123, 123, 3)),
        ("release_one_of_two", (4123, 0, 4)),
        ("export_memory", (9 << 20, 3 << 20, 3)),
        ("reuse_descriptor", (9 << 20, 3 << 20, 3)),
        ("long_graph", (300, 0, 900)),
    ],
)
def test_corner(profile, corner, expected):
    run = profile(corners(), corner, env=ON_SIM, validate="on")
    assert figures(run.space("device")) == expected
    assert run.process["errors"] == []


def test_a_peak_inside_a_graph_launch_shows_what_the_graph_reserved(profile):
    run = profile(corners(), "long_graph", env=ON_SIM)
    shares = {share["owner"]: share["bytes"] for share in run.process["devices"][0]["breakdown"]}
    assert shares["graph cache"] == int(run.stdout) - 300


def test_child_graphs_disabled_nodes_and_updates(profile):
    process = profile(corners(), "edit_graph", env=ON_SIM).process
    assert {k["name"]: k["launches"] for k in process["kernels"]} == {"old": 5, "new": 2}
    assert process["probe"]["kernels_in_flight"] == 7


def test_a_child_may_use_cuda_if_its_parent_never_did(profile):
    _, child = profile(corners(), "fork_then_use", env=ON_SIM).report["processes"]
    assert figures(find_space(child, "device")) == (123, 123, 3)


def test_a_gpu_too_full_for_a_context_gets_a_post_mortem(profile):
    sizes = {"GPUSIM_CAPACITY": 1000, "GPUSIM_OTHER_BYTES": 900, "GPUSIM_CONTEXT_BYTES": 200}
    run = profile(corners(), "both_routes", env={**ON_SIM, **sizes}, status=1)
    (oom,) = run.process["ooms"]
    assert (oom["device"], oom["requested_bytes"], oom["free_bytes"]) == (0, None, 100)


@pytest.mark.parametrize(
    ("cost", "call"), [("MODULE", "cuModuleLoadData"), ("KERNEL", "cuGraphLaunch")]
)
def test_a_gpu_too_full_for_kernels_gets_a_post_mortem(profile, cost, call):
    sizes = {"GPUSIM_CAPACITY": 1000, f"GPUSIM_{cost}_BYTES": 2000}
    run = profile(corners(), "edit_graph", env={**ON_SIM, **sizes}, status=1)
    (oom,) = run.process["ooms"]
    assert (oom["call"], oom["requested_bytes"], oom["free_bytes"]) == (call, None, 1000)


def test_a_poll_that_never_returns_holds_up_no_allocation_fork_or_exit(profile):
    env = {**with_odd_nvml(), "GPUSIM_HIDDEN_GROWTH": 1}
    run = profile(corners(), "outlast_a_stuck_poll", env=env)
    assert figures(find_space(run.report["processes"][0], "device")) == (123, 121, 4)


def test_an_exit_does_not_wait_for_ever_for_its_own_poll(profile):
    env = {**with_odd_nvml(), "GPUSIM_HIDDEN_GROWTH": 1}
    run = profile(corners(), "jam_the_last_poll", env=env)
    assert (run.process["ended"], run.space("device")["peak_bytes"]) == ("exit", 123)


def test_an_nvml_with_longer_entries_gives_the_right_share_of_other_processes(profile):
    env = {**with_odd_nvml(), "GPUSIM_OTHER_BYTES": 300, "GPUSIM_CONTEXT_BYTES": 1000}
    run = profile(corners(), "both_routes", env=env)
    shares = {share["owner"]: share["bytes"] for share in run.process["devices"][0]["breakdown"]}
    assert shares["other processes"] == 300


def test_a_copy_of_rows_is_checked_with_its_pitch(profile):
    run = profile(corners(), "overrun_rows", env=ON_SIM, validate="on")
    assert [(error["kind"], error["count"]) for error in run.process["errors"]] == [
        ("out_of_bounds", 1)
    ]
