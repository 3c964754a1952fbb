"""What the rules share: information, ties and random numbers, in 16 lanes."""

import numpy as np
from scipy.special import xlogy

from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, log2, positions, row
from mtsc_host.kit.vector import Vector, cast, minimum, permute, splat

#: Gains this close, in bits per case, differ only by rounding. They tie, and so much is no gain.
TIE = 1e-5

_LEFT = np.arange(LANES)
_SIZE = np.arange(2 * LANES)[:, None]
_RIGHT = np.maximum(_SIZE - _LEFT, 0)
_NATS = xlogy(_SIZE, _SIZE) - (xlogy(_LEFT, _LEFT) + xlogy(_RIGHT, _RIGHT))
_SMALL_SPLITS = (_NATS / np.log(2)).astype(np.float32)


@jit(inline=True, allocates=False)
def information(size: int, left: Vector) -> Vector:
    """The bits that it takes to say which `left` (int32) of `size` cases go left.

    A split's gain is this for its node less the sum of this for each class, over the node's size.
    """
    if size < 2 * LANES:
        return permute(row(_SMALL_SPLITS, size), minimum(left, size - left))
    whole, part = splat(np.float32(size), LANES), cast(left, np.float32)
    rest, log_whole = whole - part, log2(whole)
    return part * (log_whole - log2(part)) + rest * (log_whole - log2(rest))


@jit(inline=True, allocates=False)
def uniform(seed: int, draw: int) -> Vector:
    """The `draw`-th 16 numbers from [0, 1) of a seed's stream, by MurmurHash3's mixing."""
    bits = (cast(positions(), np.uint32) + draw * LANES) * 0x9E3779B9 + seed
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6B
    bits = ((bits ^ (bits >> 13)) + seed) * 0xC2B2AE35
    return cast((bits ^ (bits >> 16)) >> 8, np.float32) * 2.0**-24
