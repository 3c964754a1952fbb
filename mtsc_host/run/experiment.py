"""`run_experiment`: check the request, plan its jobs, and have them carried out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from mtsc_host import progress
from mtsc_host.classifiers import ClassifierSpec, split_specs
from mtsc_host.data.problem import Problem, load_problem
from mtsc_host.errors import MtscError
from mtsc_host.registry import installed
from mtsc_host.run.driver import Driver
from mtsc_host.run.executor import Executor, Outline
from mtsc_host.run.job import Failure, Job
from mtsc_host.run.limits import Limits
from mtsc_host.run.plan import Plan, component_specs, expected_parameters, with_components
from mtsc_host.run.recording import recorded_name
from mtsc_host.run.sets import BAKE_OFF, BAKE_OFF_CLASSIFIERS, bake_off_problems
from mtsc_host.run.shards import Shard
from mtsc_host.run.shelf import Shelf
from mtsc_results import folder_name

#: Far above the literature's 30, and low enough to plan in moments.
MOST_RESAMPLES = 10_000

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
    #: If it is set, the accuracies are only those of this shard's jobs.
    shard: Shard | None = None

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
    memory_limit: float | str | None = None,
    time_limit: float | str | None = None,
    shard: str | tuple[int, int] | None = None,
    scheduler: str | None = None,
    client: Any = None,
    executor: Executor | None = None,
) -> Experiment:
    """Run every classifier on every resample of every problem, unless `results` has it already.

    `resamples` is a count, or the resample numbers. Each is also its classifier's seed. Jobs have
    `threads` each. They run in `jobs` local processes, or on the Dask cluster of a `scheduler`
    address or a `client`, or on another `executor`. The limits are for each job, in bytes and
    seconds or as text such as "8GB" and "2h". `shard=(i, n)` runs the ith of n shares, from 1.

    Mistakes in the request raise `MtscError` before anything is run. A job that fails is listed in
    the answer, and does not stop the others.
    """
    if threads < 1:
        raise MtscError(f"threads must be at least 1, not {threads}")
    executor = _choose_executor(jobs=jobs, scheduler=scheduler, client=client, executor=executor)
    specs, numbers = _distinct_specs(classifiers), _resample_numbers(resamples)
    sources, share = _problem_sources(problems), Shard.parse("1/1" if shard is None else shard)
    fitted = {
        recorded_name(part): part.name
        for spec in specs
        for part in with_components(spec)
        if not component_specs(part)
    }
    outline = Outline(
        tuple(fitted.values()),
        len(fitted) * len(sources) * len(numbers),
        threads,
        Limits.parse(memory_limit, time_limit),
    )

    plan, shelf = Plan(Path(results), overwrite, set(numbers)), Shelf(data_dir)
    with executor.start(outline) as run:
        for spec in specs:
            expected_parameters(Job(spec, "", 0))  # Refuses unknown parameters.
        for position, (problem, source) in enumerate(_distinct_problems(sources, data_dir)):
            problem.indices(0, scheme)  # Refuses an unknown scheme.
            already = len(plan.fits)
            asked = (
                Job(spec, problem.name, resample, scheme, train_files, threads)
                for spec, resample in share.share(specs, numbers, position)
            )
            plan.add(asked, problem)
            if len(plan.fits) > already:
                shelf.put(problem, source)
        del problem  # From here on the shelf decides what stays in memory.
        plan.refuse_conflicts()
        plan.root.mkdir(parents=True, exist_ok=True)
        # With the largest problems first, no long job is left to run alone at the end.
        plan.fits.sort(key=lambda job: -shelf.sizes[job.problem])
        driver = Driver(plan, shelf)
        driver.carry_out(run)

    return Experiment(
        list(map(recorded_name, specs)),
        list(plan.fingerprints),
        numbers,
        plan.accuracies,
        driver.n_run,
        driver.failures,
        None if shard is None else share,
    )


def _choose_executor(**options: Any) -> Executor:
    given = {name: value for name, value in options.items() if value is not None}
    if len(given) > 1:
        raise MtscError(f"{' and '.join(given)} each say where jobs run; give only one")
    name = "dask" if given.keys() & {"scheduler", "client"} else "local"
    chosen: Executor = given.get("executor") or installed().executors.load(name)(*given.values())
    return chosen


def _distinct_specs(classifiers: str | Iterable[str | ClassifierSpec]) -> list[ClassifierSpec]:
    specs: dict[str, ClassifierSpec] = {}
    for item in [classifiers] if isinstance(classifiers, str) else classifiers:
        for named in split_specs(item) if isinstance(item, str) else [item]:
            for spec in split_specs(BAKE_OFF_CLASSIFIERS) if str(named) == BAKE_OFF else [named]:
                installed().classifiers.plugin(spec.name)  # Refuses an unknown name.
                specs.setdefault(recorded_name(spec), spec)
    _check_folders("classifier", list(specs))
    return list(specs.values())


def _problem_sources(problems: ProblemSource | Iterable[ProblemSource]) -> list[ProblemSource]:
    sources: list[ProblemSource] = []
    for source in [problems] if isinstance(problems, str | PathLike | Problem) else problems:
        sources += bake_off_problems() if source == BAKE_OFF else [source]
    return sources


def _distinct_problems(
    sources: list[ProblemSource], data_dir: str | PathLike[str] | None
) -> Iterator[tuple[Problem, ProblemSource]]:
    """Load one at a time, so that they need not all be in memory."""
    fingerprints: dict[str, str] = {}
    with progress.task("Loading", len(sources)) as advance:
        for source in sources:
            problem = source if isinstance(source, Problem) else load_problem(source, data_dir)
            if problem.name not in fingerprints:
                fingerprints[problem.name] = problem.fingerprint
                yield problem, source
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
