"""A results folder beside the published accuracy, on the problems and resamples that both have."""

import argparse

import harness
import numpy as np

from mtsc_host import compare_results
from mtsc_host.run.sets import BAKE_OFF_CLASSIFIERS


def row(name: str, results: list[str], published: str) -> list[str]:
    both = compare_results(results, published=published, classifiers=name)
    ours, theirs = (
        100 * both.main.means[both.main.row(column)] for column in (name, f"{name} (published)")
    )
    worst = int(np.argmin(ours - theirs))
    fewest, *_, most = sorted([len(resamples) for resamples in both.problems.values()] * 2)
    outcomes = both.columns[name].outcomes.values()
    return [
        f"`{name}`",
        str(len(both.problems)),
        f"{fewest} to " * (fewest < most) + str(most),
        f"{ours.mean():.1f}",
        f"{theirs.mean():.1f}",
        f"{(ours - theirs)[worst]:+.1f}, {both.main.problems[worst]}",
        f"{max(outcome.scores['peak-memory'] for outcome in outcomes):,.0f}",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+")
    parser.add_argument("--published", default="tsml-eval")
    parser.add_argument("-c", "--classifiers", default=BAKE_OFF_CLASSIFIERS)
    args = parser.parse_args()
    harness.print_header(
        ["Classifier", "Problems", "Resamples", "Ours", "Published", "Worst gap", "Peak MiB"]
    )
    for classifier in args.classifiers.split(","):
        harness.print_row(row(classifier, args.results, args.published))
