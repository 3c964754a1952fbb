"""MUSE's features, one block at a time: the words of one window length over one signal."""

from typing import NamedTuple

import numpy as np

from mtsc_dictionary import bags
from mtsc_dictionary.bags import Bags, Tally
from mtsc_dictionary.products import add_word
from mtsc_dictionary.sfa import basis_room, slide
from mtsc_host.arrays import Array, Floats, Ints
from mtsc_host.kit.jit import jit

LONGEST_WINDOW = 450
#: Series this long or longer have no bigrams.
NO_BIGRAMS = 200
CHI_SQUARED = 2


class Dictionary(NamedTuple):
    """One signal's words that passed the test, and for each the training `cases` that have it.

    Each block has a window and cuts, and its words begin at its entry in `starts`.
    """

    signal: int
    windows: Ints
    cuts: Floats
    starts: Ints
    words: Array
    cases: Bags


class _Room(NamedTuple):
    """A signal's cases end to end, and working space for one of its blocks at a time."""

    points: Floats
    unigrams: Array
    words: Array
    #: Where each case begins in `points` and in `words`.
    point_starts: Ints
    word_starts: Ints
    basis: Floats
    tally: Tally

    @classmethod
    def of(cls, values: Floats, windows: Ints) -> "_Room":
        n_cases, length = values.shape
        most = n_cases * int(words_per_case(length, windows).max())
        unigrams, words = np.empty((2, most), np.uint64)
        starts, tally = np.arange(n_cases + 1) * length, Tally.for_up_to(most, n_cases)
        return cls(
            values.ravel(),
            unigrams,
            words,
            starts,
            np.empty_like(starts),
            basis_room(windows.max()),
            tally,
        )


def signal(X: Floats, number: int) -> Floats:
    """Signals are the channels, and then each channel's absolute first differences."""
    values = np.ascontiguousarray(X[:, number % X.shape[1]])
    return values if number < X.shape[1] else np.abs(np.diff(values, append=values[:, -1:]))


def words_per_case(length: int, windows: Ints) -> Ints:
    unigrams = length - windows + 1
    return unigrams if length >= NO_BIGRAMS else unigrams + np.maximum(unigrams - windows, 0)


