import threading

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from mtsc_host.kit.threads import map_threads, serial_blas, share_threads, spans


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_items_run_side_by_side_and_return_in_order():
    barrier = threading.Barrier(2, timeout=120)
    assert map_threads(lambda item: (barrier.wait(), item)[1], range(6), 2) == list(range(6))


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        map_threads(lambda item: 1 / item, [1, 0, 2], -1)


def test_items_past_the_last_whole_round_get_every_thread():
    assert share_threads(lambda *given: given, "abcde", 3) == [
        *[("a", 1), ("b", 1), ("c", 1)],
        *[("d", 3), ("e", 3)],
    ]


def test_spans_cover_the_range():
    assert spans(5, 2) == [slice(0, 2), slice(2, 4), slice(4, 5)]


def test_overlapping_callers_restore_the_blas_threads():
    with threadpool_limits(2):
        first, second = serial_blas(), serial_blas()
        first.__enter__(), second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() == {1}
        second.__exit__(None, None, None)
        assert blas_threads() == {2}
