"""`compare_results`, and what it returns."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mtsc_host.arrays import Ints
from mtsc_host.compare import overlap
from mtsc_host.compare.column import Column
from mtsc_host.compare.gather import Place, gather
from mtsc_host.compare.names import find_one, same_classifier
from mtsc_host.compare.ranking import Ranking
from mtsc_host.errors import MtscError
from mtsc_host.registry import Registry, installed
from mtsc_host.wording import did_you_mean

#: The bake off's benchmark.
_USUAL_BASELINE = "dtw-d"
CAUTION_MARK = "†"


@dataclass(frozen=True, eq=False)
class Comparison:
    """A `Ranking` per metric, on what all the classifiers have. `main` is that of `metric`."""

    metric: str
    rankings: dict[str, Ranking] = field(repr=False)
    columns: dict[str, Column] = field(repr=False)
    #: The resamples that are compared.
    problems: dict[str, list[int]] = field(repr=False)
    #: Sentences: what was not compared and why, and what else a reader should know.
    left_out: list[str]
    notes: list[str]

    @property
    def main(self) -> Ranking:
        return self.rankings[self.metric]

    @property
    def cautions(self) -> dict[str, str]:
        """What is known against the published columns."""
        return {name: " ".join(c.cautions) for name, c in self.columns.items() if c.cautions}

    def ranking(self, metric: str | None = None) -> Ranking:
        name = metric or self.metric
        if name not in self.rankings:
            advice = (
                did_you_mean(name, self.rankings, 1) or f"They give {', '.join(self.rankings)}."
            )
            raise MtscError(f"these results give no metric {name!r}. {advice}")
        return self.rankings[name]

    def label(self, classifier: str) -> str:
        """The name, with a mark if there is a caution."""
        return classifier + CAUTION_MARK * bool(self.columns[classifier].cautions)

    def confusion(self, classifier: str, problem: str) -> tuple[tuple[str, ...], Ints]:
        """The classes, and the counts over all resamples, with a row per true class."""
        column = self.columns[find_one(classifier, self.columns)]
        if column.published or problem not in self.problems:
            raise MtscError(f"the comparison has no predictions by {classifier} for {problem!r}")
        places: dict[str, int] = {}
        parts = []
        for resample in self.problems[problem]:
            outcome = column.outcomes[problem, resample]
            assert outcome.confusion is not None
            labels = outcome.classes
            if labels is None or len(set(labels)) < len(labels):
                labels = self._labels(problem, resample, len(outcome.confusion), outcome.source)
            parts.append(([places.setdefault(x, len(places)) for x in labels], outcome.confusion))
        total = np.zeros((len(places),) * 2, dtype=np.int64)
        for rows, counts in parts:
            total[np.ix_(rows, rows)] += counts
        return tuple(places), total

    def _labels(self, problem: str, resample: int, count: int, source: str) -> tuple[str, ...]:
        """Java's files have none, but share our class order. tsml-eval's order is another."""
        for column in self.columns.values() if source == "tsml" else ():
            ours = column.outcomes[problem, resample]
            if ours.source == "mtsc" and ours.classes and len(ours.classes) == count:
                return ours.classes
        return tuple(f"#{number}" for number in range(count))

    def to_json(self) -> str:
        """The main ranking at the top level, and the others under `other_metrics`."""
        document = self.main.as_dict() | {
            "correction": self.main.correction,
            "alpha": self.main.alpha,
            "problems": self.problems,
            "sources": {name: column.source for name, column in self.columns.items()},
            "cautions": self.cautions,
            "left_out": self.left_out,
            "notes": self.notes,
            "other_metrics": {m: r.as_dict() for m, r in self.rankings.items() if m != self.metric},
        }
        with_nulls: Any = json.loads(json.dumps(document), parse_constant=lambda _: None)
        return json.dumps(with_nulls, indent=2)


def compare_results(
    results: Place | Iterable[Place] = (),
    *,
    published: Place | None = None,
    classifiers: str | Iterable[str] = (),
    metric: str = "accuracy",
    baseline: str | None = None,
    correction: str = "holm",
    alpha: float = 0.05,
    registry: Registry | None = None,
) -> Comparison:
    """Compare the classifiers in results folders, and in a folder of published tables.

    `published="tsml-eval"` downloads that project's tables. The baseline is by default DTW_D if it
    is there, and otherwise the last in rank.
    """
    if correction not in ("holm", "none"):
        raise MtscError(f"the correction is holm or none, not {correction!r}")
    if not 0 < alpha < 1:
        raise MtscError(f"alpha lies between 0 and 1, and {alpha} does not")
    registry = registry or installed()
    registry.evaluators[metric]  # An unknown one is refused before any file is read.

    found, faults = gather(results, published, classifiers, registry)
    try:
        columns, dropped = overlap.largest_group(found, named=bool(classifiers))
        problems, gaps = overlap.common_resamples(columns)
    except MtscError as error:
        raise MtscError("\n".join([str(error), *faults])) from None
    keys = [(problem, k) for problem, resamples in problems.items() for k in resamples]
    splits, notes = overlap.group_by_splits(columns, keys)
    notes += overlap.mixed_parameters(columns, problems)

    names = [column.name for column in columns]
    if baseline is not None:
        baseline = find_one(baseline, names)
    else:
        baseline = next((name for name in names if same_classifier(name, _USUAL_BASELINE)), None)

    rankings: dict[str, Ranking] = {}
    undefined: dict[str, list[str]] = defaultdict(list)
    # The main metric comes first, so that its baseline is the others' too.
    for entry in sorted(registry.evaluators, key=lambda entry: entry.name != metric):
        scores, reasons = overlap.defined_scores(columns, problems, entry.name)
        for reason in reasons:
            undefined[reason].append(entry.name)
        if scores:
            rankings[entry.name] = Ranking(
                entry, *scores, splits=splits, baseline=baseline, correction=correction, alpha=alpha
            )
            baseline = baseline or rankings[entry.name].baseline

    partial = [f"For {', '.join(metrics)}: {reason}." for reason, metrics in undefined.items()]
    left_out = [*faults, *dropped, *gaps, *partial]
    comparison = Comparison(
        metric, rankings, dict(zip(names, columns, strict=True)), problems, left_out, notes
    )
    notes += _too_few_problems(comparison.ranking())
    return comparison


def _too_few_problems(ranking: Ranking) -> list[str]:
    """Even a clean sweep of n problems has a p-value of 2 / 2**n."""
    n_pairs = len(ranking.classifiers) * (len(ranking.classifiers) - 1) // 2
    tests = n_pairs if ranking.correction == "holm" else 1
    needed = 1
    while tests * 2 * 0.5**needed >= ranking.alpha:
        needed += 1
    if n_pairs == 0 or len(ranking.problems) >= needed:
        return []
    return [
        f"No pair can be shown to differ on fewer than {needed} problems, so a clique here is no "
        "evidence that its classifiers are alike."
    ]
