import numpy as np
import pytest
from scipy.stats import entropy, rankdata

from mtsc_host.kit.bitonic import merge_keys, room_for, sort_keys
from mtsc_host.kit.trees.c45 import grow_c45
from mtsc_host.kit.trees.growth import Growth, as_table, whole_table
from mtsc_host.kit.trees.ranked import RankedCuts, find_ranked_cuts, rank_table


def in_room(rows, count):
    """With a row of -7 after the room that `count` keys may use."""
    keys = np.full((room_for(count) + 1, 16), -7, rows.dtype)
    keys[: len(rows)] = rows
    return keys


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_sorting_equals_numpys(dtype):
    generator, limits = np.random.default_rng(0), np.iinfo(dtype)
    for count in [*range(1, 270), 1025, 3000]:
        rows = generator.integers(limits.min, limits.max, (count, 16), dtype)
        rows[:, 0] %= 3
        keys = in_room(rows, count)
        sort_keys(keys.ravel(), count)
        np.testing.assert_array_equal(keys[:count], np.sort(rows, axis=0))
        assert (keys[-1] == -7).all()


def test_merging_equals_sorting():
    generator = np.random.default_rng(0)
    for sizes in np.geomspace(1, 1500, 40).astype(int)[generator.integers(40, size=(200, 2))]:
        runs = [np.sort(generator.integers(-99, 99, (n, 16), np.int32), axis=0) for n in sizes]
        keys = in_room(runs[0], int(sizes.sum()))
        merge_keys(keys.ravel(), sizes[0], runs[1].ravel(), sizes[1])
        np.testing.assert_array_equal(keys[: sizes.sum()], np.sort(np.vstack(runs), axis=0))
        assert (keys[-1] == -7).all()


def test_ranks_tell_apart_every_float_and_no_two_zeros():
    columns = np.random.default_rng(0).normal(size=(16, 100)).astype(np.float32)
    columns[0, :8] = 0.0, -0.0, 1e-45, -1e-45, 3e38, -3e38, 1, np.nextafter(np.float32(1), 2)
    columns[1] = columns[1].round()
    expected = rankdata(columns, "dense", axis=1) - 1
    np.testing.assert_array_equal(rank_table(as_table(columns))[0].T, expected)


@pytest.mark.parametrize(
    "sizes", [[2, 3], [9, 1, 4], [40, 45], [3, 90, 1, 20, 70], [11] * 20, [900, 30, 400, 200]]
)
def test_cuts_equal_those_found_by_counting(sizes):
    generator, y = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    columns = (generator.normal(size=(32, len(y))) + y % 3).astype(np.float32)
    columns[::2] = columns[::2].round(1)
    table = as_table(columns)
    growth = Growth.start(y, len(sizes), whole_table(table))
    cuts = RankedCuts.empty(growth)
    find_ranked_cuts(rank_table(table), growth.cases, np.cumsum([0, *sizes]), 2, cuts)
    for feature, values in enumerate(columns):
        order = np.argsort(values)
        n_left = np.flatnonzero(np.diff(values[order])) + 1
        n_left = n_left[(n_left >= 2) & (n_left <= len(y) - 2)]
        left = np.eye(len(sizes))[y[order]].cumsum(axis=0)[n_left - 1]
        after = sum(s.sum(axis=1) * entropy(s, base=2, axis=1) for s in (left, sizes - left))
        gains = entropy(sizes, base=2) - after / len(y)
        assert cuts.n_cuts[feature] == len(n_left)
        assert cuts.gain[feature] == pytest.approx(gains.max(), abs=2e-6)
        assert cuts.n_left[feature] == n_left[np.argmax(gains > gains.max() - 1e-9)]
        assert np.sum(values <= np.unique(values)[cuts.rank[feature]]) == cuts.n_left[feature]


def test_more_cases_than_there_are_ranks():
    values = np.random.default_rng(0).permutation(70_000).astype(np.float32)
    table, y = as_table(values[None]), (values >= 68_000).astype(np.int64)
    forest = grow_c45(Growth.start(y, 2, whole_table(table)), table).forest()
    assert forest.threshold.tolist() == [67_999.5, 0, 0]
    naming = np.log2(35_000) / 70_000
    assert forest.gain[0] == pytest.approx(entropy([68, 2], base=2) - naming, abs=1e-6)
