"""The marker limit_gpu_memory, which holds a test's peak increase against a budget."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable

import pytest

from ._figures import TENSORS, read_stats
from ._library import NotMeasuredError
from ._scope import scope
from ._sites import Site, Window
from ._sizes import Rows, format_size, parse_size

MARKER = "limit_gpu_memory"
_SITES_SHOWN = 5


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        f"{MARKER}(size): fail if the test raises GPU memory by more than size, such as '2 GiB'. "
        "Needs `gpumemtrace run pytest`.",
    )


def _budget(marker: pytest.Mark) -> int:
    if len(marker.args) != 1 or marker.kwargs:
        raise ValueError("it takes one size, such as '2 GiB'")
    return parse_size(str(marker.args[0]))


def _describe(rise: Window) -> str:
    try:
        sites = rise.rises()
    except NotMeasuredError as error:
        return f"Its sites are unknown: {error}"
    rows = sites[:_SITES_SHOWN]
    if rest := sites[_SITES_SHOWN:]:
        rows.append(Site(f"{len(rest)} more", sum(site.bytes for site in rest), 0))
    return repr(Rows(rows)) if rows else ""


def _run_within_budget(name: str, marker: pytest.Mark, run_test: Callable[[], None]) -> None:
    __tracebackhide__ = True
    try:
        budget = _budget(marker)
        tensors_before = read_stats(TENSORS).allocations
    except (ValueError, NotMeasuredError) as error:
        raise pytest.fail.Exception(f"{MARKER}: {error}", pytrace=False) from None
    # Which space will be judged is not known yet, and a session has one threshold.
    with contextlib.ExitStack() as stack:
        spaces = TENSORS, "device", "managed"
        rises = {space: stack.enter_context(Window(space, budget + 1)) for space in spaces}
        with scope(name) as window:
            run_test()
        # PyTorch's cache would make the device's figure depend on the tests that ran before.
        made_tensors = read_stats(TENSORS).allocations > tensors_before
        for space in (TENSORS if made_tensors else "device", "managed"):
            increase = window.usage(space).peak_increase_bytes
            if increase > budget:
                pytest.fail(
                    f"{MARKER}: {space} rose by {format_size(increase)} at its peak, over the "
                    f"budget of {format_size(budget)}\n{_describe(rises[space])}",
                    pytrace=False,
                )


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    # A hook wrapper that can fail a test needs pytest 8, and this plugin loads into any pytest.
    for item in items:
        marker = item.get_closest_marker(MARKER)
        if marker:
            guarded = functools.partial(_run_within_budget, item.nodeid, marker, item.runtest)
            item.runtest = guarded  # type: ignore[method-assign]
