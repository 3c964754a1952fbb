"""Run jobs in processes on this machine."""

from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import partial

from mtsc_host.errors import MtscError
from mtsc_host.run.executor import Outline, Run, Task
from mtsc_host.run.job import Job, Outcome
from mtsc_host.run.slot import Slot


class LocalExecutor:
    """`processes` defaults to as many as fill the cores, given each job's threads."""

    def __init__(self, processes: int | None = None) -> None:
        if processes is not None and processes < 1:
            raise MtscError(f"jobs must be at least 1, not {processes}")
        self.processes = processes

    @contextmanager
    def start(self, outline: Outline) -> Iterator[Run]:
        from joblib import cpu_count

        wanted = self.processes or cpu_count() // outline.threads
        slots = [Slot(outline) for _ in range(max(min(wanted, outline.most_jobs), 1))]
        # Each thread of the pool feeds one process, and spends its time waiting on a pipe.
        with ThreadPoolExecutor(len(slots)) as pool, ExitStack() as stops:
            for slot in slots:
                stops.callback(slot.stop)
                slot.start()  # It imports its libraries while the driver reads and plans.
            yield partial(_run, slots, pool)


def _run(
    slots: list[Slot], pool: ThreadPoolExecutor, tasks: Iterator[Task]
) -> Iterator[tuple[Job, Outcome]]:
    free = list(slots)
    running: dict[Future[Outcome], tuple[Job, Slot]] = {}
    while True:
        while free and (task := next(tasks, None)):
            slot = free.pop()
            running[pool.submit(slot.run, *task)] = task[0], slot
        for slot in free:  # No job is left for it, and the others may want its memory.
            slot.stop(for_good=False)
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            job, slot = running.pop(future)
            free.append(slot)
            yield job, future.result()
