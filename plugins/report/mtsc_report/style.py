"""The look that the figures share. Sizes are in inches, and fit a paper's column or page."""

import textwrap
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from scipy.optimize import isotonic_regression

from mtsc_host import Comparison
from mtsc_host.arrays import Floats
from mtsc_host.compare.comparison import CAUTION_MARK
from mtsc_host.wording import printable

P = ParamSpec("P")
R = TypeVar("R")

FONT_SIZE = 9
SMALL = 7
#: The height that a line of labels needs.
LINE = 0.19
# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREY, INK = "#0072b2", "#d55e00", "#8a8a8a", "#222222"

_SETTINGS: Any = {
    "font.size": FONT_SIZE,
    "axes.titlesize": FONT_SIZE + 1,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    # A name is text, whatever dollar signs it has.
    "text.parse_math": False,
    "text.usetex": False,
    # Text stays text in the files too. Publishers refuse the default Type 3 fonts.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": "mtsc",
}


def styled(function: Callable[P, R]) -> Callable[P, R]:
    """Apply the settings for one call, leaving the caller's own as they were."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        with matplotlib.rc_context(_SETTINGS):
            return function(*args, **kwargs)

    return call


def new_axes(width: float, height: float, comparison: Comparison, names: Iterable[str]) -> Axes:
    """On a figure that pyplot does not hold, with a footnote if one of `names` is marked."""
    marked = any(comparison.columns[name].cautions for name in names)
    figure = Figure(figsize=(width, height + LINE * marked), layout="constrained")
    if marked:
        note = f"{CAUTION_MARK} Published results with a known caveat"
        figure.supxlabel(note, x=0.99, ha="right", fontsize=SMALL, color="#555555")
    return figure.add_subplot()


def label(comparison: Comparison, name: str) -> str:
    return printable(comparison.label(name))


def wrapped(text: str, characters: int = 44) -> str:
    return textwrap.fill(printable(text), characters, break_on_hyphens=False)


def widest(texts: Iterable[str]) -> float:
    font = FontProperties(size=FONT_SIZE)
    sizes = (text_to_path.get_text_width_height_descent(text, font, False) for text in texts)
    return max((size[0] for size in sizes), default=0) / 72


def spread(places: Floats, gap: float, low: float, high: float) -> Floats:
    """The nearest places to these ascending ones that are `gap` apart, from `low` to `high`."""
    steps = gap * np.arange(len(places))
    moved: Floats = np.clip(isotonic_regression(places - steps).x, low, high - steps[-1]) + steps
    return moved
