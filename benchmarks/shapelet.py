"""gRSF beside wildboar's, and RDST and STC beside aeon's: fit plus predict.

aeon's STC takes hours over the core problems, so `stc` gives both sides a twentieth of the
candidates and trees. `stc-full` is the default size, and `rdst-fifth` has 2,000 shapelets.
"""

import statistics
import sys
from collections.abc import Callable
from typing import Any

import harness
import numpy as np


class PerChannel:
    """A peer's univariate classifiers, each fitted with its training estimate on every channel."""

    def __init__(self, *makers: Callable[[], Any]) -> None:
        self.makers = makers

    def fit(self, X: Any, y: Any) -> None:
        self.classes, self.members = np.unique(y), []
        for make in self.makers:
            for channel in range(X.shape[1]):
                model = make()
                held_out = model.fit_predict_proba(X[:, [channel]], y)
                weight = np.mean(self.classes[held_out.argmax(axis=1)] == y) ** 4
                self.members.append((model, channel, weight))

    def predict(self, X: Any) -> Any:
        votes = [w * model.predict_proba(X[:, [channel]]) for model, channel, w in self.members]
        return self.classes[np.sum(votes, axis=0).argmax(axis=1)]


def ours(spec: str, n_jobs: int) -> Any:
    from mtsc_host import make_classifier

    return make_classifier(spec, random_state=0, n_jobs=n_jobs)


def wildboar_forest(metric: str, n_jobs: int) -> Any:
    from wildboar.ensemble import ShapeletForestClassifier

    return ShapeletForestClassifier(n_shapelets=10, metric=metric, random_state=0, n_jobs=n_jobs)


def aeon_rdst(n_shapelets: int, n_jobs: int) -> Any:
    from aeon.classification.shapelet_based import RDSTClassifier

    return RDSTClassifier(n_shapelets, random_state=0, n_jobs=n_jobs)


def aeon_stc(n_candidates: int, n_trees: int) -> Any:
    from aeon.classification.shapelet_based import ShapeletTransformClassifier
    from aeon.classification.sklearn import RotationForestClassifier

    forest = RotationForestClassifier(n_trees)
    return ShapeletTransformClassifier(n_candidates, estimator=forest, random_state=0)


def grsf(n_jobs: int) -> Any:
    return ours("grsf", n_jobs)


def wildboar(n_jobs: int) -> Any:
    return wildboar_forest("euclidean", n_jobs)


def grsf_normalised(n_jobs: int) -> Any:
    return ours("grsf(normalise=true)", n_jobs)


def wildboar_scaled(n_jobs: int) -> Any:
    return wildboar_forest("scaled_euclidean", n_jobs)


def rdst(n_jobs: int) -> Any:
    return ours("rdst", n_jobs)


def aeon(n_jobs: int) -> Any:
    return aeon_rdst(10_000, n_jobs)


def rdst_fifth(n_jobs: int) -> Any:
    return ours("rdst(n_shapelets=2000)", n_jobs)


def aeon_fifth(n_jobs: int) -> Any:
    return aeon_rdst(2000, n_jobs)


def stc(n_jobs: int) -> Any:
    return ours("stc(n_candidates=500,n_trees=10)", n_jobs)


def aeon_twentieth(n_jobs: int) -> Any:
    return PerChannel(lambda: aeon_stc(500, 10))


def stc_full(n_jobs: int) -> Any:
    return ours("stc", n_jobs)


def aeon_full(n_jobs: int) -> Any:
    return PerChannel(lambda: aeon_stc(10_000, 200))


PAIRS = {
    "grsf": (grsf, wildboar),
    "grsf-normalised": (grsf_normalised, wildboar_scaled),
    "rdst": (rdst, aeon),
    "rdst-fifth": (rdst_fifth, aeon_fifth),
    "stc": (stc, aeon_twentieth),
    "stc-full": (stc_full, aeon_full),
}


def compare_accuracy(args: Any, mine: harness.Contender, peer: harness.Contender) -> None:
    from mtsc_host import load_problem

    print(f"| Problem | {mine.__name__} | {peer.__name__} |\n|---|---|---|")
    for name in args.problems:
        problem = load_problem(name, data_dir=args.data_dir)
        pairs = map(problem.resample, range(args.accuracy))
        splits = [(train.X, train.y, test.X, test.y) for train, test in pairs]
        runs = harness.measure(mine, splits), harness.measure(peer, splits, args.peer_python)
        means = (f"{100 * statistics.fmean(t.accuracy for t in run):.1f}" for run in runs)
        print("|", " | ".join([name, *means]), "|", flush=True)
        print([[round(t.cpu, 2) for t in run] for run in runs], file=sys.stderr)


if __name__ == "__main__":
    parser = harness.options(__doc__)
    parser.add_argument("classifier", choices=PAIRS)
    parser.add_argument("--first-call", action="store_true", help="time compilation instead")
    parser.add_argument("--accuracy", type=int, metavar="N", help="compare N resamples instead")
    args = parser.parse_args()
    mine, peer = PAIRS[args.classifier]
    if args.first_call:
        split = harness.archive_split(args.problems[0], args.data_dir)
        print(f"{mine.__name__} compiles in {harness.first_call(mine, split):.1f} s")
    elif args.accuracy:
        compare_accuracy(args, mine, peer)
    else:
        harness.compare(args, mine, {peer: args.peer_python})
