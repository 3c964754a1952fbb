import gc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mtsc_host import MtscError, Problem, make_classifier, write_ts
from mtsc_host.classifiers import split_specs
from mtsc_host.registry import installed
from mtsc_host.run import experiment, sets
from mtsc_host.run.recording import plain

FOLDER = Path("out/centroid/Predictions/Toy")


def snapshot():
    return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["centroid", "undecided"])
def test_files_hold_the_models_answers_in_header_order(run, read, problem, name):
    experiment = run(name)
    for k in (0, 1):
        train, test = problem.resample(k)
        model, results = make_classifier(name).fit(train.X, train.y), read(name, k)
        labels = np.array(results.classes)
        assert results.classes == ("z", "absent", "a", "m")
        assert labels[results.true].tolist() == test.y.tolist()
        assert labels[results.predicted].tolist() == model.predict(test.X).tolist()
        np.testing.assert_allclose(results.probabilities[:, [2, 3, 0]], model.predict_proba(test.X))
        assert not results.probabilities[:, 1].any()
        assert experiment.scores(name, "Toy")[k] == model.score(test.X, test.y)
        assert installed().evaluators.load("accuracy")(results) == model.score(test.X, test.y)


def test_files_say_how_they_were_made(run, read, problem):
    run("centroid(sharpness=2)", resamples=[4])
    results = read("centroid(sharpness=2)", 4)
    assert results.parameters == {"sharpness": 2, "note": "", "random_state": 4}
    assert (results.scheme, results.fingerprint) == ("tsml", problem.fingerprint)
    assert results.notes["cases"] == 15
    assert (results.versions["toy"], results.versions["numpy"]) == ("1.2", np.__version__)
    assert None not in (results.fit_seconds, results.predict_seconds)


def test_groups_reach_the_classifier(run, read, problem):
    train = replace(problem.train, groups=np.arange(15) // 3)
    run("centroid", replace(problem, train=train), resamples=1, train_files=True)
    assert read("centroid", 0).notes["groups"]
    assert read("centroid", 0, "train").held_out_method == "cv_5"


def test_train_files(run, read, problem, fits):
    run("estimating", train_files=True)
    assert fits() == ["Estimating 0", "Estimating 1"]
    assert read("estimating", 1, "train").held_out_method == "OOB"

    run("centroid", train_files=True)
    crossed = read("centroid", 1, "train")
    assert crossed.held_out_method == "cv_10"
    assert crossed.held_out_seconds is not None
    assert np.array(crossed.classes)[crossed.true].tolist() == problem.resample(1)[0].y.tolist()


def test_train_files_are_added_without_touching_test_files(run):
    run("centroid")
    before = snapshot()
    run("centroid", train_files=True)
    assert len(snapshot()) == 4
    assert before.items() <= snapshot().items()


def test_a_rerun_does_only_what_is_missing_or_damaged(run, fits, caplog):
    first = run("centroid", resamples=4)
    fits()
    (FOLDER / "testResample0.csv").unlink()
    (FOLDER / "testResample1.csv").write_bytes(b"")
    (FOLDER / "testResample2.csv").write_bytes((FOLDER / "testResample2.csv").read_bytes()[:-9])
    assert run("centroid", resamples=4).accuracies == first.accuracies
    assert fits() == ["Centroid 0", "Centroid 1", "Centroid 2"]
    assert "testResample2.csv" in caplog.text


def test_thread_counts_are_no_change(run, fits):
    run("centroid")
    fits()
    assert run("centroid(n_jobs=3),centroid", threads=2).classifiers == ["centroid"]
    assert fits() == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("default", "sharpness was 1.0 and is now 2.0"),
        ("data", "the data has changed"),
        ("scheme", "scheme was tsml and is now tsml-eval"),
        ("newer", "needs a newer mtsc-host"),
        ("foreign", "written by tsml-eval"),
        ("moved", "holds centroid on Toy, test resample 1"),
    ],
)
def test_changes_are_refused_until_overwritten(run, problem, fits, monkeypatch, change, message):
    problem = replace(problem, test=problem.test.take(np.flatnonzero(problem.test.y != "absent")))
    run("centroid", problem)
    options, file = {}, FOLDER / "testResample0.csv"
    match change:
        case "default":
            monkeypatch.setenv("TOY_SHARPNESS", "2")
        case "data":
            problem = replace(problem, test=replace(problem.test, X=problem.test.X + 1e-9))
        case "scheme":
            options = {"scheme": "tsml-eval"}
        case "newer":
            file.write_text(file.read_text().replace("mtsc-results 1", "mtsc-results 2"))
        case "foreign":
            file.write_text("Toy,centroid,TEST,0,MILLISECONDS,\n{}\n1.0\n0,0,,1,0\n")
        case "moved":
            file.write_text((FOLDER / "testResample1.csv").read_text())
    before = snapshot()
    with pytest.raises(MtscError, match=message):
        run("other,centroid", problem, resamples=3, **options)
    assert snapshot() == before
    assert run("centroid", problem, overwrite=True, **options).n_run == 2
    assert run("centroid", problem, **options).n_run == 0


