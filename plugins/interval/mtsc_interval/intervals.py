"""The rules by which forests draw intervals. Each gives (..., 3): channel, start and length."""

import numpy as np

from mtsc_host.arrays import Array

Shape = tuple[int, ...]


def by_start(generator: np.random.Generator, shape: Shape, n_channels: int, length: int) -> Array:
    """TSF's rule: any start, then any length that fits, raised to 4 points if it is less."""
    start = generator.integers(max(length - 3, 1), size=shape)
    size = np.maximum(generator.integers(length - start), min(3, length - 1)) + 1
    return _with_channels(generator, n_channels, start, size)


def by_either_end(
    generator: np.random.Generator,
    shape: Shape,
    n_channels: int,
    length: int,
    shortest: int,
    longest: int,
) -> Array:
    """A coin says whether the start or the end is drawn first. Then any length that fits."""
    shortest = min(shortest, length)
    gap = generator.integers(length - shortest + 1, size=shape)
    size = generator.integers(shortest, np.clip(length - gap, shortest, max(shortest, longest)) + 1)
    start = np.where(generator.random(shape) < 0.5, gap, length - gap - size)
    return _with_channels(generator, n_channels, start, size)


def _with_channels(
    generator: np.random.Generator, n_channels: int, start: Array, size: Array
) -> Array:
    channel = generator.integers(n_channels, size=start.shape)
    return np.stack([channel, start, size], axis=-1).astype(np.int32)
