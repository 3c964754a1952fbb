"""The schedule, time limits, checkpoints, devices, and torch's global state."""

import contextlib
import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from mtsc_deep import (
    InceptionTimeClassifier,
    ResNetClassifier,
    TapNetClassifier,
    checkpoint,
    network,
    training,
)
from mtsc_deep.resnet import ResNet
from mtsc_deep.runtime import CPU, choose_device, settled
from mtsc_host import progress
from mtsc_host.errors import MtscError
from mtsc_host.kit.deadline import Deadline
from mtsc_host.testing import easy_problem

X, Y = easy_problem(9, seed=0, length=16)


def small(**settings):
    """Three steps an epoch, the last of them short."""
    defaults = {"n_networks": 2, "n_epochs": 3, "batch_size": 4, "random_state": 0, "device": "cpu"}
    return InceptionTimeClassifier(**defaults | settings)


@pytest.fixture(scope="module")
def reference():
    return small().fit(X, Y)


def assert_same(model, reference):
    np.testing.assert_array_equal(model.loss_history_, reference.loss_history_)
    np.testing.assert_array_equal(model.predict_proba(X), reference.predict_proba(X))


def scripted(losses, **settings):
    """A training whose epochs have these losses. Its weights count the epochs."""
    recipe = training.Recipe(len(losses[0]), len(losses), 1, 1e-3, 1e-4, 1e-7, **settings)
    state = training.Training(ResNet(1, 2), torch.zeros(1, 1, 1), torch.zeros(1), recipe, 0, 1)
    state.adam, state.best = state.adam._replace(weights=state.best[:, :1] * 0), state.best[:, :1]
    rates = []
    while not state.finished:
        state.adam.weights.add_(1)
        state.loss_sums += torch.tensor(losses[len(rates)])
        state._end_epoch()
        rates.append(state.adam.rates.tolist())
    return state, np.array(rates)


def test_each_member_has_its_own_rate_and_its_own_best_epoch():
    # The first member's gains never add up to the margin. The second improves until epoch 101.
    losses = [[0.1 - 1e-7 * epoch, 1 + abs(epoch - 100) / 100] for epoch in range(260)]
    state, rates = scripted(losses)
    halved = [list(np.flatnonzero(np.diff(member)) + 2) for member in rates.T]
    assert halved == [[51, 101, 151, 201], [151, 201, 251]]
    np.testing.assert_allclose(rates[-1], [1e-4, 1.25e-4])
    assert state.weights[:, 0].tolist() == [260, 101]


@pytest.mark.parametrize("third", [2.5, 2.0])
def test_tapnets_rule_stops_when_the_loss_rises_or_stalls(third):
    state, _ = scripted([[3.0], [2.0], [third], [1.0]], least_gain=1e-9)
    assert state.losses.shape == (1, 3)


def test_the_published_settings_are_the_defaults():
    assert [ResNetClassifier()._recipe(n).batch_size for n in (5, 40, 159, 900)] == [1, 4, 15, 16]
    assert ResNetClassifier()._recipe(900) == training.Recipe(1, 1500, 16, 1e-3, 1e-4, 1e-7)
    assert InceptionTimeClassifier()._recipe(900) == training.Recipe(5, 1500, 64, 1e-3, 1e-4, 1e-7)
    tapnet = training.Recipe(1, 3000, 900, 1e-5, 1e-5, 1e-8, weight_decay=1e-3, least_gain=1e-9)
    assert TapNetClassifier()._recipe(900) == tapnet


def test_an_epoch_shows_each_member_every_case_once_in_a_new_order():
    recipe = training.Recipe(2, 2, 4, 1e-3, 1e-4, 1e-7)
    state = training.Training(ResNet(1, 2), torch.zeros(9, 1, 1), torch.zeros(9), recipe, 0, 1)
    orders = torch.cat(list(itertools.islice(state._batches(0), 6)), dim=1).reshape(4, 9).tolist()
    assert all(sorted(order) == list(range(9)) for order in orders)
    assert len(set(map(tuple, orders))) == 4


def test_after_one_step_the_statistics_are_already_the_training_sets():
    model = small(n_networks=1, n_epochs=1, batch_size=64).fit(X, Y)
    weights = {name: torch.from_numpy(values[0]) for name, values in model.weights_.items()}
    with settled(CPU, gradients=False):
        layers = model._network().layers(weights, CPU, compiled=False)
        in_training = model._network().logits(layers, torch.from_numpy(model._scaled(X)))
    np.testing.assert_allclose(model.logits(X), in_training, atol=1e-4)


def test_progress_shows_the_loss(monkeypatch, reference):
    notes, totals = [], []

    def task(description, total):
        totals.append(total)
        return contextlib.nullcontext(lambda steps=1, note="": notes.extend([note] * steps))

    monkeypatch.setattr(progress, "task", task)
    small().fit(X, Y)
    assert totals == [len(notes)] == [9]
    assert notes[-1] == f"epoch 3, loss {reference.loss_history_[:, -1].mean():.4g}"


@pytest.mark.parametrize(
    "model",
    [
        small(learning_rate=1e4),
        small(learning_rate=1e30, n_epochs=1, batch_size=64),
        TapNetClassifier(learning_rate=1e30, n_epochs=3, random_state=0),
    ],
)
def test_a_diverging_loss_is_an_error(model):
    with pytest.raises(MtscError, match=r"diverged.*learning_rate"):
        model.fit(X, Y)


