"""Whether two classifiers' results on the same resamples of one problem agree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from mtsc_host.errors import MtscError
from mtsc_results import Results

#: The level of each of the two one-sided tests.
ALPHA = 0.05
#: Java's files round probabilities to six decimals.
PROBABILITY_TOLERANCE = 1e-6


class Verdict(StrEnum):
    IDENTICAL = "identical"
    EQUIVALENT = "equivalent"
    TOO_FEW = "too few resamples to tell"
    DIFFERENT = "DIFFERENT"
    FAILED = "FAILED to run"


class Case(NamedTuple):
    """A test case on which the sides differ. `position` counts from 0 in the test set."""

    resample: int
    position: int
    true: str
    ours: str
    java: str
    probability_difference: float


@dataclass(frozen=True)
class Comparison:
    """One classifier on one problem. Only the first four fields are known if it failed to run."""

    classifier: str
    counterpart: str
    problem: str
    verdict: Verdict
    resamples: tuple[int, ...] = ()
    n_cases: int = 0
    accuracy: float | None = None
    java_accuracy: float | None = None
    #: The share of cases with the same prediction.
    agreement: float | None = None
    probability_difference: float | None = None
    #: Java's time for fit and predict over ours. None for times from another machine.
    speed_ratio: float | None = None
    #: The 90% interval for our accuracy less Java's, where the verdict rests on it.
    interval: tuple[float, float] | None = None
    cases: tuple[Case, ...] = ()

    @property
    def passed(self) -> bool:
        return self.verdict not in (Verdict.DIFFERENT, Verdict.FAILED)


def compare(
    pairs: Sequence[tuple[Results, Results]], *, exact: bool, margin: float, timed: bool = True
) -> Comparison:
    """Judge pairs of (our results, Java's), one pair per resample."""
    for pair in pairs:
        _check_same_split(*pair)
    cases = tuple(case for pair in pairs for case in _differing_cases(*pair, exact))
    n_cases = sum(len(ours.true) for ours, _ in pairs)
    interval = None
    if exact:
        verdict = Verdict.DIFFERENT if cases else Verdict.IDENTICAL
    else:
        differences = [ours.accuracy - java.accuracy for ours, java in pairs]
        interval = confidence_interval(differences, n_cases // len(pairs))
        verdict = _equivalence(interval, margin)

    our_side, java_side = zip(*pairs, strict=True)
    our_seconds, java_seconds = _seconds(our_side), _seconds(java_side)
    return Comparison(
        classifier=our_side[0].classifier,
        counterpart=java_side[0].classifier,
        problem=our_side[0].dataset,
        verdict=verdict,
        resamples=tuple(results.resample for results in our_side),
        n_cases=n_cases,
        accuracy=fmean(results.accuracy for results in our_side),
        java_accuracy=fmean(results.accuracy for results in java_side),
        agreement=sum(int((a.predicted == b.predicted).sum()) for a, b in pairs) / n_cases,
        probability_difference=max(
            float(np.abs(a.probabilities - b.probabilities).max()) for a, b in pairs
        ),
        speed_ratio=java_seconds / our_seconds if timed and our_seconds and java_seconds else None,
        interval=interval,
        cases=cases,
    )


def confidence_interval(differences: Sequence[float], n_test: int) -> tuple[float, float] | None:
    """Student's interval for the mean, at the level that matches two one-sided paired t-tests."""
    n = len(differences)
    if n < 2:
        return None
    # Accuracy moves in steps of one case. A few equal differences do not prove a smaller spread.
    spread = max(stdev(differences), 1 / n_test)
    half_width = float(stdtrit(n - 1, 1 - ALPHA)) * spread / math.sqrt(n)
    return fmean(differences) - half_width, fmean(differences) + half_width


def _equivalence(interval: tuple[float, float] | None, margin: float) -> Verdict:
    if interval is None:
        return Verdict.TOO_FEW
    low, high = interval
    if -margin < low and high < margin:
        return Verdict.EQUIVALENT
    return Verdict.DIFFERENT if low > margin or high < -margin else Verdict.TOO_FEW


def _differing_cases(ours: Results, java: Results, exact: bool) -> list[Case]:
    gaps = np.abs(ours.probabilities - java.probabilities).max(axis=1)
    differs = (ours.predicted != java.predicted) | (exact & (gaps > PROBABILITY_TOLERANCE))
    labels = ours.classes or tuple(map(str, range(ours.probabilities.shape[1])))
    return [
        Case(
            ours.resample,
            i,
            labels[ours.true[i]],
            labels[ours.predicted[i]],
            labels[java.predicted[i]],
            float(gaps[i]),
        )
        for i in np.flatnonzero(differs).tolist()
    ]


def _check_same_split(ours: Results, java: Results) -> None:
    if java.scheme != ours.scheme:
        cause = f"its resamples are {java.scheme}'s"
    elif (java.split, java.resample) != (ours.split, ours.resample):
        cause = f"it holds {java.split} resample {java.resample}"
    elif java.fingerprint not in (None, ours.fingerprint):
        cause = "it was made from other data"
    elif java.probabilities.shape != ours.probabilities.shape or (java.true != ours.true).any():
        cause = "its test cases or their classes are not ours"
    else:
        return
    raise MtscError(
        f"cannot compare with the file of {java.classifier} on {ours.dataset}, "
        f"resample {ours.resample}: {cause}"
    )


def _seconds(side: Sequence[Results]) -> float:
    return sum((results.fit_seconds or 0) + (results.predict_seconds or 0) for results in side)
