"""Small tasks from a fresh process, where start-up is most of the time, beside aeon's scripts."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness

REPEATS = 3

OURS = """
from mtsc_host import load_problem, make_classifier
train, test = load_problem({train!r}).resample(0)
"""
AEON = """
from aeon.datasets import load_from_ts_file
(X, y), (test_X, test_y) = load_from_ts_file({train!r}), load_from_ts_file({test!r})
"""
#: Our name, and aeon's module and constructor.
CLASSIFIERS = {
    "rocket": ("convolution_based", "RocketClassifier", ""),
    "dtw-d": ("distance_based", "KNeighborsTimeSeriesClassifier", "distance='dtw'"),
}


def wall_seconds(command: list[str]) -> float:
    """The median, after a run that fills the caches of compiled code."""
    times = []
    for _ in range(1 + REPEATS):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def main() -> None:
    from mtsc_host.data.locate import locate

    args = harness.options(__doc__, problems="BasicMotions").parse_args()
    pair = locate(args.problems[0], args.data_dir and Path(args.data_dir))
    files = {"train": str(pair.train), "test": str(pair.test)}
    ours, aeon = OURS.format_map(files), AEON.format_map(files)

    def row(task: str, script: str, arguments: list[str], peer_script: str) -> None:
        peer = wall_seconds([args.peer_python, "-c", aeon + peer_script])
        commands = ["-c", ours + script], ["-m", "mtsc_host", *arguments]
        own = [wall_seconds([sys.executable, *command]) for command in commands]
        cells = (f"{seconds:.2f} ({peer / seconds:.1f}x)" for seconds in own)
        harness.print_row([task, *cells, f"{peer:.2f}"])

    harness.print_header(["Task", "Python, s", "Command line, s", "aeon, s"])
    row("Read the problem", "", ["inspect", files["train"]], "")
    with tempfile.TemporaryDirectory() as results:
        for name, (module, kind, parameters) in CLASSIFIERS.items():
            row(
                f"Read, fit and score `{name}`",
                f"make_classifier({name!r}).fit(train.X, train.y).score(test.X, test.y)",
                ["run", "-c", name, "-d", files["train"], "--results", results, "--overwrite"],
                f"from aeon.classification.{module} import {kind}\n"
                f"{kind}({parameters}).fit(X, y).score(test_X, test_y)",
            )


if __name__ == "__main__":
    main()
