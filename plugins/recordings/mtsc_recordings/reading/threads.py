"""Share reading among Arrow's number of threads. Arrow and numpy release the GIL."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import pyarrow as pa

_MOST_THREADS = 8
#: A chunk of this many values, and the copies made of it, stay in a core's cache.
_VALUES_PER_CHUNK = 1 << 17

T = TypeVar("T")
R = TypeVar("R")


def map_ahead(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, with threads at work on the next few items only, which bounds the memory."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:
        yield from map(function, first)
        return
    threads = min(pa.cpu_count(), _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[R]] = deque()
        for item in chain(first, items):
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def in_chunks(function: Callable[[slice], object], count: int, width: int) -> None:
    """Call `function` on slices that cover `count` items of `width` values each."""
    size = max(1, _VALUES_PER_CHUNK // width)
    chunks = (slice(start, min(start + size, count)) for start in range(0, count, size))
    deque(map_ahead(function, chunks), maxlen=0)
