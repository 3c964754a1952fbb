"""cBOSS (Middlehurst, Vickers and Bagnall, 2019): the best of many BOSS nearest neighbours."""

from typing import Any, NamedTuple

import numpy as np

from mtsc_dictionary import bags
from mtsc_dictionary.sfa import Fourier, equal_depth
from mtsc_dictionary.validation import units
from mtsc_dictionary.windows import Rows, batches
from mtsc_host import BaseClassifier
from mtsc_host.arrays import Array, Floats, Ints
from mtsc_host.kit.deadline import Deadline
from mtsc_host.kit.jit import jit
from mtsc_host.kit.per_channel import PerChannelEnsemble, cawpe_weights, weighted_vote
from mtsc_host.kit.scaling import Scaling
from mtsc_host.kit.threads import map_threads, spans, thread_count
from mtsc_host.parameters import check_float, check_int, make_generator

ALPHABET = 4
WORD_LENGTHS = (8, 10, 12, 14, 16)
SHORTEST_WINDOW = 10
_FAR = 2**62


class CBOSSClassifier(PerChannelEnsemble):
    """Per channel, try `n_candidates` settings of BOSS and let the best `n_members` vote.

    Each candidate sees its own `subsample` of the cases and is scored leave-one-out. `time_limit`
    is for all channels together; each tries at least one candidate.
    """

    held_out_method = "LOO"

    def __init__(
        self,
        n_candidates: int = 250,
        n_members: int = 50,
        subsample: float = 0.7,
        weighting: str = "accuracy",
        time_limit: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_candidates = n_candidates
        self.n_members = n_members
        self.subsample = subsample
        self.weighting = weighting
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _make_member(self, seed: int, time_limit: float | None) -> "ChannelCBOSS":
        return ChannelCBOSS(
            check_int("n_candidates", self.n_candidates),
            check_int("n_members", self.n_members),
            check_float("subsample", self.subsample, most=1),
            time_limit,
            seed,
        )


class Members(NamedTuple):
    """A row per BOSS. Bags are counted again to predict, as they far outweigh the series."""

    #: Window, word length and lowest frequency.
    settings: Ints
    #: Per letter, padded to the longest word.
    cuts: Floats
    #: The subsample, as positions in the training data.
    cases: Array
    accuracies: Floats


class _Candidate(NamedTuple):
    settings: Ints
    cuts: Floats
    cases: Ints
    accuracy: float
    nearest: Ints


class ChannelCBOSS(BaseClassifier):
    """cBOSS on one channel."""

    held_out_method = "LOO"
    min_length = 2

    def __init__(
        self,
        n_candidates: int,
        n_members: int,
        subsample: float,
        time_limit: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_candidates = n_candidates
        self.n_members = n_members
        self.subsample = subsample
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X: Floats, y: Ints) -> None:
        self._fit_held_out(X, y)

    def _fit_held_out(self, X: Floats, y: Ints) -> Floats:
        deadline, generator = Deadline(self.time_limit), make_generator(self.random_state)
        # A word's first letter can be mean / sd, which needs a zero that moves with the data.
        self.scaling_ = Scaling.fit(X)._replace(centre=X.min(axis=(0, 2)))
        self.series_, self.labels_ = self.scaling_.apply(X)[:, 0], y
        groups = units(self.groups_, len(y))
        grid = generator.permutation(parameter_grid(X.shape[2]))[: self.n_candidates]
        size = max(2, int(self.subsample * len(y)))

        kept: list[_Candidate] = []
        self.notes_: dict[str, Any] = {}
        threads = thread_count(self.n_jobs)
        for batch in spans(len(grid), 1 if threads == 1 else 4 * threads):
            if kept and deadline.passed:
                self.notes_ = {"time_limit_reached": True, "n_candidates": batch.start}
                break
            to_beat = kept[-1].accuracy if len(kept) == self.n_members else -1.0
            if to_beat == 1:
                break
            draws = [(row, generator.permutation(len(y))[:size], to_beat) for row in grid[batch]]
            kept += map_threads(lambda draw: self._try(*draw, groups), draws, threads)
            # The sort is stable, so the earlier of two equal candidates stays.
            kept = sorted(kept, key=lambda candidate: -candidate.accuracy)[: self.n_members]

        settings, cuts, cases, accuracies, nearest = map(np.array, zip(*kept, strict=True))
        self.members_ = Members(settings, cuts, cases.astype(np.int32), accuracies)
        votes = np.zeros((len(y), len(self.classes_)))
        for own, found, weight in zip(cases, nearest, self._weights(), strict=True):
            votes[own[found >= 0], y[own[found[found >= 0]]]] += weight
        if len(unseen := np.flatnonzero(~votes.any(axis=1))):
            votes[unseen] = self._votes(self.series_[unseen], groups, groups[unseen])
        return _shares(votes)

    def _try(self, settings: Ints, cases: Ints, to_beat: float, groups: Ints) -> _Candidate:
        fourier, rows = _fourier(settings), Rows.of(self.series_[cases])
        cuts = np.zeros((max(WORD_LENGTHS), ALPHABET - 1))
        cuts[: fourier.letters] = equal_depth(fourier.sample(rows, cover_end=True), ALPHABET)
        counts, n_words = _bags(rows, fourier, cuts)
        labels, own = self.labels_[cases], groups[cases]
        # Abandoned once it has too many errors to beat the worst member.
        most_errors = len(cases) - round(to_beat * len(cases)) - 1
        nearest = np.empty(len(cases), np.int64)
        index = bags.by_word(counts, n_words)
        errors = _nearest(*counts, *index, own, own, labels, labels, most_errors, nearest)
        return _Candidate(settings, cuts, cases, (len(cases) - errors) / len(cases), nearest)

    def _predict_proba(self, X: Floats) -> Floats:
        parts = (self.scaling_.apply(batch)[:, 0] for batch in batches(X))
        one_group = np.zeros_like(self.labels_)
        return _shares(np.vstack([self._votes(q, one_group, np.full(len(q), -1)) for q in parts]))

    def _votes(self, queries: Floats, groups: Ints, query_groups: Ints) -> Floats:
        """Each member's weight, on the class of its nearest case outside the query's group."""

        def classify(member: int) -> Ints:
            settings, cuts, cases, _ = (field[member] for field in self.members_)
            rows = Rows.of(np.concatenate([self.series_[cases], queries]))
            counts, n_words = _bags(rows, _fourier(settings), cuts)
            index = bags.by_word(counts._replace(starts=counts.starts[: len(cases) + 1]), n_words)
            asked = counts._replace(starts=counts.starts[len(cases) :])
            labels, nearest = self.labels_[cases], np.empty(len(queries), np.int64)
            unknown = np.full(len(queries), -1)
            _nearest(*asked, *index, query_groups, groups[cases], unknown, labels, _FAR, nearest)
            return np.where(nearest >= 0, labels[nearest], -1)

        weights = self._weights()
        # The last column takes the votes of members that have no case outside the group.
        votes, every = np.zeros((len(queries), len(self.classes_) + 1)), np.arange(len(queries))
        for member, classes in enumerate(map_threads(classify, range(len(weights)), self.n_jobs)):
            votes[every, classes] += weights[member]
        return votes[:, :-1]

    def _weights(self) -> Floats:
        return cawpe_weights(self.members_.accuracies)


def parameter_grid(length: int) -> Ints:
    """Every window, word length and lowest frequency. Starting at 1 drops the window's mean."""
    shortest = SHORTEST_WINDOW if length >= SHORTEST_WINDOW else length // 2
    windows = range(shortest, length + 1, max(1, 4 * (length - shortest) // length))
    return np.stack(np.meshgrid(windows, WORD_LENGTHS, (0, 1)), axis=-1).reshape(-1, 3)


def _fourier(settings: Ints) -> Fourier:
    window, letters, lowest = settings.tolist()
    return Fourier(window, letters, lowest, scaled=True)


def _bags(rows: Rows, fourier: Fourier, cuts: Floats) -> tuple[bags.Bags, int]:
    ids, distinct = bags.number(fourier.words(rows, cuts[: fourier.letters]))
    starts = rows.window_starts(fourier.window)
    return bags.count(ids, starts, len(distinct), repeats=False), len(distinct)


def _shares(votes: Floats) -> Floats:
    return weighted_vote([votes], [1])


@jit
def _nearest(
    query_starts: Array,
    query_words: Array,
    query_counts: Array,
    starts: Array,
    cases: Array,
    counts: Array,
    query_groups: Ints,
    groups: Ints,
    query_labels: Ints,
    labels: Ints,
    most_errors: int,
    out: Ints,
) -> int:
    """Each query's nearest case in another group, or -1. Returns how many have another label.

    The BOSS distance sums (q - b)^2 over the query's words. Less the query's own sum of q^2, that
    is b * (b - 2q) over the words that both have. The case's position breaks ties, in the low bits.
    """
    shift = 1
    while 1 << shift < len(labels):
        shift += 1
    distances = np.empty(len(labels), np.int64)
    errors = 0
    for query in range(len(out)):
        own = query_groups[query]
        for case in range(len(labels)):
            distances[case] = case + (_FAR if groups[case] == own else 0)
        for entry in range(query_starts[query], query_starts[query + 1]):
            word, twice = query_words[entry], 2 * np.int64(query_counts[entry])
            for other in range(starts[word], starts[word + np.uint32(1)]):
                count = np.int64(counts[other])
                distances[cases[other]] += (count * (count - twice)) << shift
        best = _FAR
        for case in range(len(labels)):
            best = min(best, distances[case])
        out[query] = found = best & ((1 << shift) - 1) if best < _FAR // 2 else -1
        errors += found < 0 or labels[found] != query_labels[query]
        if errors > most_errors:
            break
    return errors
