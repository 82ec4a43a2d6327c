"""Which of the program's objects keep PyTorch's tensors alive. Any thread."""

from __future__ import annotations

import ctypes
import errno
from dataclasses import dataclass

from ._figures import TENSORS, memory_stats
from ._library import NotMeasuredError, call, check
from ._sizes import Rows

_ANSWER_BYTES = 1 << 16
_REFUSALS = {
    errno.ENODATA: "the search for holders is turned off by GPUMEMTRACE_HOLDERS",
    errno.ENOTSUP: "this version of PyTorch or Python is not recognised",
    errno.ENOENT: "no tensor on a GPU has been handed to Python yet",
}
_GAPS = {
    1: "The program has too many objects to search them all, so some paths are missing.",
    2: "A backward pass was running, so gradients and autograd graphs were not followed.",
    4: "An autograd graph is too deep to follow to its end, so some paths are missing.",
}


@dataclass(frozen=True)
class Holder:
    """One path that keeps tensors alive. No tensor counts for two of them."""

    path: str
    """Such as `history[*]`, or "garbage"."""
    bytes: int
    blocks: int
    kind: str
    """variable, graph, garbage, native, others or unexplained."""
    type: str | None
    """The name of the type of the object that gathers the tensors."""
    function: str | None
    """The function whose variable begins the path; None for a global."""

    def __str__(self) -> str:
        remarks = [
            self.type if self.type != "Tensor" else None,
            self.function and f"in {self.function}",
            "through autograd" if self.kind == "graph" else None,
        ]
        remark = " ".join(filter(None, remarks))
        return f"{self.path} ({remark})" if remark else self.path


def _parse(line: str) -> Holder:
    size, blocks, kind, path, type_name, function = line.split("\t")
    return Holder(path, int(size), int(blocks), kind, type_name or None, function or None)


def holders() -> Rows[Holder]:
    """Who holds the tensors on the GPUs now, largest first. They add up to all of them."""
    answer = ctypes.create_string_buffer(_ANSWER_BYTES)
    result = call("holders_", answer, len(answer))
    if result == -errno.ENOENT and not memory_stats(TENSORS).live_blocks:
        return Rows([])
    if -result in _REFUSALS:
        raise NotMeasuredError(_REFUSALS[-result])
    check(result)
    gaps, *lines = answer.value.decode("utf-8", "replace").rstrip("\n").split("\n")
    remark = " ".join(text for bit, text in _GAPS.items() if int(gaps) & bit)
    return Rows(sorted(map(_parse, lines), key=lambda holder: -holder.bytes), remark)
