"""Search SAX-VSM's window, word length and alphabet with DIRECT, once per reduction."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mtsc_dictionary.direct import Point, direct
from mtsc_host import progress
from mtsc_host.kit.deadline import Deadline
from mtsc_host.kit.threads import map_threads

#: DIRECT keeps dividing boxes whose points round to settings it has seen. This ends that.
_SAMPLES_PER_POINT = 10
#: The sd of the Gaussian that weighs neighbours, in the logarithms of the settings.
_NEIGHBOURHOOD = 0.35


class Settings(NamedTuple):
    window: int
    paa: int
    alphabet: int
    reduction: str


class Trial(NamedTuple):
    """One setting's cross-validation error, and the iteration that first met it."""

    window: int
    paa: int
    alphabet: int
    reduction: str
    iteration: int
    error: float


def best(trials: Sequence[Trial], by_neighbours: bool = False) -> Trial:
    """The least error, then the shortest window, then the earliest.

    Few training cases leave many settings tied, and the shortest window lies at the edge of the
    good region. So `by_neighbours` first prefers the setting whose neighbours err least.
    """
    least = min(trial.error for trial in trials)
    tied = [trial for trial in trials if trial.error == least]
    if by_neighbours and least < 1:
        around = np.array([(*trial[:3], trial.error) for trial in trials if trial.error < 1])

        def nearby_error(trial: Trial) -> float:
            distances = (np.log(around[:, :3] / trial[:3]) ** 2).sum(axis=1) / _NEIGHBOURHOOD**2
            return round(float(np.average(around[:, 3], weights=np.exp(-distances / 2))), 12)

        return min(tied, key=lambda trial: (nearby_error(trial), trial.window))
    return min(tied, key=lambda trial: trial.window)


@dataclass(frozen=True)
class Search:
    #: The least and greatest window, paa and alphabet. Equal bounds fix a parameter.
    bounds: Sequence[tuple[int, int]]
    log_scale: bool
    iterations: float
    max_points: float
    error: Callable[[Settings], float]
    n_jobs: int | None

    def run(self, reduction: str, deadline: Deadline, advance: progress.Advance) -> list[Trial]:
        """The distinct settings in the order tried. The first is tried whatever the time."""
        trials: dict[Settings, Trial] = {}
        iteration = samples = 0

        def score(settings: Settings) -> Trial | None:
            if trials and deadline.passed:
                return None
            advance()
            return Trial(*settings, iteration, self.error(settings))

        def errors(points: list[Point]) -> list[float]:
            nonlocal samples
            samples += len(points)
            wanted = [self._settings(point, reduction) for point in points]
            new = [settings for settings in dict.fromkeys(wanted) if settings not in trials]
            scored = zip(new, map_threads(score, new, self.n_jobs), strict=True)
            trials.update((settings, trial) for settings, trial in scored if trial)
            return [trials[settings].error if settings in trials else 1 for settings in wanted]

        for _ in direct(errors, sum(least < most for least, most in self.bounds)):
            spent = max(sum(t.error < 1 for t in trials.values()), samples / _SAMPLES_PER_POINT)
            if iteration >= self.iterations or spent >= self.max_points or deadline.passed:
                break
            iteration += 1
        return list(trials.values())

    def _settings(self, point: Point, reduction: str) -> Settings:
        """Halves round up."""
        shares, values = iter(point), []
        for least, most in self.bounds:
            share = next(shares) if least < most else 0
            value = (
                least * (most / least) ** share
                if self.log_scale
                else least + share * (most - least)
            )
            values.append(math.floor(2 * value + 1) // 2)
        window, paa, alphabet = values
        return Settings(window, paa, alphabet, reduction)
