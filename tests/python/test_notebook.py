"""The cell magic and top_sites in a real kernel, without PyTorch. tests/torch has one with it."""

from sim.simulator import SIM
from support.harness import ROOT, TESTS, preloaded
from support.notebooks import run_cells

ENV = {"LD_LIBRARY_PATH": SIM, "PYTHONPATH": f"{TESTS / 'python/programs'}:{ROOT / 'python'}"}
START = "%load_ext gpumemtrace\nimport gpumemtrace\nfrom simulated import MIB, allocate, free"


def test_figures_values_and_errors(tmp_path):
    cells = [
        START,
        "a = allocate(8 * MIB)",
        "%%gpumemtrace\nb = allocate(2 * MIB)\nfree(a)\n6 * 7",
        "%%gpumemtrace device:0\nallocate(MIB)\n1 / 0",
        "%%gpumemtrace gpu\nprint('ran')",
        "%%gpumemtrace\nb;",
        "gpumemtrace.top_sites('device')",
        "gpumemtrace.holders()",
        "text = bytes(64 * MIB)\ngpumemtrace.top_sites('host', 1)",
    ]
    results = run_cells(tmp_path, cells, preloaded(tmp_path / "run", ENV))
    _, _, valued, failed, misspelt, silenced, sites, holders, host = (
        result["output"].splitlines() for result in results
    )
    assert valued[0] == "device: peak 10.0 MiB (+2.0 MiB); net change -6.0 MiB, to 2.0 MiB"
    assert valued[2].startswith("     2.0 MiB  allocate (")
    assert valued[2].endswith("< <module> (In[3]:2)")
    assert valued[-1] == "42"
    assert failed[0] == "device:0: peak 3.0 MiB (+1.0 MiB); net change +1.0 MiB, to 3.0 MiB"
    assert failed[-1] == "ZeroDivisionError"
    assert misspelt == ["ValueError"]
    assert len(silenced) == 1
    assert [(row.split()[0], row.split()[-1]) for row in sites] == [
        ("2.0", "(In[3]:2)"),
        ("1.0", "(In[4]:2)"),
    ]
    assert holders == ["nothing"]
    assert host == ["    64.0 MiB  <module> (In[9]:1)"]


def test_without_the_profiler_the_cell_still_runs(tmp_path):
    cells = [START, "%%gpumemtrace\nprint('ran')", "gpumemtrace.top_sites()"]
    _, cell, sites = (result["output"] for result in run_cells(tmp_path, cells, ENV))
    assert cell.startswith("gpumemtrace: gpumemtrace is not running")
    assert cell.endswith("\nran\n")
    assert sites == "NotMeasuredError"