def test_a_time_limit_stops_the_fit_and_is_noted(reference):
    model = small(n_epochs=10**9, time_limit=0).fit(X, Y)
    assert model.notes_["stopped_by_time_limit"]
    assert np.isfinite(model.predict_proba(X)).all()
    assert_same(unbound := small(time_limit=1e6).fit(X, Y), reference)
    assert "stopped_by_time_limit" not in unbound.notes_


def test_a_fit_cut_off_at_every_step_resumes_to_the_same_model(tmp_path, reference):
    for _ in range(8):
        assert (
            small(time_limit=0, checkpoint_dir=tmp_path).fit(X, Y).notes_["stopped_by_time_limit"]
        )
    model = small(time_limit=0, checkpoint_dir=tmp_path).fit(X, Y)
    assert_same(model, reference)
    assert model.notes_ == {"epochs": 3, "device": "cpu", "resumed_at_epoch": 2}
    assert not list(tmp_path.iterdir())


def test_a_killed_fit_resumes(tmp_path, monkeypatch, reference):
    calls = itertools.count()

    def interrupt(self, fraction=1):
        if next(calls) == 4:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(Deadline, "share", interrupt)
    with pytest.raises(KeyboardInterrupt):
        small(checkpoint_dir=tmp_path).fit(X, Y)
    assert_same(model := small(checkpoint_dir=tmp_path, n_jobs=2).fit(X, Y), reference)
    assert model.notes_["resumed_at_epoch"] == 1


def test_a_fit_with_no_seed_resumes_with_the_same_channel_groups(tmp_path):
    model = TapNetClassifier(time_limit=0, checkpoint_dir=tmp_path)
    wide = np.tile(X, (1, 4, 1))
    groups = model.fit(wide, Y).channel_groups_
    np.testing.assert_array_equal(model.fit(wide, Y).channel_groups_, groups)
    assert [len(set(group)) for group in groups] == [5, 5, 5]
    assert model.notes_["epochs"] == 2


def test_another_fit_never_takes_a_checkpoint(tmp_path):
    fits = [({}, X, Y), ({}, -X, Y), ({}, X, Y[::-1]), ({"random_state": 1}, X, Y)]
    for settings, *data in [*fits, ({"learning_rate": 0.01}, X, Y)]:
        model = small(time_limit=0, checkpoint_dir=tmp_path, **settings).fit(*data)
        assert "resumed_at_epoch" not in model.notes_


def test_checkpoint_troubles_are_named(tmp_path, monkeypatch):
    model = small(time_limit=0, checkpoint_dir=tmp_path).fit(X, Y)
    (path,) = tmp_path.iterdir()
    whole = path.read_bytes()

    def disk_full(file, **state):
        file.write(b"PK")
        raise OSError("No space left")

    monkeypatch.setattr(np, "savez", disk_full)
    with pytest.warns(UserWarning, match="No space left"):
        model.fit(X, Y)
    assert [file.read_bytes() == whole for file in tmp_path.iterdir()] == [True]
    for damaged in (b"", b"text", whole[:1000], whole[:5000] + bytes(9) + whole[5009:]):
        path.write_bytes(damaged)
        with pytest.raises(MtscError, match=f"{path.name} cannot be read"):
            model.fit(X, Y)
    with pytest.raises(MtscError, match="cannot keep checkpoints"):
        small(checkpoint_dir=path).fit(X, Y)


def test_a_fit_too_large_to_keep_its_activations_gives_the_same_model(monkeypatch, reference):
    monkeypatch.setattr(network, "ACTIVATION_BUDGET", 0)
    assert_same(small(n_jobs=2).fit(X, Y), reference)


def test_torchs_global_state_neither_matters_nor_changes(reference):
    threads, generator = torch.get_num_threads(), torch.get_rng_state()
    torch.set_num_threads(3)
    torch.set_default_dtype(torch.float64)
    try:
        with torch.inference_mode(), torch.autocast("cpu"):
            assert_same(small(n_jobs=2).fit(X, Y), reference)
            TapNetClassifier(n_epochs=1).fit(X, Y).predict(X)
            assert torch.is_inference_mode_enabled()
        with ThreadPoolExecutor(2) as pool:
            for model in pool.map(lambda _: small().fit(X, Y), range(2)):
                assert_same(model, reference)
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(torch.get_num_threads).result() == torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(threads)
        torch.set_default_dtype(torch.float32)
    assert torch.equal(torch.get_rng_state(), generator)


def test_auto_takes_a_gpu_if_there_is_one(monkeypatch):
    for name, value in {"is_available": True, "device_count": 2, "current_device": 0}.items():
        monkeypatch.setattr(torch.cuda, name, lambda value=value: value)
    chosen = [str(choose_device(name, required=True)) for name in ("auto", "cuda:1", "cpu")]
    assert chosen == ["cuda:0", "cuda:1", "cpu"]
    with pytest.raises(MtscError, match="no such GPU"):
        choose_device("cuda:2", required=True)


def test_a_gpus_model_predicts_without_one(monkeypatch, reference):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    saved = pickle.dumps(reference)
    assert b"torch" not in saved
    model = pickle.loads(saved).set_params(device="cuda")
    assert_same(model, reference)
    with pytest.raises(MtscError, match="no such GPU"):
        model.fit(X, Y)


@pytest.mark.parametrize(
    "settings",
    [
        {"n_epochs": 0},
        {"n_networks": 1000},
        {"batch_size": 0.5},
        {"learning_rate": "fast"},
        {"device": "gpu"},
        {"time_limit": -1},
        {"checkpoint_dir": 7},
        {"per_channel_scale": "yes"},
    ],
)
def test_a_bad_parameter_is_named(settings):
    with pytest.raises(MtscError, match=f"{next(iter(settings))} must be"):
        small(**settings).fit(X, Y)
