"""The facts about a dataset that `mtsc inspect` prints."""

from collections import Counter
from typing import Any

import numpy as np

from mtsc_host.data.dataset import Dataset


def summarise(data: Dataset) -> dict[str, Any]:
    """Plain numbers and text, ready for JSON. `min` and `max` are over the finite values."""
    missing = infinite = 0
    low, high = np.inf, -np.inf
    for values in data.X if isinstance(data.X, list) else np.array_split(data.X, 64):
        finite = values[np.isfinite(values)]
        gaps = int(np.isnan(values).sum())
        missing, infinite = missing + gaps, infinite + values.size - finite.size - gaps
        low, high = finite.min(initial=low), finite.max(initial=high)
    counts = Counter([] if data.y is None else data.y.tolist())
    return {
        "n_cases": len(data),
        "n_channels": data.n_channels,
        "channel_names": data.channel_names and list(data.channel_names),
        "min_length": min(data.lengths.tolist(), default=0),
        "max_length": max(data.lengths.tolist(), default=0),
        "n_missing": missing,
        "n_infinite": infinite,
        "min": float(low) if low <= high else None,
        "max": float(high) if low <= high else None,
        "n_groups": None if data.groups is None else len(set(data.groups.tolist())),
        "classes": list(data.classes),
        "class_counts": {name: counts[name] for name in data.classes},
        "fingerprint": data.fingerprint,
    }
