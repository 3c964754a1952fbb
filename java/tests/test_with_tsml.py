"""These need a build of tsml, and run when MTSC_TSML_CLASSPATH is set."""

import pickle
import subprocess
from pathlib import Path

import numpy as np
import pytest

from mtsc_host import MtscError, load_problem, make_classifier, run_experiment
from mtsc_host.testing import check_classifier, easy_problem
from mtsc_results import find_results, read_results
from mtsc_tsml import JavaError, Verdict, run_crosscheck

pytestmark = pytest.mark.usefixtures("tsml")

X, y = easy_problem(24, seed=0, length=30)
TEST_X, TEST_Y = easy_problem(21, seed=1, length=30)


@pytest.mark.parametrize(
    "spec",
    [
        *("DTW_D", "DTW_I", "DTW_A(r=0.1)", "ED_D", "ED_I", "WEASEL-MUSE"),
        *("CIF(num_trees=5)", "DrCIF(num_trees=5)", "TSF_I(num_trees=5)"),
        *("RISE_I(num_classifiers=3)", "cBOSS_I(max_ensemble_size=3)", "STC_I(time_limit=1)"),
        *("TDE(parameters_considered=6,max_ensemble_size=3)", "SAXVSM_I(arguments=(4,4,12))"),
        "C45",  # From tsml's own list of names.
    ],
)
def test_each_classifier_learns_and_survives_pickling(spec):
    model = make_classifier(f"tsml:{spec}", random_state=0).fit(X, y)
    assert model.score(TEST_X, TEST_Y) > 0.75
    if "time_limit" not in spec:
        copy = pickle.loads(pickle.dumps(model))
        assert copy.predict_proba(TEST_X) == pytest.approx(model.predict_proba(TEST_X))


@pytest.mark.parametrize("spec", ["DTW_D", "ED_I", "WEASEL-MUSE", "CIF(num_trees=5)", "SAXVSM"])
def test_one_channel(spec):
    model = make_classifier(f"tsml:{spec}", random_state=0).fit(X[:, 0], y)
    assert model.score(TEST_X[:, 0], TEST_Y) > 0.75


def test_conformance():
    check_classifier("tsml:DTW_A", skip=["units", "state"])


def test_held_out_estimates_respect_groups():
    model = make_classifier("tsml:TSF(num_trees=3)", random_state=0)
    right = [
        np.mean(model.fit_held_out(X[:, 0], y, groups).argmax(axis=1) == model.y_)
        for groups in (None, y)
    ]
    assert right[0] > 0.75
    assert right[1] == 0  # Each class is a group, so it is never seen when it is held out.


def test_mistakes_are_named():
    with pytest.raises(MtscError, match=r"takes one channel.*tsml:TSF_I"):
        make_classifier("tsml:TSF").fit(X, y)
    with pytest.raises(MtscError, match="Did you mean tsml:DrCIF"):
        make_classifier("tsml:Dr-CIF").fit(X, y)


def test_muses_swallowed_error_comes_out():
    with pytest.raises(JavaError, match="hid an error in training") as caught:
        make_classifier("tsml:WEASEL-MUSE").fit(X[..., :1], y)
    assert "WEASEL_MUSE" in caught.value.output


def test_the_distances_agree_case_for_case(shared):
    classifiers, data = "dtw-d,dtw-i,dtw-a,euclidean", shared / "data/uea"
    found = run_crosscheck(classifiers, "ERing", data_dir=data, resamples=2, jobs=1)
    assert [c.verdict for c in found] == [Verdict.IDENTICAL] * 4


def test_the_bridge_repeats_what_tsml_recorded_by_itself(shared):
    recorded, data = shared / "tsml-reference/results", shared / "data/uea"
    [found] = run_crosscheck(
        "tsml:WEASEL-MUSE", "ERing", data_dir=data, resamples=1, against=recorded, exact=True
    )
    assert found.verdict == Verdict.IDENTICAL


def test_javas_reader_accepts_our_results_files(tsml, shared, tmp_path):
    problem = load_problem("BasicMotions", shared / "data/uea")
    specs = ["dtw-d(window=0.1)", "tsml:CIF(num_trees=3,use_summary_stats=true)"]
    run_experiment(specs, problem, tmp_path, resamples=2, train_files=True, jobs=1)
    paths = [file.path for file in find_results(tmp_path)]
    reader = Path(__file__).with_name("ReadResults.java")
    printed = subprocess.check_output(["java", "-cp", tsml, reader, *paths], text=True)
    expected = [
        (len(r.true), r.accuracy, 1e9 * r.fit_seconds, r.probabilities[0, 0])
        for r in map(read_results, paths)
    ]
    assert len(expected) == 8
    assert np.loadtxt(printed.splitlines()) == pytest.approx(np.array(expected))
