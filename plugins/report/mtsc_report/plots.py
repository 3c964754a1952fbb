"""Scatter plots of a pair, box plots against the baseline, and a score against time."""

from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from mtsc_host import Comparison, MtscError
from mtsc_host.arrays import Floats
from mtsc_host.compare import text
from mtsc_host.wording import count
from mtsc_report import style
from mtsc_report.style import BLUE, GREY, INK, LINE, ORANGE, label, new_axes, styled, wrapped


@styled
def plot_scatter(
    comparison: Comparison,
    first: str,
    second: str,
    metric: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """A point per problem, with `first` up the side."""
    ranking = comparison.ranking(metric)
    pair = ranking.pair(first, second)
    y, x = (ranking.means[ranking.row(name)] for name in (first, second))
    y_name, x_name = (wrapped(comparison.label(name), 36) for name in (pair.first, pair.second))
    if ax is None:
        width, height = (3.25 + LINE * name.count("\n") for name in (y_name, x_name))
        ax = new_axes(width, height + 0.35, comparison, (pair.first, pair.second))

    gains = ranking.differences(first, second) * (1 if ranking.higher_is_better else -1)
    for chosen, marker, colour, title in (
        (gains > 0, "^", BLUE, count(pair.wins, "win")),
        (gains == 0, "o", GREY, count(pair.ties, "tie")),
        (gains < 0, "v", ORANGE, f"{pair.losses} loss{'es' * (pair.losses != 1)}"),
    ):
        ax.plot(x[chosen], y[chosen], marker, color=colour, ms=5, mew=0, alpha=0.85, label=title)
    low, high = min(x.min(), y.min()), max(x.max(), y.max())
    margin = 0.05 * ((high - low) or abs(high) or 1)
    limits = low - margin, high + margin
    ax.plot(limits, limits, color=GREY, lw=0.7, zorder=1)
    ax.set(xlim=limits, ylim=limits, xlabel=x_name, ylabel=y_name, aspect="equal")
    ax.locator_params(nbins=5, steps=[1, 2, 5, 10])
    # Above the axes, the key can hide no point.
    ax.legend(
        loc="lower center",
        bbox_to_anchor=(0.5, 0.99),
        ncols=3,
        frameon=False,
        handletextpad=0,
        columnspacing=0.8,
        borderaxespad=0,
    )
    p = text.p_value(pair.wilcoxon_p_adjusted)
    adjusted = ranking.correction == "holm" and len(ranking.pairs) > 1
    ax.set_title(wrapped(f"{ranking.title}, p = {p}{' (Holm)' * adjusted}", 36), pad=20)
    return ax


@styled
def plot_differences(
    comparison: Comparison, metric: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """For each classifier, a box of its differences from the baseline over the problems."""
    ranking = comparison.ranking(metric)
    names = list(ranking.against_baseline)
    if not names:
        raise MtscError("a plot of differences needs two classifiers")
    labels = [label(comparison, name) for name in names]
    title = wrapped(f"{ranking.title}: difference from {comparison.label(ranking.baseline)}", 56)
    if ax is None:
        height = 0.75 + LINE * title.count("\n") + 0.25 * len(names)
        ax = new_axes(4.6 + style.widest(labels), height, comparison, ranking.classifiers)
    ax.axvline(0, color=GREY, lw=0.7)
    ax.boxplot(
        [ranking.differences(name, ranking.baseline) for name in names],
        orientation="horizontal",
        widths=0.6,
        patch_artist=True,
        boxprops={"facecolor": "#cfe5f3", "edgecolor": INK, "linewidth": 0.7},
        medianprops={"color": BLUE, "linewidth": 1.6, "solid_capstyle": "butt"},
        whiskerprops={"color": INK, "linewidth": 0.7},
        capprops={"color": INK, "linewidth": 0.7},
        flierprops={"markersize": 3, "markeredgewidth": 0.6, "markeredgecolor": INK},
    )
    ax.set_yticks(range(1, len(names) + 1), labels, parse_math=False)
    ax.set(ylim=(len(names) + 0.6, 0.4), xlabel=title)
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    return ax


@styled
def plot_time(
    comparison: Comparison,
    cost: str = "fit-time",
    metric: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """A point per classifier: its mean score against its mean cost, on the same problems."""
    scores, costs = comparison.ranking(metric), comparison.ranking(cost)
    names = [name for name in scores.classifiers if name in costs.ranks]
    problems = [problem for problem in scores.problems if problem in costs.problems]
    if not names or not problems:
        raise MtscError(f"no results give both {scores.metric} and {cost}")
    x, y = (
        r.means[np.ix_(list(map(r.row, names)), list(map(r.problems.index, problems)))].mean(axis=1)
        for r in (costs, scores)
    )
    labels = [label(comparison, name) for name in names]
    height = max(2.4, LINE * (len(names) + 1))
    ax = ax or new_axes(4.6 + style.widest(labels), height + 0.55, comparison, names)

    ax.update_datalim(np.column_stack([x, y]))
    if 0 < 10 * x.min() < x.max():
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(
            LogLocator(subs=(1, 3) if x.max() < 100 * x.min() else (1,), numticks=7)
        )
        ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
    else:
        ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.margins(0.07)
    ax.set(xlabel=wrapped(costs.title), ylabel=wrapped(scores.title, 30))
    _mark_and_label(ax, x, y, labels, spacing=0.9 * LINE / height)
    return ax


def _mark_and_label(ax: Axes, x: Floats, y: Floats, labels: list[str], spacing: float) -> None:
    """However the points crowd, labels in a column cannot overlap, nor their lines cross."""
    ax.autoscale_view()
    points = (ax.transScale + ax.transLimits).transform(np.column_stack([x, y]))
    order = np.argsort(y, kind="stable")
    heights = style.spread(points[order, 1], spacing, 0.02, 1)
    lines = []
    # Points at one height share a line, so neighbours get different symbols.
    symbols = cycle(zip("os^Dv", (BLUE, ORANGE, "#009e73", INK, "#cc79a7"), strict=True))
    for at, height, (marker, colour) in zip(order, heights, symbols, strict=False):
        ax.plot(x[at], y[at], marker, color=colour, ms=5, mew=0, zorder=3)
        ax.plot(
            1.07, height, marker, color=colour, ms=5, mew=0, transform=ax.transAxes, clip_on=False
        )
        lines.append([points[at], (1, points[at, 1]), (1.07, height)])
        ax.text(1.09, height, labels[at], va="center_baseline", transform=ax.transAxes)
    leaders = LineCollection(lines, colors="#bbbbbb", linewidths=0.5, transform=ax.transAxes)
    leaders.set(clip_on=False, zorder=1)
    ax.add_collection(leaders, autolim=False)
