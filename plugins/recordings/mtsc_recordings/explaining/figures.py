"""The page's drawings, each as the address of an SVG image, in which nothing can run."""

import warnings
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from mtsc_host import Explanation
from mtsc_host.arrays import Floats
from mtsc_recordings.explaining.findings import Finding, RecordingFinding

_MOST_ROWS, _MOST_TRACES, _MOST_POINTS = 16, 6, 1500
_STYLE: Any = {
    "text.parse_math": False,  # A label such as $5$ stays text.
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "mtsc",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


@contextmanager
def styled() -> Iterator[None]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        # The browser draws the text, with fonts of its own.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def heat_map(finding: Finding, names: Sequence[str], rows: list[int], width: float) -> str:
    figure = Figure((width, 0.8 + 0.3 * len(rows)), layout="constrained")
    axes = figure.subplots()
    _shade(axes, finding.map[rows], finding.map.max(), (len(rows) - 0.5, -0.5))
    axes.set_yticks(range(len(rows)), [_short(names[row]) for row in rows])
    axes.set_xlabel("sample")
    for rank, region in enumerate(finding.regions[:3], 1):
        if region.channel_index in rows:
            x, y = region.start - 0.5, rows.index(region.channel_index)
            axes.add_patch(Rectangle((x, y - 0.46), region.end - region.start, 0.92, fill=False))
            label = {"boxstyle": "square,pad=0.15", "color": "black"}
            axes.text(x, y - 0.42, str(rank), color="white", size=7, va="top", bbox=label)
    return _address(figure)


def traces(recording: RecordingFinding, density: Floats, names: Sequence[str], width: float) -> str:
    rows = strongest(density, _MOST_TRACES)
    figure = Figure((width, 0.6 + 0.6 * len(rows)), layout="constrained")
    panels = figure.subplots(len(rows), sharex=True, squeeze=False)[:, 0]
    length = recording.values.shape[1]
    stride = -(-length // _MOST_POINTS)
    for axes, row in zip(panels, rows, strict=True):
        values = recording.values[row, ::stride]
        axes.plot(np.arange(0, length, stride), values, color="#1d2733", linewidth=0.9)
        _shade(axes, density[[row]], 1.3 * density.max(), axes.get_ylim(), length)
        axes.set_ylabel(_short(names[row]), rotation=0, ha="right", va="center")
        axes.tick_params(labelsize=7)
    panels[-1].set_xlabel("sample")
    figure.align_ylabels()
    return _address(figure)


def family_view(view: Explanation, width: float) -> str:
    figure = Figure((width, 4.2), layout="constrained")
    view.draw(figure.subplots())
    return _address(figure)


def strongest(density: Floats, most: int = _MOST_ROWS) -> list[int]:
    """The channels with most credit, in their own order."""
    return sorted(np.argsort(-density.clip(0).sum(axis=1), kind="stable")[:most].tolist())


def _shade(
    axes: Any, density: Floats, top: float, span: tuple[float, float], length: int = 0
) -> None:
    colours = mpl.colors.LinearSegmentedColormap.from_list(
        "credit", ["white", "#fdb863", "#d94801"]
    )
    axes.imshow(
        density[:, :: -(-density.shape[1] // _MOST_POINTS)],
        cmap=colours,
        vmin=0,
        vmax=max(top, 1e-12),
        aspect="auto",
        interpolation="nearest",
        extent=(-0.5, (length or density.shape[1]) - 0.5, *span),
    )


def _short(name: str) -> str:
    return name if len(name) <= 24 else name[:23] + "\u2026"


def _address(figure: Figure) -> str:
    buffer = BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    # XML has no way to hold a control character.
    drawing = buffer.getvalue().translate(None, bytes(set(range(32)) - set(b"\t\n\r")))
    return "data:image/svg+xml;base64," + b64encode(drawing).decode()
