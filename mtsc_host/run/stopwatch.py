"""Wall-clock time, less the one-off costs that would make a first resample look slow."""

import builtins
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from time import perf_counter
from typing import Any

from mtsc_host.run.memory import PeakMemory

# Numba holds this lock to compile, and to load code from its disk cache.
_COMPILING = "numba:compiler_lock"


class Stopwatch:
    """Stands still while any thread has paused it. Pauses may nest and overlap."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._pauses = 0
        self._counted = 0.0
        self._since = perf_counter()

    def pause(self) -> None:
        with self._lock:
            self._count()
            self._pauses += 1

    def resume(self) -> None:
        with self._lock:
            self._count()
            self._pauses = max(self._pauses - 1, 0)

    def lap(self) -> float:
        """The seconds counted since the last lap."""
        with self._lock:
            self._count()
            seconds, self._counted = self._counted, 0.0
            return seconds

    def _count(self) -> None:
        now = perf_counter()
        if not self._pauses:
            self._counted += now - self._since
        self._since = now


_running: list[Stopwatch] = []


@contextmanager
def untimed() -> Iterator[None]:
    """Keep a plugin's own one-off cost, such as starting a JVM, out of a job's times."""
    with ExitStack() as pauses:
        for watch in list(_running):
            watch.pause()
            pauses.callback(watch.resume)
        yield


@contextmanager
def stopwatch(memory: PeakMemory | None = None) -> Iterator[Stopwatch]:
    """Yield a stopwatch that pauses for import statements, numba's compiler and `untimed`.

    `memory` pauses for the compiler too, and for a module's first import.
    """
    watch, plain_import, listening = Stopwatch(), builtins.__import__, False

    def pause(loading: bool = True) -> None:
        watch.pause()
        if memory and loading:
            memory.pause()

    def resume(loading: bool = True) -> None:
        if memory and loading:
            memory.resume()
        watch.resume()

    def listen_to_numba() -> None:
        # The host never imports numba, and a plugin may do so as late as the middle of a fit.
        nonlocal listening
        events = sys.modules.get("numba.core.event")
        if not listening and events and hasattr(events, "install_listener"):
            listening = True
            methods = {"on_start": lambda *_: pause(), "on_end": lambda *_: resume()}
            listener = type("Pauser", (events.Listener,), methods)()
            listeners.enter_context(events.install_listener(_COMPILING, listener))

    def untimed_import(name: str, *args: Any, **kwargs: Any) -> Any:
        relative = args[3] if len(args) > 3 else kwargs.get("level")
        loading = not relative and name not in sys.modules
        pause(loading)
        try:
            return plain_import(name, *args, **kwargs)
        finally:
            listen_to_numba()
            resume(loading)

    with ExitStack() as listeners:
        listen_to_numba()
        builtins.__import__ = untimed_import
        _running.append(watch)
        try:
            watch.lap()
            yield watch
        finally:
            _running.remove(watch)
            builtins.__import__ = plain_import
