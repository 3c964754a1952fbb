"""The clock here is a counter that the tests move, so nothing depends on real time."""

import builtins
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from mtsc_host.run import stopwatch
from mtsc_host.run.memory import PeakMemory

LATE_NUMBA = """
from mtsc_host.run import stopwatch
now = [0]
stopwatch.perf_counter = lambda: now[0]
for _ in range(2):  # First numba arrives in mid-fit, and then it is there from the start.
    with stopwatch.stopwatch() as watch:
        import numba.extending

        def slow_to_compile(): ...

        @numba.extending.overload(slow_to_compile)
        def _():
            now[0] += 100
            return lambda: 1

        numba.njit(lambda: slow_to_compile())()
        now[0] += 1
        print(watch.lap(), now[0] > 100)
"""


def test_compilation_is_left_out():
    printed = subprocess.check_output([sys.executable, "-c", LATE_NUMBA], text=True)
    assert printed.splitlines() == ["1.0 True", "1.0 True"]


def test_a_plugin_can_leave_out_its_own_start_up(monkeypatch):
    now = [0]
    monkeypatch.setattr(stopwatch, "perf_counter", lambda: now[0])
    with stopwatch.stopwatch() as watch:
        with stopwatch.untimed():
            now[0] += 100
        now[0] += 1
        assert watch.lap() == 1


def test_imports_and_overlapping_pauses_are_left_out(monkeypatch):
    now, plain_import = [0], builtins.__import__
    monkeypatch.setattr(stopwatch, "perf_counter", lambda: now[0])
    monkeypatch.setattr(stopwatch, "test_clock", now, raising=False)
    Path("site/slow_to_import.py").write_text(
        f"import {stopwatch.__name__} as s\ns.test_clock[0]+=9"
    )
    with stopwatch.stopwatch() as watch:
        now[0] += 1
        import slow_to_import  # noqa: F401

        assert (now[0], watch.lap()) == (10, 1)
        for step in (watch.pause, watch.pause, watch.resume, watch.resume):
            step()
            now[0] += 2
        assert watch.lap() == 2
    assert builtins.__import__ is plain_import


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can reset the peak")
def test_each_job_has_its_own_peak():
    for megabytes in (120, 40):
        peak = PeakMemory().growth
        np.ones(megabytes * 2**20, np.uint8)
        assert peak() / 2**20 == pytest.approx(megabytes, abs=15)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can reset the peak")
def test_the_compiler_and_first_imports_are_no_part_of_a_peak():
    from numba.core.compiler_lock import global_compiler_lock

    def megabytes(count):
        return np.ones(count * 2**20, np.uint8)

    Path("site/big_to_import.py").write_text("table = b'x' * (50 * 2**20)")
    memory = PeakMemory()
    with stopwatch.stopwatch(memory):
        held = [megabytes(40)]
        with global_compiler_lock:
            megabytes(150)
            held.append(megabytes(50))
        import big_to_import  # noqa: F401

        held.append(megabytes(40))
    del sys.modules["big_to_import"]
    assert memory.growth() / 2**20 == pytest.approx(80, abs=15)
