"""A results folder beside the published accuracy, on the problems and resamples that both have."""

import argparse

import harness
import numpy as np

from mtsc_host import compare_results
from mtsc_host.arrays import Array
from mtsc_host.run.sets import BAKE_OFF_CLASSIFIERS


def row(name: str, results: list[str], published: str) -> list[str]:
    both = compare_results(results, published=published, classifiers=name)
    ours, theirs = (
        100 * both.main.means[both.main.row(column)] for column in (name, f"{name} (published)")
    )
    problems = np.array(both.main.problems)
    is_core = np.isin(problems, harness.CORE.split(","))

    def means(chosen: Array) -> list[str]:
        if not chosen.any():
            return ["", ""]
        counts = [len(both.problems[problem]) for problem in problems[chosen]]
        runs = f"{len(counts)} x " + " to ".join(map(str, sorted({min(counts), max(counts)})))
        return [runs, f"{ours[chosen].mean():.1f} / {theirs[chosen].mean():.1f}"]

    peak = max(outcome.scores["peak-memory"] for outcome in both.columns[name].outcomes.values())
    worst = f"{(ours - theirs)[is_core].min():+.1f}" if is_core.any() else ""
    return [f"`{name}`", *means(is_core), worst, *means(~is_core), f"{peak:,.0f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+")
    parser.add_argument("--published", default="tsml-eval")
    parser.add_argument("-c", "--classifiers", default=BAKE_OFF_CLASSIFIERS)
    args = parser.parse_args()
    pair = "Ours / published"
    harness.print_header(
        ["Classifier", "Core runs", pair, "Worst problem", "Other runs", pair, "Peak MiB"]
    )
    for classifier in args.classifiers.split(","):
        harness.print_row(row(classifier, args.results, args.published))
