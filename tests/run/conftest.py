import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, nullcontext
from pathlib import Path

import numpy as np
import pytest

from mtsc_host import Dataset, run_experiment
from mtsc_host.data.problem import Problem
from mtsc_host.registry import installed
from mtsc_host.run.job import run_job
from mtsc_results import read_results, results_path


@pytest.fixture(autouse=True)
def fits(tmp_path, monkeypatch):
    """Install the toy plugin. The fixture returns the fits made since it was last called."""
    site, log = tmp_path / "site", tmp_path / "log"
    (info := site / "toy-1.2.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: toy\nVersion: 1.2\n")
    (info / "entry_points.txt").write_text("[mtsc]\ntoy = toy_plugin\n")
    for module in Path(__file__).parent.glob("toy_*.py"):
        shutil.copy(module, site)
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    monkeypatch.setenv("TOY_LOG", str(log))
    monkeypatch.chdir(tmp_path)
    log.touch()

    def take():
        lines = log.read_text().splitlines()
        log.write_text("")
        return sorted(lines)

    installed.cache_clear()
    yield take
    installed.cache_clear()


@pytest.fixture
def problem():
    """The header's order is not sorted, and the class `absent` is only in the test set."""
    rng, classes = np.random.default_rng(0), ("z", "absent", "a", "m")

    def draw(numbers):
        X = rng.normal(size=(len(numbers), 2, 5)) + 0.7 * np.array(numbers)[:, None, None]
        return Dataset(X, np.array(classes)[numbers], classes)

    return Problem("Toy", draw([0, 2, 3] * 5), draw([0, 1, 2, 3] * 4))


class InProcess:
    """The least that an executor can be."""

    def __init__(self, before_each=lambda job, problem: None):
        self.before_each = before_each

    def start(self, outline):
        return nullcontext(self.run)

    def run(self, tasks):
        for job, problem in tasks:
            self.before_each(job, problem)
            yield job, run_job(job, problem)


@pytest.fixture
def in_process():
    return InProcess


@pytest.fixture
def run(problem):
    def call(classifiers, problems=problem, results="out", **options):
        defaults = {"resamples": 2, "executor": InProcess()}
        return run_experiment(classifiers, problems, results, **(defaults | options))

    return call


@pytest.fixture
def read():
    return lambda name, k, split="test": read_results(results_path("out", name, "Toy", split, k))


@pytest.fixture
def toy_files(problem):
    """The problem, as `data/Toy`."""
    Path("data/Toy").mkdir(parents=True)
    for split, data in (("TRAIN", problem.train), ("TEST", problem.test)):
        lines = ["@problemName Toy", "@classLabel true " + " ".join(problem.classes), "@data"]
        for case, label in zip(data.X.tolist(), data.y, strict=True):
            lines.append(":".join([*(",".join(map(repr, channel)) for channel in case), label]))
        Path(f"data/Toy/Toy_{split}.ts").write_text("\n".join(lines) + "\n")
    return ["-d", "Toy", "--data-dir", "data", "--results", "out"]


@pytest.fixture
def wait_for():
    def wait(condition):
        # Counted in looks, so that time spent suspended is not.
        for _ in range(12000):
            if found := condition():
                return found
            time.sleep(0.02)
        pytest.fail("gave up waiting")

    return wait


@pytest.fixture
def hanging(wait_for):
    """Wait for a faulty job to hang, and return a function that says if its process has ended."""

    def has_ended(pid):
        try:
            return "State:\tZ" in Path(f"/proc/{pid}/status").read_text()
        except OSError:
            return True

    def wait():
        pid = wait_for(lambda: Path("log").read_text().partition("hanging ")[2].split())[0]
        assert not has_ended(pid)
        return lambda: has_ended(pid)

    return wait


@pytest.fixture
def mend():
    """Makes the faulty classifier behave, in every process."""
    return Path("log.mended").touch


@pytest.fixture
def spawn():
    """Start Python in the background, until the test ends."""

    def start(*arguments, prepare=lambda: None, **options):
        def in_child():
            # A test run in the background would pass on its own deafness to Ctrl-C.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            prepare()

        options.setdefault("stderr", subprocess.PIPE)
        command = [sys.executable, *arguments]
        process = stack.enter_context(
            subprocess.Popen(command, text=True, preexec_fn=in_child, **options)
        )
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        yield start


@pytest.fixture
def predictions():
    """Of every file in a folder. Anything there but whole results files is an error."""

    def read_all(folder):
        files = (path for path in Path(folder).rglob("*") if path.is_file())
        found = {path.relative_to(folder): read_results(path) for path in files}
        assert found
        return {
            path: (r.true.tolist(), r.predicted.tolist(), r.probabilities.tolist(), r.parameters)
            for path, r in found.items()
        }

    return read_all
