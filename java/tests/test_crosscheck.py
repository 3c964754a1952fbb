import json
import os

import pytest
from click.testing import CliRunner

from mtsc_host.cli.main import main
from mtsc_tsml import Verdict, names, run_crosscheck

GUESS = "tsml:weka.classifiers.rules.ZeroR"
NEAREST = (
    "tsml:weka.classifiers.lazy.IBk(options=('-A', "
    "'weka.core.neighboursearch.LinearNNSearch -A \"weka.core.EuclideanDistance -D\"'))"
)


@pytest.fixture
def recorded(shared):
    return str(shared / "tsml-reference/results")


@pytest.fixture
def crosscheck(shared):
    def call(classifiers, *arguments, problems="ERing"):
        data = ["-d", problems, "--data-dir", str(shared / "data/uea"), "--jobs", "1"]
        return CliRunner().invoke(main, ["crosscheck", "-c", classifiers, *data, *arguments])

    return call


def test_our_dtw_is_identical_to_javas_recorded_results(shared, recorded):
    problems = ["BasicMotions", "ERing", "RacketSports", "Libras", "AtrialFibrillation", "Epilepsy"]
    found = run_crosscheck(
        "dtw-d,dtw-i,dtw-a", problems, data_dir=shared / "data/uea", against=recorded, jobs=1
    )
    assert [c.verdict for c in found] == [Verdict.IDENTICAL] * 18
    assert sum(len(c.resamples) for c in found) == 80


def test_a_wrong_distance_fails_and_its_cases_are_listed(crosscheck, recorded):
    arguments = ["--against", recorded, "--java", "DTW_D", "--resamples", "1"]
    done = crosscheck("dtw-i", *arguments)
    assert done.exit_code == 1
    assert "1 of 1 comparisons failed" in done.stderr
    [found] = json.loads(crosscheck("dtw-i", *arguments, "--json").stdout)
    assert found["verdict"] == "DIFFERENT"
    assert len(found["cases"]) == round(270 * (1 - found["agreement"])) > 20
    assert f"{len(found['cases'])} of 270 cases differ" in done.stdout
    first = [str(value) for value in found["cases"][0].values()][:5]
    assert first in [line.split()[:5] for line in done.stdout.splitlines()]


def test_each_statistical_verdict_on_a_real_jvm(crosscheck, weka_classpath, tmp_path, monkeypatch):
    java = ["--java", f"{NEAREST},{GUESS}", "--equivalent", "--java-results", str(tmp_path)]
    done = crosscheck(
        "euclidean,euclidean", *java, "--resamples=3", f"--classpath={weka_classpath}"
    )
    same, wrong = done.stdout.splitlines()[1:3]
    assert " 100.0% " in same
    assert same.endswith(" equivalent")
    assert wrong.endswith(" DIFFERENT")
    assert "of 810 cases differ" in done.stdout
    assert done.exit_code == 1
    assert "MTSC_TSML_CLASSPATH" not in os.environ

    # With no classpath, Java's side can come only from its kept files. Ours is never kept there.
    again = crosscheck("euclidean,euclidean", *java, "--resamples=1")
    assert again.stdout.count("too few resamples to tell") == 2
    assert again.exit_code == 0
    assert len(list(tmp_path.iterdir())) == 2


def test_a_side_that_fails_to_run_fails_the_check(crosscheck, weka):
    done = crosscheck("euclidean", "--resamples", "1")
    assert "FAILED to run" in done.stdout
    assert "NN_ED_D is not on the classpath" in done.stderr
    assert done.exit_code == 1


@pytest.mark.parametrize(
    ("classifiers", "arguments", "message"),
    [
        ("dtw-d", [], "MTSC_TSML_CLASSPATH"),
        ("dtw-d", ["--classpath", "gone.jar"], "no such jar"),
        ("dtw-d", ["--heap", "lots"], "such as '512m'"),
        ("dtw-d,dtw-i", ["--java", "DTW_D"], "each of the 2 classifiers"),
        ("dtw-d(widow=1)", [], "Did you mean window"),
        ("tsml:CIF", [], "compared with itself"),
        ("dtw-d", ["--against", "gone"], "no results folder gone"),
        ("euclidean", ["--against", "{}"], "no results of tsml:ED_D. It holds CIF, DTW_A"),
        ("dtw-d", ["--against", "{}", "-d", "Handwriting"], "and not on Handwriting"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(
    crosscheck, recorded, classifiers, arguments, message
):
    done = crosscheck(classifiers, *(argument.format(recorded) for argument in arguments))
    assert message in done.stderr
    assert (done.exit_code, done.stdout) == (1, "")


@pytest.mark.parametrize(
    ("counterpart", "folder"),
    [("WEASEL-MUSE", "MUSE"), ("cBOSS_I", "CBOSS_I"), ("CIF", "tsml:CIF"), ("STC_I", "STC_I")],
)
def test_counterparts_find_javas_folders(counterpart, folder):
    assert names.folder_key(f"tsml:{counterpart}") == names.folder_key(folder)
    assert names.folder_key(f"tsml:{counterpart}") != names.folder_key("STC")
