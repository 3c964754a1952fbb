"""Time and memory at the archive's full sizes, and how they grow, on generated stand-ins.

A stand-in has a real problem's shape and none of its content, so its accuracy means nothing.
"""

import argparse
import os
from typing import Any

import harness
import numpy as np

_SPEC = "MTSC_BENCHMARK_CLASSIFIER"


def chosen(n_jobs: int) -> Any:
    from mtsc_host import make_classifier

    return make_classifier(os.environ[_SPEC], random_state=0, n_jobs=n_jobs)


def measure(spec: str, split: harness.Split) -> harness.Timing:
    os.environ[_SPEC] = spec
    return harness.measure(chosen, [split])[0]


def full_size(specs: list[str], problems: list[str]) -> None:
    from mtsc_host.data.archive import listings

    harness.print_header(["Stand-in for", *(f"{spec}: s, MB" for spec in specs)])
    for name in problems:
        of = listings()[name.lower()]
        split = harness.stand_in(of.train_size, of.test_size, of.channels, of.length, of.classes)
        timings = (measure(spec, split) for spec in specs)
        harness.print_row([of.name, *(f"{t.cpu:.3g}, {t.peak_megabytes:.0f}" for t in timings)])


def growth(specs: list[str], base_shape: list[int]) -> None:
    harness.print_header(
        ["Classifier", "Base: s, MB", "Cases x 10", "Channels x 10", "Length x 10"]
    )
    shapes = [base_shape, *(np.array(base_shape) * (1 + 9 * np.eye(3, dtype=int))).tolist()]
    for spec in specs:
        base, *grown = (
            measure(spec, harness.stand_in(n, n, d, m, classes=4)) for n, d, m in shapes
        )
        cells = (f"{t.cpu / base.cpu:.3g}x, {t.peak_megabytes:.0f}" for t in grown)
        harness.print_row([spec, f"{base.cpu:.2g}, {base.peak_megabytes:.0f}", *cells])


if __name__ == "__main__":
    from mtsc_host.classifiers import split_specs
    from mtsc_host.run.sets import bake_off_problems

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["full-size", "growth"])
    parser.add_argument("-c", "--classifiers", default="rocket,auto")
    parser.add_argument("--problems", default=",".join(bake_off_problems()))
    parser.add_argument("--base", default="100,3,100", help="growth's cases, channels and length")
    args = parser.parse_args()
    names = [str(spec) for spec in split_specs(args.classifiers)]
    if args.table == "growth":
        growth(names, [int(size) for size in args.base.split(",")])
    else:
        full_size(names, args.problems.split(","))
