from itertools import product

import numpy as np
from numba import njit

from mtsc_host.kit.rows import LANES, log2, merge_rows, row, set_row, sort_rows


def test_sorting_matches_numpy_at_every_size():
    generator = np.random.default_rng(0)
    for count in [*range(70), 129, 1000]:
        values = generator.integers(count + 1, size=(count + 5, LANES)).astype(np.float32)
        keys, payload = values.ravel().copy(), -values.ravel()
        sort_rows(keys, count, payload)
        values[:count].sort(axis=0)
        np.testing.assert_array_equal(keys, values.ravel())
        np.testing.assert_array_equal(payload, -keys)


def test_merging_matches_numpy_at_every_pair_of_sizes():
    generator = np.random.default_rng(0)
    for lower, upper in product([*range(1, 20), 33, 65, 300], repeat=2):
        values = generator.integers(99, size=(lower + upper + 4, LANES)).astype(np.float32)
        low, middle, high = 2, 2 + lower, 2 + lower + upper
        values[low:middle].sort(axis=0)
        values[middle:high].sort(axis=0)
        keys, payload = values.copy(), -values
        merge_rows(keys, low, middle, high, payload)
        values[low:high].sort(axis=0)
        np.testing.assert_array_equal(keys, values)
        np.testing.assert_array_equal(payload, -keys)


def test_log2_matches_numpy():
    @njit
    def kernel(values):
        for index in range(len(values)):
            set_row(values, index, log2(row(values, index)))

    values = np.geomspace(1e-30, 1e30, 4000, dtype=np.float32).reshape(-1, LANES)
    expected = np.log2(values, dtype=float)
    kernel(values)
    np.testing.assert_allclose(values, expected, rtol=2e-7, atol=2e-7)
