"""One BOSS (Schäfer, 2015): the nearest neighbour among bags of SFA words, found by an index."""

from typing import NamedTuple

import numpy as np

from mtsc_dictionary import bags
from mtsc_dictionary.bags import Bags
from mtsc_dictionary.sfa import Fourier
from mtsc_dictionary.windows import Rows
from mtsc_host.arrays import Array, Floats, Ints
from mtsc_host.kit.jit import jit

_FAR = 2**62
#: A query that meets fewer than one case in this many looks only at those.
_FEW_MET = 8


class Boss(NamedTuple):
    fourier: Fourier
    cuts: Floats
    #: The training words, and for each the cases that have it. A last, empty row is any other word.
    words: Array
    cases: Bags
    labels: Ints
    groups: Ints

    @classmethod
    def fit(
        cls, fourier: Fourier, cuts: Floats, rows: Rows, labels: Ints, groups: Ints
    ) -> tuple["Boss", Bags]:
        """With the training cases' own bags."""
        ids, words = bags.number(fourier.words(rows, cuts))
        own = bags.count(ids, rows.window_starts(fourier.window), len(words), repeats=False)
        return cls(
            fourier, cuts, words.copy(), bags.by_word(own, len(words) + 1), labels, groups
        ), own

    def leave_one_out(self, own: Bags, most_errors: int) -> tuple[Ints, int]:
        """Each training case's class from outside its group, and the errors. Too many end it."""
        return self._classify(own, self.groups, self.labels, most_errors)

    def predict(self, rows: Rows, groups: Ints) -> Ints:
        """The class of each query's nearest case in another group, or -1."""
        ids, positions = bags.number_among(self.fourier.words(rows, self.cuts), self.words)
        starts = rows.window_starts(self.fourier.window)
        counts = bags.count(ids, starts, len(positions), repeats=False)
        queries = counts._replace(items=positions[counts.items])
        return self._classify(queries, groups, groups, _FAR)[0]

    def _classify(
        self, queries: Bags, groups: Ints, truth: Ints, most_errors: int
    ) -> tuple[Ints, int]:
        found, distances = np.empty(len(groups), np.int64), np.arange(len(self.labels))
        training = (*self.cases, self.groups, self.labels, distances)
        return found, _nearest(*queries, groups, truth, *training, most_errors, found)


@jit(allocates=False)
def _nearest(
    query_starts: Array,
    query_words: Array,
    query_counts: Array,
    query_groups: Ints,
    truth: Ints,
    starts: Array,
    cases: Array,
    counts: Array,
    groups: Ints,
    labels: Ints,
    distances: Ints,
    most_errors: int,
    out: Ints,
) -> int:
    """Returns how many of the classes found differ from `truth`.

    The BOSS distance sums (q - b)^2 over the query's words. Less the query's own sum of q^2, that
    is b * (b - 2q) over the words that both have. The low bits of `distances` hold the case's
    position, which breaks ties, and between queries nothing else.
    """
    shift, errors = 1, 0
    while 1 << shift < len(labels):
        shift += 1
    for query in range(len(out)):
        first, last, own = query_starts[query], query_starts[query + 1], query_groups[query]
        best, met = _FAR, 0
        for entry in range(first, last):
            word, twice = query_words[entry], 2 * np.int64(query_counts[entry])
            met += starts[word + np.uint32(1)] - starts[word]
            for other in range(starts[word], starts[word + np.uint32(1)]):
                count = np.int64(counts[other])
                distances[cases[other]] += (count * (count - twice)) << shift
        if met * _FEW_MET < len(labels):
            # Of the cases that share no word, only the first can be the nearest.
            for case in range(len(labels)):
                if distances[case] == case and groups[case] != own:
                    best = case
                    break
            for entry in range(first, last):
                word = query_words[entry]
                for other in range(starts[word], starts[word + np.uint32(1)]):
                    one = cases[other]
                    best = min(best, distances[one] if groups[one] != own else _FAR)
            for entry in range(first, last):
                word = query_words[entry]
                for other in range(starts[word], starts[word + np.uint32(1)]):
                    distances[cases[other]] = cases[other]
        else:
            for case in range(len(labels)):
                best = min(best, distances[case] + (_FAR if groups[case] == own else 0))
                distances[case] = case
        out[query] = labels[best & ((1 << shift) - 1)] if best < _FAR // 2 else -1
        errors += out[query] != truth[query]
        if errors > most_errors:
            break
    return errors
