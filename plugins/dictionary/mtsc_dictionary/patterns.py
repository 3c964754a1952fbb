"""SAX-VSM's pattern explorer: which words mark a class, and where they lie in a series."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mtsc_dictionary.sax import Sax
from mtsc_dictionary.vocabulary import channel_words, number_words
from mtsc_dictionary.windows import cover
from mtsc_host.arrays import Array, Cases, Floats, Ints


class Pattern(NamedTuple):
    label: Any
    channel: int
    word: str
    #: In the class's vector of unit length.
    weight: float
    #: A row of (case, first time point) for every window that gives the word.
    occurrences: Ints


@dataclass(frozen=True)
class Explorer:
    channels: list[Sax]
    vocabulary: list[Array]
    #: Sparse (words, classes).
    weights: Any
    labels: list[Any]

    def best_words(self, X: Cases, count: int) -> list[Pattern]:
        """By class, and then by falling weight. A word that weighs nothing is never listed."""
        columns, offsets = self.weights.tocsc(), self._offsets()
        windows, found = list(self._windows(X)), []
        for k, label in enumerate(self.labels):
            own = slice(*columns.indptr[k : k + 2])
            weights, rows = columns.data[own], columns.indices[own]
            for entry in np.argsort(-weights, kind="stable")[
                : min(count, np.count_nonzero(weights))
            ]:
                channel = int(np.searchsorted(offsets, rows[entry], "right") - 1)
                word, (ids, starts) = rows[entry] - offsets[channel], windows[channel]
                places = np.flatnonzero(ids == word)
                cases = np.searchsorted(starts, places, "right") - 1
                occurrences = np.column_stack([cases, places - starts[cases]])
                text = self.channels[0].packing.spell(self.vocabulary[channel][:, [word]]).item()
                found.append(Pattern(label, channel, text, float(weights[entry]), occurrences))
        return found

    def heat_maps(self, X: Cases) -> list[Floats]:
        """Every occurrence of a word spreads its weight evenly over its window."""
        maps, offsets = [np.zeros((len(self.labels), *case.shape)) for case in X], self._offsets()
        for channel, (ids, starts) in enumerate(self._windows(X)):
            weights = self.weights[offsets[channel] : offsets[channel + 1]]
            unknown = weights.shape[0]
            weights.resize(unknown + 1, len(self.labels))
            for case, heat in enumerate(maps):
                own = weights[np.minimum(ids[starts[case] : starts[case + 1]], unknown)]
                heat[:, channel] = cover(own.toarray().T, heat.shape[2])
        return maps

    def _offsets(self) -> Ints:
        return np.cumsum([0, *(words.shape[1] for words in self.vocabulary)])

    def _windows(self, X: Cases) -> Iterator[tuple[Array, Ints]]:
        for channel, sax in enumerate(self.channels):
            words, starts = channel_words(X, channel, sax)
            yield number_words(words, self.vocabulary[channel])[0], starts
