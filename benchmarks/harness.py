"""Time our classifiers beside their peers, each in a fresh process of its own environment.

A benchmark script lists contenders. A contender is a top-level function of that script which takes
`n_jobs`, imports what it needs, and returns an unfitted model with `fit` and `predict`. This file
also runs inside the peers' environments, so at the top it imports only numpy.
"""

import argparse
import inspect
import json
import os
import resource
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

CORE = "ArticularyWordRecognition,BasicMotions,ERing,Epilepsy,Handwriting,Libras,RacketSports"
REPEAT_SECONDS = 1.0
MOST_REPEATS = 7

Contender = Callable[[int], Any]
Split = tuple[Any, Any, Any, Any]


@dataclass(frozen=True)
class Timing:
    """Fit plus predict, warm: the best of the repeats that fit in `REPEAT_SECONDS`."""

    cpu: float
    wall: float
    accuracy: float
    peak_megabytes: float
    one_case: float


def options(description: str | None, problems: str = CORE) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data-dir", help="the archive's problems; downloaded if not given")
    parser.add_argument("--problems", default=problems, type=lambda text: text.split(","))
    parser.add_argument("--peer-python", default=sys.executable, help="the peers' interpreter")
    return parser


def archive_split(name: str, data_dir: str | None) -> Split:
    from mtsc_host import load_problem

    train, test = load_problem(name, data_dir=data_dir).resample(0)
    return train.X, train.y, test.X, test.y


def stand_in(n_train: int, n_test: int, channels: int, length: int, classes: int) -> Split:
    """Noise, with a wave in the first channel whose frequency depends on the class."""
    generator = np.random.default_rng(0)
    y = np.arange(n_train + n_test) % classes
    X = generator.normal(size=(len(y), channels, length))
    phases = generator.uniform(0, 2 * np.pi, (len(y), 1))
    X[:, 0] += np.sin(phases + (1 + y[:, None]) * np.linspace(0, 2 * np.pi, length))
    return X[:n_train], y[:n_train], X[n_train:], y[n_train:]


def measure(
    contender: Contender, splits: Iterable[Split], python: str = sys.executable, n_jobs: int = 1
) -> list[Timing]:
    """One timing per split. Peak memory is the process's so far, so compare it on one split."""
    return [Timing(**row) for row in _in_child("warm", contender, splits, python, n_jobs, {})]


def first_call(contender: Contender, split: Split, python: str = sys.executable) -> float:
    """The seconds that a first fit and predict spend compiling, with an empty cache."""
    with tempfile.TemporaryDirectory() as cache:
        (seconds,) = _in_child("cold", contender, [split], python, 1, {"NUMBA_CACHE_DIR": cache})
    return float(seconds)


def compare(
    args: argparse.Namespace, ours: Contender, peers: dict[Contender, str], threads: bool = True
) -> None:
    """Print a Markdown table of `ours` against the fastest of `peers` (contender: interpreter)."""
    splits = [archive_split(name, args.data_dir) for name in args.problems]
    theirs = {peer.__name__: measure(peer, splits, python) for peer, python in peers.items()}
    header = ["Problem", f"{ours.__name__}, s", *(f"{name}, s" for name in theirs), "Ratio"]
    header += ["Accuracy, ours / peer", "Two threads", "Peak MB", "One case, ms"]
    print_header(header)
    ratios = []
    for index, (name, split) in enumerate(zip(args.problems, splits, strict=True)):
        (one,) = measure(ours, [split])
        two = f"{one.wall / measure(ours, [split], n_jobs=2)[0].wall:.2f}x" if threads else "-"
        rivals = [timings[index] for timings in theirs.values()]
        fastest = min(rivals, key=lambda timing: timing.cpu)
        ratios.append(fastest.cpu / one.cpu)
        row = [name, *(f"{timing.cpu:.3g}" for timing in [one, *rivals]), f"{ratios[-1]:.1f}x"]
        row += [f"{one.accuracy:.3f} / {fastest.accuracy:.3f}", two, f"{one.peak_megabytes:.0f}"]
        print_row([*row, f"{1000 * one.one_case:.2g}"])
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.1f}x\n", flush=True)


