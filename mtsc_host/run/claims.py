"""Locks by which runs on one results folder keep off each other's jobs."""

import hashlib
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from mtsc_host.run.job import Job


class Claims:
    """The operating system holds the locks, so a killed run leaves no job claimed."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._locks: dict[tuple[str, str, int], BaseFileLock] = {}

    def take(self, job: Job) -> bool:
        """False if another run has it."""
        name = hashlib.sha256(ascii(job.key).encode()).hexdigest()[:32]
        lock = FileLock(self._root / f".{name}.lock", thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        self._locks[job.key] = lock
        return True

    def release(self, job: Job) -> None:
        _let_go(self._locks.pop(job.key))

    def close(self) -> None:
        while self._locks:
            _let_go(self._locks.popitem()[1])


def _let_go(lock: BaseFileLock) -> None:
    # Removed while still held. Whoever opened it just before finds it gone, or the job done.
    with suppress(OSError):
        Path(lock.lock_file).unlink()
    lock.release()
