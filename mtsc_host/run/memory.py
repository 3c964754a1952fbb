"""The peak memory of one job in a process that runs many. Only Linux can reset its peak."""

import ctypes
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path


def watch_memory() -> Callable[[], int | None]:
    """Return a function that gives the most by which resident memory has since grown, in bytes."""
    if sys.platform != "linux":
        return lambda: None
    # Memory that an earlier job freed and the allocator kept would otherwise come for nothing.
    if trim := getattr(_libc(), "malloc_trim", None):
        trim(0)
    try:
        Path("/proc/self/clear_refs").write_text("5")
        start = _peak()
    except (OSError, ValueError):  # Some sandboxes offer only part of /proc.
        return lambda: None
    return lambda: max(_peak() - start, 0)


def _peak() -> int:
    [kibibytes] = re.findall(rb"VmHWM:\s*(\d+)", Path("/proc/self/status").read_bytes())
    return 1024 * int(kibibytes)


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)
