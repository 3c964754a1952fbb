"""The matrix of p-values, and confusion matrices."""

from itertools import combinations_with_replacement

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from mtsc_host import Comparison, MtscError
from mtsc_host.arrays import Array
from mtsc_host.compare import text
from mtsc_host.wording import printable
from mtsc_report.style import BLUE, INK, SMALL, label, new_axes, styled, widest, wrapped

#: Beyond this many classes, a confusion matrix has colours but no counts.
_MOST_WITH_COUNTS = 15
#: And beyond this many, only some are named.
_MOST_NAMED = 50


@styled
def plot_p_values(
    comparison: Comparison, metric: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Every pair's p-value, after any correction. The row ranks above the column."""
    ranking = comparison.ranking(metric)
    if not ranking.pairs:
        raise MtscError("a matrix of p-values needs two classifiers")
    labels = [label(comparison, name) for name in ranking.classifiers]
    n = len(labels) - 1
    if ax is None:
        width = max(0.42 * n + widest(labels[:-1]) + 0.3, 3.2 + widest(labels[:-1]))
        ax = new_axes(width, 0.24 * n + widest(labels[1:]) + 0.7, comparison, ranking.classifiers)

    differ = np.full((n, n), np.nan)
    cells = combinations_with_replacement(range(n), 2)
    for (row, column), pair in zip(cells, ranking.pairs, strict=True):
        differ[row, column], p = pair.significant, pair.wilcoxon_p_adjusted
        _write(ax, row, column, f"{p:.3f}" if p >= 1e-3 else "<0.001", pair.significant)
    colours = ListedColormap(["#eeeeee", BLUE])
    _draw_cells(ax, differ, colours, labels[:-1], labels[1:])
    ax.yaxis.tick_right()
    ax.xaxis.tick_top()
    title = f"{ranking.title}: p-values, filled if under {ranking.alpha:g}"
    ax.set_xlabel(f"{wrapped(title)}\n{text.method(ranking)}")
    return ax


@styled
def plot_confusion(
    comparison: Comparison, classifier: str, problem: str, *, ax: Axes | None = None
) -> Axes:
    """Counts over all the resamples, shaded by their share of the true class."""
    classes, counts = comparison.confusion(classifier, problem)
    labels = list(map(printable, classes))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    with_counts = len(classes) <= _MOST_WITH_COUNTS
    cell = max(0.3, 0.1 + 0.065 * len(str(counts.max()))) if with_counts else 0.16
    side = max(2.4, cell * min(len(classes), _MOST_NAMED))
    title = "\n".join(wrapped(part, int(11 * side)) for part in (classifier, f"on {problem}"))
    if ax is None:
        size = side + widest(labels) + 0.4
        ax = new_axes(
            size + 0.9 * (not with_counts), size + 0.2 + 0.2 * title.count("\n"), comparison, ()
        )

    _draw_cells(ax, shares, "Blues", labels, labels)
    if with_counts:
        for row, column in np.argwhere(counts):
            _write(ax, row, column, str(counts[row, column]), shares[row, column] > 0.55)
    else:
        ax.figure.colorbar(ax.collections[-1], ax=ax, label="Share of the true class", aspect=30)
    if widest(labels) < 0.8 * side / len(labels):
        ax.tick_params(axis="x", rotation=0)
    ax.set(xlabel="Predicted", ylabel="True", title=title)
    return ax


def _draw_cells(
    ax: Axes, values: Array, colours: ListedColormap | str, rows: list[str], columns: list[str]
) -> None:
    n = len(rows)
    edges, step = np.arange(n + 1) - 0.5, -(-n // _MOST_NAMED)
    ax.pcolormesh(
        edges,
        edges,
        values,
        cmap=colours,
        vmin=0,
        vmax=1,
        edgecolors="white" if step == 1 else "none",
        linewidth=0.5,
        rasterized=step > 1,
    )
    ax.set_xticks(range(0, n, step), columns[::step], rotation=90, parse_math=False)
    ax.set_yticks(range(0, n, step), rows[::step], parse_math=False)
    ax.set_ylim(n - 0.5, -0.5)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def _write(ax: Axes, row: int, column: int, value: str, on_dark: bool) -> None:
    colour = "white" if on_dark else INK
    cell = ax.text(column, row, value, ha="center", va="center_baseline", size=SMALL, color=colour)
    cell.set_in_layout(False)  # It lies within the axes, and measuring hundreds takes long.
