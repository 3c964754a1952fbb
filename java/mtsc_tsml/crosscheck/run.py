"""`run_crosscheck`: get both sides' results files, and judge each classifier on each problem."""

import logging
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeAlias

from mtsc_host.classifiers import ClassifierSpec, split_specs
from mtsc_host.data.problem import Problem, load_problem
from mtsc_host.errors import MtscError
from mtsc_host.parameters import check_float, check_int
from mtsc_host.registry import installed
from mtsc_host.run.experiment import MOST_RESAMPLES, ProblemSource, run_experiment
from mtsc_host.run.job import Job
from mtsc_host.run.recording import recorded_name
from mtsc_results import find_results, read_results, results_path
from mtsc_tsml import names, settings
from mtsc_tsml.crosscheck import DEFAULT_MARGIN, DEFAULT_RESAMPLES
from mtsc_tsml.crosscheck.verdict import Comparison, Verdict, compare

logger = logging.getLogger("mtsc")

Specs: TypeAlias = str | Iterable[str | ClassifierSpec]
Folder: TypeAlias = str | PathLike[str]
#: By (classifier, problem), the test file of each resample. None where the job failed.
Files: TypeAlias = dict[tuple[str, str], dict[int, Path | None]]


class _Pairing(NamedTuple):
    ours: str
    java: str
    exact: bool


def run_crosscheck(
    classifiers: Specs,
    problems: ProblemSource | Iterable[ProblemSource],
    *,
    resamples: int | None = None,
    data_dir: Folder | None = None,
    java: Specs = (),
    against: Folder | None = None,
    exact: bool | None = None,
    margin: float = DEFAULT_MARGIN,
    results: Folder | None = None,
    java_results: Folder | None = None,
    classpath: settings.Classpath | None = None,
    heap: str | None = None,
    timeout: float | None = None,
    jobs: int | None = None,
) -> list[Comparison]:
    """A comparison for each classifier and problem. The arguments are `mtsc crosscheck`'s."""
    check_float("margin", margin, most=1)
    if resamples is not None:
        check_int("resamples", resamples, most=MOST_RESAMPLES)
    pairings = _pair(_specs(classifiers), _specs(java), exact)
    if against is None and (twins := [p.java for p in pairings if p.ours == p.java]):
        raise MtscError(f"{twins[0]} would be compared with itself; give --against or --java")
    sources = [problems] if isinstance(problems, str | PathLike | Problem) else problems
    loaded = [p if isinstance(p, Problem) else load_problem(p, data_dir) for p in sources]
    problem_names = list(dict.fromkeys(problem.name for problem in loaded))

    with tempfile.TemporaryDirectory() as scratch, _java_settings(classpath, heap, timeout):
        if against is not None:
            theirs = _recorded(Path(against), pairings, problem_names, resamples)
        else:
            if not (kept := java_results or results):
                settings.classpath_entries(None)  # One message, in place of one per problem.
            logger.info("Java's side")
            numbers = range(resamples or DEFAULT_RESAMPLES)
            counterparts = [pairing.java for pairing in pairings]
            theirs = _run(counterparts, loaded, numbers, kept or Path(scratch, "java"), jobs)

        logger.info("Our side")
        ours: Files = {}
        for (specs, done), some in _batches(pairings, loaded, theirs).items():
            for key, paths in _run(
                specs, some, done, results or Path(scratch, "ours"), jobs
            ).items():
                ours.setdefault(key, {}).update(paths)

        return [
            _judge(pairing, name, ours, theirs, margin, timed=against is None)
            for pairing in pairings
            for name in problem_names
        ]


def _specs(given: Specs) -> list[ClassifierSpec]:
    items = [given] if isinstance(given, str) else given
    return [spec for item in items for spec in split_specs(str(item))]


