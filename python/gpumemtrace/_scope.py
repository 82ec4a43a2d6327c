"""Labelled windows of time. A scope object belongs to one thread; a decorated function to any."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import inspect
from typing import Any, Callable, TypeVar, cast

from ._figures import Usage, listed_name, memory_stats, read_usage, spaces_used
from ._library import NotMeasuredError, call, check, encode

_Function = TypeVar("_Function", bound=Callable[..., Any])
_UNUSED = Usage(peak_bytes=0, peak_increase_bytes=0, delta_bytes=0, live_bytes=0)


class _Window:
    """A scope of the C API. It never raises, so that the profiled code runs whatever happens."""

    def __init__(self, label: bytes) -> None:
        scope_id = ctypes.c_uint64()
        self.result = call("scope_start", label, ctypes.byref(scope_id))
        self.id = scope_id.value

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        self.end()

    def end(self) -> None:
        if self.result == 0:
            self.result = call("scope_end", self.id)


class scope:
    """A window of time over the whole process, named in reports. A context manager or a decorator.

    with gpumemtrace.scope("forward") as forward:
        loss = model(batch)
    print(forward.usage("pool:torch").peak_increase_bytes)
    """

    def __init__(self, label: str) -> None:
        if callable(label):
            raise TypeError('a scope needs a label: write @gpumemtrace.scope("name")')
        self._label = encode(label)
        self._window: _Window | None = None
        self._is_open = False
        self._final: dict[str, Usage] = {}

    def __enter__(self) -> scope:
        if self._is_open:
            raise RuntimeError("this scope is open already; make another to nest them")
        self._is_open = True
        self._final = {}
        self._window = _Window(self._label)
        return self

    def __exit__(self, *exception: object) -> None:
        window = self._started()
        try:
            # The library forgets a scope when it ends.
            for space in ("device", *spaces_used()) if window.result == 0 else ():
                with contextlib.suppress(NotMeasuredError):
                    self._final[space] = read_usage(window.id, space)
        finally:
            self._is_open = False
            window.end()

    def _started(self) -> _Window:
        if self._window is None:
            raise NotMeasuredError("this scope has not been entered; use it in a with statement")
        return self._window

    def usage(self, space: str) -> Usage:
        """The figures of a space so far, or for the whole window once the scope has ended."""
        window = self._started()
        check(window.result)
        memory_stats(space)  # Raises for a space that is misspelt or not measured.
        if self._is_open:
            return read_usage(window.id, space)
        return self._final.get(listed_name(space), _UNUSED)

    def reset_peak(self) -> None:
        """Lowers this scope's peaks to the present levels. No other peak changes."""
        if not self._is_open:
            raise RuntimeError("only an open scope's peak can be reset")
        call("scope_reset_peak", self._started().id)

    def __call__(self, function: _Function) -> _Function:
        """Gives each call a scope. That of a coroutine or generator lasts until it has finished."""
        label = self._label

        def run(*arguments: Any, **keywords: Any) -> Any:
            with _Window(label):
                return function(*arguments, **keywords)

        async def run_coroutine(*arguments: Any, **keywords: Any) -> Any:
            with _Window(label):
                return await function(*arguments, **keywords)

        def run_generator(*arguments: Any, **keywords: Any) -> Any:
            with _Window(label):
                return (yield from function(*arguments, **keywords))

        if inspect.isasyncgenfunction(function) or inspect.isclass(function):
            raise TypeError(f"a scope cannot decorate {function!r}; use a with statement inside it")
        wrapper: Callable[..., Any] = run
        if inspect.iscoroutinefunction(function):
            wrapper = run_coroutine
        elif inspect.isgeneratorfunction(function):
            wrapper = run_generator
        return cast(_Function, functools.wraps(function)(wrapper))
