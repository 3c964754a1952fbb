"""Generated problems of the kinds on which ROCKET is known to fall far behind HIVE-COTE 2.

Each kind comes in more than one form, so that no single trick solves it.
"""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from mtsc_host.arrays import Array, Floats, Ints

Generator = np.random.Generator


def _smooth(generator: Generator, shape: tuple[int, ...], width: float) -> Floats:
    """Noise of sd 1 that varies over about `width` points."""
    noise = gaussian_filter1d(generator.normal(size=shape), width, mode="wrap")
    return np.asarray(noise / noise.std())


def _bump(length: int, centre: Array | float, width: float) -> Floats:
    return np.asarray(np.exp(-(((np.arange(length) - centre) / width) ** 2) / 2))


def spectra(y: Ints, generator: Generator) -> Floats:
    """Three readings of a spectrum through a random bottle. One faint dip grows with the class."""
    n, length = len(y), 1500
    lamp = 1 + 4 * _bump(length, 500, 300)
    bottle = 0.15 * _smooth(generator, (n, 1, length), 150)
    bottle += 0.02 * _smooth(generator, (n, 1, length), 12) * (1 - _bump(length, 1150, 150)) ** 4
    depth = 0.008 * (4 + y + generator.normal(0, 0.2, n))[:, None, None]
    light = lamp * np.exp(bottle - depth * _bump(length, 1150, 20))
    return np.asarray(light + generator.normal(0, 0.003, (n, 3, length)))


def faint_wiggle(y: Ints, generator: Generator) -> Floats:
    """Random walks and waves. In one channel, 40 points hold a faint wiggle of the class's rate."""
    shape = (len(y), 3, 1000)
    X = 0.3 * generator.normal(size=shape).cumsum(axis=2) + 5 * _smooth(generator, shape, 25)
    phase = generator.uniform(0, 2 * np.pi, (len(y), 1))
    X[:, 1, 600:640] += 0.55 * np.sin((0.8 + 0.5 * y[:, None]) * np.arange(40) + phase)
    return np.asarray(X + generator.normal(0, 0.2, shape))


def traffic(y: Ints, generator: Generator) -> Floats:
    """300 channels with a daily profile and noise. Three have a peak at the class's own hour."""
    shape = (len(y), 300, 144)
    profile = _smooth(generator, (1, *shape[1:]), 10) * generator.uniform(0.5, 1.5, (len(y), 1, 1))
    X = profile + 0.6 * _smooth(generator, shape, 4) + generator.normal(0, 0.3, shape)
    X[:, [17, 140, 233]] += 1.3 * _bump(144, 30.0 + 22 * y[:, None, None], 4)
    return X


def few_rhythms(y: Ints, generator: Generator) -> Floats:
    """200 noisy channels. Four have a burst of the class's frequency, at any time."""
    X = generator.normal(size=(len(y), 200, 120))
    centres, phases = generator.uniform([20, 0], [100, 7], (len(y), 4, 2)).transpose(2, 0, 1)
    wave = np.sin((0.4 + 0.25 * y[:, None, None]) * np.arange(120) + phases[..., None])
    X[:, [3, 77, 78, 150]] += 1.3 * wave * _bump(120, centres[..., None], 10)
    return X


def worms(y: Ints, generator: Generator) -> Floats:
    """18,000 points of slow drift, and a noisy oscillation whose period depends on the class."""
    shape = (len(y), 6, 18_000)
    X = lfilter([0.1], [1, -0.998], generator.normal(size=shape))
    for case, rate in zip(X, 0.10 * 1.12 ** (y + generator.normal(0, 0.25, len(y))), strict=True):
        resonance = [1, -2 * 0.97 * np.cos(rate), 0.97**2]
        case[:2] += lfilter([0.2 * rate], resonance, generator.normal(size=case[:2].shape))
    return np.asarray(X + generator.normal(0, 0.3, shape))


def rare_events(y: Ints, generator: Generator) -> Floats:
    """10,000 points of noise, with three short events of the class's shape, at any time."""
    X = lfilter([1], [1, -0.7], generator.normal(size=(len(y), 2, 10_000)))
    shapes = 2.2 * _smooth(generator, (y.max() + 1, 60), 2) * np.hanning(60) ** 0.5
    for case, label in zip(X, y, strict=True):
        for start in generator.integers(10_000 - 60, size=3):
            case[0, start : start + 60] += shapes[label]
    return np.asarray(X)


#: The recipe, and the number of cases in each of the training and test sets.
KINDS: dict[str, tuple[Callable[[Ints, Generator], Floats], int]] = {
    "Spectra": (spectra, 240),
    "FaintWiggle": (faint_wiggle, 160),
    "Traffic": (traffic, 160),
    "FewRhythms": (few_rhythms, 160),
    "Worms": (worms, 96),
    "RareEvents": (rare_events, 96),
}


def generated_split(name: str, seed: int) -> tuple[Floats, Ints, Floats, Ints]:
    """Four classes of equal size."""
    recipe, size = KINDS[name]
    y = np.arange(2 * size) % 4
    X = recipe(y, np.random.default_rng(seed))
    return X[:size], y[:size], X[size:], y[size:]
