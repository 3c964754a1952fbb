"""Time the path from a CSV file to an explanation, and the report, on stand-ins.

`defaults` times each step with default settings. `rocket` sets the same steps beside a script that
uses aeon's ROCKET and pickle, and `report` sets `mtsc report` beside tsml-eval's evaluation.
"""

import argparse
import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import harness

MTSC = str(Path(sys.executable).with_name("mtsc"))
_REPORTED = 6


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    printed: str


def run(*command: object) -> Cost:
    """In a fresh process, with its start-up."""
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as messages:
        child = subprocess.Popen(list(map(str, command)), stdout=out, stderr=messages)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        out.seek(0)
        messages.seek(0)
        if child.returncode:
            sys.exit(messages.read())
        return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, out.read())


def call(function: Callable[..., Any], *arguments: object, python: str = sys.executable) -> Cost:
    return run(python, __file__, "--call", function.__name__, *arguments)


def write_tables(shape: str) -> None:
    from mtsc_host import Dataset
    from mtsc_recordings import write_table

    n_cases, channels, length = map(int, shape.split("x"))
    X, y, new, _ = harness.stand_in(n_cases, min(n_cases, 100), channels, length, classes=4)
    write_table(Dataset(X.round(4), y), "train.csv")
    write_table(Dataset(new.round(4)), "new.csv")
    write_table(Dataset(new[:1].round(4)), "one.csv")


def _best(*steps: Callable[[], object]) -> list[float]:
    return [min(timeit.repeat(step, number=1, repeat=3)) for step in steps]


def mtsc_in_memory() -> list[float]:
    from mtsc_recordings import load_model, save_model

    model = load_model("model")
    case = model.read("one.csv").X
    return _best(
        lambda: save_model(model, "copy"),
        lambda: load_model("copy"),
        lambda: model.probabilities(case),
    )


def mtsc_in_python() -> list[float]:
    """After the imports and the loading of kernels, which a prediction has paid for."""
    from mtsc_recordings import explain, fit, load_model, predict

    predict(model := load_model("model"), "one.csv")
    steps = (
        lambda: fit("train.csv"),
        lambda: predict(model, "one.csv"),
        lambda: explain(model, "new.csv"),
    )
    return [timeit.timeit(step, number=1) for step in steps]


def _aeon_read(path: str) -> tuple[Any, Any]:
    import pandas as pd

    table = pd.read_csv(path)
    recordings = table.groupby("recording")
    values = table.filter(like="channel_").to_numpy()
    X = values.reshape(recordings.ngroups, -1, values.shape[1]).transpose(0, 2, 1).copy()
    return X, recordings["label"].first().to_numpy() if "label" in table else None


def aeon_fit() -> None:
    from aeon.classification.convolution_based import RocketClassifier
    from sklearn.model_selection import cross_val_score

    model, (X, y) = RocketClassifier(random_state=0), _aeon_read("train.csv")
    cross_val_score(model, X, y, cv=5)
    Path("pickle").write_bytes(pickle.dumps(model.fit(X, y)))


def aeon_predict() -> None:
    pickle.loads(Path("pickle").read_bytes()).predict_proba(_aeon_read("one.csv")[0])


def aeon_in_memory() -> list[float]:
    model, (case, _) = pickle.loads(Path("pickle").read_bytes()), _aeon_read("one.csv")
    return _best(
        lambda: Path("copy").write_bytes(pickle.dumps(model)),
        lambda: pickle.loads(Path("copy").read_bytes()),
        lambda: model.predict_proba(case),
    )


def write_results() -> None:
    """Each of the few classifiers needs scores of its own, or there is nothing to draw."""
    import compare
    import numpy as np

    from mtsc_host.data.archive import listings
    from mtsc_results import results_path

    generator = np.random.default_rng(0)
    for problem in (listing for listing in listings().values() if listing.in_bake_off):
        true = np.arange(problem.test_size) % problem.classes
        for number in range(_REPORTED):
            weights = generator.random((len(true), problem.classes))
            weights[np.arange(len(true)), true] += 0.2 + number / 50
            path = results_path(Path("results"), f"c{number}", problem.name, "test", 0)
            compare.write_file(path, "mtsc", 0, true, weights / weights.sum(axis=1, keepdims=True))


