"""Each rule's splits are checked, node by node, against a search written the plain way."""

import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.ensemble import ExtraTreesClassifier

from mtsc_host import MtscError
from mtsc_host.kit.trees.bagging import bootstraps
from mtsc_host.kit.trees.c45 import grow_c45
from mtsc_host.kit.trees.exact import grow_exact
from mtsc_host.kit.trees.extra import grow_extra
from mtsc_host.kit.trees.forest import LEAF, join
from mtsc_host.kit.trees.grid import grow_grid
from mtsc_host.kit.trees.growth import Growth, as_table, whole_table

N_CLASSES = 3


def problem(n_cases=70, n_features=19, seed=0):
    """Noisy columns, among them one of few values and a constant."""
    generator = np.random.default_rng(seed)
    y = generator.integers(N_CLASSES, size=n_cases)
    columns = generator.normal(size=(n_features, n_cases)) + 0.7 * y
    columns[1], columns[2] = columns[1].round(), 4
    return (columns * np.geomspace(0.01, 100, n_features)[:, None]).astype(np.float32), y


def start(columns, y, n_trees=1, weights=None):
    table = as_table(columns)
    return Growth.start(y, N_CLASSES, whole_table(table, n_trees), weights), table


def gains(left, y):
    """The information gain of each row of `left`."""
    sides = np.stack([left, ~left]) @ np.eye(N_CLASSES)[y]
    after = (sides.sum(axis=-1) * entropy(sides + 1e-300, base=2, axis=-1)).sum(axis=0) / len(y)
    return entropy(np.bincount(y), base=2) - after


def visit(forest, columns, cases, node=0):
    yield node, cases
    if forest.feature[node] != LEAF:
        left = columns[forest.feature[node], cases] <= forest.threshold[node]
        yield from visit(forest, columns, cases[left], forest.link[node])
        yield from visit(forest, columns, cases[~left], forest.link[node] + 1)


def best_cut(values, y, min_leaf=1):
    distinct = np.unique(values)
    cuts = (distinct[1:] + distinct[:-1]) / 2
    left = values <= cuts[:, None]
    allowed = np.minimum(left.sum(axis=1), (~left).sum(axis=1)) >= min_leaf
    if not allowed.any():
        return -1.0, 0, 1
    scores = gains(left[allowed], y)
    return scores.max(), cuts[allowed][np.argmax(scores > scores.max() - 1e-9)], allowed.sum()


@pytest.mark.parametrize("seed", range(3))
def test_the_time_series_tree_takes_the_best_gain_and_then_the_widest_margin(seed):
    columns, y = problem(seed=seed)
    forest = grow_grid(*start(columns, y), np.array([seed])).forest()
    low, high = columns.min(axis=1, keepdims=True), columns.max(axis=1, keepdims=True)
    grid = low + (high - low) / 19 * np.arange(19, dtype=np.float32)
    spread = columns.std(axis=1, keepdims=True) + 1e-30
    for node, cases in visit(forest, columns, np.arange(len(y))):
        offsets = columns[:, None, cases] - grid[..., None]
        scores = gains(offsets <= 0, y[cases])
        if forest.feature[node] == LEAF:
            assert scores.max() < 1e-9
            continue
        margins = np.where(scores > scores.max() - 1e-9, abs(offsets).min(axis=2) / spread, -1)
        feature, step = np.unravel_index(margins.argmax(), margins.shape)
        assert (forest.feature[node], forest.threshold[node]) == (feature, grid[feature, step])
        assert forest.gain[node] == pytest.approx(scores.max(), abs=1e-5)


def test_equal_margins_go_to_chance():
    y = np.arange(6) % 2
    columns = np.tile(y.astype(np.float32), (40, 1))
    forest = grow_grid(*start(columns, y, 400), np.arange(400) * 1000).forest()
    assert set(forest.feature[forest.roots]) == set(range(40))


@pytest.mark.parametrize("seed", range(3))
def test_the_exact_tree_takes_the_first_best_cut_of_a_bootstrap(seed):
    columns, y = problem(seed=seed)
    weights = np.random.default_rng(seed).poisson(size=len(y))
    forest = grow_exact(*start(columns, y, weights=weights)).forest()
    for node, cases in visit(forest, columns, np.repeat(np.arange(len(y)), weights)):
        scores, cuts, _ = np.array([best_cut(values[cases], y[cases]) for values in columns]).T
        best = np.argmax(scores > scores.max() - 1e-9) if scores.max() > 1e-9 else LEAF
        assert (forest.feature[node], forest.support[node]) == (best, len(cases))
        assert best == LEAF or forest.threshold[node] == pytest.approx(cuts[best])


def test_neighbouring_floats_are_parted():
    low = np.nextafter(np.float32(1), np.float32(2))
    columns, y = np.array([[low, np.nextafter(low, np.float32(2))]]), np.array([0, 1])
    for grow in (grow_exact, lambda *args: grow_extra(*args, np.arange(9), 1.0)):
        growth, table = start(columns, y, 9)
        assert grow(growth, table).forest().table_votes(table).tolist() == [[9, 0, 0], [0, 9, 0]]


