"""Reads the text report."""

from support.harness import gpumemtrace


def text_report(directory, *filters):
    result = gpumemtrace("report", *filters, directory)
    assert result.returncode == 0, result.stderr
    return result.stdout


def section(text, heading):
    """The one paragraph that begins so, with its spaces and line breaks collapsed."""
    (found,) = (part for part in text.split("\n\n") if part.startswith(heading))
    return " ".join(found.split())
