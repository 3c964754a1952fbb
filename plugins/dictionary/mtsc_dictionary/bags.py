"""Number words, count them per case, and index the counts by word."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from mtsc_host.arrays import Array, Ints
from mtsc_host.kit.jit import jit

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


class Bags(NamedTuple):
    """A sparse matrix. Row i has `items` and `counts` from `starts[i]` to the next start."""

    starts: Array
    items: Array
    counts: Array

    def matrix(self, n_columns: int, dtype: Any = np.int32) -> Any:
        shape = (len(self.starts) - 1, n_columns)
        return csr_array((self.counts, self.items, self.starts), shape, dtype)


def number(words: Array) -> tuple[Array, Array]:
    """Each uint64 word's number in order of first appearance, and the distinct words."""
    slot_bits = (2 * len(words) + 1).bit_length()
    ids, distinct = np.empty(len(words), np.uint32), np.empty_like(words)
    count = _number(words, np.zeros(1 << slot_bits, np.uint32), 64 - slot_bits, ids, distinct)
    return ids, distinct[:count]


def number_long(words: Array) -> tuple[Array, Array]:
    """As `number`, for words of any length: each is a column of uint32 parts."""
    ids, count = words[0], 0
    for part in words[1:] if len(words) > 1 else words:
        ids, distinct = number(ids.astype(np.uint64) << 32 | part)
        if (count := len(distinct)) == len(ids):
            break
    example = np.empty(count, np.int64)
    example[ids] = np.arange(len(ids))
    return ids, words[:, example]


def count(ids: Array, starts: Ints, n_words: int, repeats: bool = True) -> Bags:
    """A row per case, whose words begin at `starts`. Without `repeats`, a run counts once."""
    bags = Bags(np.zeros(len(starts), np.uint32), np.empty_like(ids), np.zeros_like(ids))
    size = _count(ids, starts, repeats, np.zeros(n_words, np.uint32), *bags)
    return Bags(bags.starts, bags.items[:size], bags.counts[:size])


def by_word(bags: Bags, n_words: int) -> Bags:
    """The transpose: for each word, the cases that have it, in order."""
    size = bags.starts[-1]
    index = Bags(np.zeros(n_words + 1, np.uint32), *np.empty((2, size), np.uint32))
    _transpose(*bags, *index)
    return index


@jit(allocates=False)
def _number(words: Array, slots: Array, shift: int, ids: Array, distinct: Array) -> int:
    """A hash table with linear probing. A slot holds a word's number plus one."""
    size, wrap = 0, np.uint64(len(slots) - 1)
    for position in range(len(words)):
        word = words[position]
        slot = (word * _GOLDEN_RATIO) >> np.uint64(shift)
        while slots[slot] and distinct[np.uint32(slots[slot] - 1)] != word:
            slot = (slot + np.uint64(1)) & wrap
        if not slots[slot]:
            distinct[size] = word
            size += 1
            slots[slot] = size
        ids[position] = slots[slot] - 1
    return size


@jit(allocates=False)
def _count(
    ids: Array, starts: Ints, repeats: bool, seen: Array, rows: Array, items: Array, counts: Array
) -> int:
    """`seen` holds the end of each word's latest entry. No branch depends on the words."""
    size = 0
    for case in range(len(starts) - 1):
        begin, previous = size, -1
        words = ids[starts[case] : starts[case + 1]]
        for position in range(len(words)):
            word = words[position]
            is_new = seen[word] <= begin
            size += is_new
            seen[word] = end = size if is_new else np.int64(seen[word])
            items[np.uint64(end - 1)] = word
            counts[np.uint64(end - 1)] += repeats | (word != previous)
            previous = word
        rows[case + 1] = size
    return size


@jit(allocates=False)
def _transpose(
    starts: Array, items: Array, counts: Array, ends: Array, cases: Array, cases_counts: Array
) -> None:
    for entry in range(len(cases)):
        ends[items[entry]] += 1
    size = 0
    for word in range(len(ends)):
        size += ends[word]
        ends[word] = size
    # Filling each word from its end leaves `ends` at the starts.
    for case in range(len(starts) - 2, -1, -1):
        for entry in range(starts[case], starts[case + 1]):
            word = items[entry]
            ends[word] = place = np.uint32(ends[word] - 1)
            cases[place], cases_counts[place] = case, counts[entry]
