"""One classifier on one resample of one problem. Every executor calls `run_job`."""

import traceback
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from mtsc_host.arrays import Array, Ints
from mtsc_host.classifiers import ClassifierSpec, make_classifier
from mtsc_host.data.problem import Problem
from mtsc_host.errors import MtscError
from mtsc_host.run.memory import PeakMemory
from mtsc_host.run.recording import plain, recorded_name, recorded_parameters, versions
from mtsc_host.run.stopwatch import stopwatch
from mtsc_results import Results


@dataclass(frozen=True)
class Job:
    """Small enough to send anywhere: the problem is given by name."""

    spec: ClassifierSpec
    problem: str
    resample: int
    scheme: str = "tsml"
    train_file: bool = False
    threads: int = 1

    @property
    def classifier(self) -> str:
        return recorded_name(self.spec)

    @property
    def key(self) -> tuple[str, str, int]:
        return self.classifier, self.problem, self.resample

    def make_model(self) -> Any:
        return make_classifier(self.spec, random_state=self.resample, n_jobs=self.threads)


@dataclass(frozen=True)
class Failure:
    """Why a job has no results: one line, and the traceback if there is one."""

    message: str
    details: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        details = "".join(traceback.format_exception(error))
        if isinstance(error, MtscError):
            return cls(str(error), details)
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(frame.filename).name}, line {frame.lineno}"
        return cls(f"{type(error).__name__}: {error} ({where})", details)


@dataclass(frozen=True)
class Answers:
    """A model's probabilities, with a column for each of its classes, and what they took."""

    probabilities: Array
    versions: dict[str, str]
    fit_seconds: float
    predict_seconds: float
    peak_memory_bytes: int | None
    held_out: Array | None = None
    held_out_method: str | None = None
    held_out_seconds: float | None = None


#: The train results, if they were asked for, and then the test results.
Outcome: TypeAlias = list[Results] | Failure


def run_job(job: Job, problem: Problem) -> Outcome:
    """Fit and predict. This writes no file, and returns what goes wrong instead of raising it."""
    try:
        return _fit_and_predict(job, problem)
    except (Exception, SystemExit) as error:
        return Failure.of(error)


def _fit_and_predict(job: Job, problem: Problem) -> list[Results]:
    # This brings scikit-learn, which the driver should not wait for before it starts its workers.
    from mtsc_host.held_out import cross_validate, fit_held_out

    train, test = problem.resample(job.resample, job.scheme)
    model = job.make_model()
    groups = {} if train.groups is None else {"groups": train.groups}
    estimates_itself = job.train_file and getattr(model, "held_out_method", None)
    held_out = method = held_out_seconds = None

    memory = PeakMemory()
    with stopwatch(memory) as watch:
        if estimates_itself:
            held_out, method = fit_held_out(model, train.X, train.y, **groups)
        else:
            model.fit(train.X, train.y, **groups)
        fit_seconds = watch.lap()
        probabilities = model.predict_proba(test.X)
        predict_seconds = watch.lap()
        peak_memory_bytes = memory.growth()
        if job.train_file and not estimates_itself:
            held_out, method = cross_validate(model, train.X, train.y, **groups)
            held_out_seconds = watch.lap()

    answers = Answers(
        probabilities,
        versions(job.spec),
        fit_seconds,
        predict_seconds,
        peak_memory_bytes,
        held_out,
        method,
        held_out_seconds,
    )
    return as_results(job, problem, model, answers)


def as_results(job: Job, problem: Problem, model: Any, answers: Answers) -> list[Results]:
    columns = class_numbers(model.classes_, problem.classes)
    train_true, test_true = (
        class_numbers(labels, problem.classes) for labels in resampled_labels(job, problem)
    )
    test_results = Results(
        classifier=job.classifier,
        dataset=problem.name,
        split="test",
        resample=job.resample,
        **in_header_order(answers.probabilities, columns, test_true, len(problem.classes)),
        classes=problem.classes,
        scheme=job.scheme,
        fingerprint=problem.fingerprint,
        parameters=recorded_parameters(job.make_model()),
        notes=plain(getattr(model, "notes_", {})),
        versions=answers.versions,
        fit_seconds=answers.fit_seconds,
        predict_seconds=answers.predict_seconds,
        peak_memory_bytes=answers.peak_memory_bytes,
    )
    test_results.check()
    if not job.train_file:
        return [test_results]
    train_results = replace(
        test_results,
        split="train",
        **in_header_order(np.asarray(answers.held_out), columns, train_true, len(problem.classes)),
        predict_seconds=None,
        held_out_method=answers.held_out_method,
        held_out_seconds=answers.held_out_seconds,
    )
    train_results.check()
    return [train_results, test_results]


def resampled_labels(job: Job, problem: Problem) -> list[Array]:
    """Of the job's training and test cases, with no copy of their series."""
    pooled = np.append(np.asarray(problem.train.y), np.asarray(problem.test.y))
    return [pooled[rows] for rows in problem.indices(job.resample, job.scheme)]


def class_numbers(labels: Any, classes: tuple[str, ...]) -> Ints:
    numbers = {label: number for number, label in enumerate(classes)}
    return np.array([numbers[label] for label in np.asarray(labels).tolist()], dtype=np.int64)


def in_header_order(
    probabilities: Array, columns: Ints, true: Ints, n_classes: int
) -> dict[str, Any]:
    """The array fields of `Results`, from a model's probabilities for the classes `columns`.

    A class that the model never saw gets zero. Ties fall as they do in the model's `predict`.
    """
    probabilities = np.asarray(probabilities, dtype=np.float64)
    if probabilities.shape != (len(true), len(columns)):
        raise MtscError(
            f"the probabilities have shape {probabilities.shape}, "
            f"for {len(true)} cases and {len(columns)} classes"
        )
    spread = np.zeros((len(true), n_classes))
    spread[:, columns] = probabilities
    return {"true": true, "predicted": columns[probabilities.argmax(1)], "probabilities": spread}
