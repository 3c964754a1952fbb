"""Series coloured by their class activation maps, as in the bake off's Figures 15 and 18."""

from typing import Any

import numpy as np

from mtsc_host.arrays import Array, Cases, Floats

MOST_ROWS = 10
MOST_CHANNELS = 12


def draw_maps(cases: Cases, relevance: list[Floats], predicted: Array, axes: Any) -> None:
    """A row for the first case predicted as each class."""
    from matplotlib.collections import LineCollection
    from matplotlib.colors import Normalize

    labels, firsts = np.unique(predicted, return_index=True)
    shown = firsts[:MOST_ROWS]
    heats = [relevance[index][0] for index in shown]
    norm = Normalize(min(heat.min() for heat in heats), max(heat.max() for heat in heats))
    for row, (index, heat) in enumerate(zip(shown, heats, strict=True)):
        values = np.ma.masked_invalid(cases[index][:MOST_CHANNELS])
        centred = (values - values.mean(axis=1, keepdims=True)).filled(np.nan)
        heights = 0.45 * centred / (np.nanmax(np.abs(centred), initial=0) or 1) - row
        points = np.stack(np.broadcast_arrays(np.arange(len(heat)), heights), axis=-1)
        segments = np.stack([points[:, :-1], points[:, 1:]], axis=2).reshape(-1, 2, 2)
        colours = np.tile((heat[:-1] + heat[1:]) / 2, len(heights))
        lines = LineCollection(list(segments), array=colours, cmap="turbo", norm=norm)
        axes.add_collection(lines)
    axes.set(xlim=(0, max(2, *map(len, heats)) - 1), ylim=(0.5 - len(shown), 0.5), xlabel="Time")
    names = [f"{label} (case {index})" for label, index in zip(labels, shown, strict=False)]
    axes.set_yticks(-np.arange(len(shown)), names, parse_math=False)
    if len(shown) < len(labels):
        axes.set_ylabel(f"The first {len(shown)} of {len(labels)} predicted classes")
    axes.figure.colorbar(lines, ax=axes, label="Class activation")
