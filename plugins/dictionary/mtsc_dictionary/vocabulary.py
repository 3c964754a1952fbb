"""Bags of words over every channel. The same letters in two channels are two words."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from scipy.sparse import hstack

from mtsc_dictionary import bags
from mtsc_dictionary.packing import Packing
from mtsc_dictionary.windows import Rows
from mtsc_host.arrays import Array, Cases, Ints

REDUCTIONS = ("mindist", "exact", "none")


class Speller(Protocol):
    """Turns one channel's windows into packed words."""

    @property
    def window(self) -> int: ...
    @property
    def packing(self) -> Packing: ...
    def words(self, rows: Rows) -> Array: ...


def count_words(
    X: Cases, channels: Sequence[Speller], reduction: str, known: Sequence[Array] | None = None
) -> tuple[Any, list[Array]]:
    """Sparse counts of (cases, words), and each channel's words with the `known` ones first."""
    matrices, vocabulary = [], []
    for channel, speller in enumerate(channels):
        words, starts = channel_words(X, channel, speller)
        if reduction == "mindist":
            kept = np.flatnonzero(speller.packing.far_from_last(words, starts))
            words, starts = words[:, kept], np.searchsorted(kept, starts)
        ids, distinct = number_words(words, None if known is None else known[channel])
        counts = bags.count(ids, starts, distinct.shape[1], repeats=reduction != "exact")
        matrices.append(counts.matrix(distinct.shape[1]))
        vocabulary.append(distinct)
    return matrices[0] if len(matrices) == 1 else hstack(matrices, "csr"), vocabulary


def known_columns(counts: Any, vocabulary: Sequence[Array], known: Sequence[Array]) -> Any:
    """The result of `count_words`, without the words that are new."""
    pairs = zip(vocabulary, known, strict=True)
    wanted = np.concatenate([np.arange(words.shape[1]) < old.shape[1] for words, old in pairs])
    return counts[:, np.flatnonzero(wanted)]


def channel_words(X: Cases, channel: int, speller: Speller) -> tuple[Array, Ints]:
    """The word of every window, and where each case's begin."""
    rows = Rows.of_channel(X, channel, speller.window)
    return speller.words(rows), rows.window_starts(speller.window)


def number_words(words: Array, known: Array | None) -> tuple[Array, Array]:
    if known is None:
        return bags.number_long(words)
    ids, distinct = bags.number_long(np.hstack([known, words]))
    return ids[known.shape[1] :], distinct
