import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc and signals")


def test_workers_give_the_same_results(run, read, problem):
    problems = [problem, replace(problem, name="Swapped", train=problem.test, test=problem.train)]
    alone = run("centroid,other", problems, resamples=3)
    options = {"executor": None, "jobs": 2, "threads": 3, "overwrite": True}
    assert run("centroid,other", problems, resamples=3, **options).accuracies == alone.accuracies
    assert read("centroid", 2).notes["threads"] == [3, "3"]


@linux_only
def test_failing_jobs_do_not_stop_the_rest(run, capfd):
    causes = {
        "raises": "RuntimeError: out of luck (toy_classifiers.py, line",
        "quits": "SystemExit: 3",
        "dies": "exited with status 7",
        "segfaults": "signal 11",
        "nan": "nan is not a probability",
        "narrow": "shape (16, 2), for 16 cases and 3 classes",
    }
    specs = [f"faulty(note={note})" for note in [*causes, "prints"]]
    experiment = run(specs, resamples=3, executor=None, jobs=1)
    assert experiment.n_run == len(list(Path("out").rglob("*.csv"))) == 15
    failures = {(job.spec.params["note"], job.resample): why for job, why in experiment.failures}
    assert len(failures) == len(causes)
    for note, cause in causes.items():
        assert cause in failures[note, 1].message
    printed = capfd.readouterr()
    assert (printed.out, printed.err.count("chatter")) == ("", 2)


@linux_only
@pytest.mark.parametrize(("note", "name"), [("holds_the_gil", "SIGKILL"), ("hangs", "SIGINT")])
def test_a_killed_run_leaves_no_worker_and_resumes(
    run, toy_files, fits, spawn, hanging, wait_for, mend, predictions, note, name
):
    spec = f"faulty(note={note})"
    options = ["-c", spec, "--resamples", "3", "--jobs", "1", *toy_files]
    driver = spawn("-m", "mtsc_host", "run", *options)
    has_ended = hanging()
    driver.send_signal(signal.Signals[name])
    wait_for(has_ended)
    assert "Traceback" not in driver.communicate()[1]
    fits()
    mend()
    run(spec, "data/Toy", resamples=3)
    assert fits() == ["Faulty 1", "Faulty 2"]
    run(spec, "data/Toy", results="clean", resamples=3)
    assert predictions("out") == predictions("clean")


def test_the_driver_starts_its_workers_before_its_own_slow_imports():
    check = "import sys, mtsc_host.run.experiment, mtsc_host.run.local; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", check], text=True).split()
    assert {"sklearn", "scipy", "numba", "distributed"}.isdisjoint(modules)


def test_a_script_needs_no_main_guard(toy_files):
    script = (
        "import mtsc_host\nprint(mtsc_host.run_experiment('centroid', 'data/Toy', 'out').n_run)"
    )
    Path("script.py").write_text(script)
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == "1\n"