def test_c45_takes_the_best_ratio_of_the_better_gains():
    columns, y = problem(150)
    forest = grow_c45(*start(columns, y), confidence=None).forest()
    assert len(forest.feature) > 9
    for node, cases in visit(forest, columns, np.arange(len(y))):
        least = max(2, 0.1 * len(cases) / N_CLASSES)
        scores, cuts, counts = np.array([best_cut(v[cases], y[cases], least) for v in columns]).T
        scores -= np.log2(counts) / len(cases)
        if scores.max() < 1e-9:
            assert forest.feature[node] == LEAF
            continue
        share = (columns[:, cases] <= cuts[:, None]).mean(axis=1)
        good = np.flatnonzero(scores >= max(scores[scores > 1e-9].mean() - 1e-3, 1e-9))
        ratios = scores[good] / entropy([share[good], 1 - share[good]], base=2)
        assert forest.feature[node] == good[np.argmax(ratios > ratios.max() - 1e-9)]


def test_c45_prunes_a_split_that_saves_no_errors():
    # Past the split between the classes, the last leaf would still be mostly class 1.
    y = np.array([0] * 60 + [1] * 60 + [0, 1, 1] * 6)
    columns = np.array([np.repeat([0, 1, 2], [60, 60, 18])], np.float32)
    assert len(grow_c45(*start(columns, y), confidence=None).forest().feature) == 5
    growth, table = start(columns, y, 2)
    forest = grow_c45(growth, table).forest()
    assert forest.roots.tolist() == [0, 3]
    assert forest.table_votes(table)[-1] == pytest.approx([2 * 6 / 78, 2 * 72 / 78, 0])


@pytest.mark.parametrize("n_features", [5, 400])
def test_extra_trees_behave_as_scikit_learns(n_features):
    columns, y = problem(300, n_features)
    growth, table = start(columns, y, 200, weights=np.arange(300) < 100)
    forest = grow_extra(growth, table, np.arange(200), 0.25).forest()
    votes = forest.table_votes(table) / 200
    np.testing.assert_array_equal(votes[:100], np.eye(N_CLASSES)[y[:100]])
    peer = ExtraTreesClassifier(200, criterion="entropy", max_features=0.25, random_state=0)
    theirs = peer.fit(columns.T[:100], y[:100]).predict_proba(columns.T[100:])
    assert abs(votes[100:] - theirs).mean() < 0.04
    sizes = sum(tree.tree_.node_count for tree in peer.estimators_)
    assert len(forest.feature) == pytest.approx(sizes, rel=0.2)


def test_a_bootstrap_draws_cases_or_whole_groups():
    generator = np.random.default_rng(0)
    bags = bootstraps(100, None, 50, generator)
    assert bags.sum(axis=1).tolist() == [100] * 50
    assert np.mean(bags == 0) == pytest.approx(1 / np.e, abs=0.02)
    bags = bootstraps(6, np.array([7, 2, 9, 7, 2, 9]), 50, generator)
    np.testing.assert_array_equal(bags[:, :3], bags[:, 3:])
    assert bags.sum(axis=1).tolist() == [6] * 50
    with pytest.raises(MtscError, match="one group"):
        bootstraps(3, np.full(3, 4), 1, generator)


def test_mixed_leaves_and_hard_votes():
    columns, y = np.array([[0, 0, 0, 1, 1]], np.float32), np.array([0, 0, 1, 1, 2])
    growth, table = start(columns, y)
    grow_exact(growth, table)
    soft, hard = growth.forest(), growth.forest(hard=True)
    assert np.allclose(soft.table_votes(table)[[0, 4]], [[2 / 3, 1 / 3, 0], [0, 0.5, 0.5]])
    assert hard.table_votes(table)[[0, 4]].tolist() == [[1, 0, 0], [0, 0.5, 0.5]]
    both = join([hard, soft]).table_votes(table)
    assert np.allclose(both, soft.table_votes(table) + hard.table_votes(table))


def test_votes_by_path_by_table_and_out_of_bag_agree():
    columns, y = problem(n_features=40)
    table, blocks = as_table(columns), np.array([[0, 1], [1, 3], [2, 3]])
    weights = np.random.default_rng(0).poisson(size=(3, len(y)))
    forest = grow_exact(Growth.start(y, N_CLASSES, blocks, weights), table).forest()

    def measure(trees, features, cases):
        return columns[16 * blocks[trees, 0] + features, cases]

    votes = forest.table_votes(table, blocks)
    np.testing.assert_array_equal(forest.path_votes(measure, len(y)), votes)
    unseen = forest.table_votes(table, blocks, weights)
    np.testing.assert_array_equal(unseen.sum(axis=1), (weights == 0).sum(axis=0))
    np.testing.assert_array_equal((votes - unseen)[np.arange(len(y)), y], (weights > 0).sum(axis=0))
