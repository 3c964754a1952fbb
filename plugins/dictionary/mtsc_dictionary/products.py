"""Products with X @ X.T, where X is counts of (cases, words) held as blocks indexed by word.

Each word's column is divided by sqrt(1 + DAMPING * its sum of squares). That is the preconditioner
of liblinear's first Newton step. liblinear stops long before the optimum, so the preconditioner
shapes its model: it quietens common words.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from mtsc_dictionary.bags import Bags
from mtsc_dictionary.logistic import Product
from mtsc_host.arrays import Array, Floats, Floats32
from mtsc_host.kit.jit import jit
from mtsc_host.kit.threads import map_threads
from mtsc_host.kit.vector import fma, load, splat, store

DAMPING = 0.01 / 4
LANES = 16
_MOST_GRAM_CASES = 4096
_PANEL_WORDS = 1024
_CHAINED_ENTRIES = 1 << 16
_FEW_CASES = 48
#: A word in more than one case in this many is cheaper to multiply densely.
_DENSE_SHARE = 8


def make_product(
    blocks: Sequence[Bags], n_cases: int, n_problems: int, n_jobs: int | None
) -> Product:
    """Through X @ X.T itself where building it costs less than the passes over X that it saves."""
    entries = sum(len(block.items) for block in blocks)
    if n_cases <= min(_MOST_GRAM_CASES, 100 * max(n_problems, LANES), np.sqrt(4 * entries)):
        parts = _parts(blocks, n_cases**2)
        gram = np.sum(map_threads(partial(_gram, n_cases=n_cases), parts, n_jobs), axis=0)
        return partial(np.matmul, gram)

    def product(values: Floats) -> Floats:
        padded = pad(values)

        def multiply(part: Sequence[Bags]) -> Floats:
            out = np.zeros_like(padded)
            for block in part:
                _add_product(block, padded, out)
            return out

        sums: Floats = np.sum(map_threads(multiply, _parts(blocks, padded.size), n_jobs), axis=0)
        return sums[:, : values.shape[1]]

    return product


def pad(values: Floats) -> Floats:
    """With columns of zeros, up to a whole number of vectors."""
    padded = np.zeros((len(values), -(-values.shape[1] // LANES) * LANES))
    padded[:, : values.shape[1]] = values
    return padded


def _parts(blocks: Sequence[Bags], cells: int) -> list[Sequence[Bags]]:
    """Shares for threads that each sum into `cells` numbers. They ignore `n_jobs`."""
    count = int(np.clip(2**22 // cells, 2, 8))
    return [blocks[part::count] for part in range(count)]


def _gram(blocks: Sequence[Bags], n_cases: int) -> Floats:
    lower, dense = np.zeros((2, n_cases, n_cases))
    panel, filled = np.zeros((_PANEL_WORDS, n_cases), np.float32), 0
    room = _CHAINED_ENTRIES + n_cases
    queue = np.empty(n_cases, np.uint32), np.empty((room, 3), np.uint32), np.empty(room)
    for block in blocks:
        word = 0
        while word < len(block.starts) - 1:
            word, filled = _add_words(*block, word, lower, panel, filled, *queue)
            if filled == len(panel):
                dense += panel.T @ panel
                panel[:], filled = 0, 0
    dense += panel[:filled].T @ panel[:filled]
    dense += lower
    np.fill_diagonal(lower, 0)
    gram: Floats = np.add(dense, lower.T, out=dense)
    return gram


@jit(allocates=False)
def _add_words(
    starts: Array,
    cases: Array,
    counts: Array,
    word: int,
    lower: Floats,
    panel: Floats32,
    filled: int,
    heads: Array,
    links: Array,
    amounts: Floats,
) -> tuple[int, int]:
    """Add rare words to the lower triangle and common ones to the panel, until room runs out.

    The entries of all but the rarest are first chained by case, so that a row is added to while it
    is in the cache. A link holds the next link or 0, its word's first entry, and its own.
    """
    size = heads[:] = 0
    while word < len(starts) - 1 and filled < len(panel) and size + len(lower) < len(links):
        begin, end = starts[word], starts[word + 1]
        weight = _weight(counts[begin:end])
        if (end - begin) * _DENSE_SHARE > len(lower):
            for entry in range(begin, end):
                panel[filled, cases[entry]] = counts[entry] * np.sqrt(weight)
            filled += 1
        elif end - begin <= _FEW_CASES:
            for entry in range(begin, end):
                _add_row(lower[cases[entry]], weight * counts[entry], cases, counts, begin, entry)
        else:
            for entry in range(begin, end):
                size += 1
                links[size, 0], links[size, 1] = heads[cases[entry]], begin
                links[size, 2], amounts[size] = entry, weight * counts[entry]
                heads[cases[entry]] = size
        word += 1
    for case in range(len(lower)):
        link = heads[case]
        while link:
            _add_row(lower[case], amounts[link], cases, counts, links[link, 1], links[link, 2])
            link = links[link, 0]
    return word, filled


@jit(inline=True, allocates=False)
def _add_row(
    sums: Floats, amount: float, cases: Array, counts: Array, first: int, last: int
) -> None:
    for entry in range(first, last + 1):
        sums[cases[np.uint64(entry)]] += amount * counts[np.uint64(entry)]


@jit(inline=True, allocates=False)
def _weight(counts: Array) -> float:
    squares = 0.0
    for i in range(len(counts)):
        squares += float(counts[i]) ** 2
    return 1 / (1 + DAMPING * squares)


@jit(allocates=False)
def _add_product(block: Bags, values: Floats, out: Floats) -> None:
    for word in range(len(block.starts) - 1):
        add_word(block, word, values, block, word, out)


@jit(inline=True, allocates=False)
def add_word(
    block: Bags, word: int, values: Floats, queries: Bags, query_word: int, out: Floats
) -> None:
    """Add one word's part of Q @ X.T @ values to `out`. Q is indexed by word too."""
    (starts, cases, counts), width = block, values.shape[1]
    scale = _weight(counts[starts[word] : starts[word + 1]])
    for column in range(0, width, LANES):
        weights = splat(0.0, LANES)
        for entry in range(starts[word], starts[word + 1]):
            weights = fma(
                load(values, cases[entry] * width + column, LANES), counts[entry], weights
            )
        weights *= scale
        for entry in range(queries.starts[query_word], queries.starts[query_word + 1]):
            at = queries.items[entry] * width + column
            store(out, at, fma(weights, queries.counts[entry], load(out, at, LANES)))
