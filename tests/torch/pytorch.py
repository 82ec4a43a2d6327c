"""Runs the programs of this folder with a real PyTorch on the simulated GPU."""

import json
from pathlib import Path

from sim.simulator import SIM
from support.harness import (
    BUILD,
    CACHE,
    LIBRARY,
    ROOT,
    Run,
    execute,
    find_space,
    preloaded,
    read_report,
)
from support.stacks import python

PYTHON = CACHE / "torch" / "bin" / "python"
VERSIONS = ["newer", "older"]
PROGRAMS = Path(__file__).parent / "programs"
CONFIGURATIONS = ["expandable_segments:False", "expandable_segments:True"]
VARIABLES = {
    "LD_PRELOAD": f"{LIBRARY}:{BUILD / 'sim' / 'libcudart_torch.so'}",
    "PYTORCH_ALLOC_CONF": None,
    "PYTORCH_CUDA_ALLOC_CONF": None,
    "OMP_NUM_THREADS": 1,
}


def variables_for(folder, allocator="", env=None, **settings):
    """Host memory is not tracked unless asked for."""
    variables = {
        **VARIABLES,
        "LD_LIBRARY_PATH": SIM,
        "GPUSIM_LEDGER": folder,
        "PYTHONPATH": ROOT / "python",
        "PYTORCH_CUDA_ALLOC_CONF": allocator or None,
        **(env or {}),
    }
    return preloaded(folder / "run", variables, **{"host": "off", **settings})


def run_python(folder, *arguments, status=0, version="newer", **options):
    """Profiles `python ARGUMENTS` in a folder."""
    variables, interpreter = variables_for(folder, **options), PYTHON
    if version == "older":
        variables["PYTHONPATH"] = f"{variables['PYTHONPATH']}:{CACHE / 'torch-older'}"
        interpreter = python("3.13").executable
    result = execute(interpreter, *arguments, env=variables, cwd=folder, timeout=500)
    assert result.returncode == status, result.stdout + result.stderr
    for ledger in folder.glob("[0-9]*.json"):
        assert json.loads(ledger.read_text())["forbidden"] == []
    return Run(result.returncode, result.stdout, result.stderr, folder / "run")


def only_ledger(folder):
    """The simulator's, of the one process that used it."""
    (path,) = folder.glob("[0-9]*.json")
    return json.loads(path.read_text())


def printed(run):
    """What the program itself found, which it prints last as JSON."""
    return json.loads(run.stdout.splitlines()[-1])


def gpu_process(run):
    """PyTorch starts helpers such as ldconfig, which have captures too."""
    # Its import makes over a million host sites, whose stacks would be gigabytes of JSON.
    processes = read_report(run.directory, "--top", 300)["processes"]
    (only,) = (process for process in processes if process["devices"])
    return only


def check_peaks_and_totals(process, tensors, truth):
    """`truth` is what counters() gave in the program."""
    reported = {
        "peak": tensors["peak_bytes"],
        "allocations": tensors["allocations"],
        "total": tensors["total_bytes"],
        "peak_reserved": find_space(process, "device", 0)["peak_bytes"],
    }
    assert reported.items() <= truth.items(), (reported, truth)


def marked_line(path, mark):
    """The number of the line that ends in the comment `# MARK`."""
    lines = enumerate(path.read_text().splitlines(), 1)
    (number,) = (number for number, line in lines if line.endswith(f"# {mark}"))
    return number


def sites_at(space, path, mark):
    line = marked_line(path, mark)
    return [
        site
        for site in space["sites"]
        if any((frame["file"], frame["line"]) == (str(path), line) for frame in site["stack"])
    ]
