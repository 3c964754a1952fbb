"""Run jobs in fresh processes on this machine, each of which a job may crash without harm."""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress

from joblib import cpu_count

from mtsc_host.data.problem import Problem
from mtsc_host.errors import MtscError
from mtsc_host.run.job import Failure, Job, Outcome

_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


class LocalExecutor:
    """`processes` defaults to as many as fill the cores, given each job's threads."""

    def __init__(self, processes: int | None = None) -> None:
        if processes is not None and processes < 1:
            raise MtscError(f"jobs must be at least 1, not {processes}")
        self.processes = processes

    def run(
        self, jobs: Sequence[Job], problems: Mapping[str, Problem]
    ) -> Generator[tuple[Job, Outcome], None, None]:
        threads = max((job.threads for job in jobs), default=1)
        # Each thread of the pool feeds one process, and spends its time waiting on a pipe.
        workers: dict[int, _Worker] = {}
        stopping = threading.Event()

        def run_one(job: Job) -> tuple[Job, Outcome]:
            worker = workers.get(threading.get_ident())
            if worker is None or not worker.alive:
                worker = workers[threading.get_ident()] = _Worker(threads)
            if stopping.is_set():
                worker.kill()
            return job, worker.run(job, problems[job.problem])

        pool = ThreadPoolExecutor(self.processes or max(cpu_count() // threads, 1))
        try:
            # No list of the futures is kept, so each outcome is freed once it has been written.
            for future in as_completed(pool.submit(run_one, job) for job in jobs):
                yield future.result()
        finally:
            stopping.set()
            pool.shutdown(wait=False, cancel_futures=True)
            for worker in list(workers.values()):
                worker.kill()
            pool.shutdown()
            for worker in workers.values():
                worker.close()


class _Worker:
    """The driver's end of one process, which holds the last problem that it was sent."""

    def __init__(self, threads: int) -> None:
        environment = os.environ | dict.fromkeys(_THREAD_LIMITS, str(threads))
        environment["PYTHONPATH"] = os.pathsep.join(str(entry) or os.curdir for entry in sys.path)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "mtsc_host.run.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
        )
        assert self._process.stdin
        assert self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._problem: Problem | None = None

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def run(self, job: Job, problem: Problem) -> Outcome:
        request = job, None if problem is self._problem else problem
        self._problem = problem
        try:
            pickle.dump(request, self._requests, pickle.HIGHEST_PROTOCOL)
            self._requests.flush()
            outcome: Outcome = pickle.load(self._replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            return Failure(f"its process {_describe_exit(self.close())}")
        return outcome

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> int:
        """Release the pipes, which ends the process, and return its exit status."""
        with suppress(OSError):
            self._requests.close()
        self._replies.close()
        return self._process.wait()


def _describe_exit(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    hint = "; it may have run out of memory" if -status == signal.SIGKILL else ""
    return f"was ended by signal {-status} ({signal.strsignal(-status)}){hint}"
