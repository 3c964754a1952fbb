from dataclasses import replace
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from mtsc_host.classifiers import ClassifierSpec
from mtsc_host.cli import demo
from mtsc_host.cli.main import main
from mtsc_host.cli.run import report
from mtsc_host.cli.table import print_table
from mtsc_host.data.synthetic import demo_problems
from mtsc_host.registry import Plugin, Registry
from mtsc_host.run import driver, experiment
from mtsc_host.run.job import Failure, Job
from mtsc_host.run.shards import Shard
from mtsc_results import find_results


def mtsc(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_run(toy_files, read, monkeypatch):
    monkeypatch.setattr(driver, "_SECONDS_BETWEEN_LINES", 0)
    asked = ["-c", "centroid(sharpness=2,note=x)", "-c", "faulty(note=raises)", "--resamples", "2"]
    result = mtsc("run", *asked, *toy_files, "--train-files", "--jobs", "1")
    name = "centroid(note='x',sharpness=2)"
    mean = (read(name, 0).accuracy + read(name, 1).accuracy) / 2
    partial = read("faulty(note='raises')", 0).accuracy
    header, row = result.stdout.splitlines()
    assert header.split()[-2:] == [name, "faulty(note='raises')"]
    assert row.split() == f"Toy {mean:.4f} {partial:.4f} (1 of 2)".split()
    assert read(name, 1, "train").split == "train"
    assert result.exit_code == 1
    for text in ("resample 1 failed: RuntimeError: out of luck", "4 of 4: ", "1 of 4 jobs failed"):
        assert text in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-c", "centroid(1)"], "cannot read"),
        (["-c", "centroid", "-d", "Toy,Tyo"], "Tyo"),
        (["-c", "centroid", "--results", "log"], "is a file"),
        (["-c", "centroid", "--results", "log/out"], "log"),
        (["-c", "centroid", "--memory-limit", "8"], "like 8GB"),
        (["-c", "centroid", "--time-limit", "1:30"], "like 90s"),
        (["-c", "centroid", "--shard", "0/4"], "I from 1 to N"),
        (["-c", "centroid", "--scheduler", "tcp://127.0.0.1:1", "--jobs", "1"], "only one"),
        (["-c", "centroid", "--scheduler", ""], "not a scheduler file or an address"),
    ],
)
def test_mistakes_get_a_message(toy_files, fits, arguments, message):
    result = mtsc("run", *toy_files, *arguments)
    assert result.exit_code != 0
    assert message in result.stderr
    assert (result.stdout, fits()) == ("", [])


def test_an_incomplete_column_has_no_mean(capsys):
    accuracies = {("a", "P", 0): 1.0, ("a", "Q", 0): 0.5, ("b", "P", 0): 1.0}
    report(experiment.Experiment(["a", "b"], ["P", "Q"], [0], accuracies))
    assert capsys.readouterr().out.splitlines() == [
        "Accuracy       a       b",
        "P         1.0000  1.0000",
        "Q         0.5000  failed",
        "Mean      0.7500       -",
    ]


def test_a_shards_table_calls_no_other_shards_job_failed(capsys):
    failures = [(Job(ClassifierSpec("b"), "P", 0), Failure("no"))]
    done = experiment.Experiment(list("abc"), ["P"], [0], {("a", "P", 0): 1.0}, 1, failures)
    with pytest.raises(click.ClickException):
        report(replace(done, shard=Shard(2, 3)))
    header, row = capsys.readouterr().out.splitlines()
    assert header.startswith("Accuracy, shard 2/3")
    assert row.split() == ["P", "1.0000", "failed", "-"]


def test_names_in_a_table_stay_text(capsys):
    print_table(["name"], [["a\nb\x1b[2J"]])
    assert capsys.readouterr().out == "name\na\\nb\\x1b[2J\n"


def test_the_demo_uses_what_is_installed(monkeypatch):
    registry = Registry()
    monkeypatch.setattr(demo, "installed", lambda: registry)
    assert "pip install" in mtsc("demo").stderr

    registry.register(__import__("toy_plugin"), Plugin("toy", "1.2"))
    result = mtsc("demo", "--jobs", "1")
    assert result.exit_code == 0
    assert result.stdout.splitlines()[0].split()[-3:] == ["centroid", "estimating", "other"]
    assert len(find_results(Path("mtsc-demo"))) == 3 * 5 * 3


def test_demo_problems_are_multivariate_and_seeded():
    for problem, same, other in zip(*map(demo_problems, (0, 0, 1)), strict=True):
        assert problem.fingerprint == same.fingerprint != other.fingerprint
        assert problem.train.fingerprint != problem.test.fingerprint
        assert problem.train.n_channels > 1