def test_old_and_new_resamples_are_not_mixed(run, read, monkeypatch, caplog):
    run("centroid", train_files=True)
    monkeypatch.setenv("TOY_SHARPNESS", "2")
    with pytest.raises(MtscError, match="sharpness was"):
        run("centroid", resamples=[2])
    run("centroid", resamples=1, overwrite=True)
    assert read("centroid", 0, "train").parameters["sharpness"] == 2
    assert "delete or redo centroid on Toy (testResample1.csv and 1 more)" in caplog.text


@pytest.mark.parametrize(
    ("classifiers", "options", "message"),
    [
        ("centroid,centriod", {}, "Did you mean centroid"),
        ("centroid(sharp=1)", {}, "no parameter 'sharp'"),
        ("centroid(note=a),centroid(note=A)", {}, "would share a folder"),
        ("", {}, "at least one classifier"),
        ("centroid", {"problems": []}, "at least one problem"),
        ("centroid", {"resamples": 0}, "1 to 10000 resamples"),
        ("centroid", {"resamples": 10**12}, "1 to 10000 resamples"),
        ("centroid", {"resamples": [-1]}, "numbered from 0"),
        ("centroid", {"scheme": "weka"}, "weka"),
        ("centroid", {"threads": 0}, "threads must be"),
        ("centroid", {"jobs": 0, "executor": None}, "jobs must be"),
    ],
)
def test_mistakes_stop_the_run_before_it_starts(run, classifiers, options, message):
    with pytest.raises(MtscError, match=message):
        run(classifiers, **options)
    assert not Path("out").exists()


def test_problems_with_one_name(run, problem):
    assert run("centroid", [problem, problem]).n_run == 2
    with pytest.raises(MtscError, match="two different problems"):
        run("centroid", [problem, replace(problem, test=problem.train)])


def test_awkward_names_stay_inside_the_results_folder(run, problem):
    spec, problem = "centroid(note='../../a:b,\\n')", replace(problem, name="../x,\ny")
    assert run(spec, problem).n_run == 2
    assert [len(path.parts) for path in snapshot()] == [5, 5]
    assert run(spec, problem).n_run == 0


def test_recorded_values_are_plain_and_repeatable():
    value = {1: (np.float32(0.5), np.inf, {"b", "a"}), "model": make_classifier("other", n_jobs=2)}
    assert plain(value) == {
        "1": [0.5, "inf", ["a", "b"]],
        "model": {"Other": {"note": "", "random_state": None, "sharpness": 1.0}},
    }
    assert plain(object()) == "<object object>"


def test_the_bake_off_is_named():
    classifiers = split_specs(sets.BAKE_OFF_CLASSIFIERS)
    assert len({spec.name for spec in classifiers}) == 16
    problems = experiment._problem_sources(["bake-off", Path("bake-off")])
    assert (len(set(problems)), problems[-1]) == (27, Path("bake-off"))
    assert "EigenWorms" in problems
    assert "JapaneseVowels" not in problems


def test_a_set_stands_for_its_members(run, toy_files, monkeypatch):
    monkeypatch.setattr("mtsc_host.run.experiment.BAKE_OFF_CLASSIFIERS", "other,centroid")
    monkeypatch.setattr("mtsc_host.run.experiment.bake_off_problems", lambda: ["Toy"])
    done = run("centroid,bake-off", "bake-off", data_dir="data")
    assert (done.classifiers, done.problems, done.n_run) == (["centroid", "other"], ["Toy"], 4)


@pytest.fixture
def three_sizes(problem, monkeypatch):
    monkeypatch.setattr("mtsc_host.run.shelf._SPARE_BYTES", 0)
    for name, repeats in (("Mid", 2), ("Big", 3), ("Small", 1)):
        for split, data in (("TRAIN", problem.train), ("TEST", problem.test)):
            write_ts(replace(data, X=np.tile(data.X, repeats)), f"{name}_{split}.ts")
    return ["Mid", "Big", "Small"]


def test_large_problems_go_first_and_one_is_held_at_a_time(run, in_process, three_sizes):
    def look(job, problem):
        alive = (item for item in gc.get_objects() if type(item) is Problem)
        seen.append([item.name for item in alive if item.name in three_sizes])

    seen = []
    run("centroid", three_sizes, resamples=1, executor=in_process(look))
    assert seen == [["Big"], ["Mid"], ["Small"]]


def test_data_that_changes_during_a_run_stops_it(run, in_process, three_sizes):
    swap = in_process(
        lambda *_: Path("Small_TEST.ts").write_text(Path("Small_TRAIN.ts").read_text())
    )
    with pytest.raises(MtscError, match="Small has changed since the run began"):
        run("centroid", three_sizes, executor=swap)
    assert len(snapshot()) == 4
