"""cBOSS (Middlehurst, Vickers and Bagnall, 2019): the best of many BOSS nearest neighbours."""

import threading
from bisect import insort
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from mtsc_dictionary.boss import Boss
from mtsc_dictionary.sfa import Fourier, equal_depth
from mtsc_dictionary.validation import units
from mtsc_dictionary.windows import Rows, batches
from mtsc_host import BaseClassifier
from mtsc_host.arrays import Array, Floats, Ints
from mtsc_host.kit.deadline import Deadline
from mtsc_host.kit.per_channel import PerChannelEnsemble, cawpe_weights, shares
from mtsc_host.kit.scaling import Scaling
from mtsc_host.kit.threads import map_threads, spans, thread_count
from mtsc_host.parameters import check_float, check_int, make_generator

ALPHABET = 4
WORD_LENGTHS = (8, 10, 12, 14, 16)
SHORTEST_WINDOW = 10

# Counting the training bags would be nearly all of a small call's work, so such calls keep them:
# outside the model, which is saved without them, and for at most this many points in a process.
_FEW_QUERIES = 4
_MOST_REMEMBERED_POINTS = 20_000_000
_REMEMBERED: "WeakKeyDictionary[ChannelCBOSS, tuple[int, list[Boss]]]" = WeakKeyDictionary()
_remembering = threading.Lock()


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
    #: Each case's class, left out.
    found: Ints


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
            for tried in map_threads(lambda draw: self._try(*draw, groups), draws, threads):
                # After its equals, so the earlier of two equal candidates stays.
                insort(kept, tried, key=lambda candidate: -candidate.accuracy)
            del kept[self.n_members :]

        settings, cuts, cases, accuracies, found = map(np.array, zip(*kept, strict=True))
        self.members_ = Members(settings, cuts, cases.astype(np.int32), accuracies)
        with _remembering:
            _REMEMBERED.pop(self, None)
        votes = self._tally(cases, found, len(y))
        if len(unseen := np.flatnonzero(~votes.any(axis=1))):
            member = partial(self._member, groups=groups)
            votes[unseen] = self._votes(member, self.series_[unseen], groups[unseen])
        return shares(votes)

    def _try(self, settings: Ints, cases: Ints, to_beat: float, groups: Ints) -> _Candidate:
        fourier, rows = _fourier(settings), Rows.of(self.series_[cases])
        cuts = equal_depth(fourier.sample(rows, cover_end=True), ALPHABET)
        boss, own = Boss.fit(fourier, cuts, rows, self.labels_[cases], groups[cases])
        # Abandoned once it has too many errors to beat the worst member.
        found, errors = boss.leave_one_out(own, len(cases) - round(to_beat * len(cases)) - 1)
        padded = np.zeros((max(WORD_LENGTHS), ALPHABET - 1))
        padded[: len(cuts)] = cuts
        return _Candidate(settings, padded, cases, (len(cases) - errors) / len(cases), found)

    def _predict_proba(self, X: Floats) -> Floats:
        one_group = np.zeros_like(self.labels_)
        member: Callable[[int], Boss] = partial(self._member, groups=one_group)
        if len(X) * _FEW_QUERIES < len(self.labels_) and (kept := self._remembered(member)):
            member = kept.__getitem__
        parts = (self.scaling_.apply(batch)[:, 0] for batch in batches(X))
        return shares(np.vstack([self._votes(member, q, np.full(len(q), -1)) for q in parts]))

    def _member(self, number: int, groups: Ints) -> Boss:
        settings, cuts, cases, _ = (field[number] for field in self.members_)
        fourier, rows = _fourier(settings), Rows.of(self.series_[cases])
        cuts = cuts[: fourier.letters]
        return Boss.fit(fourier, cuts, rows, self.labels_[cases], groups[cases])[0]

    def _remembered(self, member: Callable[[int], Boss]) -> list[Boss] | None:
        """Every member's bags, if the process has room for them."""
        n_members = len(self.members_.cases)
        points = self.members_.cases.size * self.series_.shape[1]
        with _remembering:
            held = sum(size for size, _ in _REMEMBERED.values())
            if self not in _REMEMBERED and held + points <= _MOST_REMEMBERED_POINTS:
                _REMEMBERED[self] = points, [member(number) for number in range(n_members)]
            return _REMEMBERED.get(self, (0, None))[1]

    def _votes(self, member: Callable[[int], Boss], queries: Floats, groups: Ints) -> Floats:
        """Each member's weight, on the class of its nearest case outside the query's group."""
        rows, numbers = Rows.of(queries), range(len(self.members_.cases))
        found = map_threads(lambda n: member(n).predict(rows, groups), numbers, self.n_jobs)
        return self._tally(np.arange(len(queries)), np.array(found), len(queries))

    def _tally(self, cases: Ints, found: Ints, n_cases: int) -> Floats:
        """Votes from the classes that each member `found` for its `cases`, where -1 is none."""
        votes = np.zeros((n_cases, len(self.classes_) + 1))
        np.add.at(votes, (cases, found), cawpe_weights(self.members_.accuracies)[:, None])
        return votes[:, :-1]


def parameter_grid(length: int) -> Ints:
    """Every window, word length and lowest frequency. Starting at 1 drops the window's mean."""
    shortest = SHORTEST_WINDOW if length >= SHORTEST_WINDOW else length // 2
    windows = range(shortest, length + 1, max(1, 4 * (length - shortest) // length))
    return np.stack(np.meshgrid(windows, WORD_LENGTHS, (0, 1)), axis=-1).reshape(-1, 3)


def _fourier(settings: Ints) -> Fourier:
    window, letters, lowest = settings.tolist()
    return Fourier(window, letters, lowest, scaled=True)