def print_header(cells: list[str]) -> None:
    print_row(cells)
    print("|---" * len(cells) + "|")


def print_row(cells: Iterable[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def _in_child(
    mode: str,
    contender: Contender,
    splits: Iterable[Split],
    python: str,
    n_jobs: int,
    environment: dict[str, str],
) -> Any:
    pools = ("OMP", "OPENBLAS", "MKL", "NUMBA")
    environment = environment | {f"{pool}_NUM_THREADS": str(n_jobs) for pool in pools}
    with tempfile.TemporaryDirectory() as folder:
        for index, split in enumerate(splits):
            np.savez(Path(folder, f"{index:04}.npz"), *split)
        arguments = [mode, inspect.getfile(contender), contender.__name__, str(n_jobs), folder]
        command = [python, __file__, *arguments]
        subprocess.run(command, env=os.environ | environment, check=True, stdout=sys.stderr)
        return json.loads(Path(folder, "timings.json").read_text())


def _cpu_seconds() -> float:
    """With the JVM's, if the contender has one. The warm-up run has paid for starting it."""
    java = sys.modules.get("mtsc_tsml.jvm")
    return time.process_time() + (java.cpu_seconds() if java else 0.0)


def _run(model: Any, split: Split) -> tuple[float, float, float]:
    X, y, test_X, test_y = split
    cpu, wall = _cpu_seconds(), time.perf_counter()
    model.fit(X, y)
    predicted = model.predict(test_X)
    return (
        _cpu_seconds() - cpu,
        time.perf_counter() - wall,
        float(np.mean(predicted == test_y)),
    )


def _sample(split: Split) -> Split:
    """A few short cases of two classes: enough to compile everything, and quick."""
    X, y = split[0][:, :2, :40], split[1]
    some = np.concatenate([np.flatnonzero(y == label)[:6] for label in np.unique(y)[:2]])
    return (np.ascontiguousarray(X[some]), y[some]) * 2


@contextmanager
def _compiling() -> Iterator[list[float]]:
    """Yield a list that gets the seconds spent in numba's compiler, if numba is in use."""
    seconds: list[float] = []
    events = sys.modules.get("numba.core.event")
    with events.install_timer("numba:compiler_lock", seconds.append) if events else nullcontext():
        yield seconds


def _warm(make: Callable[[], Any], split: Split) -> Timing:
    runs: list[tuple[float, float, float]] = []
    is_repeat = False
    while sum(run[1] for run in runs) < REPEAT_SECONDS and len(runs) < MOST_REPEATS:
        model = make()
        with _compiling() as seconds:
            run = _run(model, split)
        # Large data can call on kernels that the small sample did not.
        if is_repeat or sum(seconds) < run[1] / 50:
            runs.append(run)
        is_repeat = True
    latencies: list[float] = []
    while sum(latencies) < REPEAT_SECONDS / 10 and len(latencies) < MOST_REPEATS:
        start = time.perf_counter()
        model.predict(split[2][:1])
        latencies.append(time.perf_counter() - start)
    cpu, wall, accuracy = np.min(runs, axis=0).tolist()
    return Timing(cpu, wall, accuracy, peak_megabytes(), min(latencies))


def peak_megabytes() -> float:
    status = Path("/proc/self/status")
    if status.exists():  # On Linux, getrusage would count the parent's peak too.
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def _child(mode: str, script: str, name: str, n_jobs: str, folder: str) -> None:
    contender = runpy.run_path(script)[name]

    def make() -> Any:
        return contender(int(n_jobs))

    splits = [tuple(np.load(path).values()) for path in sorted(Path(folder).glob("*.npz"))]
    answers: list[Any]
    if mode == "cold":
        import_module("numba")
        # Kernels with declared signatures compile at import, so the import is inside too.
        with _compiling() as answers:
            _run(make(), _sample(splits[0]))
    else:
        _run(make(), _sample(splits[0]))
        answers = [asdict(_warm(make, split)) for split in splits]
    Path(folder, "timings.json").write_text(json.dumps(answers))


if __name__ == "__main__":
    _child(*sys.argv[1:])
