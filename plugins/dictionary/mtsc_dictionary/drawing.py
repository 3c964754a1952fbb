"""Figures. matplotlib is imported only to make new axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mtsc_dictionary.sax_search import Settings, Trial
from mtsc_host import MtscError
from mtsc_host.arrays import Cases, Floats, Ints

MOST_CLASSES = 10
_MARKERS = {"exact": "o", "none": "s", "mindist": "^"}


def draw_relevance(
    X: Cases, relevance: Sequence[Floats], predicted: Ints, names: Sequence[str], axes: Any
) -> None:
    """The first case of each predicted class, in its most relevant channel."""
    cases = np.unique(predicted, return_index=True)[1][:MOST_CLASSES]
    for row, case in enumerate(cases):
        channel = relevance[case].sum(axis=1).argmax()
        values, heat = X[case][channel], relevance[case][channel]
        heights = 0.65 * (values - values.min()) / (np.ptp(values) or 1) - row
        time, shades = np.arange(len(values)), heat / (np.abs(heat).max() or 1)
        axes.plot(time, heights, color="0.7", linewidth=0.8, zorder=1)
        axes.scatter(time, heights, 14, shades, cmap="RdBu_r", vmin=-1, vmax=1)
        label = f"{names[predicted[case]]}: case {case}, channel {channel}"
        axes.text(0, 0.72 - row, label, fontsize="small", parse_math=False, clip_on=True)
    axes.set(xlabel="Time", yticks=[], ylim=(0.9 - len(cases), 0.95))


def draw_search(trace: Sequence[Trial], winner: Settings, axes: Any) -> Any:
    if axes is None:
        try:
            from matplotlib import pyplot
        except ImportError:
            raise MtscError("drawing needs matplotlib: `pip install matplotlib`") from None
        axes = pyplot.figure(layout="constrained").add_subplot(projection="3d")
    worst = max((trial.error for trial in trace if trial.error < 1), default=1) or 1
    for reduction in dict.fromkeys(trial.reduction for trial in trace):
        rows = np.array([(*t[:3], t.error) for t in trace if t.reduction == reduction]).T
        style = {"marker": _MARKERS[reduction], "label": reduction, "depthshade": False}
        points = axes.scatter(*rows[:3], c=rows[3], cmap="viridis", vmin=0, vmax=worst, **style)
    axes.scatter(*winner[:3], s=220, facecolors="none", edgecolors="red", label="chosen")
    axes.set(xlabel="window", ylabel="paa", zlabel="alphabet")
    axes.legend(loc="upper left")
    axes.figure.colorbar(
        points, ax=axes, extend="max", label="Cross-validation error", shrink=0.7, pad=0.1
    )
    return axes
