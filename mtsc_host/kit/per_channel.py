"""One univariate classifier per channel, combined by CAWPE (Large, Lines and Bagnall, 2019)."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from mtsc_host import progress
from mtsc_host.arrays import Cases, Floats, Ints
from mtsc_host.base import BaseClassifier
from mtsc_host.classifiers import make_classifier
from mtsc_host.errors import MtscError
from mtsc_host.held_out import fit_held_out
from mtsc_host.kit.deadline import Deadline
from mtsc_host.kit.threads import share_threads, spans, thread_count
from mtsc_host.parameters import check_choice, make_generator

R = TypeVar("R")
#: One channel's held-out probabilities, if they were made, and its member's notes.
ChannelFit = tuple[Floats | None, dict[str, Any]]

CAWPE_POWER = 4
# Bounds how many channels' probabilities are held at once.
_ROUNDS_PER_BATCH = 16


def accuracy(probabilities: Floats, y: Ints) -> float:
    """The share of cases whose most probable column is their class."""
    return float(np.mean(probabilities.argmax(axis=1) == y))


def cawpe_weights(accuracies: ArrayLike) -> Floats:
    """Each accuracy to the fourth power, scaled to sum to 1. Equal if all are 0."""
    weights = np.asarray(accuracies, np.float64) ** CAWPE_POWER
    return weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights))


def weighted_vote(probabilities: Iterable[Floats], weights: Iterable[float]) -> Floats:
    """The weighted sum of the members' (cases, classes) probabilities, with rows summing to 1."""
    return shares(np.asarray(sum(w * part for part, w in zip(probabilities, weights, strict=True))))


def shares(votes: Floats) -> Floats:
    """(cases, classes) votes as probabilities, which are uniform for a case that got none."""
    votes = np.where(votes.any(axis=1, keepdims=True), votes, 1)
    return np.asarray(votes / votes.sum(axis=1, keepdims=True))


