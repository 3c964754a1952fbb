"""Shards, and several runs on one results folder."""

import shutil
from dataclasses import replace
from subprocess import PIPE

import pytest

from mtsc_host import MtscError
from mtsc_host.classifiers import split_specs
from mtsc_host.run import driver
from mtsc_host.run.claims import Claims
from mtsc_host.run.shards import Shard


@pytest.mark.parametrize("n_shards", [1, 2, 5, 30])
def test_shards_that_share_no_folder_add_up_to_one_run(run, problem, fits, predictions, n_shards):
    asked = "other,undecided,ensemble", [problem, replace(problem, name="Again")]
    run(*asked, results="whole", resamples=3)
    whole = fits()
    for number in range(1, n_shards + 1):
        assert not run(*asked, results=f"s{number}", resamples=3, shard=(number, n_shards)).failures
        shutil.copytree(f"s{number}", "merged", dirs_exist_ok=True)
    assert fits() == whole
    assert predictions("merged") == predictions("whole")


def test_a_shard_keeps_its_jobs_whatever_is_done(run):
    mine = run("centroid,other", resamples=3, shard="2/2").accuracies
    assert run("centroid,other", resamples=3, shard="1/2").n_run == len(mine) == 3
    assert run("centroid,other", resamples=3, shard="2/2", overwrite=True).accuracies == mine
    assert run("centroid,other", resamples=3).n_run == 0


def test_no_shard_gets_one_classifier_on_every_problem():
    specs = split_specs("centroid,other,undecided")
    names = [spec.name for number in range(3) for spec, _ in Shard(1, 3).share(specs, [0], number)]
    assert sorted(names) == ["centroid", "other", "undecided"]


@pytest.mark.parametrize("given", ["0/2", "3/2", "1", "", "1/2/3", "-1/2", (1, 0), (1.5, 2)])
def test_impossible_shards(run, given):
    with pytest.raises(MtscError, match="I from 1 to N"):
        run("centroid", shard=given)


@pytest.mark.parametrize("overwrite", [False, True])
def test_what_another_run_finishes_meanwhile_is_kept(run, in_process, fits, overwrite):
    if overwrite:
        run("ensemble", resamples=3)
        fits()

    def rival(job, _):
        if job.key == ("estimating", "Toy", 0):
            run("ensemble", resamples=[1, 2], overwrite=overwrite)

    done = run("ensemble", resamples=3, overwrite=overwrite, executor=in_process(rival))
    assert fits() == [f"{name} {k}" for name in ("Estimating", "Other") for k in range(3)]
    assert (done.n_run, len(done.scores("ensemble", "Toy"))) == (3, 3)


def test_another_runs_different_results_are_not_replaced(run, in_process, problem, read):
    changed = replace(problem, test=problem.train)
    rival = in_process(lambda *_: run("centroid", changed, resamples=[1]))
    with pytest.raises(MtscError, match="the data has changed"):
        run("centroid", executor=rival)
    assert read("centroid", 1).fingerprint == changed.fingerprint


def test_a_job_that_another_run_drops_is_taken_up(run, in_process, tmp_path, monkeypatch):
    def note(job, _):
        if not order:
            assert rival.take(replace(job, resample=1))
        order.append(job.resample)

    order, rival = [], Claims(tmp_path / "out")
    monkeypatch.setattr(driver, "sleep", lambda _: rival.close())
    assert run("centroid", resamples=3, executor=in_process(note)).n_run == 3
    assert order == [0, 2, 1]


def test_two_commands_at_once(run, toy_files, spawn, hanging, mend, fits, predictions):
    spec = "faulty(note=hangs),ensemble"
    command = ["-m", "mtsc_host", "run", "-c", spec, "--resamples", "3", "--jobs", "1", *toy_files]
    first = spawn(*command, stdout=PIPE)
    hanging()
    second = spawn(*command, stdout=PIPE)
    assert any("Waiting for another run, which has 1" in line for line in second.stderr)
    mend()
    assert first.communicate()[0] == second.communicate()[0] != ""
    assert (first.returncode, second.returncode) == (0, 0)
    together = [line for line in fits() if "hanging" not in line]
    run(spec, "data/Toy", results="clean", resamples=3)
    assert together == fits()
    assert predictions("out") == predictions("clean")
