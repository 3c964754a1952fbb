"""`run_experiment`: plan the jobs, hand them to an executor, and write what comes back."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from time import monotonic

from mtsc_host import progress
from mtsc_host.classifiers import ClassifierSpec, split_specs
from mtsc_host.data.problem import Problem, load_problem
from mtsc_host.errors import MtscError
from mtsc_host.run.combine import combine_job
from mtsc_host.run.executor import Executor
from mtsc_host.run.job import Failure, Job, Outcome
from mtsc_host.run.local import LocalExecutor
from mtsc_host.run.plan import Plan, expected_parameters
from mtsc_host.run.recording import recorded_name
from mtsc_results import folder_name, write_results

logger = logging.getLogger("mtsc")

#: Far above the literature's 30, and low enough to plan in moments.
MOST_RESAMPLES = 10_000
_SECONDS_BETWEEN_LINES = 10

ProblemSource = str | PathLike[str] | Problem


@dataclass
class Experiment:
    """How a run ended. The predictions are in the results folder."""

    classifiers: list[str]
    problems: list[str]
    resamples: list[int]
    #: By (classifier, problem, resample), whether it ran now or earlier. Components are here too.
    accuracies: dict[tuple[str, str, int], float]
    #: How many jobs finished in this run.
    n_run: int = 0
    failures: list[tuple[Job, Failure]] = field(default_factory=list)

    def scores(self, classifier: str, problem: str) -> list[float]:
        """The test accuracy of each resample that has results."""
        keys = ((classifier, problem, resample) for resample in self.resamples)
        return [self.accuracies[key] for key in keys if key in self.accuracies]


def run_experiment(
    classifiers: str | Iterable[str | ClassifierSpec],
    problems: ProblemSource | Iterable[ProblemSource],
    results: str | PathLike[str],
    *,
    resamples: int | Iterable[int] = 1,
    data_dir: str | PathLike[str] | None = None,
    scheme: str = "tsml",
    train_files: bool = False,
    overwrite: bool = False,
    jobs: int | None = None,
    threads: int = 1,
    executor: Executor | None = None,
) -> Experiment:
    """Run every classifier on every resample of every problem, unless `results` has it already.

    `resamples` is a count, or the resample numbers. Each is also its classifier's seed. `jobs`
    local processes run at once, with `threads` each, unless another `executor` is given.

    Mistakes in the request raise `MtscError` before anything is run. A job that fails is listed in
    the answer, and does not stop the others.
    """
    if threads < 1:
        raise MtscError(f"threads must be at least 1, not {threads}")
    executor = executor or LocalExecutor(jobs)
    specs, numbers = _distinct_specs(classifiers), _resample_numbers(resamples)

    plan, names, unfinished = Plan(Path(results), overwrite), [], {}
    for problem in _distinct_problems(problems, data_dir):
        problem.indices(0, scheme)  # Refuses an unknown scheme.
        names.append(problem.name)
        already = len(plan.fits)
        asked = (
            Job(spec, problem.name, resample, scheme, train_files, threads)
            for resample in numbers
            for spec in specs
        )
        plan.add(asked, problem)
        if len(plan.fits) > already:
            unfinished[problem.name] = problem
    plan.refuse_conflicts()
    plan.root.mkdir(parents=True, exist_ok=True)

    # With the largest problems first, no long job is left to run alone at the end.
    sizes = {name: _size(problem) for name, problem in unfinished.items()}
    plan.fits.sort(key=lambda job: -sizes[job.problem])
    experiment = Experiment(list(map(recorded_name, specs)), names, numbers, dict(plan.kept))
    _carry_out(plan, executor, unfinished, experiment)
    return experiment


def _carry_out(
    plan: Plan, executor: Executor, problems: dict[str, Problem], experiment: Experiment
) -> None:
    total, last_line = len(plan.fits) + len(plan.combinations), monotonic()
    reported = set()
    done = plan.kept.keys() - {job.key for job in plan.fits + plan.combinations}
    logger.info("Jobs: %d to run, %d already done", total, len(done))

    def record(job: Job, outcome: Outcome) -> None:
        nonlocal last_line
        where = f"{job.classifier} on {job.problem}, resample {job.resample}"
        if isinstance(outcome, Failure):
            experiment.failures.append((job, outcome))
            # Thirty resamples tend to fail in one way.
            if (cause := (job.classifier, job.problem, outcome.message)) not in reported:
                reported.add(cause)
                logger.warning("%s failed: %s", where, outcome.message)
        else:
            experiment.n_run += 1
            experiment.accuracies.setdefault(job.key, outcome[-1].accuracy)
            for results in outcome:
                if (path := plan.path(job, results.split)) in plan.missing:
                    write_results(results, path)
                    plan.missing.remove(path)
        advance(note=where)
        if not sys.stderr.isatty() and monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            logger.info("%d of %d: %s", experiment.n_run + len(experiment.failures), total, where)
            last_line = monotonic()

    with progress.task("Running", total) as advance:
        if plan.fits:
            with closing(executor.run(plan.fits, problems)) as outcomes:
                for job, outcome in outcomes:
                    record(job, outcome)
        for job in plan.combinations:
            record(job, combine_job(job, plan))


def _distinct_specs(classifiers: str | Iterable[str | ClassifierSpec]) -> list[ClassifierSpec]:
    specs: dict[str, ClassifierSpec] = {}
    for item in [classifiers] if isinstance(classifiers, str) else classifiers:
        for spec in split_specs(item) if isinstance(item, str) else [item]:
            expected_parameters(Job(spec, "", 0))  # Refuses unknown names and parameters.
            specs.setdefault(recorded_name(spec), spec)
    _check_folders("classifier", list(specs))
    return list(specs.values())


def _distinct_problems(
    sources: ProblemSource | Iterable[ProblemSource], data_dir: str | PathLike[str] | None
) -> Iterator[Problem]:
    """Load one at a time, so that those with nothing left to run need not stay in memory."""
    listed = [sources] if isinstance(sources, str | PathLike | Problem) else list(sources)
    fingerprints: dict[str, str] = {}
    with progress.task("Loading", len(listed)) as advance:
        for source in listed:
            problem = source if isinstance(source, Problem) else load_problem(source, data_dir)
            if problem.name not in fingerprints:
                fingerprints[problem.name] = problem.fingerprint
                yield problem
            elif fingerprints[problem.name] != problem.fingerprint:
                raise MtscError(f"two different problems are named {problem.name}; rename one")
            advance(note=problem.name)
    _check_folders("problem", list(fingerprints))


def _check_folders(kind: str, names: Sequence[str]) -> None:
    if not names:
        raise MtscError(f"name at least one {kind}")
    by_folder: dict[str, str] = {}
    for name in names:
        if (other := by_folder.setdefault(folder_name(name).casefold(), name)) != name:
            raise MtscError(f"{other} and {name} would share a folder on macOS and Windows")


def _resample_numbers(resamples: int | Iterable[int]) -> list[int]:
    if not isinstance(resamples, Iterable):
        resamples = range(min(resamples, MOST_RESAMPLES + 1))
    numbers = sorted({int(number) for number in resamples})
    if not 0 < len(numbers) <= MOST_RESAMPLES or numbers[0] < 0:
        raise MtscError(f"ask for 1 to {MOST_RESAMPLES} resamples, which are numbered from 0")
    return numbers


def _size(problem: Problem) -> int:
    return sum(int(data.lengths.sum()) * data.n_channels for data in (problem.train, problem.test))
