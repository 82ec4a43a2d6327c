"""Checks the profiler on this machine's GPU: python3 tests/gpu/run.py [START OF A CHECK'S NAME...]

It compiles nothing and needs only the standard library, so build/ may come from another machine.
"""

import ctypes
import sys
import tempfile
import traceback
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from gpu.checks import CHECKS, NotAvailableError
from harness import COMMAND, LIBRARY
from scenarios.compare import SCENARIOS


def device_name():
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise NotAvailableError(error) from error
    name = ctypes.create_string_buffer(256)
    result = driver.cuInit(0) or driver.cuDeviceGetName(name, len(name), 0)
    if result:
        raise NotAvailableError(f"the driver gives error {result}")
    return name.value.decode()


def attempt(name, check):
    with tempfile.TemporaryDirectory() as folder:
        try:
            check(Path(folder))
            outcome, detail = "passed", ""
        except NotAvailableError as reason:
            outcome, detail = "skipped", f" ({reason})"
        except Exception:
            outcome, detail = "FAILED", "\n" + traceback.format_exc(limit=-2)
    print(f"{outcome:<7} {name}{detail}", flush=True)
    return outcome


def main(starts):
    chosen = {name: check for name, check in CHECKS.items() if name.startswith(starts or "")}
    if not chosen:
        sys.exit(f"no check's name starts so; they are: {', '.join(CHECKS)}")
    try:
        print(f"Device 0 is: {device_name()}")
    except NotAvailableError as reason:
        print(f"skipped: no NVIDIA GPU can be used here ({reason})")
        return 0
    for product in (LIBRARY, COMMAND, SCENARIOS / "driver"):
        if not product.exists():
            sys.exit(f"{product} is missing: run `make all scenarios`, here or elsewhere")
    outcomes = [attempt(name, check) for name, check in chosen.items()]
    print(f"{outcomes.count('skipped')} skipped")
    print(f"{outcomes.count('passed')} passed, {outcomes.count('FAILED')} failed")
    return int("FAILED" in outcomes)


if __name__ == "__main__":
    sys.exit(main(tuple(sys.argv[1:])))
