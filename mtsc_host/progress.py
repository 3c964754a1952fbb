"""Progress bars on standard error. They are off in a library call until `shown()` turns them on."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from rich.progress import Progress

_display: ContextVar[Callable[[], Progress] | None] = ContextVar("display", default=None)


class Advance(Protocol):
    def __call__(self, steps: float = 1, note: str = "") -> None: ...


@contextmanager
def shown() -> Iterator[None]:
    """Draw the bars of the tasks begun inside this block, if standard error is a terminal."""
    token = _display.set(cache(_make_display))
    try:
        yield
    finally:
        _display.reset(token)


@contextmanager
def task(description: str, total: float | None) -> Iterator[Advance]:
    """Yield a function that advances one bar. Any thread may call it."""
    get_display = _display.get()
    if get_display is None:
        yield lambda steps=1, note="": None
        return
    display = get_display()
    bar = display.add_task(description, total=total, note="")
    display.start()
    try:
        yield lambda steps=1, note="": display.update(bar, advance=steps, note=note)
    finally:
        display.remove_task(bar)
        if not display.tasks:
            display.stop()


def _make_display() -> Progress:
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