def _pair(
    ours: list[ClassifierSpec], java: list[ClassifierSpec], exact: bool | None
) -> list[_Pairing]:
    if java and len(java) != len(ours):
        raise MtscError(
            f"give one Java classifier for each of the {len(ours)} classifiers, not {len(java)}"
        )
    pairings = []
    for position, spec in enumerate(ours):
        Job(spec, "", 0).make_model()  # Refuses a wrong name or parameter before Java's long run.
        declared = installed().classifiers[spec.name].java
        if java:
            other = java[position]
            other = ClassifierSpec(
                names.PREFIX + other.name.removeprefix(names.PREFIX), other.params
            )
        elif declared:
            other = ClassifierSpec.parse(declared.classifier)
            if recorded_name(spec) != spec.name:
                logger.warning("%s meets %s as it is; --java sets Java's parameters", spec, other)
        elif spec.name.startswith(names.PREFIX):
            other = spec
        else:
            raise MtscError(f"{spec.name} declares no Java counterpart; name one with --java")
        rule = bool(declared and declared.exact) if exact is None else exact
        pairings.append(_Pairing(recorded_name(spec), recorded_name(other), rule))
    return list(dict.fromkeys(pairings))


@contextmanager
def _java_settings(
    classpath: settings.Classpath | None, heap: str | None, timeout: float | None
) -> Iterator[None]:
    """Through the environment, which reaches the workers and stays out of results files."""
    values = {
        settings.HEAP: settings.heap_size(heap) or "",
        settings.TIMEOUT: str(settings.timeout_seconds(timeout)),
    }
    if classpath:
        values[settings.CLASSPATH] = os.pathsep.join(settings.classpath_entries(classpath))
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)


def _run(
    classifiers: Iterable[str],
    problems: list[Problem],
    resamples: Iterable[int],
    folder: Folder,
    jobs: int | None,
) -> Files:
    done = run_experiment(classifiers, problems, folder, resamples=resamples, jobs=jobs)
    return {
        (classifier, problem): {
            k: results_path(folder, classifier, problem, "test", k)
            if (classifier, problem, k) in done.accuracies
            else None
            for k in done.resamples
        }
        for classifier in done.classifiers
        for problem in done.problems
    }


def _batches(
    pairings: list[_Pairing], problems: list[Problem], theirs: Files
) -> dict[tuple[tuple[str, ...], tuple[int, ...]], list[Problem]]:
    """Our side's jobs, only where Java has answers, in few runs, since each starts its workers."""
    batches = defaultdict(list)
    for problem in problems:
        by_resamples = defaultdict(list)
        for pairing in pairings:
            paths = theirs[pairing.java, problem.name]
            if all(paths.values()):
                by_resamples[tuple(paths)].append(pairing.ours)
        for resamples, classifiers in by_resamples.items():
            batches[tuple(classifiers), resamples].append(problem)
    return batches


def _recorded(
    folder: Path, pairings: list[_Pairing], problems: list[str], resamples: int | None
) -> Files:
    if not folder.is_dir():
        raise MtscError(f"there is no results folder {folder}")
    found: dict[str, dict[str, dict[int, Path | None]]] = {}
    for file in find_results(folder, "test"):
        if resamples is None or file.resample < resamples:
            by_problem = found.setdefault(file.classifier, {})
            by_problem.setdefault(file.dataset, {})[file.resample] = file.path

    files: Files = {}
    for java in dict.fromkeys(pairing.java for pairing in pairings):
        matches = [name for name in found if names.folder_key(name) == names.folder_key(java)]
        if not matches:
            held = ", ".join(found) or "no test files"
            raise MtscError(f"{folder} has no results of {java}. It holds {held}.")
        for problem in problems:
            name = next((name for name in matches if problem in found[name]), None)
            if name is None:
                held = ", ".join(found[matches[0]])
                raise MtscError(f"{folder} has {matches[0]} on {held}, and not on {problem}")
            files[java, problem] = paths = found[name][problem]
            if resamples and len(paths) < resamples:
                logger.warning(
                    "%s on %s has only %d of %d resamples", name, problem, len(paths), resamples
                )
    return files


def _judge(
    pairing: _Pairing, problem: str, ours: Files, theirs: Files, margin: float, timed: bool
) -> Comparison:
    pairs = []
    for resample, java_path in theirs[pairing.java, problem].items():
        our_path = ours.get((pairing.ours, problem), {}).get(resample)
        if not (our_path and java_path):
            # The resamples that did run could be just the easy ones.
            return Comparison(pairing.ours, pairing.java, problem, Verdict.FAILED)
        pairs.append((read_results(our_path), read_results(java_path)))
    return compare(pairs, exact=pairing.exact, margin=margin, timed=timed)
