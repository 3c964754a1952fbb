"""The workers that may be given jobs. They come and go, and each is checked when it arrives."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import monotonic, sleep
from typing import Any
from uuid import uuid4

from distributed import Client, Future

from mtsc_dask import on_worker
from mtsc_dask.packages import Expectation, plugin_versions
from mtsc_host.errors import MtscError
from mtsc_host.run.executor import Outline

logger = logging.getLogger("mtsc")

_SECONDS_BETWEEN_REFRESHES = 0.5
_MOST_WORKERS_NAMED = 10


@dataclass(eq=False)
class Member:
    address: str
    slots: int
    #: The worker keeps this run's processes for as long as the scheduler keeps this result. That
    #: ends with the run, or with the driver's connection if the driver is killed.
    lease: Future[str]
    busy: int = 0
    #: Its own copy of each problem in use, by name.
    problems: dict[str, Future[Any]] = field(default_factory=dict)


class Roster:
    def __init__(self, client: Client, outline: Outline) -> None:
        self.members: dict[str, Member] = {}
        #: Until it is, a worker with other plugins stops the run. Later it is only left out.
        self.under_way = False
        self._client, self._threads = client, outline.threads
        self._expected = Expectation(outline.classifiers)
        self._refused: set[str] = set()
        self._refreshed = -math.inf

    def count_slots(self) -> int:
        return sum(member.slots for member in self.members.values())

    def freest(self) -> Member | None:
        member = max(self.members.values(), key=lambda m: m.slots - m.busy, default=None)
        return member if member and member.busy < member.slots else None

    def wait_for_workers(self) -> None:
        if not self.members:
            logger.info("Waiting for a worker to join the cluster")
        while not self.members:
            sleep(_SECONDS_BETWEEN_REFRESHES)
            self.refresh()

    def refresh(self, at_once: bool = False) -> None:
        if not at_once and monotonic() - self._refreshed < _SECONDS_BETWEEN_REFRESHES:
            return
        with _scheduler_errors():
            threads = self._client.nthreads()
            self._refused &= threads.keys()
            for address, member in list(self.members.items()):
                if address not in threads or member.lease.status not in ("pending", "finished"):
                    self.members.pop(address).lease.release()
            if new := sorted(threads.keys() - self.members.keys() - self._refused):
                for address in self._check(new):
                    slots = max(threads[address] // self._threads, 1)
                    lease = submit_to(self._client, address, "lease", on_worker.lease)
                    self.members[address] = Member(address, slots, lease)
        self._refreshed = monotonic()

    def close(self) -> None:
        while self.members:
            member = self.members.popitem()[1]
            for future in (member.lease, *member.problems.values()):
                future.release()

    def _check(self, addresses: list[str]) -> list[str]:
        """Those that have the driver's plugins."""
        accepted, complaints = [], []
        replies = self._client.run(plugin_versions, workers=addresses, on_error="return")
        for address, reply in sorted(replies.items()):
            if isinstance(reply, OSError):
                continue  # It has just left, or will be asked again.
            if isinstance(reply, Exception):
                faults = [f"cannot import mtsc-dask: {reply}"]
            else:
                faults = self._expected.differences(reply)
            if faults:
                self._refused.add(address)
                complaints.append(f"the worker at {address} {'; '.join(faults)}")
            else:
                accepted.append(address)
        if complaints and not self.under_way:
            heading = f"{len(complaints)} of the workers must first get this machine's plugins:"
            raise MtscError("\n  ".join([heading, *complaints[:_MOST_WORKERS_NAMED]]))
        for complaint in complaints:
            logger.warning("%s, so it gets no jobs", complaint)
        return accepted


def submit_to(
    client: Client, address: str, kind: str, function: Callable[..., Any], *arguments: Any
) -> Future[Any]:
    """A task for that worker alone. If the worker leaves, the task waits for ever."""
    key = f"mtsc-{kind}-{uuid4().hex}"
    future: Future[Any] = client.submit(function, *arguments, key=key, workers=[address])
    return future


@contextmanager
def _scheduler_errors() -> Iterator[None]:
    try:
        yield
    except MtscError:
        raise
    except Exception as error:  # A closed client fails in several ways.
        raise MtscError(f"the connection to the scheduler is lost: {error}") from error
