"""Cut the job of a classifier with a model per channel into parts, and join what they return."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from mtsc_host.arrays import Floats
from mtsc_host.data.problem import Problem
from mtsc_host.run.executor import Task
from mtsc_host.run.job import Answers, Failure, Job, Outcome, as_results, resampled_labels
from mtsc_host.run.memory import PeakMemory
from mtsc_host.run.recording import versions
from mtsc_host.run.stopwatch import stopwatch


@dataclass(frozen=True)
class Part(Job):
    channels: range = range(0)


@dataclass(frozen=True)
class Votes:
    """What a part returns: an entry per channel, and no fitted model."""

    fits: list[Any]
    predictions: list[Floats]
    versions: dict[str, str]
    fit_seconds: float
    predict_seconds: float
    peak_memory_bytes: int | None


@dataclass
class _Gathering:
    job: Job
    problem: Problem
    n_parts: int
    #: By the part's first channel.
    returned: dict[int, Votes | Failure] = field(default_factory=dict)


def spread(
    run: Callable[[Iterator[Task]], Iterator[tuple[Job, Any]]],
    count_slots: Callable[[], int],
    tasks: Iterator[Task],
) -> Iterator[tuple[Job, Outcome]]:
    """As `run(tasks)`, with each job that allows it cut into a part per slot."""
    gatherings: dict[tuple[str, str, int], _Gathering] = {}

    def cut() -> Iterator[Task]:
        for job, problem in tasks:
            n_channels = problem.train.n_channels
            n_parts = min(n_channels, count_slots())
            if n_parts < 2 or not getattr(job.make_model(), "divisible", False):
                yield job, problem
                continue
            gatherings[job.key] = _Gathering(job, problem, n_parts)
            for k in range(n_parts):
                channels = range(k * n_channels // n_parts, (k + 1) * n_channels // n_parts)
                yield Part(**vars(job), channels=channels), problem

    for job, outcome in run(cut()):
        if not isinstance(job, Part):
            yield job, outcome
            continue
        gathering = gatherings[job.key]
        gathering.returned[job.channels.start] = outcome
        if len(gathering.returned) == gathering.n_parts:
            yield gathering.job, _join(gatherings.pop(job.key))


def run_part(part: Part, problem: Problem) -> Votes | Failure:
    try:
        train, test = problem.resample(part.resample, part.scheme)
        model, memory = part.make_model(), PeakMemory()
        with stopwatch(memory) as watch:
            fits = model.fit_channels(
                train.X, train.y, train.groups, part.channels, held_out=part.train_file
            )
            fit_seconds = watch.lap()
            predictions = model.predict_channels(test.X, part.channels)
            predict_seconds = watch.lap()
        return Votes(
            fits, predictions, versions(part.spec), fit_seconds, predict_seconds, memory.growth()
        )
    except (Exception, SystemExit) as error:
        return Failure.of(error)


def _join(gathering: _Gathering) -> Outcome:
    job, problem = gathering.job, gathering.problem
    parts = []
    for _, part in sorted(gathering.returned.items()):
        if isinstance(part, Failure):
            return part
        parts.append(part)
    try:
        model = job.make_model()
        held_out, probabilities = model.join_channels(
            resampled_labels(job, problem)[0],
            [fit for part in parts for fit in part.fits],
            [prediction for part in parts for prediction in part.predictions],
        )
        peaks = [part.peak_memory_bytes for part in parts if part.peak_memory_bytes is not None]
        answers = Answers(
            probabilities,
            {name: version for part in parts for name, version in part.versions.items()},
            fit_seconds=sum(part.fit_seconds for part in parts),
            predict_seconds=sum(part.predict_seconds for part in parts),
            peak_memory_bytes=max(peaks, default=None),
            held_out=held_out,
            held_out_method=model.held_out_method,
        )
        return as_results(job, problem, model, answers)
    except Exception as error:
        return Failure.of(error)
