"""The interval forests beside aeon's and tsml's, or alone at their default sizes.

Beside the peers, all sides grow the same few trees, and channels get equal votes, since aeon has no
weighted ensemble. QUANT is at its default size. tsml needs MTSC_TSML_CLASSPATH.
"""

import os
import statistics
from typing import Any

import harness

# Contenders run in other processes, so `--trees` reaches them through the environment.
_TREES = "MTSC_BENCHMARK_TREES"
FEW_TREES = int(os.environ.get(_TREES, "16"))
#: Training cases, test cases, channels, length and classes.
PEMS_SF = (267, 173, 963, 144, 7)


def _ours(name: str, n_jobs: int, **params: Any) -> Any:
    from mtsc_host import make_classifier

    return make_classifier(name, random_state=0, n_jobs=n_jobs, **params)


def _aeon(name: str, **params: Any) -> Any:
    from aeon.classification import interval_based

    return getattr(interval_based, name)(n_estimators=FEW_TREES, random_state=0, **params)


class AeonPerChannel:
    def __init__(self, member: Any) -> None:
        self.member = member

    def fit(self, X: Any, y: Any) -> None:
        from aeon.classification.compose import ClassifierChannelEnsemble

        channels = list(range(X.shape[1]))
        members = [(f"channel{channel}", self.member.clone()) for channel in channels]
        self.predict = ClassifierChannelEnsemble(members, channels).fit(X, y).predict


def tsf(n_jobs: int) -> Any:
    return _ours("tsf", n_jobs)


def few_tsf(n_jobs: int) -> Any:
    return _ours("tsf", n_jobs, n_trees=FEW_TREES, weighting="equal")


def aeon_tsf(n_jobs: int) -> Any:
    return AeonPerChannel(_aeon("TimeSeriesForestClassifier"))


def tsml_tsf(n_jobs: int) -> Any:
    return _ours("tsml:TSF_I", n_jobs, num_trees=FEW_TREES, weighting="equal")


def rise(n_jobs: int) -> Any:
    return _ours("rise", n_jobs)


def few_rise(n_jobs: int) -> Any:
    return _ours("rise", n_jobs, n_trees=FEW_TREES, weighting="equal")


def aeon_rise(n_jobs: int) -> Any:
    name = "RandomIntervalSpectralEnsembleClassifier"
    return AeonPerChannel(_aeon(name, min_interval_length=16))


def tsml_rise(n_jobs: int) -> Any:
    return _ours("tsml:RISE_I", n_jobs, num_classifiers=FEW_TREES, weighting="equal")


def cif(n_jobs: int) -> Any:
    return _ours("cif", n_jobs)


def few_cif(n_jobs: int) -> Any:
    return _ours("cif", n_jobs, n_trees=FEW_TREES)


def aeon_cif(n_jobs: int) -> Any:
    return _aeon("CanonicalIntervalForestClassifier")


def tsml_cif(n_jobs: int) -> Any:
    return _ours("tsml:CIF", n_jobs, num_trees=FEW_TREES)


def drcif(n_jobs: int) -> Any:
    return _ours("drcif", n_jobs)


def few_drcif(n_jobs: int) -> Any:
    return _ours("drcif", n_jobs, n_trees=FEW_TREES)


def aeon_drcif(n_jobs: int) -> Any:
    return _aeon("DrCIFClassifier")


def tsml_drcif(n_jobs: int) -> Any:
    return _ours("tsml:DrCIF", n_jobs, num_trees=FEW_TREES)


def quant(n_jobs: int) -> Any:
    return _ours("quant", n_jobs)


def aeon_quant(n_jobs: int) -> Any:
    from aeon.classification.interval_based import QUANTClassifier

    return QUANTClassifier(random_state=0)


#: At the default size, at the peers' size, aeon's and tsml's.
CONTENDERS: dict[str, tuple[harness.Contender, ...]] = {
    "tsf": (tsf, few_tsf, aeon_tsf, tsml_tsf),
    "rise": (rise, few_rise, aeon_rise, tsml_rise),
    "cif": (cif, few_cif, aeon_cif, tsml_cif),
    "drcif": (drcif, few_drcif, aeon_drcif, tsml_drcif),
    "quant": (quant, quant, aeon_quant),
}


def beside_peers(name: str, splits: dict[str, harness.Split], peer_python: str) -> None:
    _, ours, aeon, *java = CONTENDERS[name]
    runs = [harness.measure(ours, splits.values())]
    runs += [harness.measure(aeon, splits.values(), peer_python)]
    runs += [harness.measure(tsml, splits.values()) for tsml in java]
    ratios = []
    for problem, mine, *peers in zip(splits, *runs, strict=True):
        ratios.append(min(peer.cpu for peer in peers) / mine.cpu)
        cells = (f"{timing.cpu:.3g} s, {timing.accuracy:.4f}" for timing in [mine, *peers])
        harness.print_row([problem, *cells, f"{ratios[-1]:.0f}x"])
    print(f"{name}: geometric mean {statistics.geometric_mean(ratios):.1f}x")


def alone(name: str, splits: dict[str, harness.Split], n_jobs: int) -> None:
    timings = harness.measure(CONTENDERS[name][0], splits.values(), n_jobs=n_jobs)
    for problem, timing in zip(splits, timings, strict=True):
        print(f"{name} on {problem}: {timing}")


def first_calls(name: str, split: harness.Split, peer_python: str) -> None:
    _, ours, aeon, *_ = CONTENDERS[name]
    print(f"{name} compiles in {harness.first_call(ours, split):.1f} s", flush=True)
    print(f"aeon compiles in {harness.first_call(aeon, split, peer_python):.1f} s")


if __name__ == "__main__":
    parser = harness.options(__doc__)
    parser.add_argument("classifiers", nargs="+", choices=CONTENDERS)
    parser.add_argument("--alone", type=int, metavar="THREADS", help="the default size, no peers")
    parser.add_argument("--wide", action="store_true", help="a stand-in for PEMS-SF as the problem")
    parser.add_argument("--first-call", action="store_true", help="time compilation instead")
    parser.add_argument("--resamples", type=int, default=1, help="of each problem")
    parser.add_argument("--trees", type=int, default=FEW_TREES, help="beside the peers")
    args = parser.parse_args()
    os.environ[_TREES] = str(args.trees)

    from mtsc_host import load_problem

    splits = {"the stand-in": harness.stand_in(*PEMS_SF)} if args.wide else {}
    for problem in [] if args.wide else args.problems:
        loaded = load_problem(problem, data_dir=args.data_dir)
        for k, (train, test) in enumerate(map(loaded.resample, range(args.resamples))):
            splits[f"{problem} {k}"] = (train.X, train.y, test.X, test.y)
    for name in args.classifiers:
        if args.first_call:
            first_calls(name, next(iter(splits.values())), args.peer_python)
        elif args.alone:
            alone(name, splits, args.alone)
        else:
            beside_peers(name, splits, args.peer_python)
