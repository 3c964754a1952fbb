from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mtsc_host.compare.significance import average_ranks, cliques, holm, t_test, wilcoxon


@given(st.lists(st.integers(-4, 4), min_size=1, max_size=9))
def test_wilcoxon_counts_every_choice_of_signs(numbers):
    d = np.array(numbers, dtype=float)
    kept = d[d != 0]
    ranks = stats.rankdata(np.abs(kept))
    sums = [abs(np.dot(signs, ranks)) for signs in product((-1, 1), repeat=len(kept))]
    expected = np.mean(np.array(sums) >= abs(np.sign(kept) @ ranks))
    # The same differences, with rounding errors that must not break their ties.
    noisy = (d / 10 + np.arange(len(d))) - np.arange(len(d))
    assert wilcoxon(noisy, np.full(len(d), 9.0)) == pytest.approx(expected)


@pytest.mark.parametrize(("n", "method"), [(26, "exact"), (50, "exact"), (300, "approx")])
def test_the_tests_agree_with_scipy(n, method):
    d = np.random.default_rng(n).normal(0.2, size=n)
    d = d.round(1) if method == "approx" else d
    assert wilcoxon(d, np.ones(n)) == pytest.approx(stats.wilcoxon(d, method=method).pvalue)
    assert t_test(d) == pytest.approx(stats.ttest_rel(d, 0 * d).pvalue)


def test_t_test_without_variation():
    assert (t_test(np.zeros(3)), t_test(np.ones(3))) == (1, 0)
    assert np.isnan(t_test(np.ones(1)))


def test_holm_steps_down():
    # 0.04 would pass its own threshold, but the procedure has stopped at 0.03.
    assert holm(np.array([0.04, 0.01, 0.03])) == pytest.approx([0.06, 0.03, 0.06])
    assert holm(np.array([0.7, 0.6])).tolist() == [1, 1]


def test_ranks_tie_within_rounding_at_any_scale():
    values = np.array([0.1 + 0.2, 0.3, 0.300001, 1e-12, 2e-12, 1e9])
    assert average_ranks(values, values).tolist() == [3.5, 3.5, 5, 1, 2, 6]


@given(st.integers(1, 8), st.integers(0, 10**6), st.floats(0, 1))
def test_cliques_are_the_longest_runs_without_a_significant_pair(n, seed, density):
    differ = np.triu(np.random.default_rng(seed).random((n, n)) < density, 1)
    differ |= differ.T
    runs = [
        range(a, b + 1)
        for a, b in combinations(range(n), 2)
        if not differ[a : b + 1, a : b + 1].any()
    ]
    assert cliques(differ) == [r for r in runs if not any(set(r) < set(other) for other in runs)]