def plan_blocks(shape: tuple[int, ...], max_words: int) -> tuple[Ints, int]:
    """Each block's signal and window, thinned evenly to `max_words`, and the number unthinned."""
    n_cases, n_channels, length = shape
    windows = np.arange(2, min(length, LONGEST_WINDOW) + 1)
    sizes, every = words_per_case(length, windows), 2 * n_channels * len(windows)
    chosen = np.arange(every)
    if 2 * n_channels * n_cases * int(sizes.sum()) > max_words:
        # Steps of the golden ratio spread any number of blocks over the signals and the windows.
        # A fixed stride could meet the same few windows in every signal.
        order = np.argsort((chosen + len(windows) // 2) * (5**0.5 - 1) / 2 % 1, kind="stable")
        fit = np.searchsorted(n_cases * np.cumsum(sizes[order % len(windows)]), max_words, "right")
        chosen = np.sort(order[: max(fit, 1)])
    return np.column_stack([chosen // len(windows), windows[chosen % len(windows)]]), every


def select(X: Floats, y: Ints, number: int, windows: Ints, lowest: int, cuts: Floats) -> Dictionary:
    """A signal's words whose presence depends on the class, and their counts in each case."""
    values, sizes = signal(X, number), np.bincount(y).astype(np.float64)
    # Memory that is never written costs nothing, so there is room for every word.
    per_case = words_per_case(X.shape[2], windows)
    most = len(X) * int(per_case.sum())
    narrow = np.uint16 if max(len(X), per_case.max()) < 2**16 else np.uint32
    starts, words = np.empty(len(windows) + 1, np.int64), np.empty(most, np.uint32)
    index = Bags(np.empty(most + 1, np.uint32), np.empty(most, narrow), np.empty(most, narrow))
    found = Dictionary(number, windows, cuts, starts, words, index)
    _select(lowest, y, sizes, np.zeros_like(sizes), _Room.of(values, windows), found)

    n_words, used = starts[-1], np.diff(starts) > 0
    size = index.starts[n_words]
    index = Bags(
        *(part[:n].copy() for part, n in zip(index, (n_words + 1, size, size), strict=True))
    )
    starts = np.append(starts[:-1][used], n_words)
    return Dictionary(number, windows[used], cuts[used], starts, words[:n_words].copy(), index)


def scores(X: Floats, dictionary: Dictionary, lowest: int, coefficients: Floats) -> Floats:
    """One signal's part of new cases' scores. `coefficients` has a padded row per training case."""
    values, out = signal(X, dictionary.signal), np.zeros((len(X), coefficients.shape[1]))
    _score(lowest, dictionary, coefficients, _Room.of(values, dictionary.windows), out)
    return out


@jit(allocates=False)
def _count_block(window: int, lowest: int, cuts: Floats, room: _Room) -> int:
    """Fill the room's tally. A bigram joins the words of two windows that touch."""
    n_cases, length = len(room.point_starts) - 1, room.point_starts[1]
    n_unigrams = length - window + 1
    n_bigrams = max(n_unigrams - window, 0) * (length < NO_BIGRAMS)
    words = room.words[: n_cases * (n_unigrams + n_bigrams)]
    unigrams = room.unigrams[: n_cases * n_unigrams] if n_bigrams else words
    unigrams[:] = 0
    bits = 2
    shift = np.uint64(bits * len(cuts))
    unscaled = room.basis[:0]
    slide(
        room.points, room.point_starts, window, lowest, unscaled, cuts, bits, room.basis, unigrams
    )
    for case in range(n_cases + 1):
        room.word_starts[case] = case * (n_unigrams + n_bigrams)
    for case in range(n_cases if n_bigrams else 0):
        own, out = unigrams[case * n_unigrams :], words[room.word_starts[case] :]
        later, bigrams = own[window:], out[n_unigrams:]
        for t in range(n_unigrams):
            out[t] = own[t]
        for t in range(n_bigrams):
            bigrams[t] = (own[t] + np.uint64(1)) << shift | later[t]
    return bags.tally(words, room.word_starts, room.tally)


@jit(allocates=False)
def _select(
    lowest: int, y: Ints, sizes: Floats, seen: Floats, room: _Room, out: Dictionary
) -> None:
    """Keep each word with (O - E)^2 / E at the limit or over, for some class.

    O counts the class's cases with the word. Both sides are multiplied out, and so are exact.
    """
    starts, cases, counts = room.tally.by_word
    n_kept, size, n_cases = 0, np.uint64(0), float(len(y))
    for block in range(len(out.windows)):
        out.starts[block] = n_kept
        for word in range(_count_block(out.windows[block], lowest, out.cuts[block], room)):
            begin, end = starts[word], starts[word + 1]
            for entry in range(begin, end):
                seen[np.uint64(y[cases[entry]])] += n_cases
            passes, support = 0, float(end - begin)
            for label in range(len(sizes)):
                expected = sizes[label] * support
                passes += (seen[label] - expected) ** 2 >= CHI_SQUARED * expected * n_cases
                seen[label] = 0
            if passes:
                out.cases.starts[n_kept], out.words[n_kept] = size, room.tally.distinct[word]
                n_kept += 1
                for entry in range(begin, end):
                    out.cases.items[size], out.cases.counts[size] = cases[entry], counts[entry]
                    size += np.uint64(1)
    out.starts[-1], out.cases.starts[n_kept] = n_kept, size


@jit(allocates=False)
def _score(lowest: int, known: Dictionary, coefficients: Floats, room: _Room, out: Floats) -> None:
    for block in range(len(known.windows)):
        _count_block(known.windows[block], lowest, known.cuts[block], room)
        slots = room.tally.slots[: bags.n_slots(room.word_starts[-1])]
        for word in range(known.starts[block], known.starts[block + 1]):
            found = slots[bags.slot_of(np.uint64(known.words[word]), slots, room.tally.distinct)]
            if found:
                add_word(known.cases, word, coefficients, room.tally.by_word, found - 1, out)
