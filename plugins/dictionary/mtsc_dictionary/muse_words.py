"""MUSE's features, one block at a time: the words of one window length over one signal."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mtsc_dictionary import bags
from mtsc_dictionary.sfa import Fourier
from mtsc_dictionary.windows import Rows
from mtsc_host.arrays import Array, Floats, Ints
from mtsc_host.kit.jit import jit

LONGEST_WINDOW = 450
#: Series this long or longer have no bigrams.
NO_BIGRAMS = 200
CHI_SQUARED = 2


class Block(NamedTuple):
    """The words that passed the test, and for each the training `cases` that have it."""

    window: int
    cuts: Floats
    words: Array
    cases: bags.Bags


class Dictionary(NamedTuple):
    """One signal's blocks end to end. Each block's words begin at its entry in `starts`."""

    signal: int
    windows: Ints
    cuts: Floats
    starts: Ints
    words: Array
    cases: bags.Bags

    @classmethod
    def join(cls, signal: int, blocks: list[Block]) -> "Dictionary":
        windows, cuts, words, indexes = zip(*blocks, strict=True)
        supports = np.concatenate([[0], *(np.diff(index.starts) for index in indexes)])
        _, cases, counts = map(np.concatenate, zip(*indexes, strict=True))
        index = bags.Bags(np.cumsum(supports, dtype=np.uint32), cases, counts)
        starts = np.cumsum([0, *map(len, words)])
        return cls(signal, np.array(windows), np.array(cuts), starts, np.concatenate(words), index)

    def blocks(self) -> Iterator[Block]:
        parts = zip(self.windows.tolist(), self.cuts, pairwise(self.starts.tolist()), strict=True)
        for window, cuts, (first, last) in parts:
            index = bags.Bags(self.cases.starts[first : last + 1], *self.cases[1:])
            yield Block(window, cuts, self.words[first:last], index)


def signal(X: Floats, number: int) -> Floats:
    """Signals are the channels, and then each channel's absolute first differences."""
    values = np.ascontiguousarray(X[:, number % X.shape[1]])
    return values if number < X.shape[1] else np.abs(np.diff(values, append=values[:, -1:]))


def plan_blocks(shape: tuple[int, ...], max_words: int) -> tuple[Ints, int]:
    """Each block's signal and window, thinned evenly to `max_words`, and the number unthinned."""
    n_cases, n_channels, length = shape
    windows = np.arange(2, min(length, LONGEST_WINDOW) + 1)
    sizes = length - windows + 1
    sizes += np.maximum(sizes - windows, 0) * (length < NO_BIGRAMS)
    every = 2 * n_channels * len(windows)
    chosen = np.arange(every)
    if 2 * n_channels * n_cases * int(sizes.sum()) > max_words:
        # Steps of the golden ratio spread any number of blocks over the signals and the windows.
        # A fixed stride could meet the same few windows in every signal.
        order = np.argsort((chosen + len(windows) // 2) * (5**0.5 - 1) / 2 % 1, kind="stable")
        fit = np.searchsorted(n_cases * np.cumsum(sizes[order % len(windows)]), max_words, "right")
        chosen = np.sort(order[: max(fit, 1)])
    return np.column_stack([chosen // len(windows), windows[chosen % len(windows)]]), every


def unigrams_and_bigrams(values: Floats, fourier: Fourier, cuts: Floats) -> Array:
    """A row of words per case. A bigram joins the words of two windows that touch."""
    words = fourier.words(Rows.of(values), cuts).reshape(len(values), -1)
    if values.shape[1] >= NO_BIGRAMS or fourier.window >= words.shape[1]:
        return words
    before, after = words[:, : -fourier.window], words[:, fourier.window :]
    return np.hstack([words, (before + 1) << 2 * fourier.letters | after])


def select(words: Array, y: Ints, class_sizes: Floats) -> tuple[Array, bags.Bags]:
    """The words whose presence depends on the class, and their counts in each case."""
    ids, distinct = bags.number(words.ravel())
    index = _index(ids, words.shape, len(distinct))
    n_words, size = _keep_dependent(*index, distinct, y, class_sizes, np.empty_like(class_sizes))
    # These are most of a model's size.
    narrow = np.uint16 if max(words.shape) < 2**16 else np.uint32
    cases, counts = index.items[:size].astype(narrow), index.counts[:size].astype(narrow)
    kept = bags.Bags(index.starts[: n_words + 1].copy(), cases, counts)
    return distinct[:n_words].astype(np.uint32), kept


def look_up(words: Array, known: Array) -> bags.Bags:
    """Counts of new cases' words, indexed by word, with the `known` words first and in order."""
    ids, distinct = bags.number(np.concatenate([known, words.ravel()]))
    return _index(ids[len(known) :], words.shape, len(distinct))


def _index(ids: Array, shape: tuple[int, ...], n_words: int) -> bags.Bags:
    return bags.by_word(bags.count(ids, np.arange(0, len(ids) + 1, shape[1]), n_words), n_words)


@jit(allocates=False)
def _keep_dependent(
    starts: Array, cases: Array, counts: Array, words: Array, y: Ints, sizes: Floats, seen: Floats
) -> tuple[int, int]:
    """Move to the front each word with (O - E)^2 / E at the limit or over, for some class.

    O counts the class's cases with the word. Both sides are multiplied out, and so are exact.
    """
    n_words, size, n_cases = 0, np.uint64(0), float(len(y))
    seen[:] = 0
    for word in range(len(words)):
        begin, end = starts[word], starts[word + 1]
        for entry in range(begin, end):
            seen[np.uint64(y[cases[entry]])] += n_cases
        passes, support = 0, float(end - begin)
        for label in range(len(sizes)):
            expected = sizes[label] * support
            passes += (seen[label] - expected) ** 2 >= CHI_SQUARED * expected * n_cases
            seen[label] = 0
        if passes:
            starts[n_words], words[n_words] = size, words[word]
            n_words += 1
            for entry in range(begin, end):
                cases[size], counts[size] = cases[entry], counts[entry]
                size += np.uint64(1)
    starts[n_words] = size
    return n_words, int(size)
