"""Runs the cases and prints one table."""

from __future__ import annotations

import argparse
import importlib
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from bench.measure import Bench, Row

Case = Callable[[Bench], Iterable[Row]]


def find_cases() -> dict[str, Case]:
    """Each bench/*_cases.py lists its functions in CASES."""
    names = sorted(path.stem for path in Path(__file__).parent.glob("*_cases.py"))
    modules = (importlib.import_module(f"bench.{name}") for name in names)
    return {case.__name__: case for module in modules for case in module.CASES}


def format_row(row: Row) -> str:
    target, verdict = "", ""
    if row.limit is not None:
        target = f"{row.limit:.3g} {row.unit}"
        verdict = "met" if row.figure <= row.limit else "MISSED"
    return f"| {row.case} | {row.figure:.3g} {row.unit} | {target} | {verdict} | {row.detail} |"


def main() -> None:
    cases = find_cases()
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"default: all of {', '.join(cases)}")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each command (default 5)")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(cases):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    print("| Case | Result | At most | | Medians |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), arguments.rounds)
        for name in arguments.cases or cases:
            for row in cases[name](bench):
                print(format_row(row))
                sys.stdout.flush()


main()
