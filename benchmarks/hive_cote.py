"""HIVE-COTE's components beside the fastest peer of each: fit, training estimate and predict.

All sides get the first channel and a twentieth of the default size. `--tsml` adds tsml's TSF and
RISE, whose size can be set, and needs MTSC_TSML_CLASSPATH.
"""

import statistics
from typing import Any

import harness
import numpy as np
import shapelet
from shapelet import FirstChannel, ours

TREES = 25


def hive_cote(n_jobs: int) -> Any:
    return ours("hive-cote", n_jobs)


def tsf(n_jobs: int) -> Any:
    return FirstChannel(ours(f"tsf(n_trees={TREES})", n_jobs), "fit_held_out")


def rise(n_jobs: int) -> Any:
    return FirstChannel(ours(f"rise(n_trees={TREES})", n_jobs), "fit_held_out")


def cboss(n_jobs: int) -> Any:
    return FirstChannel(ours("cboss(n_candidates=12,n_members=3)", n_jobs), "fit_held_out")


def tsml_tsf(n_jobs: int) -> Any:
    return FirstChannel(ours(f"tsml:TSF(num_trees={TREES})", n_jobs), "fit_held_out")


def tsml_rise(n_jobs: int) -> Any:
    return FirstChannel(ours(f"tsml:RISE(num_classifiers={TREES})", n_jobs), "fit_held_out")


def aeon_tsf(n_jobs: int) -> Any:
    from aeon.classification.interval_based import TimeSeriesForestClassifier as Forest

    return FirstChannel(Forest(n_estimators=TREES, random_state=0), "fit_predict_proba")


def aeon_rise(n_jobs: int) -> Any:
    from aeon.classification.interval_based import RandomIntervalSpectralEnsembleClassifier as Rise

    model = Rise(n_estimators=TREES, min_interval_length=16, random_state=0)
    return FirstChannel(model, "fit_predict_proba")


def aeon_cboss(n_jobs: int) -> Any:
    from aeon.classification.dictionary_based import ContractableBOSS

    return FirstChannel(ContractableBOSS(12, 3, random_state=0), "fit_predict_proba")


#: Ours, aeon's and any of tsml's.
COMPONENTS: dict[str, tuple[harness.Contender, ...]] = {
    "stc": (shapelet.small_stc, shapelet.small_aeon_stc),
    "tsf": (tsf, aeon_tsf, tsml_tsf),
    "rise": (rise, aeon_rise, tsml_rise),
    "cboss": (cboss, aeon_cboss),
}


def beside_peers(args: Any) -> None:
    splits = [harness.archive_split(name, args.data_dir) for name in args.problems]
    totals = np.zeros((2, len(splits)))
    for name, (mine, aeon, *java) in COMPONENTS.items():
        java = java if args.tsml else []
        runs = [harness.measure(mine, splits), harness.measure(aeon, splits, args.peer_python)]
        runs += [harness.measure(tsml, splits) for tsml in java]
        seconds = np.array([[timing.cpu for timing in run] for run in runs])
        for contender, row in zip((mine, aeon, *java), seconds, strict=True):
            print(contender.__name__, *(f"{value:.3g}" for value in row), sep=" | ")
        fastest = seconds[1:].min(axis=0)
        print(f"{name}: {statistics.geometric_mean(fastest / seconds[0]):.1f}x", flush=True)
        totals += [seconds[0], fastest]
    for problem, (one, other) in zip(args.problems, totals.T, strict=True):
        print(f"| {problem} | {one:.3g} s | {other:.3g} s | {other / one:.0f}x |")
    print(f"Geometric mean: {statistics.geometric_mean(totals[1] / totals[0]):.1f}x")


if __name__ == "__main__":
    parser = shapelet.options(__doc__)
    parser.add_argument("--tsml", action="store_true", help="time tsml too, which takes minutes")
    args = parser.parse_args()
    if args.alone or args.first_call:
        shapelet.alone(args, hive_cote)
    else:
        beside_peers(args)
