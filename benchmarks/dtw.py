"""Time the nearest-neighbour classifiers beside aeon and dtaidistance.

dtaidistance runs both as one C distance matrix and as an early-abandoning search, and each ratio is
against the fastest peer on that problem. Every side gets the same first test cases, as many as fit
in `--terms` squared differences; the table says how many.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import harness
import numpy as np

Distances = Callable[[Any, Any], Any]

#: Training cases, test cases, channels, length and classes.
EIGENWORMS = (128, 131, 6, 17_984, 5)
#: A block of series this short fits in the L2 cache.
CACHED_LENGTH = 300


def ours(name: str, n_jobs: int) -> Any:
    from mtsc_host import make_classifier

    return make_classifier(name, n_jobs=n_jobs)


def dtw_d(n_jobs: int) -> Any:
    return ours("dtw-d", n_jobs)


def dtw_i(n_jobs: int) -> Any:
    return ours("dtw-i", n_jobs)


def dtw_a(n_jobs: int) -> Any:
    return ours("dtw-a", n_jobs)


def euclidean(n_jobs: int) -> Any:
    return ours("euclidean", n_jobs)


class Neighbour:
    """1-NN around a peer's `distances(test, train)`, which may overstate all but the least."""

    def __init__(self, distances: Distances) -> None:
        self.distances = distances

    def fit(self, X: Any, y: Any) -> None:
        self.X, self.y = X, y

    def predict(self, X: Any) -> Any:
        return self.y[np.argmin(self.distances(X, self.X), axis=1)]


def channel_by_channel(distances: Distances) -> Any:
    return Neighbour(
        lambda X, Y: sum(distances(X[:, [c]], Y[:, [c]]) for c in range(X.shape[1])),
    )


def aeon_matrix(X: Any, Y: Any) -> Any:
    from aeon.distances import dtw_pairwise_distance

    return np.sqrt(dtw_pairwise_distance(np.ascontiguousarray(X), np.ascontiguousarray(Y)))


def dtai_matrix(X: Any, Y: Any) -> Any:
    from dtaidistance import dtw, dtw_ndim

    both = np.concatenate([X, Y]).transpose(0, 2, 1).copy()
    module, both = (dtw_ndim, both) if X.shape[1] > 1 else (dtw, both[:, :, 0])
    block = ((0, len(X)), (len(X), len(both)))
    flat = module.distance_matrix(both, block=block, use_c=True, compact=True)
    return np.reshape(flat, (len(X), len(Y)))


def dtai_search(X: Any, Y: Any, independent: bool) -> Any:
    """Nearest by Euclidean distance first, each call abandoned at the best so far."""
    from dtaidistance import dtw_cc

    def parts(cases: Any) -> Any:
        return [list(case) if independent else [case.T.copy()] for case in cases]

    distance = dtw_cc.distance if independent else dtw_cc.distance_ndim
    out, candidates, flat = np.full((len(X), len(Y)), np.inf), parts(Y), Y.reshape(len(Y), -1)
    for row, case, query in zip(out, X, parts(X), strict=True):
        best = 1e100
        for index in ((flat - case.ravel()) ** 2).sum(axis=1).argsort().tolist():
            total = 0
            for a, b in zip(query, candidates[index], strict=True):
                total += distance(a, b, max_dist=best - total)
                if total >= best:
                    break
            else:
                row[index] = best = total
    return out


def pairwise(n_jobs: int) -> Any:
    from mtsc_dtw import pairwise_distances

    return Neighbour(pairwise_distances)


def aeon_d(n_jobs: int) -> Any:
    return Neighbour(aeon_matrix)


def aeon_i(n_jobs: int) -> Any:
    return channel_by_channel(aeon_matrix)


def matrix_d(n_jobs: int) -> Any:
    return Neighbour(dtai_matrix)


def matrix_i(n_jobs: int) -> Any:
    return channel_by_channel(dtai_matrix)


def search_d(n_jobs: int) -> Any:
    return Neighbour(lambda X, Y: dtai_search(X, Y, independent=False))


def search_i(n_jobs: int) -> Any:
    return Neighbour(lambda X, Y: dtai_search(X, Y, independent=True))


def aeon_classifier(n_jobs: int) -> Any:
    from aeon.classification.distance_based import KNeighborsTimeSeriesClassifier

    return KNeighborsTimeSeriesClassifier("dtw", n_jobs=n_jobs)


RACES = {
    "dtw-d": (dtw_d, [aeon_d, matrix_d, search_d]),
    "dtw-i": (dtw_i, [aeon_i, matrix_i, search_i]),
    "pairwise": (pairwise, [aeon_d, matrix_d]),
}


def table(header: list[str], rows: list[list[str]]) -> None:
    harness.print_header(header)
    for row in rows:
        harness.print_row(row)
    print(flush=True)


