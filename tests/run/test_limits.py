import pytest

from mtsc_host import MtscError
from mtsc_host.run import limits
from mtsc_host.run.limits import Limits, Watch


@pytest.mark.parametrize(
    ("memory", "time", "expected"),
    [
        ("8GB", "2h", (8e9, 7200)),
        ("8G", "90", (2**33, 90)),
        (" 1.5 mib", ".5 min", (1.5 * 2**20, 30)),
        (10**9, 0.25, (1e9, 0.25)),
        (None, None, (None, None)),
    ],
)
def test_spellings(memory, time, expected):
    assert Limits.parse(memory, time) == Limits(*expected)


@pytest.mark.parametrize("given", ["", "0m", "-1m", "1,5m", "3 parsecs", 0, float("nan")])
def test_nonsense_is_refused(given):
    for pair in ((given, None), (None, given)):
        with pytest.raises(MtscError, match="must be above zero"):
            Limits.parse(*pair)


def test_time_spent_suspended_does_not_count(monkeypatch):
    monkeypatch.setattr(limits, "monotonic", iter([0, 1, 500, 501, 502]).__next__)
    watch = Watch(Limits(seconds=3), pid=0)
    assert [watch.excess() for _ in range(4)] == [None] * 3 + ["it passed the time limit of 3 s"]


def test_no_job_pays_for_what_an_earlier_one_left(run):
    done = run("leaky", executor=None, jobs=1, memory_limit="600MB")
    assert (done.n_run, done.failures) == (2, [])


def test_a_jobs_own_processes_count(run):
    spec = "faulty(note=has_a_child_that_hoards)"
    [(_, why)] = run(spec, resamples=[1], executor=None, memory_limit="600MB").failures
    assert why.message == "it passed the memory limit of 600 MB"
