"""Take the units out of data in float64, before it is narrowed to float32."""

from typing import NamedTuple, TypeVar

import numpy as np

from mtsc_host.arrays import Cases, Floats
from mtsc_host.kit.jit import jit

C = TypeVar("C", Floats, list[Floats], Cases)

# A spread this small beside the values themselves is their rounding error, in any unit.
_ROUNDING = 4 * np.finfo(np.float64).eps


def znormalise(X: C) -> C:
    """Give each channel of each case mean 0 and population sd 1. A flat one becomes zeros."""
    if isinstance(X, list):
        return [znormalise(case) for case in X]
    out = np.empty(X.shape)
    _znormalise(np.ascontiguousarray(X).reshape(-1, X.shape[-1]), out.reshape(-1, X.shape[-1]))
    return out


class Scaling(NamedTuple):
    """A shift and a scale per channel, learned on training data. Cases keep their differences."""

    centre: Floats
    spread: Floats

    @classmethod
    def fit(cls, X: Cases, *, per_channel: bool = True) -> "Scaling":
        """Without `per_channel` the channels share one scale, and so keep their relative sizes."""
        channels = (
            np.concatenate([case[c] for case in X]) if isinstance(X, list) else X[:, c].flatten()
            for c in range(len(X[0]))
        )
        centre, spread = np.array([mean_and_sd(values) for values in channels]).T.copy()
        if not per_channel:
            spread[:] = np.hypot.reduce(spread) / np.sqrt(len(spread))
        # A constant channel says nothing, whatever it holds later and in whatever unit.
        return cls(centre, np.where(spread > 0, spread, np.inf))

    def apply(self, X: C) -> C:
        if isinstance(X, list):
            return [self.apply(case) for case in X]
        scaled = X - self.centre[:, None]
        scaled /= self.spread[:, None]
        return scaled


@jit(reorder=True)
def mean_and_sd(values: Floats) -> tuple[float, float]:
    """The population sd, which is exactly 0 for values that differ only by rounding."""
    first, shift = values[0], 0.0
    for i in range(len(values)):
        shift += _gap(values[i], first)
    mean = first + shift / len(values)
    squares = 0.0
    for i in range(len(values)):
        squares += _gap(values[i], mean) ** 2
    sd = np.sqrt(squares / len(values))
    return mean, sd if sd > _ROUNDING * abs(mean) else 0.0


@jit
def _gap(value: float, origin: float) -> float:
    """Kept out of `reorder`, which could otherwise add the large values before it subtracts."""
    return value - origin


@jit
def _znormalise(rows: Floats, out: Floats) -> None:
    for row in range(len(rows)):
        mean, sd = mean_and_sd(rows[row])
        scale = 1 / sd if sd > 0 else 0.0
        for t in range(rows.shape[1]):
            out[row, t] = (rows[row, t] - mean) * scale
