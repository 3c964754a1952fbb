"""Where jobs run. Jobs return their results and the driver writes them, so no disk is shared."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

from mtsc_host.data.problem import Problem
from mtsc_host.run.job import Job, Outcome
from mtsc_host.run.limits import Limits

Task: TypeAlias = tuple[Job, Problem]
#: Yields each task's job once, in any order, with `run_job(job, problem)`. A job that takes its
#: worker down yields a `Failure`, and the others go on. Tasks come grouped by problem, largest
#: first. Taking one loads its problem and claims it from other runs, so take it only to start it.
Run: TypeAlias = Callable[[Iterator[Task]], Iterator[tuple[Job, Outcome]]]


@dataclass(frozen=True)
class Outline:
    """What is known of a run before any data is read."""

    #: The registered names of the classifiers to be fitted, in the order of their first jobs.
    classifiers: tuple[str, ...]
    most_jobs: int
    threads: int = 1
    limits: Limits = field(default_factory=Limits)


class Executor(Protocol):
    def start(self, outline: Outline) -> AbstractContextManager[Run]:
        """Get ready, for any number of calls of the `Run`. Leaving stops whatever still runs."""
        ...
