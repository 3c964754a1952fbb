"""Run GIL-free kernels on several threads.

Cut work into pieces that do not depend on `n_jobs`, and give each piece its own seed: the result is
then the same on any number of threads. numba's `parallel=True` is avoided because it breaks under
fork or under concurrent callers, depending on its threading layer.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import cache
from typing import TypeVar

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks for it)
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")


def thread_count(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one thread, -1 is every core, -2 all but one."""
    if n_jobs is None:
        return 1
    return n_jobs if n_jobs > 0 else max(1, cpu_count() + 1 + n_jobs)


def map_threads(function: Callable[[T], R], items: Iterable[T], n_jobs: int | None) -> list[R]:
    """`function` of each item, in order. An error or Ctrl-C drops the items not yet begun."""
    items = list(items)
    threads = min(thread_count(n_jobs), len(items))
    if threads <= 1:
        return [function(item) for item in items]
    context = copy_context()
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(lambda item: context.copy().run(function, item), items))


def share_threads(work: Callable[[T, int], R], items: Sequence[T], n_jobs: int | None) -> list[R]:
    """`work(item, threads)` of each item, in order, for work that can use threads of its own.

    Items get one thread each while there are enough for a whole round. The rest get all in turn.
    """
    threads = thread_count(n_jobs)
    whole_rounds = len(items) - len(items) % threads
    results = map_threads(lambda item: work(item, 1), items[:whole_rounds], threads)
    return results + [work(item, threads) for item in items[whole_rounds:]]


def spans(count: int, size: int) -> list[slice]:
    """Cut `range(count)` into slices of at most `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0
_controller = cache(ThreadpoolController)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS on the calling thread: its own threads ignore `n_jobs` and change the last bits.

    The limit belongs to the whole process, so the last of several callers to leave lifts it.
    """
    global _blas_users
    with _blas_lock:
        if _blas_users == 0:
            _blas_limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                _blas_limit.close()
