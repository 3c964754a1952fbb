"""A fit's time limit, in seconds of wall clock."""

import math
import time

from mtsc_host.parameters import check_float


class Deadline:
    """Starts when it is made. With a limit of None it never passes."""

    def __init__(self, time_limit: float | None) -> None:
        seconds = math.inf if time_limit is None else check_float("time_limit", time_limit)
        self._end = time.monotonic() + seconds

    @property
    def passed(self) -> bool:
        return time.monotonic() >= self._end

    def share(self, fraction: float = 1) -> float | None:
        """That fraction of the time left, as the `time_limit` for one part of the work."""
        if self._end == math.inf:
            return None
        return fraction * max(self._end - time.monotonic(), 0)
