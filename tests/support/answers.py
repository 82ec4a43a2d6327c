"""Holds a run's answer against the cause that was planted in its program.

The line to change ends in the comment `cause`. A healthy program marks its largest owner so.
"""

import re

from support.harness import read_report, text_report

HEALTHY = None


def planted_line(source):
    lines = enumerate(source.read_text().splitlines(), 1)
    (number,) = (number for number, line in lines if re.search(r"(#|//) cause$", line))
    return f"{source.name}:{number})"


def first_row(text):
    """Of the first table of sites, with the lines onto which it wraps."""
    return re.search(r"^ +[\d.]+ \w+ +\d+% .*(\n {30,}.*)*", text, re.MULTILINE)[0]


def findings(run):
    return read_report(run.directory, "--top", 1)["findings"]


def check_answer(run, source, kind):
    found, line = findings(run), planted_line(source)
    text = text_report(run.directory)
    if kind is HEALTHY:
        assert found == [], text
        assert line in first_row(text), text
    else:
        assert [finding["kind"] for finding in found] == [kind], text
        assert line in found[0]["text"], text
    report = run.stderr[run.stderr.rindex("gpumemtrace: " + text.split()[1]) :]
    assert len(report.splitlines()) <= 50, report
    assert line in report.split("\n\n")[1] or kind is HEALTHY, report
