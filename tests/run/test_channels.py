"""A job cut into runs of channels gives the very files of the whole job."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from mtsc_host import Problem, make_classifier
from mtsc_host.run.channels import Part, run_part, spread
from mtsc_host.run.job import Failure, run_job
from mtsc_results import read_results, results_path


class Spreading:
    """Finishes its parts last first."""

    def __init__(self, slots, run_part=run_part):
        self.slots, self.run_part, self.parts = slots, run_part, []

    def start(self, outline):
        return nullcontext(partial(spread, self.run, lambda: self.slots))

    def run(self, tasks):
        for job, problem in list(tasks)[::-1]:
            self.parts.append(getattr(job, "channels", None))
            yield job, (self.run_part if isinstance(job, Part) else run_job)(job, problem)


@pytest.fixture
def awkward(problem):
    """Five channels, of which one is constant, with a gap, unequal lengths and groups."""

    def widen(data):
        X = np.concatenate([data.X, np.ones_like(data.X[:, :1]), data.X**2], axis=1)
        X[0, 3, 2] = np.nan
        return replace(data, X=[*X[:-1], X[-1, :, :4]], groups=np.arange(len(X)) // 3)

    return Problem("Toy", widen(problem.train), widen(problem.test))


@pytest.mark.parametrize(
    ("spec", "train_files", "slots", "sizes"),
    [
        ("channels", True, 2, [3, 2]),
        ("channels", False, 9, [1] * 5),
        ("channels(weighting='equal')", False, 3, [2, 2, 1]),
        ("channels(weighting='equal')", True, 2, [3, 2]),
    ],
)
def test_parts_add_up(run, awkward, predictions, spec, train_files, slots, sizes):
    options, executor = {"resamples": [1], "train_files": train_files}, Spreading(slots)
    run(spec, awkward, "whole", **options)
    run(spec, awkward, "cut", executor=executor, **options)
    assert list(map(len, executor.parts)) == sizes
    assert predictions("cut") == predictions("whole")
    for split in ["test", "train"][: 1 + train_files]:
        cut, whole = (
            read_results(results_path(f, spec, "Toy", split, 1)) for f in ("cut", "whole")
        )
        assert (cut.notes, cut.held_out_method) == (whole.notes, whole.held_out_method)
        assert cut.notes["groups"]


def test_some_jobs_stay_whole(run):
    class VotesItsWay(type(make_classifier("channels"))):
        def _predict_proba(self, X):
            return super()._predict_proba(X) ** 2

    assert not VotesItsWay().divisible
    executor = Spreading(2)
    assert run("centroid,channels(time_limit=9e9)", resamples=1, executor=executor).n_run == 2
    assert executor.parts == [None, None]


def test_one_failed_part_fails_its_job_once(run):
    def second_fails(part, problem):
        return Failure("no") if part.channels.start and part.resample else run_part(part, problem)

    done = run("channels", executor=Spreading(2, second_fails))
    assert (done.n_run, [(job.resample, why.message) for job, why in done.failures]) == (
        1,
        [(1, "no")],
    )
