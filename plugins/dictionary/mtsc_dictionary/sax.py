"""SAX (Lin, Keogh, Wei and Lonardi, 2007): normalise a window, average it in segments, and cut.

A vector holds consecutive windows, and a segment's sum is a difference of running sums.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from mtsc_dictionary.packing import Packing
from mtsc_dictionary.windows import ON_CUT, Rows, running_sums
from mtsc_host.arrays import Array, Cases, Floats, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.vector import fma, load, splat, sqrt, store, where

LANES = 16


class Sax(NamedTuple):
    """A window is flat if its sd is 0 or under `threshold`, and it then becomes zeros.

    With `as_in_2015` the sd divides by window - 1, and a flat window keeps its raw values.
    """

    window: int
    paa: int
    alphabet: int
    threshold: float
    as_in_2015: bool = False

    @property
    def packing(self) -> Packing:
        return Packing(self.paa, bits=(self.alphabet - 1).bit_length())

    def words(self, rows: Rows) -> Array:
        """A column for each sliding window. A value on a cut takes the higher letter."""
        count, packing = rows.window_starts(self.window)[-1], self.packing
        out = np.empty((packing.n_parts, count + LANES), np.uint32)
        cuts = ndtri(np.arange(1, self.alphabet) / self.alphabet) - ON_CUT
        sums, squares = np.zeros((2, 2 * self.window + LANES + 1))
        _words(*rows, self.window, self.paa, *self[3:], cuts, packing.bits, sums, squares, out)
        return out[:, :count]


def typical_sd(X: Cases) -> Floats:
    """Per channel, the root mean square of the cases' sds: 1 for z-normalised data."""
    variances = [case.var(axis=1) for case in X] if isinstance(X, list) else X.var(axis=2)
    sds: Floats = np.sqrt(np.mean(variances, axis=0))
    return sds


@jit(allocates=False)
def _words(
    values: Floats,
    starts: Ints,
    window: int,
    paa: int,
    threshold: float,
    as_in_2015: bool,
    cuts: Floats,
    bits: int,
    sums: Floats,
    squares: Floats,
    out: Array,
) -> None:
    """Lanes past a span's last window write rubbish, which the next span overwrites."""
    done, divisor = 0, max(window - as_in_2015, 1)
    whole_step, rest_step = window // paa, window % paa
    for case in range(len(starts) - 1):
        end = starts[case + 1]
        for first in range(starts[case], end - window + 1, window):
            span = values[first : min(first + 2 * window - 1, end)]
            running_sums(span, window, sums, squares)
            for t in range(0, len(span) - window + 1, LANES):
                before = load(sums, t, LANES)
                mean = (load(sums, t + window, LANES) - before) / window
                energy = load(squares, t + window, LANES) - load(squares, t, LANES)
                sd = sqrt((energy - window * mean * mean) / divisor)
                varies = (sd > 0) & (sd >= threshold)
                scale = where(varies, 1 / sd, 1.0 * as_in_2015)
                shift = where(varies, -mean * scale, span[window - 1] * as_in_2015)
                scale *= paa / window

                word, used, at = splat(np.uint32(0), LANES), 0, done + t
                whole = rest = 0
                for letter in range(paa):
                    # A segment ends `rest / paa` of the way through point `whole`.
                    whole, rest = whole + whole_step, rest + rest_step
                    if rest >= paa:
                        whole, rest = whole + 1, rest - paa
                    after = load(sums, t + whole, LANES)
                    after = fma(load(sums, t + whole + 1, LANES) - after, rest / paa, after)
                    value, before = fma(after - before, scale, shift), after
                    unit = splat(np.uint32(1 << used), LANES)
                    for cut in range(len(cuts)):
                        word += where(value > cuts[cut], unit, 0)
                    used += bits
                    if used + bits > 32 or letter == paa - 1:
                        store(out, at, word)
                        word, used, at = splat(np.uint32(0), LANES), 0, at + out.shape[1]
            done += len(span) - window + 1
