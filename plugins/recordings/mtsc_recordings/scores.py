"""How well predicted labels match true ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from mtsc_host.arrays import Array, Ints

#: Past this, the labels are measurements or ids.
MOST_CLASSES = 2000
_UPPER_TAIL = 0.975


def score(
    true: Ints, predicted: Ints, classes: Sequence[str], groups: Array | None
) -> dict[str, Any]:
    """Plain data for JSON. The confusion matrix has a row per true class."""
    confusion = np.zeros((len(classes), len(classes)), np.int64)
    np.add.at(confusion, (true, predicted), 1)
    sizes = confusion.sum(axis=1)
    low, high = accuracy_interval(true == predicted, groups)
    majority = float(sizes.max() / len(true))
    return {
        "accuracy": float((true == predicted).mean()),
        "interval": [low, high],
        "balanced_accuracy": float((confusion.diagonal()[sizes > 0] / sizes[sizes > 0]).mean()),
        "majority_baseline": majority,
        "beats_baseline": low > majority,
        "n_scored": len(true),
        "classes": list(classes),
        "confusion": confusion.tolist(),
    }


def accuracy_interval(right: Array, groups: Array | None) -> tuple[float, float]:
    """Wilson's 95% interval. Cases that rise and fall with their group count as fewer cases."""
    p, n, z = float(right.mean()), float(len(right)), float(ndtri(_UPPER_TAIL))
    codes = np.zeros(1, np.int64) if groups is None else np.unique(groups, return_inverse=True)[1]
    if 1 < (count := int(codes.max()) + 1) < n:
        variance = count / (count - 1) * (np.bincount(codes, right - p) ** 2).sum() / n**2
        if p in (0, 1):
            n = count
        else:
            # Korn and Graubard's effective size, with a t quantile for the few groups.
            effective = min(n, p * (1 - p) / max(variance, 1e-300))
            n = max(count, effective * (z / stdtrit(count - 1, _UPPER_TAIL)) ** 2)
    centre = (p + z * z / (2 * n)) / (1 + z * z / n)
    half = z * np.sqrt(p * (1 - p) / n + z * z / (4 * n * n)) / (1 + z * z / n)
    return float(np.clip(centre - half, 0, p)), float(np.clip(centre + half, p, 1))
