"""Series coloured by their class activation maps, as in the bake off's Figures 15 and 18."""

from typing import Any

import numpy as np

from mtsc_host.arrays import Array, Cases, Floats

MOST_CASES, MOST_CHANNELS = 10, 20


def draw_maps(cases: Cases, relevance: list[Floats], predicted: Array, axes: Any) -> None:
    """A row for each of a few cases, with channels overlaid; for one case, a row per channel."""
    if len(cases) == 1:
        rows = [
            (f"Channel {index}", channel[None], relevance[0][0])
            for index, channel in enumerate(cases[0][:MOST_CHANNELS])
        ]
        caption = f"Predicted: {predicted[0]}"
    else:
        rows = [
            (f"Case {index}: {predicted[index]}", cases[index][:MOST_CHANNELS], relevance[index][0])
            for index in _of_each_class_in_turn(predicted)
        ]
        caption = f"{len(rows)} of {len(cases)} cases, with their predictions"
    if len(cases[0]) > MOST_CHANNELS:
        caption += f"\nThe first {MOST_CHANNELS} of {len(cases[0])} channels"
    axes.set_ylabel(caption, parse_math=False)
    _draw_rows(rows, axes)


def _of_each_class_in_turn(predicted: Array) -> list[int]:
    turns = sorted(
        (turn, label, int(index))
        for label in np.unique(predicted)
        for turn, index in enumerate(np.flatnonzero(predicted == label)[:MOST_CASES])
    )
    return [index for *_, index in sorted(turns[:MOST_CASES], key=lambda turn: turn[1])]


def _draw_rows(rows: list[tuple[str, Floats, Floats]], axes: Any) -> None:
    from matplotlib.collections import LineCollection
    from matplotlib.colors import Normalize

    names, _, heats = zip(*rows, strict=True)
    norm = Normalize(min(map(np.min, heats)), max(map(np.max, heats)))
    for row, (_, channels, heat) in enumerate(rows):
        values = np.ma.masked_invalid(channels)
        centred = (values - values.mean(axis=1, keepdims=True)).filled(np.nan)
        heights = 0.45 * centred / (np.nanmax(np.abs(centred), initial=0) or 1) - row
        points = np.stack(np.broadcast_arrays(np.arange(len(heat)), heights), axis=-1)
        segments = np.stack([points[:, :-1], points[:, 1:]], axis=2).reshape(-1, 2, 2)
        colours = np.tile((heat[:-1] + heat[1:]) / 2, len(heights))
        lines = LineCollection(list(segments), array=colours, cmap="turbo", norm=norm)
        axes.add_collection(lines)
    axes.set(xlim=(0, max(2, *map(len, heats)) - 1), ylim=(0.5 - len(rows), 0.5), xlabel="Time")
    axes.set_yticks(-np.arange(len(rows)), names, parse_math=False)
    axes.figure.colorbar(lines, ax=axes, label="Class activation")
