import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtsc_shapelet.distance import cut, distance_of, match_one, nearest, pack, raw_scaling


def awkward(length, kind, generator):
    values = generator.normal(size=length)
    if kind == "flat stretches":
        return np.repeat(values, 9)[:length]
    if kind == "a huge step":
        return values + 1e9 * (np.arange(length) > length // 2)
    return {"noise": values, "walk": values.cumsum() + 1e9, "tiny": values * 1e-30}[kind]


KINDS = st.sampled_from(["noise", "walk", "tiny", "flat stretches", "a huge step"])


def check(cases, normalised, generator, profile):
    longest = max(case.shape[1] for case in cases)
    rows = pack(cases, longest, normalised)
    sources = generator.integers(len(cases), size=9)
    lengths = generator.integers(1, rows.lengths[sources] + 1)
    offsets = generator.integers(rows.lengths[sources] - lengths + 1)
    shapelets = cut(rows, sources, offsets, lengths, normalised)
    targets = generator.permutation(len(cases))
    distances, places = nearest(rows, targets, shapelets, np.arange(9), normalised)
    for k in range(9):
        shapelet = cases[sources[k]][0, offsets[k] :][: lengths[k]]
        for i, target in enumerate(targets):
            expected = profile(shapelet, cases[target][0], normalised)
            close = pytest.approx(expected.min(), rel=1e-4, abs=1e-4)
            assert distances[k, i] == close
            assert expected[places[k, i]] == close
            # Alone, the same bits: no result depends on the other shapelets or series.
            alone = np.empty(1, np.int64)
            match_one(*rows, targets[i : i + 1], shapelets.one(k), normalised, alone)
            assert distance_of(alone[0]) == distances[k, i]


@given(st.lists(st.tuples(st.integers(1, 150), KINDS), min_size=1, max_size=6), st.integers(0, 99))
def test_the_normalised_distance_equals_its_naive_twin(profile, shapes, seed):
    generator = np.random.default_rng(seed)
    check([awkward(*shape, generator)[None] for shape in shapes], True, generator, profile)


@given(st.lists(st.integers(1, 150), min_size=1, max_size=6), st.integers(0, 99))
def test_the_raw_distance_equals_its_naive_twin(profile, lengths, seed):
    generator = np.random.default_rng(seed)
    cases = [awkward(length, "flat stretches", generator)[None] for length in lengths]
    check(cases, False, generator, profile)


def test_long_series_keep_their_precision(profile):
    generator = np.random.default_rng(0)
    check(
        [awkward(1500, kind, generator)[None] for kind in ("walk", "noise")],
        True,
        generator,
        profile,
    )


def test_flat_is_at_0_from_flat_and_at_1_from_all_else():
    rounded = np.array([0.3, 0.1 + 0.2] * 4)
    rows = pack(np.stack([np.full(8, 1e9), rounded, np.arange(8.0)])[:, None], 8, True)
    shapelets = cut(rows, np.array([0, 2]), np.array([0, 0]), np.array([5, 5]), True)
    distances, _ = nearest(rows, np.arange(3), shapelets, np.arange(2), True)
    np.testing.assert_allclose(distances, [[0, 0, 1], [1, 1, 0]], atol=1e-6)


def test_a_large_offset_and_a_wild_value_cost_raw_distances_nothing(profile):
    X = np.random.default_rng(0).normal(size=(3, 1, 40)) + 1e9
    X[2, 0, 7] = 1e18
    scaling = raw_scaling(X)
    rows = pack(scaling.apply(X), 40, False)
    shapelets = cut(rows, np.array([0]), np.array([5]), np.array([12]), False)
    distances, _ = nearest(rows, np.arange(3), shapelets, np.array([0]), False)
    expected = [profile(X[0, 0, 5:17], case[0], False).min() for case in X]
    np.testing.assert_allclose(distances[0] * scaling.spread**2, expected, rtol=1e-4)
