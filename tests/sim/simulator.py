"""Runs programs on the simulated GPU, with or without the profiler, and reads its ledgers."""

import json
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from scenarios.compare import POLLED, differences
from support.harness import BUILD, Run, cuda_headers, execute, preloaded

SIM = BUILD / "sim"
# The owner in a report of each cost in the simulator's ledger, as seen from a container.
COST_OWNERS = {
    "context": "CUDA context",
    "modules": "loaded kernels",
    "rounding": "driver rounding",
    "other_processes": "processes not visible here",
    "hidden": "unexplained",
}


def driver_flags():
    """What program() needs to link a source to the driver."""
    return f"-isystem{cuda_headers()}", SIM / "libcuda.so.1"


@dataclass
class Simulated(Run):
    """A run, and the ledger of each process that used the driver, by pid."""

    ledgers: dict

    @property
    def ledger(self):
        (only,) = self.ledgers.values()
        return only

    @cached_property
    def book(self):
        return json.loads(self.stdout)

    def differences(self, ignore=POLLED):
        return differences(self.process, self.ledger, ignore)

    def check_copies(self):
        reported = {
            direction: {"count": figures["copies"], "bytes": figures["bytes"]}
            for direction, figures in self.process["transfers"].items()
        }
        expected = {
            name: true for name, true in self.ledger["transfers"].items() if name != "memset"
        }
        assert reported == expected, (reported, expected)


def simulate(folder, *command, gpu=None, env=None, profiled=True, status=0, input="", **settings):
    """Runs a command in a new subfolder. A forbidden call in any process fails the test.

    `gpu` holds the simulator's variables and `settings` the profiler's, both in lower case.
    """
    place = Path(tempfile.mkdtemp(dir=folder))
    machine = {"ledger": place, **(gpu or {})}
    variables = {
        "LD_LIBRARY_PATH": SIM,
        "CUDA_VISIBLE_DEVICES": None,
        **{f"GPUSIM_{name.upper()}": value for name, value in machine.items()},
        **(env or {}),
    }
    if profiled:
        variables = preloaded(place / "run", variables, **settings)
    result = execute(*command, env=variables, cwd=place, input=input)
    assert result.returncode == status, result.stdout + result.stderr
    ledgers = {int(path.stem): json.loads(path.read_text()) for path in place.glob("*.json")}
    assert [call for ledger in ledgers.values() for call in ledger["forbidden"]] == []
    return Simulated(result.returncode, result.stdout, result.stderr, place / "run", ledgers)


def strictly(folder, *command, gpu=None, **options):
    """The same for a program that announces its contexts, so that any other is forbidden."""
    return simulate(folder, *command, gpu={"context_permits": 1, **(gpu or {})}, **options)
