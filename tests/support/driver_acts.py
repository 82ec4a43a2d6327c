"""Runs one act of preload/cuda/programs/acts.c on the simulator."""

from sim.simulator import driver_flags, simulate
from support.harness import TESTS, program


def act(folder, name, *numbers, **options):
    binary = program(TESTS / "preload/cuda/programs/acts.c", *driver_flags())
    return simulate(folder, binary, name, *numbers, **options)
