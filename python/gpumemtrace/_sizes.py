"""Sizes as text, written as for the gpumemtrace command. Any thread."""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, Protocol, TypeVar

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


class _Sized(Protocol):
    @property
    def bytes(self) -> int: ...


_Row = TypeVar("_Row", bound=_Sized)


class Rows(list[_Row]):
    """A list that shows as a table: a size and a name on each line."""

    def __init__(self, rows: Iterable[_Row], remark: str = "") -> None:
        super().__init__(rows)
        self.remark = remark
        """What the rows lack, if anything."""

    def __repr__(self) -> str:
        lines = [f"{rounded_size(row.bytes):>12}  {row}" for row in self] or ["nothing"]
        return "\n".join([*lines, self.remark]).rstrip()

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(repr(self))
