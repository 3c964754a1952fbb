"""Words of any length, each held as a column of uint32 parts with its first letter lowest."""

from typing import NamedTuple

import numpy as np

from mtsc_host.arrays import Array, Ints
from mtsc_host.kit.jit import jit

MOST_ALPHABET = 26
LONGEST_WORD = 1000


class Packing(NamedTuple):
    letters: int
    bits: int

    @property
    def n_parts(self) -> int:
        return -(-self.letters // (32 // self.bits))

    def unpack(self, words: Array) -> Array:
        """As (words, letters)."""
        part, place = np.divmod(np.arange(self.letters, dtype=np.uint32), 32 // self.bits)
        letters: Array = words.T[:, part] >> (self.bits * place) & (2**self.bits - 1)
        return letters

    def spell(self, words: Array) -> Array:
        """As text, with `a` for the lowest letter."""
        codes = np.ascontiguousarray(self.unpack(words) + ord("a"), np.uint32)
        return codes.view(f"U{self.letters}")[:, 0]

    def far_from_last(self, words: Array, starts: Ints) -> Array:
        """Whether each word is its case's first, or has a letter two from the last such word's."""
        kept = np.empty(words.shape[1], np.bool_)
        _far_from_last(words.T.copy(), starts, self.bits, kept)
        return kept


@jit(allocates=False)
def _far_from_last(words: Array, starts: Ints, bits: int, kept: Array) -> None:
    mask = (1 << bits) - 1
    for case in range(len(starts) - 1):
        last = starts[case]
        for position in range(starts[case], starts[case + 1]):
            far = position == last
            for part in range(words.shape[1]):
                new, old = np.int64(words[position, part]), np.int64(words[last, part])
                while new != old and not far:
                    far = abs((new & mask) - (old & mask)) > 1
                    new, old = new >> bits, old >> bits
            kept[position] = far
            last = position if far else last
