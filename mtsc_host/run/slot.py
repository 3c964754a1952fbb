"""A place for one job at a time: a process that a job may crash, or be stopped in, without harm."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from mtsc_host.data.problem import Problem
from mtsc_host.run.executor import Outline
from mtsc_host.run.job import Failure, Job
from mtsc_host.run.limits import Limits, Watch

_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_SECONDS_BETWEEN_LOOKS = 0.05
_ENDED = object()


class Slot:
    """Starts its process when first needed, and another if that ends.

    On Linux the process ends with the thread that started it, so call from threads that last.
    """

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._process: _Process | None = None
        self._lock, self._stopped = threading.Lock(), False

    def start(self) -> "_Process | None":
        with self._lock:
            if self._process and not self._process.alive:
                self._process.close()
                self._process = None
            if not self._process and not self._stopped:
                self._process = _Process(self._outline)
            return self._process

    def run(self, job: Job, problem: Problem) -> Any:
        """The job's outcome."""
        while process := self.start():
            with suppress(_Crowded):
                return process.run(job, problem, self._outline.limits)
        return Failure("the run was stopped")

    def stop(self, for_good: bool = True) -> None:
        """End the process, from any thread."""
        with self._lock:
            self._stopped |= for_good
            if self._process:
                self._process.kill()


class _Crowded(Exception):
    """What earlier jobs left in the process may be why this one passed its memory limit."""


class _Process:
    """The supervisor's end of `child.py`, which holds the last problem that it was sent."""

    def __init__(self, outline: Outline) -> None:
        environment = os.environ | dict.fromkeys(_THREAD_LIMITS, str(outline.threads))
        environment["PYTHONPATH"] = os.pathsep.join(str(entry) or os.curdir for entry in sys.path)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "mtsc_host.run.child", *outline.classifiers[:1]],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
        )
        assert self._process.stdin
        self._requests = self._process.stdin
        self._replies: SimpleQueue[Any] = SimpleQueue()
        self._holds: tuple[str, str] | None = None
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def run(self, job: Job, problem: Problem, limits: Limits) -> Any:
        held, self._holds = self._holds, (problem.name, problem.fingerprint)
        # A process that has ended says so below.
        with suppress(OSError, ValueError):
            request = job, None if held == self._holds else problem
            pickle.dump(request, self._requests, pickle.HIGHEST_PROTOCOL)
            self._requests.flush()
        if self._replies.get() is not _ENDED:
            watch = Watch(limits, self._process.pid)
            patience = None if limits == Limits() else _SECONDS_BETWEEN_LOOKS
            while not (excess := watch.excess()):
                with suppress(Empty):
                    if (reply := self._replies.get(timeout=patience)) is _ENDED:
                        break
                    return reply
            else:
                self.kill()
                if watch.out_of_memory and held:
                    raise _Crowded
                return Failure(excess)
        return Failure(f"its process {_describe_exit(self.close())}")

    def kill(self) -> None:
        self._process.kill()
        self.close()

    def close(self) -> int:
        """Release the pipe, which ends the process, and return its exit status."""
        with suppress(OSError):
            self._requests.close()
        return self._process.wait()

    def _listen(self) -> None:
        assert self._process.stdout
        try:
            with self._process.stdout as pipe, suppress(EOFError, OSError, pickle.UnpicklingError):
                while True:
                    self._replies.put(pickle.load(pipe))
        finally:
            self._replies.put(_ENDED)


def _describe_exit(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    hint = "; it may have run out of memory" if -status == signal.SIGKILL else ""
    return f"was ended by signal {-status} ({signal.strsignal(-status)}){hint}"
