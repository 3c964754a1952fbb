"""Naive twins that several test files share."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.stats import norm


@pytest.fixture(scope="session")
def naive_fourier():
    """One window's Fourier values, by numpy's FFT."""

    def values(points, letters, lowest, scaled):
        spectrum = np.fft.fft(points)[(lowest + np.arange(letters)) % len(points)]
        parts = np.column_stack([spectrum.real, spectrum.imag]).ravel()[:letters]
        sd = points.std() if np.ptp(points) else 1.0
        return parts / (sd * np.sqrt(len(points))) if scaled else parts

    return values


@pytest.fixture(scope="session")
def walks():
    """Random walks of (cases, channels, time), and labels that they reveal only in part."""

    def make(n_cases, n_channels, length, n_classes=3, seed=0):
        generator = np.random.default_rng(seed)
        y = np.arange(n_cases) % n_classes
        X = generator.normal(size=(n_cases, n_channels, length)).cumsum(axis=2)
        return X + 1.5 * np.sin(np.arange(length) * (0.4 + 0.3 * y[:, None, None])), y

    return make


@pytest.fixture(scope="session")
def naive_sax():
    """The word of each window, from the definition."""

    def word(points, paa, alphabet, threshold, as_in_2015):
        sd = points.std(ddof=as_in_2015) if np.ptp(points) else 0
        if sd > 0 and sd >= threshold:
            points = (points - points.mean()) / sd
        elif not as_in_2015:
            points = 0 * points
        means = points.repeat(paa).reshape(paa, -1).mean(axis=1)
        cuts = norm.ppf(np.arange(1, alphabet) / alphabet)
        return "".join(chr(ord("a") + (mean >= cuts - 1e-9).sum()) for mean in means)

    def words(series, window, paa, alphabet, threshold=0, as_in_2015=False):
        windows = sliding_window_view(series, window)
        return [word(points, paa, alphabet, threshold, as_in_2015) for points in windows]

    return words
