"""Check input once, and bring it to the form that algorithms are written for."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from mtsc_host.arrays import Cases, Floats
from mtsc_host.errors import MtscError

#: Sums of squares of larger values would overflow.
LARGEST_VALUE = 1e100


def as_cases(X: Any) -> Cases:
    """C-contiguous float64 without infinity: one array, or a list of them if lengths differ."""
    if issparse(X):
        raise MtscError("X is sparse; pass a dense array of (cases, channels, time)")
    if isinstance(X, list | tuple) or (
        getattr(X, "dtype", None) == np.dtype(object) and X.ndim == 1
    ):
        return _from_sequence([np.atleast_2d(_as_floats(case)) for case in X])
    array = _as_floats(X)
    if array.ndim not in (2, 3):
        raise MtscError(
            f"X has shape {array.shape}; it must be (cases, channels, time) or (cases, time)"
        )
    if array.size == 0:
        raise MtscError(f"X is empty: its shape is {array.shape}")
    return array[:, None] if array.ndim == 2 else array


def _as_floats(values: Any) -> Floats:
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"it holds {array.dtype}")
        # Writable, because numba compiles a second time for an array that is not.
        return np.require(array, np.float64, ["C", "A", "W", "E"])
    except (TypeError, ValueError) as error:
        raise MtscError(
            f"X must hold real numbers, with one length for a case's channels: {error}"
        ) from None


def _from_sequence(cases: list[Floats]) -> Cases:
    if not cases:
        raise MtscError("X is empty: it has no cases")
    for index, case in enumerate(cases):
        if case.ndim != 2 or case.size == 0:
            raise MtscError(f"case {index} has shape {case.shape}; it must be (channels, time)")
        if len(case) != len(cases[0]):
            raise MtscError(
                f"case {index} has {len(case)} channels and case 0 has {len(cases[0])}; "
                "each case must be (channels, time)"
            )
    return np.stack(cases) if len({case.shape for case in cases}) == 1 else cases


def lengths(X: Cases) -> list[int]:
    return [case.shape[1] for case in X] if isinstance(X, list) else [X.shape[2]] * len(X)


def take(X: Cases, indices: Any) -> Cases:
    """The cases at these positions."""
    return [X[index] for index in np.arange(len(X))[indices]] if isinstance(X, list) else X[indices]


def has_gaps(X: Cases) -> bool:
    """Whether any value is NaN. Values that no algorithm can use are refused on the way."""
    parts = X if isinstance(X, list) else [X]
    if all(part.min() >= -LARGEST_VALUE and part.max() <= LARGEST_VALUE for part in parts):
        return False
    for index, case in enumerate(X):
        if (unusable := np.abs(case) > LARGEST_VALUE).any():
            channel, time = np.argwhere(unusable)[0]
            value = case[channel, time]
            what = (
                "infinity"
                if np.isinf(value)
                else f"{value:g}, past the limit of {LARGEST_VALUE:g},"
            )
            raise MtscError(
                f"X holds {what} in case {index}, channel {channel}, at time {time}; "
                "write NaN for a missing value"
            )
    return True


def channel_means(X: Cases) -> Floats:
    """The mean of each channel's known values, or 0 if it has none."""
    parts = X if isinstance(X, list) else [X]
    sums, counts = np.zeros((2, len(X[0])))
    for part in parts:
        known = ~np.isnan(part)
        sums += part.sum(axis=-1, where=known).reshape(-1, len(sums)).sum(axis=0)
        counts += known.sum(axis=-1).reshape(-1, len(sums)).sum(axis=0)
    means: Floats = sums / np.maximum(counts, 1)
    return means


def fill_gaps(X: Cases, fallback: Floats) -> Cases:
    """A copy with straight lines across gaps, and the nearest value at either end.

    A channel with no value at all takes its entry in `fallback`.
    """
    filled = [case.copy() for case in X] if isinstance(X, list) else X.copy()
    for case in filled:
        gaps = np.isnan(case)
        for channel in np.flatnonzero(gaps.any(axis=1)):
            values, gap = case[channel], gaps[channel]
            if gap.all():
                values[:] = fallback[channel]
            else:
                values[gap] = np.interp(np.flatnonzero(gap), np.flatnonzero(~gap), values[~gap])
    return filled


def stretch(X: Cases, length: int) -> Floats:
    """Every case at one length, by linear interpolation between its first and last points."""
    if not isinstance(X, list):
        return _stretch(X, length)
    out = np.empty((len(X), len(X[0]), length))
    for index, case in enumerate(X):
        out[index] = _stretch(case, length)
    return out


def _stretch(values: Floats, length: int) -> Floats:
    last = values.shape[-1] - 1
    if last + 1 == length:
        return values
    position = np.linspace(0, last, length)
    left = position.astype(np.int64)
    before, after = values[..., left], values[..., np.minimum(left + 1, last)]
    return np.ascontiguousarray(before + (position - left) * (after - before))
