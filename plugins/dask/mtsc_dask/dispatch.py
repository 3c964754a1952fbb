"""Hand each job to a free worker.

The driver picks the worker, where Dask usually would. That keeps the jobs in order, claims each
only as it starts, and keeps them from workers that have not been checked.
"""

import logging
from collections import deque
from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from time import sleep
from typing import Any

from distributed import Client, Future, KilledWorker

from mtsc_dask import on_worker
from mtsc_dask.roster import Member, Roster, submit_to
from mtsc_host.data.problem import Problem
from mtsc_host.run.executor import Outline, Task
from mtsc_host.run.job import Failure, Job

logger = logging.getLogger("mtsc")

#: A job that takes three workers down is likely to be the cause.
_MOST_ATTEMPTS = 3
_SECONDS_BETWEEN_LOOKS = 0.005
_SECONDS_TO_COLLECT = 120
_LOST = object()


@dataclass(eq=False)
class _Attempt:
    job: Job
    problem: Problem
    number: int
    member: Member
    #: None if it could not be sent.
    future: Future[Any] | None


class Dispatcher:
    def __init__(self, client: Client, roster: Roster, outline: Outline) -> None:
        self._client, self._roster, self._outline = client, roster, outline
        self._running: list[_Attempt] = []
        #: The one upload of each problem in use. Workers copy it from each other.
        self._uploads: dict[str, Future[Any]] = {}

    def run(self, tasks: Iterator[Task]) -> Iterator[tuple[Job, Any]]:
        roster, more = self._roster, True
        retries: deque[tuple[Job, Problem, int]] = deque()
        while more or retries or self._running:
            roster.refresh()
            if not self._running:
                roster.wait_for_workers()
            while (more or retries) and (member := roster.freest()):
                if retries:
                    self._start(*retries.popleft(), member)
                elif task := next(tasks, None):
                    self._start(*task, 1, member)
                else:
                    more = False

            ended = [attempt for attempt in self._running if self._has_ended(attempt)]
            for attempt in ended:
                self._running.remove(attempt)
                if (outcome := _collect(attempt)) is not _LOST:
                    yield attempt.job, outcome
                    continue
                roster.refresh(at_once=True)
                if attempt.number == _MOST_ATTEMPTS:
                    yield attempt.job, Failure(f"its worker was lost {_MOST_ATTEMPTS} times")
                else:
                    logger.warning("a job on %s was lost, and runs again", attempt.member.address)
                    retries.append((attempt.job, attempt.problem, attempt.number + 1))
            if not ended:
                sleep(_SECONDS_BETWEEN_LOOKS)

    def close(self) -> None:
        for future in [*(attempt.future for attempt in self._running), *self._uploads.values()]:
            if future is not None:
                future.release()

    def _start(self, job: Job, problem: Problem, number: int, member: Member) -> None:
        self._roster.under_way = True
        member.busy += 1
        attempt = _Attempt(job, problem, number, member, None)
        self._running.append(attempt)
        self._forget_finished_problems()
        try:
            inputs = job, self._copy_on(member, problem), self._outline
            attempt.future = submit_to(
                self._client, member.address, "job", on_worker.run, *inputs, member.lease
            )
        except (OSError, CancelledError):  # The worker has just gone, or the one with the upload.
            return

    def _copy_on(self, member: Member, problem: Problem) -> Future[Any]:
        """Dask drops spare replicas between tasks, so each worker holds its own under a new key."""
        name = problem.name
        if not _usable(member.problems.get(name)):
            if not _usable(self._uploads.get(name)):
                self._uploads[name] = self._client.scatter(problem, [member.address], hash=False)
            member.problems[name] = submit_to(
                self._client, member.address, "problem", on_worker.keep, self._uploads[name]
            )
        return member.problems[name]

    def _forget_finished_problems(self) -> None:
        in_use = {attempt.problem.name for attempt in self._running}
        for name in self._uploads.keys() - in_use:
            self._uploads.pop(name).release()
            for member in self._roster.members.values():
                if name in member.problems:
                    member.problems.pop(name).release()

    def _has_ended(self, attempt: _Attempt) -> bool:
        left = self._roster.members.get(attempt.member.address) is not attempt.member
        return left or attempt.future is None or attempt.future.status != "pending"


def _usable(future: Future[Any] | None) -> bool:
    return future is not None and future.status in ("pending", "finished")


def _collect(attempt: _Attempt) -> Any:
    attempt.member.busy -= 1
    if (future := attempt.future) is None:
        return _LOST
    try:
        # If the worker dies before it has handed the result over, Dask waits for it to come back.
        ready = future.status in ("finished", "error")
        return future.result(_SECONDS_TO_COLLECT) if ready else _LOST
    except (CancelledError, KilledWorker, TimeoutError):
        return _LOST
    except Exception as error:
        return Failure.of(error)
    finally:
        future.release()
