import subprocess
import sys

import numpy as np
import pytest
from scipy.special import softmax

from mtsc_host import BaseClassifier
from mtsc_host.errors import MtscError
from mtsc_host.kit.deadline import Deadline
from mtsc_host.kit.per_channel import PerChannelClassifier, cawpe_weights, weighted_vote
from mtsc_host.testing import check_classifier, easy_problem


class NearestMean(BaseClassifier):
    def __init__(self, random_state=None, n_jobs=1):
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X, y):
        self.means_ = np.stack([X[y == k, 0].mean(axis=0) for k in range(len(self.classes_))])
        self.spread_ = float(X.var(axis=0).sum()) or 1.0
        self.notes_ = {"same": 1, "seed": self.random_state}

    def _predict_proba(self, X):
        return softmax(-((X - self.means_) ** 2).sum(axis=2) / self.spread_, axis=1)


class Limited(NearestMean):
    def __init__(self, time_limit=None, random_state=None, n_jobs=1):
        super().__init__(random_state, n_jobs)
        self.time_limit = time_limit


@pytest.fixture
def mixed():
    """A useful channel, a noisy one and a constant one."""
    X, y = easy_problem(31, seed=0)
    noise = np.random.default_rng(0).normal(size=X[:, 0].shape)
    return np.stack([X[:, 0], noise, np.ones_like(noise)], axis=1), y


def test_the_rule():
    assert cawpe_weights([1, 0.5]) == pytest.approx([16 / 17, 1 / 17])
    assert cawpe_weights([0, 0]).tolist() == [0.5, 0.5]
    votes = weighted_vote([np.array([[1.0, 0], [0, 0]]), np.array([[0.0, 1], [0, 0]])], [6, 2])
    assert votes.tolist() == [[0.75, 0.25], [0.5, 0.5]]


def test_the_ensemble_keeps_the_contract():
    check_classifier(PerChannelClassifier(NearestMean(), "equal"))


def test_channels_are_weighted_by_held_out_accuracy(mixed):
    X, y = mixed
    model = PerChannelClassifier(NearestMean(), random_state=0).fit(X, y)
    assert model.channel_accuracies_[[0, 2]] == pytest.approx([1, 11 / 31])
    assert model.channel_accuracies_[1] < 0.6
    assert model.members_[2] is None
    parts = [model.members_[c].predict_proba(X[:, c]) for c in range(2)] + [model.priors_]
    expected = sum(a**4 * p for a, p in zip(model.channel_accuracies_, parts, strict=True))
    assert np.allclose(model.predict_proba(X), expected / expected.sum(axis=1, keepdims=True))
    assert model.notes_["same"] == 1
    assert len(set(model.notes_["seed"])) == 3


def test_equal_votes_need_no_estimate(mixed):
    model = PerChannelClassifier(NearestMean(), "equal").fit(*mixed)
    assert model.channel_accuracies_ is None
    assert model.channel_weights_ == pytest.approx([1 / 3] * 3)


def test_the_time_limit_is_shared(mixed):
    X, y = mixed
    model = PerChannelClassifier(Limited(), time_limit=3e6).fit(X[:, [0, 1, 0]], y)
    limits = [member.time_limit for member in model.members_]
    assert limits == pytest.approx([1e6, 1.5e6, 3e6], rel=0.01)
    with pytest.raises(MtscError, match="takes no time_limit"):
        PerChannelClassifier(NearestMean(), time_limit=5).fit(X, y)


def test_deadlines():
    assert Deadline(0).passed
    assert Deadline(0).share(0.5) == 0
    assert not Deadline(None).passed
    assert Deadline(None).share() is None
    with pytest.raises(MtscError, match="time_limit"):
        Deadline(-1)


def test_it_needs_no_numba():
    code = "import sys, mtsc_host.kit.per_channel; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
