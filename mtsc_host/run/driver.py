"""Carry a plan out: claim each job as a worker comes free, and write what comes back."""

import logging
import sys
from collections.abc import Iterator
from contextlib import closing
from time import monotonic, sleep

from mtsc_host import progress
from mtsc_host.errors import MtscError
from mtsc_host.run.claims import Claims
from mtsc_host.run.combine import combine_job
from mtsc_host.run.executor import Run
from mtsc_host.run.job import Failure, Job, Outcome
from mtsc_host.run.plan import Plan
from mtsc_host.run.shelf import Shelf
from mtsc_results import Results, write_results

logger = logging.getLogger("mtsc")

_SECONDS_BETWEEN_LINES = 10
_SECONDS_BETWEEN_CLAIMS = 0.2


class Driver:
    def __init__(self, plan: Plan, shelf: Shelf) -> None:
        self.n_run = 0
        self.failures: list[tuple[Job, Failure]] = []
        self._plan, self._shelf, self._claims = plan, shelf, Claims(plan.root)
        self._total, self._n_ended = len(plan.fits) + len(plan.combinations), 0
        self._last_line = monotonic()
        self._reported: set[tuple[str, str, str]] = set()

    def carry_out(self, run: Run) -> None:
        plan = self._plan
        done = plan.accuracies.keys() - {job.key for job in plan.fits + plan.combinations}
        logger.info("Jobs: %d to run, %d already done", self._total, len(done))
        with closing(self._claims), progress.task("Running", self._total) as self._advance:
            for claimed in self._rounds(plan.fits):
                for job, outcome in run((job, self._shelf.take(job.problem)) for job in claimed):
                    self._record(job, outcome)
            # One at a time, since an ensemble may be a component of a later one.
            for combination in plan.combinations:
                for claimed in self._rounds([combination]):
                    for job in claimed:
                        self._record(job, combine_job(job, plan))
        if by_others := self._total - self.n_run - len(self.failures):
            logger.info("Another run did %d of the jobs", by_others)

    def _rounds(self, jobs: list[Job]) -> Iterator[Iterator[Job]]:
        """Go round until every job is ours or done, as another run may fail or be killed.

        No claim is held between rounds, so two runs cannot wait for each other.
        """
        waited = False
        while jobs:
            busy: list[Job] = []
            yield self._claim(jobs, busy)
            if jobs := busy:
                if not waited:
                    logger.info("Waiting for another run, which has %d of the jobs", len(busy))
                waited = True
                sleep(_SECONDS_BETWEEN_CLAIMS)

    def _claim(self, jobs: list[Job], busy: list[Job]) -> Iterator[Job]:
        for job in jobs:
            if not self._claims.take(job):
                busy.append(job)
            elif self._plan.catch_up(job):
                self._end(job)
            else:
                yield job

    def _record(self, job: Job, outcome: Outcome) -> None:
        if isinstance(outcome, Failure):
            self.failures.append((job, outcome))
            # Thirty resamples tend to fail in one way.
            if (cause := (job.classifier, job.problem, outcome.message)) not in self._reported:
                self._reported.add(cause)
                logger.warning("%s failed: %s", _describe(job), outcome.message)
        else:
            for results in outcome:
                self._write(job, results)
            self.n_run += 1
            self._plan.accuracies.setdefault(job.key, outcome[-1].accuracy)
        self._end(job)

    def _write(self, job: Job, results: Results) -> None:
        if (path := self._plan.path(job, results.split)) not in self._plan.missing:
            return
        try:
            write_results(results, path)
        except OSError as error:
            raise MtscError(
                f"cannot write {path}: {error.strerror or error}. "
                "Finished results are safe, and the same command goes on from them."
            ) from error
        self._plan.missing.remove(path)

    def _end(self, job: Job) -> None:
        self._claims.release(job)
        self._n_ended += 1
        self._advance(note=_describe(job))
        if not sys.stderr.isatty() and monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            logger.info("%d of %d: %s", self._n_ended, self._total, _describe(job))
            self._last_line = monotonic()


def _describe(job: Job) -> str:
    return f"{job.classifier} on {job.problem}, resample {job.resample}"
