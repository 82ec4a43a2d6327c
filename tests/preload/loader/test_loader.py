"""Plugins, early constructors, short threads, and other tools in the same process."""

import shutil
from pathlib import Path

import pytest
from sim.simulator import SIM
from support.harness import LIBRARY, execute, preloaded, program, total
from support.life import held, life_program, unharmed

PROGRAMS = Path(__file__).parent / "programs"


def plugin(*flags):
    return program(PROGRAMS / "plugin.c", *flags, name="libplugin.so")


def with_early_library():
    library = program(PROGRAMS / "early.c", name="libearly.so")
    return life_program("sigwait.c", "-Wl,--no-as-needed", str(library))


def test_a_library_finds_its_sibling_through_origin(profile, tmp_path):
    (tmp_path / "private").mkdir()
    shutil.copy(plugin(), tmp_path / "private" / "libsibling.so")
    opener = shutil.copy(plugin("-Wl,--enable-new-dtags,-rpath,$ORIGIN/private"), tmp_path)
    assert held(
        unharmed(profile, tmp_path, program(PROGRAMS / "loads.c"), "sibling", opener).process
    )


def test_a_deepbind_plugin_is_named_and_totals_stay_sane(profile, tmp_path):
    run = unharmed(profile, tmp_path, program(PROGRAMS / "loads.c"), "deepbind", plugin())
    (note,) = run.process["notes"]
    assert "RTLD_DEEPBIND" in note and "libplugin.so" in note
    assert "RTLD_DEEPBIND" in run.stderr
    assert "host" in run.process["unmeasured_kinds"]
    assert held(run.process) == 111
    assert total(run.space("host"), "swap_blocks", "allocations") >= 10_000
    assert 0 < run.space("host")["peak_bytes"] < 50_000


def test_plugins_with_thread_local_data_load_while_threads_allocate(profile, tmp_path):
    copies = [shutil.copy(plugin(), tmp_path / f"lib{i}.so") for i in range(60)]
    run = unharmed(profile, tmp_path, program(PROGRAMS / "loads.c"), "many", *copies)
    direct = [
        s for s in run.space("host")["sites"] if s["stack"][0]["function"] == "plugin_allocate"
    ]
    assert sum(site["live_bytes"] for site in direct) == 3 * 60 * 10


def test_a_constructor_that_runs_before_ours_is_counted(profile, tmp_path):
    env = {"USE_THE_DEVICE": 1, "LD_LIBRARY_PATH": SIM}
    run = unharmed(profile, tmp_path, with_early_library(), env=env)
    assert held(run.process) == 2 * 111
    assert total(run.space("device"), "use_the_device", "live_bytes") == 4096


def test_a_constructor_that_exits_before_ours_is_reported(profile, tmp_path):
    run = unharmed(profile, tmp_path, with_early_library(), env={"EXIT_EARLY": 1})
    assert (run.process["exit_status"], held(run.process)) == (4, 111)


def test_short_threads_are_counted_and_their_rings_reused(profile, tmp_path):
    assert (
        held(unharmed(profile, tmp_path, program(PROGRAMS / "short_threads.c")).process) == 30_000
    )


def test_the_library_does_nothing_when_it_is_opened_late(tmp_path):
    result = execute(program(PROGRAMS / "loads.c"), "open", LIBRARY, cwd=tmp_path)
    assert (result.returncode, result.stderr, list(tmp_path.iterdir())) == (0, "", [])


def test_another_preloads_string_functions_are_not_called_on_our_thread(profile):
    other = program(PROGRAMS / "own_strings.c", name="libstrings.so")
    run = profile(life_program("holds.c"), env={"LD_PRELOAD": f"{other}:{LIBRARY}"})
    assert held(run.process) == 111


def test_the_library_binds_every_string_function_itself():
    imports = execute(
        "nm", "--dynamic", "--undefined-only", "--just-symbols", LIBRARY
    ).stdout.split()
    assert imports
    assert [name for name in imports if name.startswith(("mem", "str", "stp"))] == []


@pytest.mark.parametrize("sanitizer", ["address", "undefined", "thread"])
def test_a_sanitized_program_runs(profile, tmp_path, sanitizer):
    sanitized = life_program("holds.c", f"-fsanitize={sanitizer}")
    if execute(sanitized).returncode:
        pytest.skip("this kernel cannot run the sanitizer")
    assert held(unharmed(profile, tmp_path, sanitized).process) == 111


def test_the_library_stays_out_under_valgrind(tmp_path):
    command = ["valgrind", "--tool=none", "--quiet", life_program("holds.c")]
    result = execute(*command, env=preloaded(tmp_path / "run"))
    assert (result.returncode, result.stderr) == (0, "")
