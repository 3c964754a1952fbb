"""Where jobs run. Jobs return their results and the driver writes them, so no disk is shared."""

from __future__ import annotations

from collections.abc import Generator, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from mtsc_host.data.problem import Problem
    from mtsc_host.run.job import Job, Outcome


class Executor(Protocol):
    def run(
        self, jobs: Sequence[Job], problems: Mapping[str, Problem]
    ) -> Generator[tuple[Job, Outcome], None, None]:
        """Yield each job once, in any order, with `run_job(job, problems[job.problem])`.

        The jobs come grouped by problem, largest first. A job that takes its worker down yields a
        `Failure`, and the others go on. Closing the generator stops whatever is still running.
        """
        ...
