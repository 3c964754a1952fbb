"""Find a few channels, or one interval, where the signal is much clearer than elsewhere.

Random kernels and a ridge spread their effort evenly, and so miss such a signal. Each window of
each channel is summed up in two dozen numbers, and scored by how well a small cross-validated
regression on them follows the labels. Only a score that chance cannot explain counts.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mtsc_ensemble.auto.descriptors import band_powers, polynomial_terms
from mtsc_ensemble.auto.trees import draw_folds
from mtsc_ensemble.auto.views import Region
from mtsc_host.arrays import Floats, Floats32, Ints
from mtsc_host.kit.deadline import Deadline
from mtsc_host.kit.ridge import signed_targets, standardise
from mtsc_host.kit.scaling import Scaling
from mtsc_host.kit.threads import map_threads, spans

_MOST_HALVINGS = 5
_SHORTEST_WINDOW = 12
_MOST_CHANNELS = 12
_PENALTY = 0.02
_VALUES_PER_TASK = 2**19


class Focus(NamedTuple):
    #: Per channel, the best held-out correlation with the labels of any of its windows.
    channel_scores: Floats
    regions: dict[str, Region]


def find_focus(
    X: Floats,
    y: Ints,
    units: Ints,
    scaling: Scaling,
    generator: np.random.Generator,
    deadline: Deadline,
    n_jobs: int | None,
) -> Focus:
    """`units` numbers the groups, or the cases, that are held out together."""
    n_channels, length = X.shape[1:]
    if length < 2:
        return Focus(np.zeros(n_channels), {})
    widths = [length] + [
        width for k in range(1, _MOST_HALVINGS + 1) if (width := length >> k) >= _SHORTEST_WINDOW
    ]
    starts = [
        np.linspace(0, length - w, 2 ** (k + 1) - 1).astype(int) for k, w in enumerate(widths)
    ]
    windows = [(int(at), int(at) + w) for w, own in zip(widths, starts, strict=True) for at in own]
    targets = signed_targets(y) - signed_targets(y).mean(axis=0)
    folds, scores = draw_folds(units, generator), np.zeros((n_channels, len(windows)))

    def score(channels: slice) -> None:
        if not deadline.passed:
            scaled = Scaling(*(part[channels] for part in scaling)).apply(X[:, channels])
            values = scaled.astype(np.float32)
            scores[channels] = np.hstack(
                [
                    _score_windows(sliding_window_view(values, width, 2)[:, :, own], targets, folds)
                    for width, own in zip(widths, starts, strict=True)
                ]
            )

    map_threads(score, spans(n_channels, max(_VALUES_PER_TASK // X[:, 0].size, 1)), n_jobs)
    chance, by_channel = _chance_level(targets, units, scores.size), scores.max(axis=1)
    regions = {}
    if 0 < len(channels := _leaders(by_channel, chance)) <= n_channels // 2:
        regions["best channels"] = Region(channels, 0, length)
    # A short interval must say clearly more than the whole series, which is the first window.
    short = scores.max(axis=0) * [4 * (stop - start) <= length for start, stop in windows]
    if short.max() > max(chance, 1.1 * scores[:, 0].max()):
        best = int(short.argmax())
        channels = _leaders(scores[:, best], chance)
        regions["best interval"] = Region(channels, *windows[best])
    return Focus(by_channel, regions)


def _score_windows(values: Floats32, targets: Floats, folds: Ints) -> Floats:
    """From (cases, channels, windows, time) to a correlation per (channel, window)."""
    summary = np.concatenate([polynomial_terms(values, 12), band_powers(values, 12)], axis=3)
    flat = summary.reshape(len(values), -1).T.copy()
    standardise(flat)
    columns = flat.reshape(-1, summary.shape[3], len(values))
    parts = [
        (columns[..., folds == fold], targets[folds == fold].astype(np.float32))
        for fold in np.unique(folds)
    ]
    products = [(own @ own.mT, own @ wanted) for own, wanted in parts]
    gram, moments = (sum(terms) for terms in zip(*products, strict=True))
    gram += _PENALTY * len(values) * np.eye(summary.shape[3], dtype=np.float32)
    agreement, size = np.zeros((2, len(columns)))
    for (own, wanted), (own_gram, own_moments) in zip(parts, products, strict=True):
        # Centred on all cases, a fold is minus the sum of the others, which gives its labels away.
        # So the others are centred on their own mean.
        n_others = len(values) - len(wanted)
        mean = own.sum(axis=2, keepdims=True) / np.float32(-n_others)
        weights = np.linalg.solve(
            gram - own_gram - n_others * mean * mean.mT,
            moments - own_moments + mean * wanted.sum(axis=0),
        )
        predicted = (own - mean).mT @ weights
        agreement += (predicted * wanted).sum(axis=(1, 2))
        size += (predicted**2).sum(axis=(1, 2))
    correlations: Floats = agreement / np.sqrt(np.maximum(size, 1e-9) * (targets**2).sum())
    return correlations.reshape(values.shape[1:3])


def _chance_level(targets: Floats, units: Ints, n_scores: int) -> float:
    """A little above the largest of this many correlations with labels that mean nothing."""
    scatter = targets.T @ targets
    freedom = len(targets) * np.trace(scatter) ** 2 / (scatter**2).sum()
    # Cases that share both a group and a label may be no more evidence than one of them.
    totals = np.array([np.bincount(units, column) for column in targets.T])
    freedom /= max((totals**2).sum() / np.trace(scatter), 1)
    # Each pair of cases enters a cross-validated score twice, which doubles its variance.
    return float(np.tanh(np.sqrt(2 / freedom) * (np.sqrt(2 * np.log(n_scores)) + 1)))


def _leaders(scores: Floats, chance: float) -> Ints:
    ranked = np.argsort(-scores, kind="stable")[:_MOST_CHANNELS]
    return np.sort(ranked[scores[ranked] > max(chance, scores.max() / 2)])
