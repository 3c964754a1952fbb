"""The report's tables, as cells that the page, LaTeX and CSV each write in their own way."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mtsc_host import Comparison
from mtsc_host.compare import text
from mtsc_host.compare.ranking import Ranking


@dataclass(frozen=True)
class Cell:
    """`value` is the whole number behind `shown`, and `None` in a cell of text."""

    shown: str
    value: float | None = None
    strong: bool = False
    error: str = ""


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[Cell]]


def _score(value: float, strong: bool = False, sign: str = "") -> Cell:
    return Cell(text.score(value, sign=sign), float(value), strong)


def _count(value: int) -> Cell:
    return Cell(str(value), value)


def _p(value: float, strong: bool = False) -> Cell:
    return Cell(text.p_value(value), value, strong)


def ranks(comparison: Comparison, ranking: Ranking) -> Table:
    """With each classifier's record against the baseline."""
    header = ["Classifier", "Source", "Mean rank", "Mean"]
    header += ["Wins", "Ties", "Losses", "Mean difference", "Median difference", "p"]
    rows = []
    for name, rank in ranking.ranks.items():
        row = [Cell(comparison.label(name)), Cell(comparison.columns[name].source)]
        row += [Cell(f"{rank:.2f}", rank), _score(ranking.overall_means[name])]
        if pair := ranking.against_baseline.get(name):
            row += map(_count, pair.tally)
            row += (_score(d, sign="+") for d in (pair.mean_difference, pair.median_difference))
            row.append(_p(pair.wilcoxon_p_adjusted, pair.significant))
        rows.append(row + [_score(np.nan)] * (len(header) - len(row)))
    return Table(header, rows)


def means(comparison: Comparison, ranking: Ranking) -> Table:
    """A row per problem, with the best in bold."""
    rows = []
    for position, (problem, best) in enumerate(ranking.best.items()):
        row = [Cell(problem)]
        for at, name in enumerate(ranking.classifiers):
            mean, error = float(ranking.means[at, position]), ranking.standard_errors[at, position]
            shown = "" if np.isnan(error) else text.score(error, like=mean)
            row.append(Cell(text.score(mean), mean, name in best, shown))
        rows.append(row)
    return Table(["Problem", *map(comparison.label, ranking.classifiers)], rows)


def standard_errors(comparison: Comparison, ranking: Ranking) -> Table:
    rows = zip(ranking.problems, ranking.standard_errors.T, strict=True)
    return Table(
        ["Problem", *map(comparison.label, ranking.classifiers)],
        [[Cell(problem), *map(_score, errors)] for problem, errors in rows],
    )


def pairs(comparison: Comparison, ranking: Ranking) -> Table:
    header = ["First", "Second", "Wins", "Ties", "Losses", "Mean difference"]
    header += ["Wilcoxon p", "Wilcoxon p, adjusted", "t-test p", "t-test p, adjusted"]
    rows = [
        [
            Cell(comparison.label(pair.first)),
            Cell(comparison.label(pair.second)),
            *map(_count, pair.tally),
            _score(pair.mean_difference, sign="+"),
            _p(pair.wilcoxon_p),
            _p(pair.wilcoxon_p_adjusted, pair.significant),
            _p(pair.t_test_p),
            _p(pair.t_test_p_adjusted),
        ]
        for pair in ranking.pairs
    ]
    return Table(header, rows)


def overview(comparison: Comparison) -> Table:
    """Every metric's mean over the problems."""
    rankings = comparison.rankings.values()
    rows = [
        [Cell(comparison.label(name))]
        + [_score(ranking.overall_means.get(name, np.nan)) for ranking in rankings]
        for name in comparison.main.classifiers
    ]
    return Table(["Classifier", *(ranking.title for ranking in rankings)], rows)


def resample_rows(comparison: Comparison) -> Iterator[list[str | float]]:
    """Every score behind the means, under a header."""
    yield ["Classifier", "Problem", "Resample", *comparison.rankings]
    for name, column in comparison.columns.items():
        for problem, resamples in comparison.problems.items():
            for resample in resamples:
                scores = column.outcomes[problem, resample].scores
                values = (scores.get(metric, np.nan) for metric in comparison.rankings)
                yield [comparison.label(name), problem, resample, *values]
