"""The HTML report's size, and its time to open, for a million events and 100,000 sites."""

from __future__ import annotations

import importlib
import importlib.util
import shutil
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.measure import BUILD, ROOT, Bench, Command, Row

SITES, ROUNDS = 100_000, 6  # 1.1 million events
CASE = "The HTML report, 100,000 sites and 1.1 million events"

# From the start of the navigation until the frame after the page is complete.
WHEN_DRAWN = """() => new Promise((done) => {
    const poll = () => requestAnimationFrame(() =>
        document.querySelector("main[aria-busy=false]")
            ? requestAnimationFrame(() => done(performance.now() / 1000))
            : poll());
    poll();
})"""


def opening_seconds(chromium: str, report: Path, rounds: int) -> float:
    with importlib.import_module("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        seconds: list[float] = []
        for _ in range(rounds):
            with browser.new_context(offline=True) as context:
                page = context.new_page()
                page.goto(report.as_uri())
                seconds.append(page.evaluate(WHEN_DRAWN))
    return statistics.median(seconds)


def html(bench: Bench) -> Iterator[Row]:
    many_sites = bench.compile(ROOT / "tests/report/formats/programs/many_sites.c")
    bench.run(bench.profiled(Command([many_sites, SITES, ROUNDS]), events="all", host="exact"))
    report = bench.scratch / "report.html"
    words = ["report", "--format", "html", "-o", str(report), str(bench.output)]
    seconds = bench.run(Command(words).under(BUILD / "gpumemtrace"), keep_output=True).seconds
    yield Row(f"{CASE}: size", f"written in {seconds:.1f} s", report.stat().st_size / 1e6, 10, "MB")

    chromium = shutil.which("chromium-headless-shell")
    if not chromium or not importlib.util.find_spec("playwright"):
        print("bench: the time to open needs scripts/setup readers", file=sys.stderr)
        return
    seconds = opening_seconds(chromium, report, bench.rounds)
    yield Row(f"{CASE}: time to open", "headless Chromium", seconds, 2, "s")


CASES = [html]
