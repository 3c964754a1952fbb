"""Decide what to run: all that was asked for, less what the results folder already holds."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mtsc_host.classifiers import ClassifierSpec
from mtsc_host.data.problem import Problem
from mtsc_host.errors import MtscError
from mtsc_host.registry import installed
from mtsc_host.run.job import Job
from mtsc_host.run.recording import recorded_name, recorded_parameters
from mtsc_results import NewerFormatError, Results, ResultsError, read_results, results_path
from mtsc_results.tree import FILE_NAME

logger = logging.getLogger("mtsc")

_MOST_CONFLICTS_SHOWN = 10


@dataclass
class Plan:
    root: Path
    overwrite: bool
    #: Jobs to fit, and jobs to build afterwards from their components' files, in order.
    fits: list[Job] = field(default_factory=list)
    combinations: list[Job] = field(default_factory=list)
    #: The files that those jobs are to write. Any other file is left as it is.
    missing: set[Path] = field(default_factory=set)
    #: The accuracy in each test file that is kept, by `Job.key`.
    kept: dict[tuple[str, str, int], float] = field(default_factory=dict)
    conflicts: list[str] = field(default_factory=list)

    def path(self, job: Job, split: str) -> Path:
        return results_path(self.root, job.classifier, job.problem, split, job.resample)

    def add(self, asked: Iterable[Job], problem: Problem) -> None:
        """Plan all the jobs of one problem."""
        wanted = {job.key: job for job in asked}
        surveyed: dict[str, dict[Path, float]] = {}
        planned: dict[tuple[str, str, int], Job] = {}

        def visit(job: Job) -> None:
            if job.classifier not in surveyed:
                resamples = {resample for _, _, resample in wanted}
                surveyed[job.classifier] = self._survey(job, problem, resamples)
            finished = surveyed[job.classifier]
            train, test = self.path(job, "train"), self.path(job, "test")
            # A train file that is there already must end up whole, and agree with its test file.
            needed = {train, test} if job.train_file or train.exists() else {test}
            if test in finished:
                self.kept[job.key] = finished[test]
            if missing := needed - finished.keys():
                self.missing |= missing
                for component in component_jobs(job):
                    visit(component)
                planned[job.key] = replace(job, train_file=train in self.missing)

        for job in wanted.values():
            visit(job)
        for job in planned.values():
            (self.combinations if component_specs(job.spec) else self.fits).append(job)

    def refuse_conflicts(self) -> None:
        if self.conflicts:
            lines = [f"  {conflict}" for conflict in self.conflicts[:_MOST_CONFLICTS_SHOWN]]
            if more := len(self.conflicts) - len(lines):
                lines.append(f"  and {more} more")
            heading = f"{self.root} holds different results under the same names:"
            advice = "Choose another results folder, or replace them with --overwrite."
            raise MtscError("\n".join([heading, *lines, advice]))

    def _survey(self, job: Job, problem: Problem, resamples: set[int]) -> dict[Path, float]:
        """The accuracy of each file to keep, for this classifier and problem.

        Resamples that were not asked for are checked too, since a comparison would pool them.
        """
        finished, changes = {}, []
        for path in sorted(self.path(job, "test").parent.glob("*Resample*.csv")):
            named = FILE_NAME.fullmatch(path.name)
            if not named:
                continue
            resample = int(named["resample"])
            if self.overwrite and resample in resamples:
                continue
            try:
                found = read_results(path)
            except NewerFormatError as error:
                changes.append((path, error.cause))
            except ResultsError as error:
                if resample in resamples:
                    logger.warning("running again: %s", error)
            else:
                expected = replace(job, resample=resample)
                if change := _change(found, expected, named["split"], problem):
                    changes.append((path, change))
                else:
                    finished[path] = found.accuracy
        if changes:
            path, change = changes[0]
            others = f" and {len(changes) - 1} more" if len(changes) > 1 else ""
            conflict = f"{job.classifier} on {problem.name} ({path.name}{others}): {change}"
            if self.overwrite:
                logger.warning("other resamples no longer match; delete or redo %s", conflict)
            else:
                self.conflicts.append(conflict)
        return finished


def component_specs(spec: ClassifierSpec) -> list[ClassifierSpec]:
    """What a classifier is built from. With parameters of its own it is fitted like any other."""
    if recorded_name(spec) != spec.name:
        return []
    return [ClassifierSpec.parse(text) for text in installed().classifiers[spec.name].components]


def component_jobs(job: Job) -> list[Job]:
    return [replace(job, spec=spec, train_file=True) for spec in component_specs(job.spec)]


def expected_parameters(job: Job) -> dict[str, Any]:
    """The parameters that the job's files would record, with those of any components."""
    parameters = recorded_parameters(job.make_model())
    for part in component_jobs(job):
        for key, value in expected_parameters(part).items():
            parameters[f"{part.classifier}__{key}"] = value
    return parameters


def _change(found: Results, job: Job, split: str, problem: Problem) -> str | None:
    """How the file differs from what `job` would write, if it does."""
    if found.source != "mtsc":
        return f"written by {found.source}"
    if (found.classifier, found.dataset, found.resample, found.split) != (*job.key, split):
        what = f"{found.classifier} on {found.dataset}, {found.split} resample {found.resample}"
        return f"the file holds {what}"
    if found.fingerprint != problem.fingerprint:
        return "the data has changed"
    if found.scheme != job.scheme:
        return f"the resampling scheme was {found.scheme} and is now {job.scheme}"
    # A parameter that a later release adds or drops does not outdate finished results.
    changes = [
        f"{key} was {found.parameters[key]!r} and is now {value!r}"
        for key, value in expected_parameters(job).items()
        if found.parameters.get(key, value) != value
    ]
    return ", ".join(changes) or None