def tsml_eval_report() -> None:
    evaluate = import_module("tsml_eval.evaluation").evaluate_classifiers_by_problem
    folders = Path("results"), Path("results/c0/Predictions")
    names, problems = (sorted(path.name for path in folder.iterdir()) for folder in folders)
    evaluate("results", names, problems, "theirs", 1, verify_results=False)


def defaults(args: argparse.Namespace) -> None:
    harness.print_header(["Cases x channels x points", "Step", "Wall, s", "CPU, s", "Peak MB"])
    for shape in args.shapes:
        call(write_tables, shape)
        for step, *arguments in (
            ("fit", "train.csv", "--model", "model"),
            ("predict", "model", "one.csv"),
            ("explain", "model", "new.csv", "--out", "page.html"),
        ):
            if step in args.steps:
                cost = min(run(MTSC, step, *arguments) for _ in range(1 + (step == "predict")))
                figures = f"{cost.wall:.1f}", f"{cost.cpu:.1f}", f"{cost.megabytes:.0f}"
                harness.print_row([shape, f"mtsc {step}", *figures])
        timed = {mtsc_in_memory: ("save_model", "load_model", "one case")}
        timed |= {mtsc_in_python: ("fit", "predict", "explain")} if args.python else {}
        for function, steps in timed.items():
            for step, seconds in zip(steps, json.loads(call(function).printed), strict=True):
                harness.print_row([shape, step, f"{seconds:.3g}", "", ""])


def rocket(args: argparse.Namespace) -> None:
    call(write_tables, args.shapes[0])
    fit = MTSC, "fit", "train.csv", "--model", "model", "-c", "rocket", "--threads", 1
    predict, peer = (MTSC, "predict", "model", "one.csv", "--threads", 1), args.peer_python
    ours = [min(run(*command).cpu for _ in range(2)) for command in (fit, predict)]
    ours += json.loads(call(mtsc_in_memory).printed)
    theirs = [call(aeon_fit, python=peer).cpu]
    theirs += [min(call(aeon_predict, python=peer).cpu for _ in range(2))]
    theirs += json.loads(call(aeon_in_memory, python=peer).printed)
    harness.print_header(["Step", "mtsc, s", "aeon, s", "Ratio"])
    steps = "Fit, fresh process", "One case, fresh process", "Save", "Open", "One case"
    for step, our, their in zip(steps, ours, theirs, strict=True):
        harness.print_row([step, f"{our:.2g}", f"{their:.2g}", f"{their / our:.2g}x"])


def report(args: argparse.Namespace) -> None:
    call(write_results)
    harness.print_header(["Program", "CPU, s", "Peak MB", "PDF figures"])
    for name, folder, cost in (
        ("mtsc", "ours", run(MTSC, "report", "results", "--out", "ours")),
        ("tsml-eval", "theirs", call(tsml_eval_report, python=args.peer_python)),
    ):
        figures = len(list(Path(folder).rglob("*.pdf")))
        harness.print_row([name, f"{cost.cpu:.1f}", f"{cost.megabytes:.0f}", str(figures)])


def main() -> None:
    modes = {mode.__name__: mode for mode in (defaults, rocket, report)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=modes)
    parser.add_argument("shapes", nargs="*", default=["150x3x150"], metavar="CASESxCHANNELSxPOINTS")
    parser.add_argument("--peer-python", default=sys.executable, type=os.path.abspath)
    parser.add_argument("--python", action="store_true", help="also time the Python functions")
    parser.add_argument("--steps", nargs="+", default=["fit", "predict", "explain"])
    parser.add_argument("--folder", help="work here, so that a later run can skip the fit")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, chdir(args.folder or scratch):
        modes[args.mode](args)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--call"]:
        print(json.dumps(globals()[sys.argv[2]](*sys.argv[3:])))
    else:
        main()
