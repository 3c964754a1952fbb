"""The dictionary classifiers beside their peers: fit plus predict on the archive's own split.

The peers take hours on whole problems, so `--cases` and `--channels` give both sides a slice.
tsml needs MTSC_TSML_CLASSPATH, and `--peer-python` must have the other peers.
"""

import statistics
import sys
from typing import Any

import harness
import numpy as np

#: The published GunPoint settings.
SAX = (33, 17, 15)
#: DIRECT's first iteration within these bounds tries these seven points.
BOUNDS = "window_bounds=(8,20),paa_bounds=(3,9),alphabet_bounds=(3,9)"
POINTS = [(14, 6, 6), (18, 6, 6), (10, 6, 6), (14, 8, 6), (14, 4, 6), (14, 6, 8), (14, 6, 4)]
#: tsml tries cBOSS's whole grid, which is never larger than this.
WHOLE_GRID = 1000


def named(spec: str, n_jobs: int) -> Any:
    from mtsc_host.classifiers import make_classifier

    return make_classifier(spec, n_jobs=n_jobs, random_state=0)


class Saxpy:
    """With several `points`, it takes the one of least leave-one-out error."""

    def __init__(self, points: list[tuple[int, int, int]]) -> None:
        self.points = points

    def fit(self, X: Any, y: Any) -> None:
        from saxpy.saxvsm import train_tfidf
        from saxpy.saxvsm_optimize import cv_error

        self.best = self.points[0]
        if len(self.points) > 1:
            self.best = min(self.points, key=lambda point: (cv_error(X[:, 0], y, point), point[0]))
        self.vectors = train_tfidf({label: X[y == label, 0] for label in set(y)}, *self.best)

    def predict(self, X: Any) -> Any:
        from saxpy.saxvsm import classify_series

        return np.array([classify_series(case[0], self.vectors, *self.best) for case in X])


class EachChannel:
    """Copies of a univariate model that vote equally. That spares it a training estimate."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, X: Any, y: Any) -> None:
        from sklearn.base import clone

        self.models = [clone(self.model).fit(channel.copy(), y) for channel in X.swapaxes(0, 1)]
        self.classes = np.unique(y)

    def predict(self, X: Any) -> Any:
        votes = [model.predict(X[:, c].copy()) for c, model in enumerate(self.models)]
        return self.classes[np.equal.outer(votes, self.classes).sum(axis=0).argmax(axis=1)]


def sax_vsm(n_jobs: int) -> Any:
    return named("sax-vsm", n_jobs)


def sax_vsm_fixed(n_jobs: int) -> Any:
    return named("sax-vsm(window={},paa={},alphabet={},reduction=exact)".format(*SAX), n_jobs)


def sax_vsm_search(n_jobs: int) -> Any:
    return named(f"sax-vsm(convention=2015,reduction=exact,{BOUNDS})", n_jobs)


def saxpy(n_jobs: int) -> Any:
    return Saxpy([SAX])


def saxpy_search(n_jobs: int) -> Any:
    return Saxpy(POINTS)


def pyts(n_jobs: int) -> Any:
    from pyts.classification import SAXVSM

    return EachChannel(SAXVSM(*SAX))


def cboss(n_jobs: int) -> Any:
    return named("cboss", n_jobs)


def cboss_whole_grid(n_jobs: int) -> Any:
    return named(f"cboss(n_candidates={WHOLE_GRID})", n_jobs)


def aeon_cboss(n_jobs: int) -> Any:
    from aeon.classification.dictionary_based import ContractableBOSS

    return EachChannel(ContractableBOSS(WHOLE_GRID, random_state=0))


def tsml_cboss(n_jobs: int) -> Any:
    return named("tsml:cBOSS_I", n_jobs)


def muse(n_jobs: int) -> Any:
    return named("muse", n_jobs)


def tsml_muse(n_jobs: int) -> Any:
    return named("tsml:WEASEL-MUSE", n_jobs)


def aeon_muse(n_jobs: int) -> Any:
    from aeon.classification.dictionary_based import MUSE

    return MUSE(random_state=0)


def mrseql(n_jobs: int) -> Any:
    return named("mrseql", n_jobs)


def mrseql_library(n_jobs: int) -> Any:
    from mrseql import MrSEQLClassifier

    return MrSEQLClassifier("fs", ["sax", "sfa"])


#: Ours, and then its peers.
CONTESTS: dict[str, tuple[harness.Contender, ...]] = {
    "sax-vsm": (sax_vsm,),
    "sax-vsm-fixed": (sax_vsm_fixed, saxpy, pyts),
    "sax-vsm-search": (sax_vsm_search, saxpy_search),
    "cboss": (cboss,),
    "cboss-whole-grid": (cboss_whole_grid, tsml_cboss, aeon_cboss),
    "muse": (muse, tsml_muse, aeon_muse),
    "mrseql": (mrseql, mrseql_library),
}


def sliced(split: harness.Split, cases: int | None, channels: int | None) -> harness.Split:
    """The same random cases on every run."""
    parts: list[Any] = []
    for X, y in (split[:2], split[2:]):
        rows = np.sort(np.random.default_rng(0).permutation(len(y))[:cases])
        parts += [np.ascontiguousarray(X[rows, :channels]), y[rows]]
    return parts[0], parts[1], parts[2], parts[3]


def beside_peers(args: Any, splits: list[harness.Split]) -> None:
    ours, *peers = CONTESTS[args.contest]
    mine = harness.measure(ours, splits)
    for peer in (peer for peer in peers if peer.__name__.startswith(args.peer)):
        python = sys.executable if peer.__name__.startswith("tsml") else args.peer_python
        pairs = list(zip(mine, harness.measure(peer, splits, python), strict=True))
        harness.print_header([f"Ours / {peer.__name__}", "s", "Ratio", "Accuracy", "One case, ms"])
        for name, (a, b) in zip(args.problems, pairs, strict=True):
            row = [name, f"{a.cpu:.3g} / {b.cpu:.3g}", f"{b.cpu / a.cpu:.1f}x"]
            row += [f"{a.accuracy:.3f} / {b.accuracy:.3f}"]
            harness.print_row([*row, f"{1000 * a.one_case:.3g} / {1000 * b.one_case:.3g}"])
        ratio = statistics.geometric_mean(b.cpu / a.cpu for a, b in pairs)
        print(f"\nGeometric mean: {ratio:.1f}x\n", flush=True)


if __name__ == "__main__":
    parser = harness.options(__doc__)
    parser.add_argument("contest", choices=CONTESTS)
    parser.add_argument("--cases", type=int, help="of each of the training and test sets")
    parser.add_argument("--channels", type=int)
    parser.add_argument("--peer", default="", help="only this one, such as tsml or aeon")
    parser.add_argument("--threads", type=int, help="time ours alone, with memory and latency")
    parser.add_argument("--compile", action="store_true", help="time our compilation")
    args = parser.parse_args()
    whole = (harness.archive_split(name, args.data_dir) for name in args.problems)
    splits, ours = [sliced(s, args.cases, args.channels) for s in whole], CONTESTS[args.contest][0]
    if args.compile:
        print(f"{harness.first_call(ours, splits[0]):.1f} s")
    elif args.threads:
        for row in zip(
            args.problems, harness.measure(ours, splits, n_jobs=args.threads), strict=True
        ):
            print(*row)
    else:
        beside_peers(args, splits)
