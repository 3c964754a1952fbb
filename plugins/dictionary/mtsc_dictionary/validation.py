"""What is held out together inside a fit."""

import numpy as np

from mtsc_host.arrays import Ints


def units(groups: Ints | None, n_cases: int) -> Ints:
    """Each case's group. With no groups, or only one, each case stands alone."""
    return np.arange(n_cases) if groups is None or groups.min() == groups.max() else groups
