"""A real scheduler and worker processes, and the failures that any run must come back from."""

import os
import resource
import sys
from dataclasses import replace
from pathlib import Path
from subprocess import DEVNULL, PIPE

import dask
import pytest
from distributed import Client

from mtsc_host import MtscError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc and signals")

# No time-out may pass on a busy machine, and the profilers would only cost time.
SETTINGS = {
    "distributed.comm.timeouts.connect": "1h",
    "distributed.comm.timeouts.tcp": "1h",
    "distributed.scheduler.worker-ttl": "1h",
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.active-memory-manager.interval": "20ms",
}


class Cluster:
    def __init__(self, spawn):
        self.spawn, self.file = spawn, str(Path("scheduler.json").resolve())
        self.scheduler = self.start("scheduler")
        self.address = self.scheduler.address

    def start(self, role, threads=1, ahead=None):
        """`ahead` is a folder to put first on the node's path."""
        environment = dict(os.environ)
        if ahead:
            environment["PYTHONPATH"] = os.pathsep.join([str(ahead), environment["PYTHONPATH"]])
        arguments = "-m", "toy_node", role, self.file, str(threads)
        node = self.spawn(*arguments, stdout=PIPE, stderr=DEVNULL, env=environment)
        node.address = node.stdout.readline().strip()
        assert node.address.startswith("tcp://127.0.0.1:")
        return node


@pytest.fixture
def cluster(spawn, monkeypatch):
    for key, value in SETTINGS.items():
        monkeypatch.setenv("DASK_" + key.upper().replace(".", "__").replace("-", "_"), str(value))
    with dask.config.set(SETTINGS):
        yield Cluster(spawn)


@pytest.fixture(params=["local", "cluster"])
def place(request):
    """The option that says where to run, as a name and a value."""
    if request.param == "local":
        return "jobs", 1
    cluster = request.getfixturevalue("cluster")
    cluster.start("worker")
    return "scheduler", cluster.address


@pytest.fixture
def equals_a_clean_run(run, mend, predictions):
    def check(*asked, **options):
        mend()
        run(*asked, results="clean", **options)
        return predictions("out") == predictions("clean")

    return check


def command(spec, *options):
    return ["-m", "mtsc_host", "run", "-c", spec, "--resamples", "3", *map(str, options)]


def test_a_client_gives_the_local_results(
    run, read, problem, cluster, fits, wait_for, equals_a_clean_run
):
    def received(dask_worker):
        return [key for transfer in dask_worker.transfer_incoming_log for key in transfer["keys"]]

    workers = [cluster.start("worker") for _ in range(2)]
    asked = "channels,ensemble,centroid", [problem, replace(problem, name="Again")]
    with Client(cluster.address, set_as_default=False) as client:
        assert not run(*asked, resamples=3, train_files=True, executor=None, client=client).failures
        # Each problem goes up to one worker, and from there to the other if that has a job on it.
        copied = [key for keys in client.run(received).values() for key in keys]
        assert 1 <= len(set(copied)) == len(copied) <= 2
        wait_for(lambda: not any(client.has_what().values()))

        fits()
        run("channels", results="one", resamples=1, executor=None, client=client)
        parents = {line for line in fits() if line.startswith("parent")}
        assert parents == {f"parent {worker.pid}" for worker in workers}
    assert equals_a_clean_run(*asked, resamples=3, train_files=True)
    assert read("centroid", 0).notes["threads"] == [1, "1"]


def test_workers_with_other_plugins_are_named(run, cluster, tmp_path, fits):
    def site(name, files):
        for path, text in files.items():
            (tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / path).write_text(text)
        return tmp_path / name

    metadata = {"toy-1.3.dist-info/METADATA": "Name: toy\nVersion: 1.3\n"}
    newer = site("newer", metadata | {"toy-1.3.dist-info/entry_points.txt": "[mtsc]\ntoy = x\n"})
    faults = {
        "has toy 1.3, not 1.2": newer,
        "lacks toy": site("without", metadata),
        "cannot import mtsc-dask": site("bare", {"mtsc_dask.py": "raise ImportError('absent')"}),
    }
    cluster.start("worker")
    bad = {fault: cluster.start("worker", ahead=folder) for fault, folder in faults.items()}
    with pytest.raises(MtscError) as refusal:
        run("centroid", executor=None, scheduler=cluster.file)
    for fault, worker in bad.items():
        assert f"{worker.address} {fault}" in str(refusal.value)
    assert (fits(), Path("out").exists()) == ([], False)


def test_a_killed_workers_job_runs_on_one_that_joins_later(
    cluster, toy_files, spawn, hanging, wait_for, mend, tmp_path, equals_a_clean_run
):
    def wait_to_read(text):
        assert any(text in line for line in driver.stderr)

    spec = "faulty(note=hangs)"
    driver = spawn(*command(spec, *toy_files, "--scheduler", cluster.address))
    wait_to_read("Waiting for a worker")
    worker = cluster.start("worker")
    has_ended = hanging()
    worker.kill()
    wait_for(has_ended)
    wait_to_read(f"a job on {worker.address} was lost")
    mend()

    (tmp_path / "bare").mkdir()
    (tmp_path / "bare/mtsc_dask.py").write_text("raise ImportError('absent')")
    cluster.start("worker", ahead=tmp_path / "bare")
    wait_to_read("so it gets no jobs")
    cluster.start("worker")
    assert driver.wait() == 0
    assert equals_a_clean_run(spec, "data/Toy", resamples=3)


def test_a_killed_driver_frees_the_cluster(
    run, cluster, toy_files, spawn, hanging, wait_for, mend, fits, equals_a_clean_run
):
    cluster.start("worker")
    spec = "faulty(note=holds_the_gil)"
    driver = spawn(*command(spec, *toy_files, "--scheduler", cluster.address))
    has_ended = hanging()
    driver.kill()
    wait_for(has_ended)
    fits()
    mend()
    run(spec, "data/Toy", resamples=3, executor=None, scheduler=cluster.address)
    assert fits() == ["Faulty 1", "Faulty 2"]
    assert equals_a_clean_run(spec, "data/Toy", resamples=3)


def test_limits_and_crashes_cost_only_their_own_jobs(run, place, mend, equals_a_clean_run):
    options = {"executor": None, place[0]: place[1]}
    specs = [f"faulty(note={note})" for note in ("hoards", "dies", "hangs")]
    done = run(specs[:2], resamples=[1, 2], memory_limit="600MB", **options)
    # Alone, so that no healthy job has to beat the clock.
    late = run(specs[2], resamples=[1], time_limit=0.2, **options)
    assert [why.message for _, why in done.failures + late.failures] == [
        "it passed the memory limit of 600 MB",
        "its process exited with status 7",
        "it passed the time limit of 0.2 s",
    ]
    assert done.n_run == 2
    mend()
    assert run(specs, resamples=[1, 2], **options).n_run == 4
    assert equals_a_clean_run(specs, resamples=[1, 2])


def test_a_full_disk(run, place, toy_files, spawn, predictions, equals_a_clean_run):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    # The second classifier's name makes its files too long.
    spec = f"centroid,centroid(note={'x' * 3000})"
    driver = spawn(*command(spec, *toy_files, f"--{place[0]}", place[1]), prepare=little_room)
    message = driver.communicate()[1]
    assert driver.returncode == 1
    assert "cannot write" in message
    assert "Traceback" not in message
    assert len(predictions("out")) == 1
    assert run(spec, "data/Toy", resamples=3).n_run == 5
    assert equals_a_clean_run(spec, "data/Toy", resamples=3)
