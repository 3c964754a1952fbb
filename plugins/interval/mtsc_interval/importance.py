"""Which features, channels and times a forest relies on (Middlehurst, Large and Bagnall, 2020)."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from mtsc_host.arrays import Array, Floats, Ints
from mtsc_host.explanation import Explanation
from mtsc_host.kit.trees.forest import LEAF, Forest
from mtsc_host.parameters import check_choice


@dataclass(frozen=True)
class TemporalImportance:
    """Each split's credit, added to every time point that its feature reads."""

    feature_names: tuple[str, ...]
    #: (features, channels, time)
    curves: Floats
    #: Each channel's share of all credit.
    channels: Floats
    #: (channels, time): how many of the intervals on offer held each point.
    coverage: Floats

    @classmethod
    def of_splits(
        cls,
        feature_names: tuple[str, ...],
        shape: tuple[int, int],
        offered: Array,
        used: Array,
        features: Ints,
        credits: Array,
    ) -> "TemporalImportance":
        """`offered`, and `used` for each split, have rows of (channel, start, length)."""
        curves = _add_up((len(feature_names), *shape), features, used, credits)
        coverage = _add_up((1, *shape), 0, offered, 1)[0]
        by_channel = np.bincount(used[:, 0], credits, shape[0])
        return cls(feature_names, curves, by_channel / (by_channel.sum() or 1), coverage)

    @property
    def by_feature(self) -> Floats:
        """(features, time)"""
        return np.asarray(self.curves.sum(axis=1))

    @property
    def by_channel(self) -> Floats:
        """(channels, time)"""
        return np.asarray(self.curves.sum(axis=0))

    def per_interval(self) -> "TemporalImportance":
        """Divided by coverage, as random intervals hold the middle more often than the ends."""
        curves = self.curves / np.maximum(self.coverage, 1)
        return TemporalImportance(
            self.feature_names, curves, self.channels, np.ones_like(self.coverage)
        )

    def plot_features(self, axes: Any = None, top: int = 4) -> Any:
        """The curves with the highest peaks, and the mean of all. Returns the matplotlib axes."""
        return _plot_curves(_axes(axes), self.by_feature, list(self.feature_names), top)

    def plot_channels(self, axes: Any = None, top: int = 4, names: Any = None) -> Any:
        """As `plot_features`, with a curve per channel."""
        return _plot_curves(_axes(axes), self.by_channel, self._channel_names(names), top)

    def plot_channel_shares(self, axes: Any = None, top: int = 20, names: Any = None) -> Any:
        """A bar for each of the most important channels."""
        axes, labels = _axes(axes), self._channel_names(names)
        best = np.argsort(-self.channels, kind="stable")[:top][::-1]
        axes.barh(range(len(best)), self.channels[best])
        axes.set_yticks(range(len(best)), [_literal(labels[channel]) for channel in best])
        axes.set_xlabel("Share of importance")
        return axes

    def _channel_names(self, names: Any) -> list[str]:
        numbered = [f"Channel {channel}" for channel in range(len(self.channels))]
        return numbered if names is None else [str(name) for name in names]


class ExplainsByImportance:
    """For a classifier that can say where its splits look."""

    @abstractmethod
    def _importance(self, measure: str) -> TemporalImportance: ...

    def temporal_importance(self, measure: str = "decisive") -> TemporalImportance:
        """`measure` is "gain" for the paper's curves. See `split_credit`."""
        check_is_fitted(self)
        check_choice("measure", measure, ("decisive", "gain"))
        return self._importance(measure)

    def explain(self, X: Any) -> Explanation:
        """The view is of the whole model, so it is the same for any cases."""
        return Explanation(
            "Temporal importance",
            "Each curve adds up how well the splits that read that time, in one channel, part the "
            "classes. A peak marks where the classes differ.",
            self.temporal_importance().plot_channels,
        )


def split_credit(forest: Forest, measure: str) -> Floats:
    """What each split counts for.

    By "gain", a split of two cases counts as much as one that parts the classes at the root, so
    deep trees on noise can outweigh a real signal. "decisive" scales the gain by the node's share
    of the cases, and squares it so that one clear split outweighs many slight ones.
    """
    credit = forest.gain.astype(np.float64)
    if measure == "decisive":
        credit = (credit * forest.support / forest.support[0]) ** 2
    return np.asarray(credit[forest.feature != LEAF])


def _add_up(shape: tuple[int, int, int], layers: Any, intervals: Array, amounts: Any) -> Floats:
    channel, start, length = intervals.T
    steps = np.zeros((*shape[:2], shape[2] + 1))
    np.add.at(steps, (layers, channel, start), amounts)
    np.subtract.at(steps, (layers, channel, start + length), amounts)
    return np.maximum(steps.cumsum(axis=2, out=steps)[..., :-1], 0)


def _axes(axes: Any) -> Any:
    if axes is not None:
        return axes
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def _literal(label: str) -> str:
    """matplotlib reads text between dollar signs as mathematics."""
    return label.replace("$", r"\$")


def _plot_curves(axes: Any, curves: Floats, labels: list[str], top: int) -> Any:
    best = np.argsort(-curves.max(axis=1), kind="stable")[:top]
    lines = axes.plot(curves[best].T) + axes.plot(curves.mean(axis=0), ":", color="grey")
    axes.legend(lines, [*(_literal(labels[index]) for index in best), "Mean of all"])
    axes.set(xlabel="Time", ylabel="Importance")
    return axes
