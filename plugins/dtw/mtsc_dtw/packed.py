"""Cases of any lengths in one array, so that each kernel compiles once."""

from typing import NamedTuple

import numpy as np

from mtsc_host import series
from mtsc_host.arrays import Cases, Floats, Ints


class Packed(NamedTuple):
    """Case `k` is (channels, `lengths[k]`), flattened, from `values[starts[k]]`."""

    values: Floats
    starts: Ints
    lengths: Ints
    n_channels: int

    @classmethod
    def of(cls, X: Cases) -> "Packed":
        """Shares memory with `X` where it can."""
        values = np.concatenate(X, axis=None) if isinstance(X, list) else X.ravel()
        lengths = np.array(series.lengths(X), np.int64)
        return cls(values, (lengths.cumsum() - lengths) * len(X[0]), lengths, len(X[0]))

    def take(self, which: Ints | slice) -> "Packed":
        return Packed(self.values, self.starts[which], self.lengths[which], self.n_channels)
