"""What only a real GPU can check: its kernels, streams and graphs."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from mtsc_deep import InceptionTimeClassifier, ResNetClassifier, TapNetClassifier, network, steps
from mtsc_host.testing import easy_problem

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"),
    pytest.mark.filterwarnings("error::UserWarning"),
    pytest.mark.parametrize("kind", [ResNetClassifier, InceptionTimeClassifier, TapNetClassifier]),
]

X, Y = easy_problem(25, seed=0)
TEST_X, TEST_Y = easy_problem(21, seed=1)
#: These leave the loss far from zero, so that every step changes it.
NOISY_Y = np.random.default_rng(0).permutation(Y)


def fit(kind, y=NOISY_Y, **settings):
    return kind(**{"n_epochs": 8, "device": "cuda", "random_state": 0} | settings).fit(X, y)


def assert_same(model, reference):
    np.testing.assert_array_equal(model.loss_history_, reference.loss_history_)
    np.testing.assert_array_equal(model.predict_proba(TEST_X), reference.predict_proba(TEST_X))


def test_it_learns_and_its_model_agrees_on_the_cpu(kind):
    model = fit(kind, Y, n_epochs=20)
    assert model.score(TEST_X, TEST_Y) > 0.9
    on_gpu = model.predict_proba(TEST_X)
    on_cpu = model.set_params(device="cpu").predict_proba(TEST_X)
    np.testing.assert_allclose(on_cpu, on_gpu, atol=1e-3)


def test_graphs_streams_and_recomputing_change_no_bit(kind, monkeypatch):
    reference = fit(kind)
    monkeypatch.setattr(network, "ACTIVATION_BUDGET", 0)
    monkeypatch.delattr(steps, "Captured")
    assert_same(fit(kind), reference)


def test_a_fit_resumes_to_the_same_model(kind, tmp_path):
    assert fit(kind, time_limit=0, checkpoint_dir=tmp_path).notes_["stopped_by_time_limit"]
    assert_same(fit(kind, checkpoint_dir=tmp_path), fit(kind))


def test_fits_in_several_threads_agree(kind):
    with ThreadPoolExecutor(2) as pool:
        assert_same(*pool.map(fit, [kind, kind]))
