import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from mtsc_dictionary.sfa import Fourier, distinct_depth, equal_depth, equal_width
from mtsc_dictionary.windows import Rows

SETTINGS = [
    Fourier(window, letters, lowest, scaled)
    for window, letters in [(1, 8), (2, 2), (5, 16), (12, 7), (23, 16)]
    for lowest in (0, 1)
    for scaled in (False, True)
]


@pytest.fixture
def cases():
    generator = np.random.default_rng(0)
    cases = [generator.normal(size=(1, length)).cumsum(axis=1) for length in (23, 60, 47, 24)]
    cases[1][0, 10:40] = 0.7
    cases[1][0, 5] = 1e4
    return cases


@pytest.mark.parametrize("fourier", SETTINGS, ids=str)
@pytest.mark.parametrize("cover_end", [False, True])
def test_the_sample_is_the_disjoint_windows(fourier, cover_end, cases, naive_fourier):
    window, expected = fourier.window, []
    for (points,) in cases:
        firsts = list(range(0, len(points) - window + 1, window))
        firsts += [len(points) - window] if cover_end and len(points) % window else []
        expected += [naive_fourier(points[t : t + window], *fourier[1:]) for t in firsts]
    sample = fourier.sample(Rows.of_channel(cases, 0, window), cover_end)
    assert sample == pytest.approx(np.sort(np.round(expected, 2).T), abs=1e-9)


@pytest.mark.parametrize("fourier", SETTINGS, ids=str)
@pytest.mark.parametrize("binning", [equal_depth, distinct_depth, equal_width])
def test_words_match_a_transform_of_each_window(fourier, binning, cases, naive_fourier):
    rows = Rows.of_channel(cases, 0, fourier.window)
    cuts = binning(fourier.sample(rows, True), 4)
    windows = np.vstack([sliding_window_view(case[0], fourier.window) for case in cases])
    values = np.array([naive_fourier(points, *fourier[1:]) for points in windows])
    letters = (values[:, :, None] > cuts).sum(axis=2)
    assert fourier.words(rows, cuts).tolist() == (letters @ 4 ** np.arange(len(cuts))).tolist()


def test_each_binning_places_its_cuts():
    sample = np.array([[0, 0, 0, 0, 0, 0, 1, 2, 3, 8.0]])
    assert equal_depth(sample, 4)[0] == pytest.approx([0, 0, 2], abs=1e-8)
    assert distinct_depth(sample, 4)[0] == pytest.approx([0, 1, 3], abs=1e-8)
    assert equal_width(sample, 4)[0] == pytest.approx([2, 4, 6], abs=1e-8)
    assert distinct_depth(np.ones((1, 8)), 4)[0] == pytest.approx([1, np.inf, np.inf])
    assert equal_depth(sample, 4)[0, 2] > 2 > equal_width(sample, 4)[0, 0]


def test_flat_windows_give_one_word_whatever_came_before(cases):
    fourier, rows = Fourier(12, 16, 1, True), Rows.of(cases[1])
    words = fourier.words(rows, equal_depth(np.zeros((16, 4)), 4))
    assert not words[10:29].any()
    assert words[:9].all()
