import numpy as np
import pytest

from mtsc_host import MtscError


@pytest.mark.parametrize("asked", ["ensemble", "ensemble,other", "estimating,other,ensemble"])
def test_each_component_is_fitted_once(run, fits, asked):
    experiment = run(asked)
    assert fits() == ["Estimating 0", "Estimating 1", "Other 0", "Other 1"]
    assert (experiment.classifiers, experiment.failures) == (asked.split(","), [])
    assert run(asked).n_run == 0


def test_combined_files_equal_a_live_fit(run, read, fits):
    run("ensemble(unused=1)")
    with pytest.raises(FileNotFoundError):
        read("other", 0)
    run("ensemble", train_files=True)
    for k in (0, 1):
        combined, live = read("ensemble", k), read("ensemble(unused=1)", k)
        np.testing.assert_allclose(combined.probabilities, live.probabilities, atol=1e-14)
        assert combined.predicted.tolist() == live.predicted.tolist()
        parts = [read(name, k).fit_seconds for name in ("estimating", "other")]
        assert combined.fit_seconds == pytest.approx(sum(parts))
        assert read("ensemble", k, "train").true.tolist() == read("other", k, "train").true.tolist()


def test_finished_components_are_kept(run, fits, monkeypatch):
    monkeypatch.setenv("TOY_BREAK", "1")
    failures = {job.key: failure.message for job, failure in run("ensemble").failures}
    assert failures.keys() == {("other", "Toy", 1), ("ensemble", "Toy", 1)}
    assert failures["ensemble", "Toy", 1] == "its component other failed"
    fits()
    monkeypatch.delenv("TOY_BREAK")
    assert len(run("ensemble").scores("ensemble", "Toy")) == 2
    assert fits() == ["Other 1"]


def test_an_outdated_component_is_never_combined(run, monkeypatch):
    run("ensemble")
    monkeypatch.setenv("TOY_SHARPNESS", "2")
    with pytest.raises(MtscError, match=r"other__sharpness was 1\.0"):
        run("ensemble")
    monkeypatch.setenv("TOY_BREAK", "1")
    assert len(run("ensemble", overwrite=True).scores("ensemble", "Toy")) == 1
