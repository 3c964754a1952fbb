"""The critical difference diagram of Demšar (2006), with cliques from pairwise tests."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.transforms import offset_copy

from mtsc_host import Comparison
from mtsc_host.wording import printable
from mtsc_report.style import BLUE, INK, LINE, label, new_axes, spread, styled, widest

# Heights are in lines of text, downwards from the scale.
_BAR_SPACING = 0.5
#: The least distance between two classifiers' lines, in inches.
_LINE_GAP = 0.07


@styled
def plot_critical_difference(
    comparison: Comparison, metric: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Mean ranks, best on the right. A bar joins classifiers among which no pair differs."""
    ranking = comparison.ranking(metric)
    n = len(ranking.ranks)
    last = max(n, 2)
    margin = 0.03 * (last - 1)
    scale = max(2.6, 0.22 * n + 1.4)
    # Lines of equal or close ranks step apart, or a bar that ends at one would seem to cover both.
    gap = _LINE_GAP * (last - 1) / scale
    moved = spread(np.array(list(ranking.ranks.values())), gap, 1, last)
    places = dict(zip(ranking.classifiers, moved.tolist(), strict=True))
    bars = _stack_bars(ranking.cliques, places, 1.5 * gap)
    top = 1.3 + _BAR_SPACING * max((level for level, _, _ in bars), default=0)

    # On each side the outermost classifier takes the first row, so that no two lines cross.
    n_right = (n + 1) // 2
    right, left = ranking.classifiers[:n_right], ranking.classifiers[n_right:][::-1]
    texts = {name: f"{ranking.ranks[name]:.2f}\u2002{label(comparison, name)}" for name in right}
    texts |= {name: f"{label(comparison, name)}\u2002{ranking.ranks[name]:.2f}" for name in left}
    depth = top + n_right

    if ax is None:
        sides = widest(texts[name] for name in left) + widest(texts[name] for name in right)
        ax = new_axes(scale + sides + 0.3, 0.6 + LINE * depth, comparison, texts)
    ax.set(xlim=(last + margin, 1 - margin), ylim=(depth, 0), yticks=[], xticks=range(1, last + 1))
    ax.xaxis.tick_top()
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    ax.spines["top"].set_bounds(1, last)
    ax.set_title(f"{printable(ranking.title)}: mean rank")

    lines = []
    for names, edge, side, shift in (
        (right, 1 - margin, "left", 3),
        (left, last + margin, "right", -3),
    ):
        beside = offset_copy(ax.transData, ax.get_figure(root=True), x=shift, units="points")
        for row, name in enumerate(names):
            x, y = places[name], top + row + 0.4
            lines.append([(ranking.ranks[name], 0), (x, 0.5), (x, y), (edge, y)])
            ax.text(edge, y, texts[name], ha=side, va="center_baseline", transform=beside)
    ax.add_collection(LineCollection(lines, colors=INK, linewidths=0.7), autolim=False)
    for level, best, worst in bars:
        y = 0.9 + _BAR_SPACING * level
        ax.plot([best, worst], [y, y], color=BLUE, lw=3, solid_capstyle="round")
    return ax


def _stack_bars(
    cliques: list[list[str]], places: dict[str, float], gap: float
) -> list[tuple[int, float, float]]:
    """Each clique's level and ends. A bar takes the first level on which it touches no other."""
    reach: dict[int, float] = {}
    bars = []
    for clique in cliques:
        best, worst = places[clique[0]], places[clique[-1]]
        level = next((level for level, end in reach.items() if end + gap < best), len(reach))
        reach[level] = worst
        bars.append((level, best, worst))
    return bars
