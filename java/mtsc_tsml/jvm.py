"""The parent's end of a JVM in a child process, which serves every model until it fails."""

from __future__ import annotations

import atexit
import itertools
import logging
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
import weakref
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from mtsc_tsml.errors import JavaError
from mtsc_tsml.settings import HEAP, TIMEOUT

logger = logging.getLogger("mtsc")

_START_SECONDS = 300
_OUTPUT_BYTES = 4000
_OUTPUT_LINES = 30


class Jvm:
    """Calls take turns, since tsml's classifiers share static state."""

    def __init__(self, classpath: tuple[str, ...], heap: str | None) -> None:
        #: What Java printed during the last call, and the CPU time of its process so far.
        self.output, self.cpu_seconds = "", 0.0
        self.models: weakref.WeakSet[Remote] = weakref.WeakSet()
        self.released: deque[int] = deque()
        self.lock = threading.RLock()
        self._log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        # STC, for one, drops files in its working folder.
        self._folder = tempfile.mkdtemp(prefix="mtsc-java-")
        paths = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", "mtsc_tsml.child", self._folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            cwd=self._folder,
            env=os.environ | {"PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"},
        )
        try:
            self.call("start", classpath, heap, timeout=_START_SECONDS)
        except BaseException:
            self.close()
            raise

    @property
    def alive(self) -> bool:
        return not self._log.closed and self._process.poll() is None

    def call(self, operation: str, *arguments: Any, timeout: float) -> Any:
        """Run a method of `child.operations`. Whatever goes wrong becomes a `JavaError`."""
        with self.lock:
            if not self.alive:
                raise JavaError("Java was stopped by another classifier's failure")
            released = [self.released.popleft() for _ in range(len(self.released))]
            request = pickle.dumps((operation, arguments, released), pickle.HIGHEST_PROTOCOL)
            overdue = threading.Event()

            def stop() -> None:
                overdue.set()
                self._process.kill()

            timer = threading.Timer(min(timeout, threading.TIMEOUT_MAX), stop)
            timer.daemon = True
            try:
                timer.start()
                self._process.stdin.write(request)
                self._process.stdin.flush()
                answer, fault, self.cpu_seconds = pickle.load(self._process.stdout)
            except (EOFError, BrokenPipeError, pickle.UnpicklingError):
                raise self._post_mortem(timeout if overdue.is_set() else None) from None
            except BaseException:
                self.close()  # After Ctrl-C, Java would work on, and its reply would come too late.
                raise
            finally:
                timer.cancel()
            if output := self._take_output():
                logger.debug("Java: %s", output)
            if fault is not None:
                raise JavaError(fault, output)
            return answer

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self.let_go()
        shutil.rmtree(self._folder, ignore_errors=True)

    def let_go(self) -> None:
        """Close this process's ends of the pipes. Java ends once no process holds them."""
        for stream in (self._process.stdin, self._process.stdout, self._log):
            with suppress(OSError):
                stream.close()

    def _post_mortem(self, timeout: float | None) -> JavaError:
        status, output = self._process.wait(), self._take_output()
        self.close()
        if timeout is not None:
            cause = f"was stopped after {timeout:g} seconds. Allow more with {TIMEOUT} or timeout"
        elif "OutOfMemoryError" in output:
            cause = f"ran out of memory. Allow more with {HEAP} or heap, such as '8g'"
        elif status < 0:
            cause = f"was ended by signal {-status}. If memory ran short, lower {HEAP} or --jobs"
        else:
            cause = f"exited with status {status} before it had answered"
        return JavaError(f"Java {cause}.", output)

    def _take_output(self) -> str:
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - _OUTPUT_BYTES, 0))
        lines = self._log.read().decode(errors="replace").splitlines()
        self._log.truncate(0)
        self.output = "\n".join(lines[-_OUTPUT_LINES:]).strip("\n")
        return self.output


class Remote:
    """A model in a JVM, which drops it some time after this object goes."""

    _numbers = itertools.count()

    def __init__(self, classpath: tuple[str, ...], heap: str | None) -> None:
        self.number = next(self._numbers)
        with _starting:
            self.jvm = _running(classpath, heap)
            self.jvm.models.add(self)
        # The collector may run in the middle of a call, so the news waits for the next one.
        weakref.finalize(self, self.jvm.released.append, self.number)

    def call(self, operation: str, *arguments: Any, timeout: float) -> Any:
        return self.jvm.call(operation, self.number, *arguments, timeout=timeout)


_jvms: dict[tuple[tuple[str, ...], str | None], Jvm] = {}
_starting = threading.Lock()


def cpu_seconds() -> float:
    """The CPU time of this process's JVMs, with their compiler and collector threads."""
    return sum(jvm.cpu_seconds for jvm in _jvms.values())


@atexit.register
def shut_down() -> None:
    """End this process's JVMs. The next fit or prediction starts another."""
    while _jvms:
        _jvms.popitem()[1].close()


def _running(classpath: tuple[str, ...], heap: str | None) -> Jvm:
    key = classpath, heap
    if key not in _jvms or not _jvms[key].alive:
        for other, jvm in list(_jvms.items()):
            if not (jvm.alive and jvm.models):
                _jvms.pop(other).close()
        _jvms[key] = Jvm(classpath, heap)
    return _jvms[key]


def _leave_to_parent() -> None:
    """A forked process must start its own JVM, or two would talk over one pipe."""
    global _starting
    _starting = threading.Lock()
    while _jvms:
        _jvms.popitem()[1].let_go()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)
