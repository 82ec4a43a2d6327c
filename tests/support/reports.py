"""Reads the text report."""


def section(text, heading):
    """The one paragraph that begins so, with its spaces and line breaks collapsed."""
    (found,) = (part for part in text.split("\n\n") if part.startswith(heading))
    return " ".join(found.split())
