"""`auto`: its time beside aeon's ROCKET, and its accuracy beside HIVE-COTE 2 and our own others."""

import argparse
import sys
import time
from pathlib import Path
from typing import Any

import harness
import numpy as np

RIVALS = "rocket;multirocket-hydra;rdst;quant;drcif;stc"


def auto(n_jobs: int) -> Any:
    from mtsc_host import make_classifier

    return make_classifier("auto", random_state=0, n_jobs=n_jobs)


def aeon_rocket(n_jobs: int) -> Any:
    from aeon.classification.convolution_based import RocketClassifier

    return RocketClassifier(random_state=0, n_jobs=n_jobs)


def speed(args: argparse.Namespace) -> None:
    harness.compare(args, auto, {aeon_rocket: args.peer_python})


def compiling(args: argparse.Namespace) -> None:
    split = harness.stand_in(12, 12, 2, 40, 2)
    for contender, python in ((auto, sys.executable), (aeon_rocket, args.peer_python)):
        print(f"{contender.__name__}: {harness.first_call(contender, split, python):.1f} s")


def accuracy(args: argparse.Namespace) -> None:
    """On the published resamples. Confidence is the mean probability of the predicted class."""
    from mtsc_host import load_problem, make_classifier

    lines = Path(args.published, "HC2_accuracy.csv").read_text().splitlines()
    published = {name: rest for name, *rest in (line.split(",") for line in lines)}
    harness.print_header(
        ["Problem", "Resamples", "auto", "HC2, same", "HC2, all 30", "Confidence", "Seconds"]
    )
    for name in args.problems:
        problem, rows = load_problem(name, data_dir=args.data_dir), []
        for resample in range(args.resamples):
            (train, test), start = problem.resample(resample), time.process_time()
            model = make_classifier("auto", random_state=resample).fit(train.X, train.y)
            probabilities = model.predict_proba(test.X)
            right = model.classes_[probabilities.argmax(axis=1)] == test.y
            rows.append(
                [right.mean(), probabilities.max(axis=1).mean(), time.process_time() - start]
            )
        ours, confidence, seconds = np.mean(rows, axis=0)
        theirs = np.array(published[name], float)
        shares = [ours, theirs[: args.resamples].mean(), theirs.mean(), confidence]
        cells = [name, str(args.resamples), *(f"{100 * s:.2f}" for s in shares), f"{seconds:.2g}"]
        harness.print_row(cells)


def kinds(args: argparse.Namespace) -> None:
    from generated import KINDS, generated_split

    from mtsc_host import make_classifier

    for name in args.kinds or KINDS:
        X, y, test_X, test_y = generated_split(name, args.seed)
        for spec in args.classifiers:
            start = time.process_time()
            score = make_classifier(spec, random_state=0).fit(X, y).score(test_X, test_y)
            seconds = time.process_time() - start
            harness.print_row([name, spec, f"{100 * score:.1f}", f"{seconds:.2g} s"])


def noise(args: argparse.Namespace) -> None:
    """Three classes that mean nothing, so the right confidence is 33.3 and the right loss 1.10."""
    from mtsc_host import make_classifier

    harness.print_header(["Training cases", "A region stands out, %", "Confidence", "Log loss"])
    for n_cases in (12, 24, 60):
        rows, y = [], np.arange(n_cases + 48) % 3
        for draw in range(args.resamples):
            X = np.random.default_rng([args.seed, n_cases, draw]).normal(size=(len(y), 2, 50))
            model = make_classifier("auto", random_state=draw).fit(X[:n_cases], y[:n_cases])
            found = model.predict_proba(X[n_cases:])
            loss = -np.log(found[np.arange(len(found)), y[n_cases:]]).mean()
            rows.append([100 * bool(model.regions_), 100 * found.max(axis=1).mean(), loss])
        print("| {} | {:.0f} | {:.1f} | {:.2f} |".format(n_cases, *np.mean(rows, axis=0)))


if __name__ == "__main__":
    modes = {mode.__name__: mode for mode in (speed, compiling, accuracy, kinds, noise)}
    parser = harness.options(__doc__)
    parser.add_argument("mode", choices=modes)
    parser.add_argument("--published", help="the folder that holds HC2_accuracy.csv")
    parser.add_argument("--resamples", type=int, default=30)
    parser.add_argument("--kinds", type=lambda text: text.split(","))
    parser.add_argument("--seed", type=int, default=1, help="the design used seed 0")
    parser.add_argument(
        "--classifiers", default=f"auto;{RIVALS}", type=lambda text: text.split(";")
    )
    args = parser.parse_args()
    modes[args.mode](args)
