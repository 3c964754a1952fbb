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
    #: All that were asked for, in any shard.
    resamples: set[int]
    #: Jobs to fit, and jobs to build afterwards from their components' files, in order.
    fits: list[Job] = field(default_factory=list)
    combinations: list[Job] = field(default_factory=list)
    #: The files that those jobs are to write. Any other file is left as it is.
    missing: set[Path] = field(default_factory=set)
    #: The accuracy in each test file that is kept or has been written, by `Job.key`.
    accuracies: dict[tuple[str, str, int], float] = field(default_factory=dict)
    conflicts: list[str] = field(default_factory=list)
    #: By problem.
    fingerprints: dict[str, str] = field(default_factory=dict)
    #: What told apart the files to overwrite, when they were planned.
    _outdated: dict[Path, tuple[int, int] | None] = field(default_factory=dict)

    def path(self, job: Job, split: str) -> Path:
        return results_path(self.root, job.classifier, job.problem, split, job.resample)

    def add(self, asked: Iterable[Job], problem: Problem) -> None:
        """Plan all the jobs of one problem."""
        self.fingerprints[problem.name] = problem.fingerprint
        surveyed: dict[str, dict[Path, float]] = {}
        planned: dict[tuple[str, str, int], Job] = {}

        def visit(job: Job) -> None:
            if job.classifier not in surveyed:
                surveyed[job.classifier] = self._survey(job)
            finished = surveyed[job.classifier]
            train, test = self.path(job, "train"), self.path(job, "test")
            # A train file that is there already must end up whole, and agree with its test file.
            needed = {train, test} if job.train_file or train.exists() else {test}
            if test in finished:
                self.accuracies[job.key] = finished[test]
            if missing := needed - finished.keys():
                self.missing |= missing
                if self.overwrite:
                    self._outdated |= {path: _stamp(path) for path in missing}
                for component in component_jobs(job):
                    visit(component)
                planned[job.key] = replace(job, train_file=train in self.missing)

        for job in asked:
            visit(job)
        for job in planned.values():
            (self.combinations if component_specs(job.spec) else self.fits).append(job)

    def catch_up(self, job: Job) -> bool:
        """Keep any files that another run has since written for `job`. Is none still missing?"""
        paths = {split: self.path(job, split) for split in ("train", "test")}
        for split, path in paths.items():
            if path not in self.missing or _stamp(path) in (None, self._outdated.get(path)):
                continue
            try:
                found = read_results(path)
                change = _change(found, job, split, self.fingerprints[job.problem])
            except NewerFormatError as error:
                change = error.cause
            except ResultsError:
                continue
            if not change:
                self.missing.remove(path)
                if split == "test":
                    self.accuracies[job.key] = found.accuracy
            elif not self.overwrite:
                self.conflicts.append(f"{job.classifier} on {job.problem} ({path.name}): {change}")
                self.refuse_conflicts()
        return self.missing.isdisjoint(paths.values())

    def refuse_conflicts(self) -> None:
        if self.conflicts:
            lines = [f"  {conflict}" for conflict in self.conflicts[:_MOST_CONFLICTS_SHOWN]]
            if more := len(self.conflicts) - len(lines):
                lines.append(f"  and {more} more")
            heading = f"{self.root} holds different results under the same names:"
            advice = "Choose another results folder, or replace them with --overwrite."
            raise MtscError("\n".join([heading, *lines, advice]))

    def _survey(self, job: Job) -> dict[Path, float]:
        """The accuracy of each file to keep, for this classifier and problem.

        Resamples that were not asked for are checked too, since a comparison would pool them.
        """
        finished, changes = {}, []
        for path in sorted(self.path(job, "test").parent.glob("*Resample*.csv")):
            named = FILE_NAME.fullmatch(path.name)
            if not named:
                continue
            resample = int(named["resample"])
            if self.overwrite and resample in self.resamples:
                continue
            try:
                found = read_results(path)
            except NewerFormatError as error:
                changes.append((path, error.cause))
            except ResultsError as error:
                if resample in self.resamples:
                    logger.warning("running again: %s", error)
            else:
                expected = replace(job, resample=resample)
                if change := _change(
                    found, expected, named["split"], self.fingerprints[job.problem]
                ):
                    changes.append((path, change))
                else:
                    finished[path] = found.accuracy
        if changes:
            path, change = changes[0]
            others = f" and {len(changes) - 1} more" if len(changes) > 1 else ""
            conflict = f"{job.classifier} on {job.problem} ({path.name}{others}): {change}"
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


def with_components(spec: ClassifierSpec) -> list[ClassifierSpec]:
    return [*(inner for part in component_specs(spec) for inner in with_components(part)), spec]


def component_jobs(job: Job) -> list[Job]:
    return [replace(job, spec=spec, train_file=True) for spec in component_specs(job.spec)]


def expected_parameters(job: Job) -> dict[str, Any]:
    """The parameters that the job's files would record, with those of any components."""
    parameters = recorded_parameters(job.make_model())
    for part in component_jobs(job):
        for key, value in expected_parameters(part).items():
            parameters[f"{part.classifier}__{key}"] = value
    return parameters


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns


def _change(found: Results, job: Job, split: str, fingerprint: str) -> str | None:
    """How the file differs from what `job` would write, if it does."""
    if found.source != "mtsc":
        return f"written by {found.source}"
    if (found.classifier, found.dataset, found.resample, found.split) != (*job.key, split):
        what = f"{found.classifier} on {found.dataset}, {found.split} resample {found.resample}"
        return f"the file holds {what}"
    if found.fingerprint != fingerprint:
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
