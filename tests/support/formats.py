"""What the tests of the formats share: their programs, and those programs' arithmetic."""

import shutil
import sys

from sim.simulator import driver_flags, simulate
from support.harness import MIB, TESTS, execute, gpumemtrace, preloaded, program

STEPS = 3
# training.c by function, in MiB. Its peak is at the last step's first gradient.
SET_UP = {"collectives_start": 512, "load_weights": 8 * 256, "make_optimizer": 8 * 384}
PASSES = {"attention": 8 * 320, "feed_forward": 8 * 192}
LEAK = 640
AT_PEAK = {**SET_UP, **PASSES, "backward": 128, "keep_for_logging": (STEPS - 1) * LEAK}
AT_END = {**SET_UP, "keep_for_logging": STEPS * LEAK}
EACH_STEP = {**PASSES, "backward": 8 * 128, "keep_for_logging": LEAK}
IN_ALL = {**SET_UP, **{name: STEPS * size for name, size in EACH_STEP.items()}}
AT_OOM = {**SET_UP, "attention": 7 * 320, "feed_forward": 7 * 192, "keep_for_logging": 2 * LEAK}
# On this device the third step's last attention finds 100 MiB free, and the program exits.
SMALL_GPU = {"capacity": f"{sum(AT_OOM.values()) + 400 + 100}M", "context_bytes": "400M"}

AWKWARD = 'a b;"\\\n</script><img src=x onerror=f()>\x1b[2J\udcff'
AWKWARD_SHOWN = 'a b;"\\\\x0a</script><img src=x onerror=f()>\\x1b[2J\\xff'
AWKWARD_FUNCTION_SHOWN = AWKWARD_SHOWN.removesuffix("\\xff")
AWKWARD_IN_JSON = AWKWARD.replace("\udcff", "\ufffd")
AWKWARD_FILE_SHOWN = '<b>a; "b"\\x0a\\xff.c'
AWKWARD_BYTES, AWKWARD_POOL_BYTES = 1234567, 7654321


def in_bytes(mebibytes):
    return {name: size * MIB for name, size in mebibytes.items()}


def training_program():
    driver = driver_flags()
    library = program(TESTS / "report/formats/programs/collectives.c", *driver, name="libnccl.so.2")
    return program(TESTS / "report/formats/programs/training.c", library, *driver)


def train(folder, steps=STEPS, **options):
    return simulate(folder, training_program(), steps, 500, **options)


def train_until_full(folder, **options):
    return train(folder, 100, gpu=SMALL_GPU, status=1, **options)


def awkward_run(folder):
    """AWKWARD is in the program's name and arguments, a scope's label and a pool's name."""
    copy = shutil.copy(
        program(TESTS / "report/formats/programs/awkward.c"), folder / "a \n<i>\udcff"
    )
    result = execute(copy, AWKWARD, env=preloaded(folder / "awkward", events="all"))
    assert result.returncode == 0, result.stderr
    return folder / "awkward"


def awkward_function_run(profile):
    """A Python function, named AWKWARD but for its invalid byte, holds the most host memory."""
    script = f"""
def hold(): return bytearray(50_000_000)
fields = [field for field in ("co_name", "co_qualname") if hasattr(hold.__code__, field)]
hold.__code__ = hold.__code__.replace(**dict.fromkeys(fields, {AWKWARD[:-1]!r}))
hold()"""
    return profile(sys.executable, "-S", "-c", script).directory


def export(directory, name, *options):
    """Writes a format beside the run, and returns the file and the warnings."""
    path = directory.parent / f"report.{name}"
    result = gpumemtrace("report", "--format", name, "-o", path, *options, directory)
    assert result.returncode == 0, result.stderr
    return path, result.stderr
