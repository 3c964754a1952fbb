"""gRSF beside wildboar's, RDST beside aeon's, and STC beside aeon's or tsml's: fit plus predict.

For STC both sides get the first channel, and make the training estimate that its weight needs.
`stc-small` has a twentieth of the candidates and trees. `stc-tsml` needs MTSC_TSML_CLASSPATH, and a
problem with at least three classes.
"""

import statistics
from typing import Any

import harness
import numpy as np

# Without a time for the transform, tsml searches for a count of candidates as we do.
TSML_STC = "tsml:STC(transform_time=0,search_type=random,number_of_shapelets_to_evaluate=10000)"
WARM_UP_CASES = 12


class FirstChannel:
    """Fits one channel by the model's method that also returns a training estimate."""

    def __init__(self, model: Any, method: str) -> None:
        self.model, self.method = model, method

    def fit(self, X: Any, y: Any) -> None:
        getattr(self.model, self.method)(np.ascontiguousarray(X[:, :1]), y)

    def predict(self, X: Any) -> Any:
        return self.model.predict(np.ascontiguousarray(X[:, :1]))


class ThreeClassWarmUp(FirstChannel):
    """tsml's search by count never ends on two classes, which is what the warm-up has."""

    def fit(self, X: Any, y: Any) -> None:
        super().fit(X, np.arange(len(y)) % 3 if len(y) <= WARM_UP_CASES else y)


def ours(spec: str, n_jobs: int) -> Any:
    from mtsc_host import make_classifier

    return make_classifier(spec, random_state=0, n_jobs=n_jobs)


def _wildboar(metric: str) -> Any:
    from wildboar.ensemble import ShapeletForestClassifier

    return ShapeletForestClassifier(n_shapelets=10, metric=metric, random_state=0, n_jobs=1)


def grsf(n_jobs: int) -> Any:
    return ours("grsf", n_jobs)


def wildboar(n_jobs: int) -> Any:
    return _wildboar("euclidean")


def grsf_normalised(n_jobs: int) -> Any:
    return ours("grsf(normalise=true)", n_jobs)


def wildboar_scaled(n_jobs: int) -> Any:
    return _wildboar("scaled_euclidean")


def rdst(n_jobs: int) -> Any:
    return ours("rdst", n_jobs)


def aeon_rdst(n_jobs: int) -> Any:
    from aeon.classification.shapelet_based import RDSTClassifier

    return RDSTClassifier(random_state=0)


def stc(n_jobs: int) -> Any:
    return ours("stc", n_jobs)


def one_stc(n_jobs: int) -> Any:
    return FirstChannel(stc(n_jobs), "fit_held_out")


def small_stc(n_jobs: int) -> Any:
    return FirstChannel(ours("stc(n_candidates=500,n_trees=10)", n_jobs), "fit_held_out")


def tsml_stc(n_jobs: int) -> Any:
    return ThreeClassWarmUp(ours(TSML_STC, n_jobs), "fit_held_out")


def _aeon_stc(n_candidates: int, n_trees: int) -> Any:
    from aeon.classification.shapelet_based import ShapeletTransformClassifier
    from aeon.classification.sklearn import RotationForestClassifier

    forest = RotationForestClassifier(n_trees)
    model = ShapeletTransformClassifier(n_candidates, estimator=forest, random_state=0)
    return FirstChannel(model, "fit_predict_proba")


def aeon_stc(n_jobs: int) -> Any:
    return _aeon_stc(10_000, 200)


def small_aeon_stc(n_jobs: int) -> Any:
    return _aeon_stc(500, 10)


#: Ours at its default size, ours at the peer's size, and the peer.
CONTENDERS: dict[str, tuple[harness.Contender, ...]] = {
    "grsf": (grsf, grsf, wildboar),
    "grsf-normalised": (grsf_normalised, grsf_normalised, wildboar_scaled),
    "rdst": (rdst, rdst, aeon_rdst),
    "stc": (stc, one_stc, aeon_stc),
    "stc-small": (stc, small_stc, small_aeon_stc),
    "stc-tsml": (stc, one_stc, tsml_stc),
}


def beside_peer(args: Any, mine: harness.Contender, peer: harness.Contender) -> None:
    from mtsc_host import load_problem

    problems = (load_problem(name, data_dir=args.data_dir) for name in args.problems)
    pairs = (problem.resample(k) for problem in problems for k in range(args.resamples))
    splits = [(train.X, train.y, test.X, test.y) for train, test in pairs]
    runs = harness.measure(mine, splits), harness.measure(peer, splits, args.peer_python)
    means = np.array([[(timing.cpu, timing.accuracy) for timing in run] for run in runs])
    seconds, accuracy = means.reshape(2, -1, args.resamples, 2).mean(axis=2).T
    for name, (one, other), scores in zip(args.problems, seconds, accuracy, strict=True):
        print(f"| {name} | {one:.3g} s | {other:.3g} s | {other / one:.0f}x | {scores.round(4)} |")
    print(f"Geometric mean: {statistics.geometric_mean(seconds[:, 1] / seconds[:, 0]):.1f}x")


def alone(args: Any, contender: harness.Contender) -> None:
    splits = [harness.archive_split(name, args.data_dir) for name in args.problems]
    if args.first_call:
        print(f"{contender.__name__} compiles in {harness.first_call(contender, splits[0]):.1f} s")
    else:
        timings = harness.measure(contender, splits, n_jobs=args.alone)
        print(*map("{}: {}".format, args.problems, timings), sep="\n")


def options(description: str | None) -> Any:
    parser = harness.options(description)
    parser.add_argument("--alone", type=int, metavar="THREADS", help="the default size, no peers")
    parser.add_argument("--first-call", action="store_true", help="time compilation instead")
    return parser


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("classifier", choices=CONTENDERS)
    parser.add_argument("--resamples", type=int, default=1, help="of each problem, beside the peer")
    args = parser.parse_args()
    default, *pair = CONTENDERS[args.classifier]
    if args.alone or args.first_call:
        alone(args, default)
    else:
        beside_peer(args, *pair)