def race(args: argparse.Namespace, splits: list[harness.Split]) -> None:
    contender, peers = RACES[args.table]
    counts = [max(1, int(args.terms / (X.size * X.shape[2]))) for X, *_ in splits]
    slices = [(X, y, T[:n], t[:n]) for (X, y, T, t), n in zip(splits, counts, strict=True)]
    columns = [harness.measure(contender, slices)]
    columns += [harness.measure(peer, slices, args.peer_python) for peer in peers]
    rows, ratios = [], {}
    for name, whole, cut, one, *theirs in zip(args.problems, splits, slices, *columns, strict=True):
        ratios[name] = min(timing.cpu for timing in theirs) / one.cpu
        row = [name, f"{len(cut[2])} of {len(whole[2])}"]
        row += [f"{1000 * timing.cpu:,.1f}" for timing in (one, *theirs)]
        agree = all(timing.accuracy == one.accuracy for timing in theirs)
        rows.append([*row, f"{ratios[name]:.0f}x", "yes" if agree else "no"])
    header = ["Problem", "Test cases", args.table, "aeon", "dtaidistance matrix"]
    header += ["dtaidistance search"] * (len(peers) > 2)
    table([*header, "Ratio", "Same accuracy"], rows)
    if core := [ratios[name] for name in harness.CORE.split(",") if name in ratios]:
        print(
            f"Geometric mean of {len(core)} core problems: {statistics.geometric_mean(core):.0f}x"
        )


def alone(args: argparse.Namespace, splits: list[harness.Split]) -> None:
    contenders = dtw_d, dtw_i, dtw_a, euclidean
    columns = [harness.measure(contender, splits) for contender in contenders]
    columns += [harness.measure(contender, splits, n_jobs=2) for contender in contenders[:2]]
    rows = []
    for name, d, i, a, e, two_d, two_i in zip(args.problems, *columns, strict=True):
        row = [name, *(f"{1000 * timing.cpu:,.1f}" for timing in (d, i, a, e))]
        row.append(f"{d.wall / two_d.wall:.2f}x / {i.wall / two_i.wall:.2f}x")
        rows.append([*row, f"{1000 * d.one_case:.2f} / {1000 * i.one_case:.2f}"])
    header = ["Problem", "dtw-d", "dtw-i", "dtw-a", "euclidean"]
    table([*header, "Two threads, D / I", "One case, D / I"], rows)


def long_series(n_queries: int) -> None:
    """Project `dtw-a` on a stand-in for EigenWorms from `n_queries` cases of each split.

    A fit finds each training case's nearest other case under both distances, and a prediction each
    test case's. The float64 distances are needed only where the two disagree; here all are counted.
    """
    from mtsc_dtw.packed import Packed
    from mtsc_dtw.screen import Groups, contenders
    from mtsc_dtw.search import Index

    def screen_rate(index: Index, queries: Any) -> str:
        """Of the float32 kernels alone, in billions of squared differences per second."""
        no_groups = Groups(np.full(len(queries), -1), index.blocks.members.astype(np.int32))
        start = time.process_time()
        contenders(Packed.of(queries), index.blocks, no_groups, 1.0)
        terms = index.cases.lengths.sum() * queries.size
        return f"{terms / (time.process_time() - start) / 1e9:.0f}"

    def search(index: Index, queries: Any, groups: Any = None) -> float:
        start, cases = time.process_time(), Packed.of(queries)
        index.distances(cases, index.nearest(cases, 1.0, 1, groups), 1.0, 1)
        return time.process_time() - start

    X, _, test_X, _ = harness.stand_in(*EIGENWORMS)
    cases, everyone, rows = Packed.of(X.copy()), np.arange(len(X)), []
    indexes = {name: Index.of(cases, name == "DTW_I") for name in ("DTW_D", "DTW_I")}
    for name, index in indexes.items():
        short = Index.of(Packed.of(X[..., :CACHED_LENGTH]), index.independent)
        search(short, test_X[:1, :, :CACHED_LENGTH])  # Compiles.
        rates = screen_rate(short, test_X[..., :CACHED_LENGTH]), screen_rate(index, test_X[:1])
        fit = search(index, X[:n_queries], (everyone[:n_queries], everyone))
        predict = search(index, test_X[:n_queries])
        whole = (fit * len(X) + predict * len(test_X)) / n_queries
        rows.append([name, *rates, f"{fit + predict:.1f}", f"{whole / 60:.0f}"])
    header = ["Distance", f"Rate at length {CACHED_LENGTH}", "Rate at full length", "Slice, s"]
    table([*header, "Projected minutes"], rows)
    print(f"Peak: {harness.peak_megabytes():.0f} MB")


def compiling(args: argparse.Namespace, split: harness.Split) -> None:
    sides = [(dtw_d, ()), (dtw_a, ()), (aeon_classifier, (args.peer_python,))]
    rows = [[f.__name__, f"{harness.first_call(f, split, *python):.1f}"] for f, python in sides]
    table(["Classifier", "Seconds compiling"], rows)


def main() -> None:
    parser = harness.options(__doc__, f"{harness.CORE},LSST,PenDigits,StandWalkJump")
    parser.add_argument("table", choices=[*RACES, "alone", "long", "compile"])
    parser.add_argument("--terms", type=float, default=1e9, help="inf for every test case")
    parser.add_argument("--queries", type=int, default=3, help="of each split, for `long`")
    args = parser.parse_args()
    args.terms = min(args.terms, 1e18)
    if args.table == "long":
        long_series(args.queries)
    elif args.table == "compile":
        compiling(args, harness.archive_split("BasicMotions", args.data_dir))
    else:
        splits = [harness.archive_split(name, args.data_dir) for name in args.problems]
        (alone if args.table == "alone" else race)(args, splits)


if __name__ == "__main__":
    main()
