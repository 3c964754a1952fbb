import numpy as np
import pandas as pd
import pytest

from mtsc_host import InputError, MtscError, load
from mtsc_recordings import fit, fitting, predict, validation


def ramps(**times):
    """Each recording's value is three times its time, which interpolation must keep."""
    parts = [
        pd.DataFrame({"id": name, "time": t, "x": 3.0 * np.array(t)}) for name, t in times.items()
    ]
    return pd.concat(parts)


def stream(labels, times=None):
    """The channel `at` tells each window's place."""
    count = len(labels)
    noise = np.random.default_rng(0).normal(size=count)
    times = np.arange(count) if times is None else times
    return pd.DataFrame({"time": times, "at": np.arange(count) / 2, "x": noise, "label": labels})


def test_other_rates_are_interpolated_onto_the_median_step(caplog):
    data = load(ramps(a=np.arange(12), b=[0, 2, 4], c=[10, 10.7, 12.2, 13.4]))
    np.testing.assert_allclose(data.X[1], [[0, 3, 6, 9, 12]])
    np.testing.assert_allclose(data.X[2], [[30, 33, 36, 39]])
    assert "Interpolated 2 of 3 recordings onto the median step of 1" in caplog.text


def test_new_data_takes_the_training_step(caplog):
    train = ramps(**{name: np.arange(20) / 50 for name in "abcdef"})
    train["label"] = np.where(train.id < "d", "up", "down")
    train["x"] *= np.where(train.id < "d", 1, -1) * (1 + np.arange(120) // 20 / 10)
    model = fit(train, "euclidean")
    new = ramps(slow=np.arange(10) / 25, fast=np.arange(40) / 100)
    data = model.read(new)
    np.testing.assert_allclose(data.X[:, 0, :19], [np.arange(19) * 0.06] * 2)
    assert "the training data's step of 0.02" in caplog.text
    assert predict(model, new).labels.tolist() == ["up", "up"]
    with pytest.raises(InputError, match="another unit"):
        model.read(ramps(milliseconds=np.arange(20) * 20))
    with pytest.raises(MtscError, match="of 20 samples, and 'long' has 50"):
        model.read(ramps(long=np.arange(50) / 50))


def test_windows_keep_to_one_label_and_skip_pauses():
    labels = ["a"] * 10 + [None] * 3 + ["b"] * 12
    data = load(stream(labels, np.r_[0:19, 1000:1006]), window=4, step=2)
    assert (2 * data.X[:, 0, 0]).tolist() == [0, 2, 4, 6, 13, 15, 19, 21]
    assert "".join(data.y) == "aaaabbbb"
    assert data.ids[4] == "DataFrame[13:17]"
    assert np.unique(data.groups, return_counts=True)[1].tolist() == [4, 2, 2]
    assert not data.interpolated


def test_labels_do_not_place_the_windows_of_a_prediction():
    frame = stream(np.repeat(list("abab"), 25))
    model = fit(frame, "euclidean", window=10, step=5)
    labelled, bare = predict(model, frame), predict(model, frame.drop(columns="label"))
    assert len(bare.ids) == 19
    assert np.array_equal(labelled.probabilities, bare.probabilities)
    assert (labelled.scores["n_scored"], bare.scores) == (16, None)


@pytest.mark.parametrize("runs", ["ab", "abababab", "abaca"])
def test_overlapping_windows_never_straddle_a_split(monkeypatch, runs):
    splits, real = [], validation.predict_fold

    def watched(model, X, y, groups, kept, held):
        splits.append(np.intersect1d(X[kept, 0], X[held, 0]).size)
        return real(model, X, y, groups, kept, held)

    monkeypatch.setattr(validation, "predict_fold", watched)
    frame = stream(np.repeat(list(runs), 150))
    model = fitting.fit(frame, "euclidean,euclidean(normalise=true)", window=20, step=3)
    assert len(splits) >= 10
    assert not any(splits)
    assert model.report["n_cases"] == 44 * len(runs)


def test_drift_within_a_stretch_is_not_success():
    generator = np.random.default_rng(1)
    frame = stream(np.repeat(list("ab" * 20), 60)).drop(columns="at")
    frame["x"] += np.repeat(generator.normal(0, 50, 40), 60)
    assert not fit(frame, "euclidean", window=20, step=2).report["beats_baseline"]


def test_impossible_windows_are_refused():
    with pytest.raises(InputError, match=r"row 4: .*labels 'a' and 'b'.*--window"):
        load(stream(list("aaabbb")))
    with pytest.raises(MtscError, match="the longest stretch has 3"):
        load(stream(list("aaabbb")), window=4)
    with pytest.raises(MtscError, match="needs --window"):
        load(stream(list("aaabbb")), step=2)
    with pytest.raises(MtscError, match="larger --step"):
        load(stream(["a"] * 100_000), window=50_000, step=1)


def test_each_subject_is_a_recording_where_there_is_no_id():
    frame = stream(np.repeat(list("abab"), 30)).assign(subject=np.repeat(["ann", "bob"], 60))
    for options in ({}, {"id": "subject"}):
        data = load(frame, window=30, **options)
        assert data.ids.tolist() == ["ann[0:30]", "ann[30:60]", "bob[0:30]", "bob[30:60]"]
        assert data.groups.tolist() == ["ann", "ann", "bob", "bob"]
    with pytest.raises(InputError, match="'k' holds one whole number after another"):
        load(frame.assign(k=np.repeat([1, 2, 1, 2], 30)), window=30)
