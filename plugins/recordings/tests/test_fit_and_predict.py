import csv
import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from mtsc_dtw import plugin as dtw_plugin
from mtsc_host import Dataset, MtscError, load, make_classifier
from mtsc_host.registry import Plugin, Registry
from mtsc_recordings import fit, fitting, predict, save_model, splits, validation, write_table
from mtsc_recordings.scores import accuracy_interval, score

QUICK = "rocket(n_kernels=100)"
GUIDE = Path(__file__).parents[3] / "docs/recordings.md"


def test_the_guide_runs(mtsc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```(sh|python)\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL)
    shown = [line for kind, block in blocks if kind == "sh" for line in block.splitlines()]
    commands = [shlex.split(line)[1:] for line in shown if line.startswith("mtsc ")]
    printed = {command[0]: mtsc(*command).stdout for command in commands}
    assert list(printed) == ["example", "fit", "predict", "explain"]
    for name in ("fit", "predict"):
        assert float(re.search(r"^Accuracy +(\S+)", printed[name], re.MULTILINE)[1]) > 0.85
    assert {line.split()[0] for line in printed["explain"].splitlines()[1:3]} == {"acc_z", "gyro"}
    assert "gyro" in Path("wrist.html").read_text("utf-8")
    (program,) = (block for kind, block in blocks if kind == "python")
    exec(program, names := {})
    assert names["predictions"].scores["accuracy"] > 0.85


def test_japanese_vowels_as_a_table_equals_its_ts(mtsc, shared, tmp_path):
    stem = shared / "data/uea/JapaneseVowels/JapaneseVowels"
    files = [f"{stem}_TRAIN.ts", f"{stem}_TEST.ts", tmp_path / "train.csv", tmp_path / "test.csv"]
    write_table(load(files[0]), files[2])
    write_table(load(files[1]), files[3])
    outputs = []
    for train, test in (files[:2], files[2:]):
        fitted = mtsc("fit", train, "--model", tmp_path / "m", "-c", f"{QUICK},dtw-d", "--json")
        report = json.loads(fitted.stdout)
        predicted = mtsc("predict", tmp_path / "m", test).stdout
        outputs.append((report["classifier"], report["accuracy"], predicted))
    assert outputs[0] == outputs[1]
    assert outputs[0][1] > 0.85
    assert len(outputs[0][2].splitlines()) == 371


def test_choosing_among_many_guessers_reports_chance(monkeypatch):
    generator = np.random.default_rng(0)
    y, folds = np.arange(100) % 2, np.arange(100) // 20
    guesses = generator.random((200, 100, 2))
    monkeypatch.setattr(validation, "predict_fold", lambda guess, *facts: guess[facts[-1]])
    result = validation.validate(list(guesses), None, y, None, folds)
    assert (result.by_candidate[result.winner] == y).mean() > 0.6
    assert (result.chosen == y).mean() < 0.58


def test_validation_equals_plain_nested_cross_validation(planted):
    data = planted(n=30, size=1.0)
    y, folds = (data.y == "on").astype(int), np.arange(30) % 5
    models = [make_classifier(name) for name in ("euclidean", "dtw-d", "dtw-i")]

    def guess(model, train, test):
        return model.fit(data.X[train], y[train]).predict(data.X[test])

    expected = np.empty(30, int)
    for outer in range(5):
        inner = [folds == fold for fold in range(5) if fold != outer]
        right = [
            sum((guess(m, (folds != outer) & ~f, f) == y[f]).sum() for f in inner) for m in models
        ]
        expected[folds == outer] = guess(models[np.argmax(right)], folds != outer, folds == outer)
    result = validation.validate(models, data.X, y, None, folds)
    assert np.array_equal(result.chosen, expected)
    assert not any(np.array_equal(row, expected) for row in result.by_candidate)


@pytest.mark.parametrize(
    ("mistakes", "together", "n_fits", "n_right"),
    [
        ((0, 300), None, 6, 900),  # The second is clearly behind.
        ((0, 300), np.arange(900) % 3, 12, 900),  # Not clearly, if there are only three subjects.
        ((0, 6), None, 6, 894),  # They hardly differ, so the worse one counts.
    ],
)
def test_inner_fits_are_made_only_where_they_matter(
    monkeypatch, mistakes, together, n_fits, n_right
):
    y, folds, fits = np.arange(900) % 2, np.arange(900) % 3, []

    def predict_fold(count, X, y, groups, kept, held):
        fits.append(count)
        return np.eye(2)[y ^ (np.arange(900) < count)][held]

    monkeypatch.setattr(validation, "predict_fold", predict_fold)
    result = validation.validate(mistakes, None, y, None, folds, together)
    assert (len(fits), (result.chosen == y).sum(), result.winner) == (n_fits, n_right, 0)


def test_large_data_gets_three_folds(planted):
    data = planted(n=1000, channels=2, length=40)
    for options, count in (({}, 3), ({"full": True}, 5), ({"folds": 4}, 4)):
        assert fit(data, "euclidean", **options).report["folds"] == count


def test_shuffled_labels_report_chance_even_with_copies(planted):
    data = planted(n=80)
    shuffled = replace(data, y=np.random.default_rng(1).permutation(data.y))
    for cases in (shuffled, shuffled.take(np.arange(240) % 80)):
        report = fit(cases, [QUICK, "euclidean"]).report
        assert report["interval"][0] < 0.5 < report["interval"][1]
        assert not report["beats_baseline"]


@pytest.mark.parametrize("n_subjects", [2, 3, 20])
def test_recognising_the_subject_is_not_success(mtsc, tmp_path, n_subjects):
    generator = np.random.default_rng(0)
    subjects = np.repeat(np.arange(n_subjects), 6)
    X = 3 * generator.normal(size=(n_subjects, 2, 30))[subjects]
    X += generator.normal(size=X.shape)
    write_table(Dataset(X, subjects % 2, groups=subjects), tmp_path / "t.csv")
    command = "fit", tmp_path / "t.csv", "--model", tmp_path / "m", "-c", f"{QUICK},euclidean"
    result = mtsc(*command, "--json")
    report = json.loads(result.stdout)
    assert (report["held_out"], report["beats_baseline"]) == ("subjects", False)
    assert report["accuracy"] < 0.75
    assert "not clearly better" in result.stderr
    assert json.loads(mtsc(*command, "--json", "--group", "none").stdout)["accuracy"] > 0.95


def test_scores_and_intervals():
    scores = score(np.array([0, 0, 0, 1]), np.array([0, 0, 1, 1]), ["a", "b", "c"], None)
    assert scores["confusion"] == [[2, 1, 0], [0, 1, 0], [0, 0, 0]]
    assert scores["balanced_accuracy"] == pytest.approx(5 / 6)
    assert scores["majority_baseline"] == scores["accuracy"] == 0.75
    assert scores["interval"] == pytest.approx(binomtest(3, 4).proportion_ci(method="wilson"))

    generator, groups = np.random.default_rng(0), np.repeat(np.arange(10), 30)
    draws = [generator.random(300) < generator.beta(3, 1, 10)[groups] for _ in range(400)]
    for grouping, least, most in ((groups, 0.92, 0.99), (None, 0, 0.7)):
        intervals = [accuracy_interval(right, grouping) for right in draws]
        assert least < np.mean([low <= 0.75 <= high for low, high in intervals]) < most


def test_large_data_is_validated_on_a_sample(planted, monkeypatch):
    monkeypatch.setattr(splits, "MOST_CASES", 30)
    data = planted(n=100)
    model = fit(data, "euclidean")
    assert np.sum(model.report["confusion"], axis=1).tolist() == [15, 15]
    assert len(model.classifier.labels_) == 100
    assert fit(data, "euclidean", full=True).report["n_scored"] == 100


def test_default_candidates_follow_size_and_what_is_installed(monkeypatch):
    def candidates(length, full=False):
        return fitting._default_candidates(Dataset(np.zeros((100, 1, length))), full, [])

    assert candidates(100)[-2:] == candidates(10_000, full=True)[-2:] == ["rocket", "dtw-d"]
    assert candidates(2000)[-1] == "dtw-d(window=0.1)"
    assert candidates(10_000)[-1] == "rocket"
    registry = Registry()
    monkeypatch.setattr(fitting, "installed", lambda: registry)
    with pytest.raises(MtscError, match="no classifier is installed"):
        candidates(100)
    registry.register(dtw_plugin, Plugin("mtsc-dtw", "1"))
    assert (candidates(100), candidates(10_000)) == (["dtw-d"], ["euclidean"])


def test_channels_are_matched_by_name(planted, tmp_path):
    data = planted()
    model = fit(data, QUICK)
    write_table(data, tmp_path / "t.csv")
    frame = pd.read_csv(tmp_path / "t.csv", dtype=str)
    other = frame.iloc[:, ::-1].rename(columns=str.upper).assign(battery=1.5, operator="Ann")
    backwards = replace(data, X=data.X[:, ::-1], channel_names=data.channel_names[::-1])
    for same in (other, backwards):
        assert np.array_equal(
            predict(model, same).probabilities, predict(model, data).probabilities
        )
    with pytest.raises(MtscError, match="no column 'c2', which the model needs"):
        predict(model, frame.drop(columns="c2"))
    with pytest.raises(MtscError, match="If that is 'k' here, name it with --time"):
        predict(fit(frame, "euclidean"), frame.rename(columns={"time": "k"}))
    with pytest.raises(MtscError, match="needs 'c2'"):
        predict(model, replace(data, channel_names=("c0", "c1", "z")))
    with pytest.raises(MtscError, match="3 channels, and the data has 2"):
        predict(model, Dataset(data.X[:, :2]))


def test_predictions_stay_text_and_unknown_labels_are_wrong(mtsc, planted, tmp_path):
    data = planted(n=6)
    data = replace(data, y=np.resize(["=1+1", "-1"], 6), classes=("=1+1", "-1"))
    save_model(fit(data, "euclidean"), tmp_path / "m")
    ids = ["007", '8,"a"', "=HYPERLINK(1)", "@a;=1", "b", "c"]
    labels = ["=1+1", "-1.0", "=1+1", "-1", "new", ""]
    write_table(replace(data, ids=ids, y=labels, classes=()), tmp_path / "t.csv")
    command = "predict", tmp_path / "m", tmp_path / "t.csv"
    rows = list(csv.reader(mtsc(*command).stdout.splitlines()))
    assert rows[:2] == [["id", "label", "p_=1+1", "p_-1"], ["007", "'=1+1", "1.0", "0.0"]]
    assert [row[0] for row in rows[2:5]] == ['8,"a"', "'=HYPERLINK(1)", "'@a;'=1"]
    assert rows[2][1] == "-1"
    scores = json.loads(mtsc(*command, "--out", tmp_path / "p.csv", "--excel", "--json").stdout)
    assert (scores["n_scored"], scores["accuracy"]) == (5, 0.8)
    assert (tmp_path / "p.csv").read_text("utf-8").splitlines()[1].startswith('"=""007""",')


def test_mistakes_lose_nothing(mtsc, planted, tmp_path):
    table, model = tmp_path / "t.csv", tmp_path / "m"
    write_table(planted(), table)
    mtsc("fit", table, "--model", model, "-c", "euclidean")
    before = table.read_bytes(), model.read_bytes()
    for command, message in {
        ("fit", table, "--model", table): "is an input",
        ("fit", table, "--model", table / "m"): "cannot write",
        ("fit", table, "--model", model, "-c", "rockt"): "Did you mean rocket",
        ("fit", table, "--model", model, "--label", "none"): "has no labels",
        (
            "fit",
            table,
            "--model",
            model,
            "--label",
            "recording",
            "--id",
            "recording",
        ): "40 different labels",
        ("predict", model, table, "--out", model): "is an input",
        ("predict", table, model): "not a model file",
        ("explain", model, table, "--show", "nobody"): "no recording 'nobody'",
    }.items():
        assert message in mtsc(*command, fails=True).stderr
    assert (table.read_bytes(), model.read_bytes()) == before
    mtsc("example", tmp_path)
    assert "exists already" in mtsc("example", tmp_path, fails=True).stderr
