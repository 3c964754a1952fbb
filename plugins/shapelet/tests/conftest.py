"""Naive twins, as fixtures because test modules cannot import one another."""

import numpy as np
import pytest


def _normalise(values):
    gaps = values - values[..., :1]
    sd = gaps.std(axis=-1, keepdims=True)
    return (gaps - gaps.mean(axis=-1, keepdims=True)) / np.where(sd > 0, sd, 1)


def _windows(series, length, dilation=1):
    """(..., windows, points). A series that is too short stays at its last value."""
    count = max(series.shape[-1] - (length - 1) * dilation, 1)
    times = np.arange(count)[:, None] + dilation * np.arange(length)
    return series[..., np.minimum(times, series.shape[-1] - 1)]


@pytest.fixture(scope="session")
def profile():
    def naive(shapelet, series, normalised):
        windows = _windows(series, len(shapelet))
        if normalised:
            return ((_normalise(windows) - _normalise(shapelet)) ** 2).mean(axis=1)
        return ((windows - shapelet) ** 2).sum(axis=1)

    return naive


@pytest.fixture(scope="session")
def dilated_profile():
    def naive(source, start, length, dilation, normalised, case):
        shapelet = _windows(source, length, dilation)[:, [start]]
        windows = _windows(case, length, dilation)
        if normalised:
            shapelet, windows = _normalise(shapelet), _normalise(windows)
        return np.abs(windows - shapelet).sum(axis=(0, 2))

    return naive
