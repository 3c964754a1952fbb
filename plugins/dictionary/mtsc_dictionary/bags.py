"""Number words, count them per case, and index the counts by word."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from mtsc_host.arrays import Array, Ints
from mtsc_host.kit.jit import jit

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


class Bags(NamedTuple):
    """A sparse matrix. Row i has `items` and `counts` from `starts[i]` to the next start."""

    starts: Array
    items: Array
    counts: Array

    def matrix(self, n_columns: int, dtype: Any = np.int32) -> Any:
        shape = (len(self.starts) - 1, n_columns)
        return csr_array((self.counts, self.items, self.starts), shape, dtype)


class Tally(NamedTuple):
    """Room for `tally` to work in, so that a kernel can count one set of words after another."""

    slots: Array
    ids: Array
    distinct: Array
    seen: Array
    by_case: Bags
    by_word: Bags

    @classmethod
    def for_up_to(cls, n_words: int, n_cases: int) -> "Tally":
        ids, seen, items, counts, *index = np.empty((7, n_words + 1), np.uint32)
        slots, distinct = np.empty(n_slots(n_words), np.uint32), np.empty(n_words, np.uint64)
        by_case = Bags(np.empty(n_cases + 1, np.uint32), items, counts)
        return cls(slots, ids, distinct, seen, by_case, Bags(*index))


def number(words: Array) -> tuple[Array, Array]:
    """Each uint64 word's number in order of first appearance, and the distinct words."""
    ids, distinct = np.empty(len(words), np.uint32), np.empty_like(words)
    return ids, distinct[: _number(words, np.empty(n_slots(len(words)), np.uint32), ids, distinct)]


def number_among(words: Array, known: Array) -> tuple[Array, Array]:
    """As `number`, but with each distinct word's position in `known`, or the length of that."""
    slots, ids = np.empty(n_slots(len(words)), np.uint32), np.empty(len(words), np.uint32)
    distinct = np.empty_like(words)
    positions = np.full(_number(words, slots, ids, distinct) + 1, len(known), np.uint32)
    _locate(known, slots, distinct, positions)
    return ids, positions[1:]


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
    bags = Bags(np.empty(len(starts), np.uint32), np.empty_like(ids), np.empty_like(ids))
    size = _count(ids, starts, repeats, np.empty(n_words, np.uint32), *bags)
    return Bags(bags.starts, bags.items[:size], bags.counts[:size])


def by_word(bags: Bags, n_words: int) -> Bags:
    """The transpose: for each word, the cases that have it, in order."""
    size = len(bags.items)
    index = Bags(np.empty(n_words + 1, np.uint32), *np.empty((2, size), np.uint32))
    _transpose(*bags, *index)
    return index


@jit(allocates=False)
def tally(words: Array, starts: Ints, room: Tally) -> int:
    """`number`, `count` and `by_word`, from within a kernel. Returns how many words differ."""
    ids, (rows, items, counts), index = room.ids[: len(words)], room.by_case, room.by_word
    n_words = _number(words, room.slots[: n_slots(len(words))], ids, room.distinct)
    # A plain True would have `_count` compiled again, for that constant.
    _count(ids, starts, np.bool_(True), room.seen[:n_words], rows, items, counts)
    _transpose(rows, items, counts, index.starts[: n_words + 1], index.items, index.counts)
    return n_words


@jit(inline=True, allocates=False)
def n_slots(n_words: int) -> int:
    """The size of the hash table. A sparse one costs little, and rules a word out at once."""
    return max(3 * n_words, 2048)


@jit(inline=True, allocates=False)
def slot_of(word: Any, slots: Array, distinct: Array) -> Any:
    """Where a word is or would be, by linear probing. A slot holds a word's number plus one."""
    size = np.uint64(len(slots))
    slot = ((word * _GOLDEN_RATIO) >> _HALF) * size >> _HALF
    while slots[slot] and distinct[np.uint32(slots[slot] - 1)] != word:
        slot = np.uint64(slot + np.uint64(1) if slot + np.uint64(1) < size else np.uint64(0))
    return slot


@jit(allocates=False)
def _number(words: Array, slots: Array, ids: Array, distinct: Array) -> int:
    size = slots[:] = 0
    for position in range(len(words)):
        slot = slot_of(words[position], slots, distinct)
        if not slots[slot]:
            distinct[size] = words[position]
            size += 1
            slots[slot] = size
        ids[position] = slots[slot] - 1
    return size


@jit(allocates=False)
def _locate(known: Array, slots: Array, distinct: Array, positions: Array) -> None:
    for position in range(len(known)):
        positions[slots[slot_of(known[position], slots, distinct)]] = position


@jit(allocates=False)
def _count(
    ids: Array, starts: Ints, repeats: Any, seen: Array, rows: Array, items: Array, counts: Array
) -> int:
    """`seen` holds the end of each word's latest entry. No branch depends on the words."""
    size = rows[0] = seen[:] = counts[: len(ids)] = 0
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
    ends[:] = 0
    for entry in range(starts[-1]):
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
