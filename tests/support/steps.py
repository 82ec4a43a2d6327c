"""Runs report/commands/programs/steps.c on the simulator."""

from sim.simulator import driver_flags, simulate
from support.harness import TESTS, program

STEPS = TESTS / "report/commands/programs/steps.c"


def steps_program():
    return program(STEPS, *driver_flags())


def take_steps(folder, steps, **options):
    return simulate(folder, steps_program(), *steps.split(), **options)


def step_line(mark):
    """How a report names the line that ends in the comment `// MARK`."""
    lines = enumerate(STEPS.read_text().splitlines(), 1)
    (number,) = (number for number, line in lines if line.endswith(f"// {mark}"))
    return f"{mark} (steps.c:{number})"
