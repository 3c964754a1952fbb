"""All that is said about one metric."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from mtsc_host.arrays import Floats
from mtsc_host.compare import significance
from mtsc_host.compare.names import find_one
from mtsc_host.errors import MtscError
from mtsc_host.hooks import EvaluatorEntry


class Tally(NamedTuple):
    wins: int
    ties: int
    losses: int

    def __str__(self) -> str:
        return f"{self.wins}/{self.ties}/{self.losses}"


@dataclass(frozen=True)
class Pair:
    """`first` against `second`, over the problems' means. A difference is first minus second.

    `resamples` tallies single resamples, and is `None` unless both ran on the same splits.
    """

    first: str
    second: str
    wins: int
    ties: int
    losses: int
    resamples: Tally | None
    mean_difference: float
    median_difference: float
    wilcoxon_p: float
    wilcoxon_p_adjusted: float
    t_test_p: float
    t_test_p_adjusted: float
    significant: bool

    @property
    def tally(self) -> Tally:
        return Tally(self.wins, self.ties, self.losses)

    def reversed(self) -> "Pair":
        return replace(
            self,
            first=self.second,
            second=self.first,
            wins=self.losses,
            losses=self.wins,
            resamples=self.resamples and Tally(*self.resamples[::-1]),
            mean_difference=0 - self.mean_difference,  # Unlike negation, this gives no -0.0.
            median_difference=0 - self.median_difference,
        )


class Ranking:
    """One metric's scores, ranks and tests. Classifiers are in order of mean rank, best first.

    `scores` is (classifiers, problems, resamples), with NaN for the resamples that a problem does
    not use. Classifiers with equal `splits`, other than `None`, ran on the same resamples.
    """

    def __init__(
        self,
        entry: EvaluatorEntry,
        classifiers: list[str],
        problems: list[str],
        scores: Floats,
        *,
        splits: dict[str, int | None],
        baseline: str | None,
        correction: str,
        alpha: float,
    ) -> None:
        self.metric, self.title = entry.name, entry.summary or entry.name
        self.higher_is_better = entry.higher_is_better
        self.problems, self.correction, self.alpha = problems, correction, alpha
        self._splits, self._sign = splits, 1 if entry.higher_is_better else -1

        means, sizes = np.nanmean(scores, axis=2), np.nanmean(np.abs(scores), axis=2)
        ranks = np.array(list(map(significance.average_ranks, -self._sign * means.T, sizes.T))).T
        order = np.lexsort((classifiers, -self._sign * means.mean(axis=1), ranks.sum(axis=1)))

        self.classifiers = [classifiers[row] for row in order]
        self.scores: Floats = scores[order]
        #: These are (classifiers, problems).
        self.means: Floats = means[order]
        self.problem_ranks: Floats = ranks[order]
        self._sizes: Floats = sizes[order]
        self.ranks = self._by_name(self.problem_ranks.mean(axis=1))
        self.overall_means = self._by_name(self.means.mean(axis=1))
        self.baseline = baseline if baseline in self.ranks else self.classifiers[-1]

    @cached_property
    def standard_errors(self) -> Floats:
        """Of each of `means`. NaN where a problem has one resample."""
        n = np.isfinite(self.scores).sum(axis=2)
        squares = np.nansum((self.scores - self.means[..., None]) ** 2, axis=2)
        errors: Floats = np.sqrt(squares / np.where(n > 1, n * (n - 1), np.nan))
        return errors

    @cached_property
    def best(self) -> dict[str, list[str]]:
        """For each problem, the classifiers that share first place."""
        names = np.array(self.classifiers, dtype=object)
        return {
            problem: names[ranks == ranks.min()].tolist()
            for problem, ranks in zip(self.problems, self.problem_ranks.T, strict=True)
        }

    @cached_property
    def pairs(self) -> list[Pair]:
        """Every pair, with the better mean rank first."""
        rows = list(combinations(range(len(self.classifiers)), 2))
        differences = [self._differences(a, b) for a, b in rows]
        sizes = [np.maximum(self._sizes[a], self._sizes[b]) for a, b in rows]
        wilcoxon = np.array(list(map(significance.wilcoxon, differences, sizes)))
        t_test = np.array(list(map(significance.t_test, differences)))
        adjust = significance.holm if self.correction == "holm" else np.asarray
        tests = np.array([wilcoxon, adjust(wilcoxon), t_test, adjust(t_test)]).T.tolist()
        return [
            Pair(
                self.classifiers[a],
                self.classifiers[b],
                *self._tally(difference),
                resamples=self._tally_resamples(a, b),
                mean_difference=float(difference.mean()),
                median_difference=float(np.median(difference)),
                wilcoxon_p=p[0],
                wilcoxon_p_adjusted=p[1],
                t_test_p=p[2],
                t_test_p_adjusted=p[3],
                significant=p[1] < self.alpha,
            )
            for (a, b), difference, p in zip(rows, differences, tests, strict=True)
        ]

    @cached_property
    def cliques(self) -> list[list[str]]:
        """Runs of neighbours in rank among which no pair differs."""
        differ = np.zeros((len(self.classifiers),) * 2, dtype=bool)
        differ[np.triu_indices(len(differ), 1)] = [pair.significant for pair in self.pairs]
        runs = significance.cliques(differ | differ.T)
        return [self.classifiers[run.start : run.stop] for run in runs]

    @cached_property
    def against_baseline(self) -> dict[str, Pair]:
        others = (name for name in self.classifiers if name != self.baseline)
        return {name: self.pair(name, self.baseline) for name in others}

    def pair(self, first: str, second: str) -> Pair:
        a, b = self.row(first), self.row(second)
        if a == b:
            raise MtscError(f"a pair needs two classifiers, and both of these are {first}")
        wanted = {self.classifiers[a], self.classifiers[b]}
        found = next(pair for pair in self.pairs if {pair.first, pair.second} == wanted)
        return found if a < b else found.reversed()

    def differences(self, first: str, second: str) -> Floats:
        """First minus second on each problem, and exactly zero where they tie."""
        return self._differences(self.row(first), self.row(second))

    def row(self, classifier: str) -> int:
        return self.classifiers.index(find_one(classifier, self.classifiers))

    def as_dict(self) -> dict[str, Any]:
        def by_problem(table: Floats) -> dict[str, dict[str, float]]:
            rows = self._by_name(table).items()
            return {name: dict(zip(self.problems, row, strict=True)) for name, row in rows}

        return {
            "metric": self.metric,
            "higher_is_better": self.higher_is_better,
            "ranks": self.ranks,
            "cliques": self.cliques,
            "pairwise": [asdict(pair) for pair in self.pairs],
            "baseline": self.baseline,
            "against_baseline": {name: asdict(p) for name, p in self.against_baseline.items()},
            "best": self.best,
            "overall_means": self.overall_means,
            "means": by_problem(self.means),
            "standard_errors": by_problem(self.standard_errors),
        }

    def _by_name(self, table: Floats) -> dict[str, Any]:
        return dict(zip(self.classifiers, table.tolist(), strict=True))

    def _differences(self, a: int, b: int) -> Floats:
        tied = self.problem_ranks[a] == self.problem_ranks[b]
        return np.where(tied, 0.0, self.means[a] - self.means[b])

    def _tally(self, differences: Floats) -> Tally:
        gains = self._sign * differences
        return Tally(*(int(np.count_nonzero(kind)) for kind in (gains > 0, gains == 0, gains < 0)))

    def _tally_resamples(self, a: int, b: int) -> Tally | None:
        splits = {self._splits[self.classifiers[row]] for row in (a, b)}
        if len(splits) > 1 or None in splits:
            return None
        first, second = self.scores[a], self.scores[b]
        tied = np.abs(first - second) <= significance.TOLERANCE * np.abs(first)
        return self._tally(np.where(tied, 0.0, first - second))
