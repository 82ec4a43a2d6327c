"""The cell magic %%gpumemtrace, for IPython and Jupyter. The shell's thread."""

from __future__ import annotations

import ast
import contextlib
from typing import Any

from ._figures import TENSORS, memory_stats, read_stats
from ._library import NotMeasuredError
from ._scope import scope
from ._sites import Window
from ._sizes import Rows, rounded_size

_SITES_SHOWN = 5


def _run(shell: Any, cell: str) -> object:
    """Gives the value of the last expression. Frames get the whole cell's name and line numbers."""
    source = "\n" + shell.transform_cell(cell)
    inputs = shell.history_manager.input_hist_raw
    whole = inputs[-1] if cell.strip() in inputs[-1] else source
    name = shell.compile.cache(source, len(inputs) - 1, raw_code=whole)
    module = shell.transform_ast(shell.compile.ast_parse(source, name))
    last = module.body.pop() if module.body and isinstance(module.body[-1], ast.Expr) else None
    exec(shell.compile(module, name, "exec"), shell.user_global_ns, shell.user_ns)
    if last is None:
        return None
    expression = shell.compile(ast.Expression(last.value), name, "eval")
    return eval(expression, shell.user_global_ns, shell.user_ns)


def _summary(space: str, timed: scope, window: Window) -> str:
    usage = timed.usage(space)
    sign = "-" if usage.delta_bytes < 0 else "+"
    heading = (
        f"{space}: peak {rounded_size(usage.peak_bytes)} "
        f"(+{rounded_size(usage.peak_increase_bytes)}); "
        f"net change {sign}{rounded_size(abs(usage.delta_bytes))}, "
        f"to {rounded_size(usage.live_bytes)}"
    )
    try:
        tables = {"Added at the peak": window.rises(), "Still held": window.survivors()}
    except NotMeasuredError as error:
        return f"{heading}\nIts sites are unknown: {error}"
    shown = (f"{title}:\n{Rows(rows[:_SITES_SHOWN])}" for title, rows in tables.items() if rows)
    return "\n".join([heading, *shown])


def _profile_cell(shell: Any, line: str, cell: str) -> object:
    spaces = [line.strip()] if line.strip() else [TENSORS, "device"]
    try:
        memory_stats(spaces[-1])
    except NotMeasuredError as error:
        print(f"gpumemtrace: {error}")
        return _run(shell, cell)
    before = {space: read_stats(space) for space in spaces}
    with contextlib.ExitStack() as stack:
        windows = {space: stack.enter_context(Window(space)) for space in spaces}
        timed = scope("%%gpumemtrace")
        try:
            with timed:
                return _run(shell, cell)
        finally:
            space = next((s for s in spaces if read_stats(s) != before[s]), spaces[-1])
            print(_summary(space, timed, windows[space]))


def load_ipython_extension(shell: Any) -> None:
    """Called by `%load_ext gpumemtrace`."""

    def gpumemtrace(line: str, cell: str) -> object:
        """Runs the cell, and prints its peak, its net change and its sites.

        `%%gpumemtrace SPACE` chooses the space. The default is pool:torch if the cell made or freed
        tensors, and else device.
        """
        return _profile_cell(shell, line, cell)

    # IPython's marks: the line is no template, and a last semicolon hides the value.
    vars(gpumemtrace).update(
        _ipython_magic_no_var_expand=True, _ipython_magic_output_can_be_silenced=True
    )
    shell.register_magic_function(gpumemtrace, "cell")
