"""Checks the profiler on this machine's GPU, and records what only a device can tell.

Its status is 0, 1 if anything failed or was not reached, and 2 for bad usage. It compiles nothing
and needs only Python's standard library. Run it with the Python that has your frameworks.
"""

import argparse
import re
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from gpu.archive import LEFT_OUT, is_capture, write_archive
from gpu.checks import CHECKS, FRAMEWORK_CHECKS
from gpu.records import DRIVER_RECORDS, FRAMEWORK_RECORDS
from gpu.trial import FailedError, NotAvailableError, Trial, client
from scenarios.compare import SCENARIOS
from support.harness import COMMAND, LIBRARY

MOST_SECONDS = 480
MOST_BYTES = (16 << 20) - 1
# The shares of the time by which the checks, and then the archive, must be done.
CHECKS_END, ARCHIVE_END = 0.9, 0.97
# What is quick comes first, so that a slow framework can cost only what follows it.
EVERYTHING = {**DRIVER_RECORDS, **CHECKS, **FRAMEWORK_CHECKS, **FRAMEWORK_RECORDS}


def read_arguments():
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("starts", nargs="*", metavar="NAME", help="only checks that start so")
    parser.add_argument("-o", "--output", type=Path, default="device-records.tar.gz")
    parser.add_argument("--seconds", type=int, default=MOST_SECONDS, help="for the whole suite")
    arguments = parser.parse_args()
    for start in arguments.starts:
        if not any(name.startswith(start) for name in EVERYTHING):
            parser.error(f'no name starts with "{start}"; they are:\n' + "\n".join(EVERYTHING))
    if not 0 < arguments.seconds <= MOST_SECONDS:
        parser.error(f"--seconds takes 1 to {MOST_SECONDS}")
    for product in (LIBRARY, COMMAND, SCENARIOS / "driver"):
        if not product.exists():
            parser.error(f"{product} is missing: run `make device-suite`, here or elsewhere")
    return parser, arguments


class Suite:
    def __init__(self, work, deadline):
        self.records, self.scratch, self.deadline = work / "records", work / "scratch", deadline
        self.outcomes = []
        self.records.mkdir()
        self.scratch.mkdir()

    def say(self, line):
        print(line, flush=True)
        with open(self.records / "summary.txt", "a") as summary:
            print(line, file=summary)

    def tell(self, outcome, name, detail=""):
        self.outcomes.append(outcome)
        self.say(f"{outcome:<7} {name}" + (f" ({detail})" if detail else ""))

    def trial(self, name):
        return Trial(self.records / re.sub(r"\W+", "-", name), self.scratch, self.deadline)

    def attempt(self, name, check):
        if time.monotonic() >= self.deadline:
            return self.tell("FAILED", name, "not reached")
        trial = self.trial(name)
        try:
            check(trial)
        except NotAvailableError as reason:
            return self.tell("skipped", name, reason)
        except FailedError as reason:
            return self.tell("FAILED", name, reason)
        except KeyboardInterrupt:
            self.deadline = 0
            return self.tell("FAILED", name, "interrupted")
        except Exception:
            return self.tell("FAILED", name, traceback.format_exc(limit=-2).strip()[-2000:])
        return self.tell("passed", name, "; ".join(trial.notes))

    def name_device(self, trial):
        trial.notes.append(trial.plain(client("find_device.py")).printed["name"])

    def save(self, output, deadline):
        left_out = write_archive(self.records, output, MOST_BYTES, deadline)
        detail = f"{output.name}, {output.tell() / 2**20:.1f} MiB"
        if left_out:
            detail += f"; {len(left_out)} files did not fit, and are named in {LEFT_OUT}"
        if all(map(is_capture, left_out)):
            print(f"wrote   {detail}")
        else:
            self.tell("FAILED", "archive", detail)


def main():
    start = time.monotonic()
    parser, arguments = read_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        output = arguments.output.open("wb")
    except OSError as error:
        parser.error(str(error))
    with output, tempfile.TemporaryDirectory() as work:
        suite = Suite(Path(work).resolve(), start + CHECKS_END * arguments.seconds)
        suite.attempt("device", suite.name_device)
        has_device = suite.outcomes != ["skipped"]
        for name, check in EVERYTHING.items():
            if has_device and name.startswith(tuple(arguments.starts) or ""):
                suite.attempt(name, check)
        suite.save(output, start + ARCHIVE_END * arguments.seconds)
    if not has_device:
        print("skipped: no NVIDIA GPU can be used here, so nothing was checked")
        return 0
    passed, failed, skipped = map(suite.outcomes.count, ("passed", "FAILED", "skipped"))
    print(f"{skipped} skipped\n{passed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
