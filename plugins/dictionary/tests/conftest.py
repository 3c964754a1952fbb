"""Naive twins that several test files share."""

import numpy as np
import pytest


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
