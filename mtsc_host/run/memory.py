"""The peak memory of one job in a process that runs many. Only Linux can reset its peak."""

import ctypes
import re
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path


class PeakMemory:
    """The most by which resident memory grows, less whatever is allocated while it is paused."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._pauses = self._most = self._at_pause = 0
        self._baseline: int | None = None
        if sys.platform == "linux":
            with suppress(OSError, ValueError):  # Some sandboxes offer only part of /proc.
                self._baseline = _reset_peak()

    def growth(self) -> int | None:
        """In bytes."""
        with self._lock:
            if self._baseline is None:
                return None
            if not self._pauses:
                self._most = max(self._most, _peak() - self._baseline)
            return self._most

    def pause(self) -> None:
        with self._lock:
            if not self._pauses and self.growth() is not None:
                self._at_pause = _reset_peak()
            self._pauses += 1

    def resume(self) -> None:
        with self._lock:
            if self._pauses == 1 and self._baseline is not None:
                self._baseline += _reset_peak() - self._at_pause
            self._pauses = max(self._pauses - 1, 0)


def _reset_peak() -> int:
    """Lower the peak to the present resident memory, and return that."""
    # Memory that was freed and that the allocator kept would otherwise come for nothing.
    if trim := getattr(_libc(), "malloc_trim", None):
        trim(0)
    Path("/proc/self/clear_refs").write_bytes(b"5")
    return _peak()


def _peak() -> int:
    [kibibytes] = re.findall(rb"VmHWM:\s*(\d+)", Path("/proc/self/status").read_bytes())
    return 1024 * int(kibibytes)


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)
