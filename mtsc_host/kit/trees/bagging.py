"""Bootstrap samples, as the case weights that `Growth.start` and `Forest.table_votes` take."""

import numpy as np

from mtsc_host.arrays import Ints
from mtsc_host.held_out import held_out_units


def bootstraps(
    n_cases: int, groups: Ints | None, n_trees: int, generator: np.random.Generator
) -> Ints:
    """(trees, cases): how often each was drawn. With `groups`, whole groups are drawn."""
    units = held_out_units(n_cases, groups)
    count = units.max() + 1
    draws = generator.integers(count, size=(n_trees, count))
    return np.stack([np.bincount(drawn, minlength=count)[units] for drawn in draws])
