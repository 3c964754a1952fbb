import itertools
import time

import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.pipeline import make_pipeline

from mtsc_host import MtscError
from mtsc_host.kit.deadline import Deadline
from mtsc_host.testing import easy_problem
from mtsc_shapelet import (
    RotationForestClassifier,
    ShapeletTransformClassifier,
    ShapeletTransformer,
    STCClassifier,
)
from mtsc_shapelet.distance import pack
from mtsc_shapelet.search import draw_candidates, score_candidates, select


def naive_gain(distances, inside):
    def bits(side):
        return len(side) * entropy(np.bincount(side), base=2)

    cuts = np.unique(distances)[:-1]
    left = [bits(inside[distances <= cut]) + bits(inside[distances > cut]) for cut in cuts]
    return (bits(inside) - min(left)) / len(inside)


def test_gains_equal_their_naive_twin(profile):
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(11, 2, 20)), np.arange(11) % 3
    rows = pack(X, 20, True)
    candidates = draw_candidates(40, rows.lengths, y, 20, generator)
    scores = score_candidates(candidates, rows, y, Deadline(None), 1)
    for gain, gap, row, offset, length in zip(*scores, *candidates, strict=True):
        case, channel = divmod(row, 2)
        shapelet = X[case, channel, offset : offset + length]
        distances = np.array([profile(shapelet, x, True).min() for x in X[:, channel]])
        inside = y == y[case]
        assert gain == pytest.approx(naive_gain(distances, inside), abs=1e-5)
        assert gap == pytest.approx(distances[~inside].mean() - distances[inside].mean(), abs=1e-5)


def test_a_budget_that_covers_every_window_takes_each_once():
    lengths = np.array([2, 5, 7])
    every = [(0, 0, 2)] + [
        (row, offset, length)
        for row in (1, 2)
        for length in range(3, 7)
        for offset in range(lengths[row] - length + 1)
    ]
    drawn = draw_candidates(len(every), lengths, np.array([0, 1, 1]), 6, np.random.default_rng(0))
    assert sorted(zip(*drawn, strict=True)) == sorted(every)


def test_a_small_budget_reaches_every_class():
    y = np.repeat([0, 1, 2], [50, 3, 3])
    drawn = draw_candidates(6, np.full(56, 30), y, 30, np.random.default_rng(0))
    assert np.bincount(y[drawn.rows]).tolist() == [2, 2, 2]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_selection_equals_its_naive_twin(n_classes):
    generator = np.random.default_rng(0)
    y, rows = np.arange(6) % n_classes, pack(np.zeros((6, 2, 25)), 25, True)
    candidates = draw_candidates(300, rows.lengths, y, 25, generator)
    gains = generator.integers(5, size=len(candidates.rows)) / 8
    gaps = generator.random(len(gains))
    points = [{(r, t) for t in range(o, o + n)} for r, o, n in zip(*candidates, strict=True)]
    labels, kept = y[candidates.rows // 2], []
    for k in sorted(np.flatnonzero(gains), key=lambda k: (-gains[k], -gaps[k])):
        room = len(kept) < 20 if n_classes == 2 else sum(labels[kept] == labels[k]) < 6
        if room and not any(points[k] & points[other] for other in kept):
            kept.append(k)
    assert select(candidates, gains, gaps, rows, y, 20).tolist() == kept


def test_the_transform_is_the_distance_to_each_shapelets_source(profile):
    X, y = easy_problem(9, seed=0)
    transformer = ShapeletTransformer(200, 12, random_state=0).fit(X, y)
    new = easy_problem(70, seed=1)[0]
    found, table = transformer.found_, transformer.transform(new)
    assert table.shape == (70, 12)
    for k, length in enumerate(transformer.shapelets_.lengths):
        shapelet = X[found.cases[k], found.channels[k], found.offsets[k] :][:length]
        expected = [profile(shapelet, x, True).min() for x in new[:, found.channels[k]]]
        np.testing.assert_allclose(table[:, k], expected, atol=1e-5)


def test_the_transform_and_the_forest_make_a_pipeline():
    steps = ShapeletTransformer(200, random_state=0), RotationForestClassifier(10, random_state=0)
    pipeline = make_pipeline(*steps).fit(*easy_problem(24, seed=0))
    assert pipeline.score(*easy_problem(30, seed=1)) > 0.9
    with pytest.raises(MtscError, match="at least two classes"):
        ShapeletTransformer().fit(easy_problem(6, seed=0)[0])


def test_without_a_useful_shapelet_the_priors_are_the_answer():
    X = np.arange(4.0)[:, None, None] * np.ones((4, 1, 10))
    model = ShapeletTransformClassifier(50).fit(X, list("aaab"))
    np.testing.assert_allclose(model.predict_proba(X[:1]), [[0.75, 0.25]])
    assert model.best_shapelets() == []


def test_a_time_limit_cuts_the_search_and_the_forest_and_is_recorded(monkeypatch):
    X, y = easy_problem(24, seed=0)
    assert STCClassifier(300, n_trees=30, time_limit=1e6).fit(X, y).notes_.keys() == {"shapelets"}
    monkeypatch.setattr(time, "monotonic", itertools.count().__next__)
    model = STCClassifier(time_limit=0, random_state=0).fit(X, y)
    assert np.max(model.notes_["candidates_within_time_limit"]) < 2000
    assert 5 <= np.max(model.notes_["trees_within_time_limit"]) < 50
    assert model.score(*easy_problem(30, seed=1)) > 0.9
