"""Bring series to units in which float32 is safe."""

from mtsc_host.arrays import Floats
from mtsc_host.kit.scaling import Scaling

# In training sds. The cube of a value this large still fits in float32.
_FARTHEST = 1e11


def standardised(X: Floats, scaling: Scaling) -> Floats:
    scaled = scaling.apply(X)
    return scaled.clip(-_FARTHEST, _FARTHEST, out=scaled)
