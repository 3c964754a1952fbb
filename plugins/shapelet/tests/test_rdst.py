import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mtsc_host.testing import easy_problem
from mtsc_shapelet import RDSTClassifier, RDSTTransformer
from mtsc_shapelet.rdst import draw_sources


def each_shapelet(model, X, dilated_profile):
    """Its threshold, and a function from a case to its naive distances."""
    length, found = model.shapelets_.values.shape[2], model.found_
    for tile, first, count, dilation, normalised in model.shapelets_.layout():
        scale = (lambda case: case) if normalised else model.scaling_.apply
        for k in range(count):
            source = scale(X[found.cases[first + k]]), found.offsets[first + k]
            shape = *source, length, dilation, normalised
            yield (
                model.shapelets_.thresholds[tile:].flat[k],
                lambda case, shape=shape, scale=scale: dilated_profile(*shape, scale(case)),
            )


@settings(max_examples=25)
@given(
    lengths=st.lists(st.integers(1, 90), min_size=2, max_size=4),
    n_channels=st.integers(1, 3),
    offset=st.sampled_from([0, 1e9]),
    plateau=st.sampled_from([1, 15]),
)
@example(lengths=[70, 150, 203], n_channels=2, offset=0, plateau=1)
def test_features_equal_their_naive_twin(dilated_profile, lengths, n_channels, offset, plateau):
    generator = np.random.default_rng(sum(lengths))
    X = [generator.normal(size=(n_channels, n)).repeat(plateau, 1)[:, :n] + offset for n in lengths]
    model = RDSTTransformer(90, random_state=0).fit(X)
    features = model.transform(X).reshape(len(X), -1, 3)
    for k, (threshold, distances_to) in enumerate(each_shapelet(model, X, dilated_profile)):
        for case, (least, place, close) in zip(X, features[:, k], strict=True):
            expected = distances_to(case)
            assert [least, expected[int(place)]] == pytest.approx([expected.min()] * 2, abs=1e-4)
            assert sum(expected < threshold - 1e-4) <= close <= sum(expected < threshold + 1e-4)


def test_thresholds_come_from_the_other_case_of_the_class(dilated_profile):
    X, shares = np.random.default_rng(0).normal(size=(5, 2, 120)), []
    model = RDSTTransformer(200, random_state=0).fit(X, [0, 1, 0, 1, 2])
    shapelets = each_shapelet(model, X, dilated_profile)
    for case, (threshold, distances_to) in zip(model.found_.cases, shapelets, strict=True):
        low, high = np.percentile(distances_to(X[[2, 3, 0, 1, 4][case]]), [5, 10])
        shares.append((threshold - low) / (high - low))
    assert np.percentile(shares, [0, 50, 100]) == pytest.approx([0, 0.5, 1], abs=0.08)


def test_dilations_are_log_uniform_and_most_shapelets_are_normalised():
    X = np.random.default_rng(0).normal(size=(400, 1, 101))
    shapelets = RDSTTransformer(4000, random_state=0).fit(X).shapelets_
    shares = np.bincount(shapelets.dilations, shapelets.counts)[1:] / 4000
    assert shares == pytest.approx(np.diff(np.log10(np.arange(1, 11))), abs=0.02)
    assert shapelets.counts[shapelets.normalised].sum() == pytest.approx(3200, abs=80)


def test_sources_share_few_points_and_fill_the_room():
    lengths = np.array([60, 5, 41])
    drawn = set(zip(*draw_sources(lengths, 11, 2, 1000, np.random.default_rng(0)), strict=True))
    for case, start in [(0, start) for start in range(40)] + [(2, start) for start in range(21)]:
        near = {(case, start + 2 * j) for j in range(-5, 6)} & drawn
        assert near == {(case, start)} if (case, start) in drawn else near
    assert all(start + 20 < lengths[case] for case, start in drawn)


def test_the_classifier_is_the_transform_under_scikit_learns_ridge():
    (X, y), (test_X, _) = easy_problem(45, seed=0), easy_problem(90, seed=1)
    noise = np.random.default_rng(0).normal(0, 1.5, test_X.shape)
    X, test_X = X + noise[:45], test_X + noise[::-1]
    ridge = RidgeClassifierCV(alphas=np.logspace(-4, 4, 20))
    twin = make_pipeline(RDSTTransformer(100, random_state=1), StandardScaler(), ridge).fit(X, y)
    model = RDSTClassifier(100, random_state=1).fit(X, y)
    np.testing.assert_array_equal(model.predict(test_X), twin.predict(test_X))


def test_the_first_of_equal_windows_is_reported_in_either_layout():
    # Whole numbers repeat exactly, and the period is no multiple of the lanes.
    X = np.tile(np.random.default_rng(0).integers(9, size=(2, 1, 7)), 40).astype(float)
    model = RDSTTransformer(200, random_state=0).fit(X)
    assert {0, 1} <= set(model.shapelets_.counts // 25)
    assert model.transform(X)[:, 1::3].max() == 6
