"""What runs inside a Dask worker.

Each job goes to a child process, as in a local run. There it has its own thread count, clock and
peak memory, it can be stopped at a limit, and its crash does not take the worker down.
"""

import threading
from queue import Empty, LifoQueue
from time import sleep
from typing import Any

from distributed import Worker, get_worker

from mtsc_host.data.problem import Problem
from mtsc_host.run.executor import Outline
from mtsc_host.run.job import Job
from mtsc_host.run.slot import Slot

_SECONDS_BETWEEN_LOOKS = 0.2


class _Slots:
    """One run's slots on one worker, which stop when the worker no longer holds the run's lease."""

    def __init__(self, key: str) -> None:
        self.all: list[Slot] = []
        self.idle: LifoQueue[Slot] = LifoQueue()
        threading.Thread(target=self._watch, args=(get_worker(), key), daemon=True).start()

    def _watch(self, worker: Worker, key: str) -> None:
        while (task := worker.state.tasks.get(key)) and task.state == "memory":
            sleep(_SECONDS_BETWEEN_LOOKS)
        with _lock:
            del _by_lease[key]
        for slot in self.all:
            slot.stop()


_by_lease: dict[str, _Slots] = {}
_lock = threading.Lock()


def lease() -> str:
    """The task's own key, by which the jobs that depend on it can watch it."""
    return str(get_worker().get_current_task())


def keep(problem: Problem) -> Problem:
    return problem


def run(job: Job, problem: Problem, outline: Outline, lease_key: str) -> Any:
    with _lock:
        if lease_key not in _by_lease:
            _by_lease[lease_key] = _Slots(lease_key)
        slots = _by_lease[lease_key]
        try:
            slot = slots.idle.get_nowait()
        except Empty:
            slots.all.append(slot := Slot(outline))
    try:
        return slot.run(job, problem)
    finally:
        slots.idle.put(slot)