class PerChannelEnsemble(BaseClassifier):
    """Write `__init__` and `_make_member`, and name the members' estimate in `held_out_method`.

    `weighting` is "accuracy" for CAWPE, or "equal", which needs no held-out estimate. `time_limit`
    is for all channels together. A subclass may leave either out of its parameters.

    After a fit, `members_` has a model per channel, or None where the channel was constant and the
    class priors stand in. `channel_weights_` sum to 1. `channel_accuracies_` are the held-out
    accuracies, or None if they were not needed.
    """

    held_out_method: ClassVar[str | None] = "cv_10"

    weighting: str = "accuracy"
    time_limit: float | None = None

    @abstractmethod
    def _make_member(self, seed: int, time_limit: float | None) -> Any:
        """An unfitted classifier for one channel. Its `n_jobs` is set afterwards."""

    def _fit(self, X: Cases, y: Ints) -> None:
        self._fit_members(X, y, estimate=False)

    def _fit_held_out(self, X: Cases, y: Ints) -> Floats:
        held_out = self._fit_members(X, y, estimate=True)
        return weighted_vote(held_out, self.channel_weights_)

    def _fit_members(self, X: Cases, y: Ints, estimate: bool) -> list[Floats]:
        return self._weigh(self._fit_channels(X, y, range(len(X[0])), estimate), y)

    def _fit_channels(self, X: Cases, y: Ints, channels: range, estimate: bool) -> list[ChannelFit]:
        check_choice("weighting", self.weighting, ("accuracy", "equal"))
        estimate = estimate or (self.weighting == "accuracy" and len(X[0]) > 1)
        deadline = Deadline(self.time_limit)
        seeds = make_generator(self.random_state).integers(2**31 - 1, size=len(X[0])).tolist()
        self.priors_ = np.bincount(y) / len(y)
        threads = thread_count(self.n_jobs)

        def fit(channel: int, n_jobs: int) -> tuple[Any, Any]:
            # Time that one round of channels leaves unused goes to the later ones.
            left = channels.stop - channel
            share = 1 / left if n_jobs > 1 else 1 / -(-left // threads)
            member = self._make_member(seeds[channel], deadline.share(share))
            member.n_jobs = n_jobs
            cases, held_out = _channel(X, channel), None
            if all(np.array_equal(case, cases[0]) for case in cases):
                member, held_out = None, np.tile(self.priors_, (len(y), 1))
            elif estimate:
                held_out = fit_held_out(member, cases, y, self.groups_)[0]
            else:
                member.fit(cases, y, *([] if self.groups_ is None else [self.groups_]))
            advance()
            return member, held_out

        with progress.task("Channels", len(channels)) as advance:
            fits = list(self._each_channel(fit, channels))
        self.members_ = [member for member, _ in fits]
        return [
            (held_out if estimate else None, getattr(member, "notes_", {}))
            for member, held_out in fits
        ]

    def _weigh(self, fits: list[ChannelFit], y: Ints) -> list[Floats]:
        """Returns the held-out probabilities, or an empty list if none were made."""
        held_out, n_channels = [part for part, _ in fits if part is not None], len(fits)
        self.channel_accuracies_ = (
            np.array([accuracy(part, y) for part in held_out]) if held_out else None
        )
        self.channel_weights_ = np.full(n_channels, 1 / n_channels)
        if self.weighting == "accuracy" and self.channel_accuracies_ is not None:
            self.channel_weights_ = cawpe_weights(self.channel_accuracies_)
        self.notes_ = _merge_notes([notes for _, notes in fits])
        return held_out

    def _predict_proba(self, X: Cases) -> Floats:
        return weighted_vote(self._votes(X, range(len(self.members_))), self.channel_weights_)

    def _votes(self, X: Cases, channels: range) -> Iterator[Floats]:
        def predict(channel: int, n_jobs: int) -> Any:
            member = self.members_[channel - channels.start]
            if member is None:
                return np.tile(self.priors_, (len(X), 1))
            member.n_jobs = n_jobs
            return member.predict_proba(_channel(X, channel))

        return self._each_channel(predict, channels)

    def _each_channel(self, work: Callable[[int, int], R], channels: range) -> Iterator[R]:
        """`work(channel, n_jobs)` in order, with threads over the channels or inside one."""
        for batch in spans(len(channels), thread_count(self.n_jobs) * _ROUNDS_PER_BATCH):
            yield from share_threads(work, channels[batch], self.n_jobs)

    # A cluster fits and predicts runs of channels on separate copies, and joins them on another.

    @property
    def divisible(self) -> bool:
        """Not under one time limit for all channels, nor if a subclass fits or votes its way."""
        steps = ("fit", "fit_held_out", "predict_proba", "_fit", "_fit_held_out", "_predict_proba")
        return self.time_limit is None and all(
            getattr(type(self), step) is getattr(PerChannelEnsemble, step) for step in steps
        )

    def fit_channels(
        self, X: Any, y: Any, groups: Any, channels: range, held_out: bool
    ) -> list[ChannelFit]:
        with self._fitting(X) as cases:
            codes = self._learn_labels(y, groups, len(cases))
            return self._fit_channels(cases, codes, channels, held_out)

    def predict_channels(self, X: Any, channels: range) -> list[Floats]:
        return list(self._votes(self._prepare(X), channels))

    def join_channels(
        self, y: Any, fits: list[ChannelFit], predictions: list[Floats]
    ) -> tuple[Floats | None, Floats]:
        """The held-out and test probabilities of a whole fit, from an entry for each channel."""
        held_out = self._weigh(fits, self._learn_labels(y, None, len(y)))
        train = weighted_vote(held_out, self.channel_weights_) if held_out else None
        return train, weighted_vote(predictions, self.channel_weights_)


class PerChannelClassifier(PerChannelEnsemble):
    """A copy of `base` per channel: an unfitted classifier, or text such as `"rocket"`."""

    held_out_method = "members"

    def __init__(
        self,
        base: Any = "quant",
        weighting: str = "accuracy",
        time_limit: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.base = base
        self.weighting = weighting
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _make_member(self, seed: int, time_limit: float | None) -> Any:
        if not (isinstance(self.base, str) or hasattr(self.base, "predict_proba")):
            raise MtscError(f"base must be a classifier or the name of one, not {self.base!r}")
        member = make_classifier(self.base) if isinstance(self.base, str) else clone(self.base)
        member.random_state = seed
        if time_limit is not None:
            if "time_limit" not in member.get_params():
                raise MtscError(f"{self.base} takes no time_limit, so its ensemble cannot keep one")
            member.time_limit = time_limit
        return member


def _channel(X: Cases, channel: int) -> Cases:
    if isinstance(X, list):
        return [case[channel : channel + 1] for case in X]
    return np.ascontiguousarray(X[:, channel : channel + 1])


def _merge_notes(notes: list[dict[str, Any]]) -> dict[str, Any]:
    """One value where the members that have a note agree, and otherwise a value per channel."""
    merged = {}
    for key in sorted(set().union(*notes)):
        values = [note[key] for note in notes if key in note]
        agree = all(value == values[0] for value in values)
        merged[key] = values[0] if agree else [note.get(key) for note in notes]
    return merged
