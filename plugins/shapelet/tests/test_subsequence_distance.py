import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtsc_host.kit.vector import aligned_zeros
from mtsc_shapelet import fft, screening
from mtsc_shapelet.distance import cut, nearest, pack, raw_scaling
from mtsc_shapelet.strips import distance_of, match_one


def awkward(length, kind, generator):
    values = generator.normal(size=length)
    if kind == "flat stretches":
        return np.repeat(values, 9)[:length]
    if kind == "a long silence":
        return values * (np.arange(length) < length // 3)
    if kind == "a huge step":
        return values + 1e9 * (np.arange(length) > length // 2)
    return {"noise": values, "walk": values.cumsum() + 1e9, "tiny": values * 1e-30}[kind]


KINDS = st.sampled_from(["noise", "walk", "tiny", "flat stretches", "a huge step"])


def check(cases, normalised, generator, profile, count=9):
    longest = max(case.shape[1] for case in cases)
    rows = pack(cases, longest, normalised)
    sources = generator.integers(len(cases), size=count)
    lengths = generator.integers(1, rows.lengths[sources] + 1)
    offsets = generator.integers(rows.lengths[sources] - lengths + 1)
    shapelets = cut(rows, sources, offsets, lengths, normalised)
    targets = generator.permutation(len(cases))
    distances, places = nearest(rows, targets, shapelets, np.arange(count), normalised)
    for k in range(count):
        shapelet = cases[sources[k]][0, offsets[k] :][: lengths[k]]
        for i, target in enumerate(targets):
            expected = profile(shapelet, cases[target][0], normalised)
            close = pytest.approx(expected.min(), rel=1e-4, abs=1e-4)
            assert distances[k, i] == close
            assert expected[places[k, i]] == close
            alone = np.empty(1, np.int64)
            match_one(*rows, targets[i : i + 1], shapelets.one(k), normalised, alone)
            assert distance_of(alone[0]) == pytest.approx(
                distances[k, i], abs=1e-3 * (longest > 400)
            )
    for i in range(len(targets)):
        alone = nearest(rows, targets[i : i + 1], shapelets, np.arange(count), normalised)[0]
        np.testing.assert_array_equal(alone[:, 0], distances[:, i])


@given(st.lists(st.tuples(st.integers(1, 150), KINDS), min_size=1, max_size=6), st.integers(0, 99))
def test_the_normalised_distance_equals_its_naive_twin(profile, shapes, seed):
    generator = np.random.default_rng(seed)
    check([awkward(*shape, generator)[None] for shape in shapes], True, generator, profile)


@given(st.lists(st.integers(1, 150), min_size=1, max_size=6), st.integers(0, 99))
def test_the_raw_distance_equals_its_naive_twin(profile, lengths, seed):
    generator = np.random.default_rng(seed)
    cases = [awkward(length, "flat stretches", generator)[None] for length in lengths]
    check(cases, False, generator, profile)


@pytest.mark.parametrize("kind", ["walk", "noise", "tiny", "a huge step", "a long silence"])
def test_long_series_equal_the_naive_twin_too(profile, kind):
    generator = np.random.default_rng(0)
    cases = [awkward(length, kind, generator)[None] for length in (1100, 512, 401, 60)]
    check([*cases, np.ones((1, 450))], True, generator, profile, count=50)


@pytest.mark.parametrize("normalised", [False, True])
@pytest.mark.parametrize("kind", ["walk", "noise", "tiny", "a huge step", "a long silence"])
def test_screening_changes_no_match_and_leaves_few_windows(kind, normalised):
    generator = np.random.default_rng(0)
    cases = [awkward(length, kind, generator)[None] for length in (2048, 1100, 2000, 900, 60)]
    cases += [np.ones((1, 1500)), np.sin(np.arange(1999) / 7)[None]]
    rows = pack(cases if normalised else raw_scaling(cases).apply(cases), 2048, normalised)
    screen, targets = screening.Screen.for_length(2048), np.arange(len(cases))
    direct, screened = np.empty((2, len(cases)), np.int64)
    for source in [0, 1, 2, 5, 6] * 6:
        length = generator.integers(2, rows.lengths[source] + 1, size=1)
        offset = generator.integers(rows.lengths[source] - length + 1)
        shapelet = cut(rows, np.array([source]), offset, length, normalised).values
        match_one(*rows, targets, shapelet, normalised, direct)
        measured = screening.match_screened(*rows, targets, shapelet, normalised, screen, screened)
        np.testing.assert_array_equal(screened, direct)
        if kind == "noise" and source < 3:
            assert measured <= 2 * 64 * len(cases) + 1500 + 1999


@pytest.mark.parametrize("size", [2, 4, 8, 128, 256, 512, 1024, 8192])
def test_the_transform_equals_numpys(size):
    values = np.random.default_rng(0).normal(size=(size, 32))
    work, (order, roots) = aligned_zeros((size, 32)), fft.plan(size)
    work[order] = values
    fft.transform(work, roots)
    expected = np.fft.ifft(values[:, :16] + 1j * values[:, 16:], axis=0, norm="forward")
    np.testing.assert_allclose(work[:, :16] + 1j * work[:, 16:], expected, atol=3e-6 * size**0.5)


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
