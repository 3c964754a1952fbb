import numpy as np
import pytest

from mtsc_host import MtscError
from mtsc_host.kit.trees.forest import LEAF
from mtsc_shapelet import GRSFClassifier


@pytest.mark.parametrize("normalise", [False, True])
def test_prediction_equals_a_naive_walk_down_the_trees(profile, normalise):
    generator = np.random.default_rng(0)
    X, new = generator.normal(3, 5, (2, 20, 2, 30))
    model = GRSFClassifier(12, 20, normalise, random_state=0).fit(X, np.arange(20) % 3)
    forest, found, votes = model.forest_, model.found_, np.zeros((20, 3))
    for i, root in np.ndindex(20, 12):
        node = forest.roots[root]
        while (k := forest.feature[node]) != LEAF:
            channel, length = found.channels[k], model.shapelets_.lengths[k]
            shapelet = X[found.cases[k], channel, found.offsets[k] :][:length]
            distance = np.sqrt(profile(shapelet, new[i, channel], normalise).min())
            distance /= 1 if normalise else X[:, channel].std()
            node = forest.link[node] + (distance > forest.threshold[node])
        votes[i] += np.vstack([np.eye(3), forest.mixed])[forest.link[node]]
    np.testing.assert_allclose(model.predict_proba(new), votes / 12, atol=1e-6)


def test_shapelets_are_drawn_from_all_lengths_offsets_and_channels():
    X = np.random.default_rng(0).normal(size=(60, 3, 6))
    model = GRSFClassifier(300, 1, random_state=0).fit(X, np.arange(60) % 2)
    lengths, found = model.shapelets_.lengths, model.found_
    assert np.bincount(lengths)[2:] / len(lengths) == pytest.approx([0.2] * 5, abs=0.03)
    assert np.bincount(found.channels) / len(lengths) == pytest.approx([1 / 3] * 3, abs=0.03)
    assert set(found.offsets[lengths == 2]) == {0, 1, 2, 3, 4}


def test_level_counts_only_in_raw_distances():
    y = np.arange(120) % 2
    X = np.random.default_rng(0).normal(size=(120, 1, 30)) + 3 * y[:, None, None]
    raw, normalised = (
        GRSFClassifier(20, 10, flag, 0).fit(X[:40], y[:40]) for flag in (False, True)
    )
    assert normalised.score(X[40:], y[40:]) < 0.7 < 0.95 < raw.score(X[40:], y[40:])


def test_out_of_bag_estimates_keep_groups_together():
    generator, groups = np.random.default_rng(0), np.arange(240) % 60
    X = generator.normal(size=(60, 1, 20))[groups] + generator.normal(0, 0.01, (240, 1, 20))
    model, y = GRSFClassifier(30, random_state=0), groups % 2
    apart, together = (
        np.mean(model.fit_held_out(X, y, given).argmax(axis=1) == y) for given in (None, groups)
    )
    assert together < 0.7 < 0.9 < apart
    with pytest.raises(MtscError, match="one group"):
        model.fit_held_out(X, y, np.zeros(240))
