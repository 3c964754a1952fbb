"""How much memory and time one job may take, and the watch over a process that keeps to them."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic

from mtsc_host.errors import MtscError

# A letter alone is binary, as it is for SLURM and Java.
_BYTES = {
    letter + ending: base**power
    for power, letter in enumerate("kmgt", start=1)
    for ending, base in (("", 1024), ("ib", 1024), ("b", 1000))
}
_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
# A longer gap between two looks means that the run was suspended, which is not the job's doing.
_LONGEST_GAP_SECONDS = 1.0
# Listing a process's children reads the whole process table.
_LOOKS_PER_LISTING = 20


@dataclass(frozen=True)
class Limits:
    memory_bytes: float | None = None
    seconds: float | None = None

    @classmethod
    def parse(cls, memory: float | str | None, time: float | str | None) -> "Limits":
        """Each is text with a unit, or a number of bytes or seconds."""
        return cls(
            _amount(memory, _BYTES, "a memory limit", "8GB or 500MiB"),
            _amount(time, _SECONDS, "a time limit", "90s, 30m or 2h"),
        )


class Watch:
    """One job's use of its limits, for a supervisor that looks several times a second."""

    def __init__(self, limits: Limits, pid: int) -> None:
        self._limits, self._pid = limits, pid
        self._seconds, self._last_look, self._looks = 0.0, monotonic(), 0
        self.out_of_memory = False

    def excess(self) -> str | None:
        """Which limit the job has passed, if any."""
        now = monotonic()
        self._seconds += min(now - self._last_look, _LONGEST_GAP_SECONDS)
        self._last_look = now
        if (seconds := self._limits.seconds) and self._seconds > seconds:
            return f"it passed the time limit of {seconds:g} s"
        if (memory := self._limits.memory_bytes) and self._resident() > memory:
            self.out_of_memory = True
            return f"it passed the memory limit of {memory / 1e6:,.0f} MB"
        return None

    def _resident(self) -> int:
        """With the processes that it has started, such as a JVM."""
        import psutil

        if self._looks % _LOOKS_PER_LISTING == 0:
            self._family = []
            with suppress(psutil.Error):
                process = psutil.Process(self._pid)
                self._family = [process, *process.children(recursive=True)]
        self._looks += 1
        total = 0
        for member in self._family:
            with suppress(psutil.Error):
                total += member.memory_info().rss
        return total


def _amount(given: float | str | None, units: dict[str, int], what: str, like: str) -> float | None:
    if given is None:
        return None
    if isinstance(given, str):
        parts = re.fullmatch(r"(\d*\.?\d+)\s*([a-z]*)", given.strip().lower())
        amount = float(parts[1]) * units.get(parts[2], 0) if parts else 0
    else:
        amount = given
    if not 0 < amount < math.inf:
        raise MtscError(f"{what} must be above zero and look like {like}, not {given!r}")
    return amount
