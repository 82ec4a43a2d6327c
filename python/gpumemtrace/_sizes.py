"""Sizes as text, written as for the gpumemtrace command. Any thread."""

import re
from fractions import Fraction

_PREFIXES = "kmgtp"
_SIZE = re.compile(rf"([0-9]+\.?[0-9]*|\.[0-9]+) *(?:([{_PREFIXES}])(ib|i|b)?|b)?")


def parse_size(text: str) -> int:
    """1048576, 512k and 1.5 GiB are binary; 2GB is decimal."""
    match = _SIZE.fullmatch(text.strip().lower())
    if not match:
        raise ValueError(f"{text!r} is not a size; write one like 1048576, 512k, 1.5 GiB or 2GB")
    number, prefix, suffix = match.groups()
    power = _PREFIXES.index(prefix) + 1 if prefix else 0
    return int(Fraction(number) * (1000 if suffix == "b" else 1024) ** power)


def rounded_size(size: int) -> str:
    power = min((size.bit_length() - 1) // 10, len(_PREFIXES))
    if power <= 0:
        return f"{size} bytes"
    return f"{size / 1024**power:.1f} {_PREFIXES[power - 1].upper()}iB"


def format_size(size: int) -> str:
    return rounded_size(size) + (f" ({size:,} bytes)" if size >= 1024 else "")
