import os
import shutil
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

    def run(self, jobs, problems):
        for job in jobs:
            yield job, run_job(job, problems[job.problem])


@pytest.fixture
def run(problem):
    def call(classifiers, problems=problem, **options):
        defaults = {"resamples": 2, "executor": InProcess()}
        return run_experiment(classifiers, problems, "out", **(defaults | options))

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
