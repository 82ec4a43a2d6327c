"""Runs one act of preload/cuda/programs/acts.c on the simulator."""

from sim.simulator import SIM, simulate
from support.harness import TESTS, cuda_headers, program


def act(folder, name, *numbers, **options):
    binary = program(
        TESTS / "preload/cuda/programs/acts.c", f"-I{cuda_headers()}", SIM / "libcuda.so.1"
    )
    return simulate(folder, binary, name, *numbers, **options)
