"""A fitted model's best shapelets: what they are, where they match, and a drawing of both."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

from mtsc_host import BaseClassifier, Explanation
from mtsc_host.arrays import Array, Cases, Floats, Ints
from mtsc_host.parameters import check_choice, check_int
from mtsc_shapelet import dilated, distance
from mtsc_shapelet.search import best_first

ALL_CHANNELS = -1
_RELEVANT_PER_CLASS = 10
_MOST_PANELS = 4
_MOST_CHANNELS_DRAWN = 3


class Found(NamedTuple):
    """Per shapelet: its place in the training data, that case's class, and how good it is."""

    channels: Ints
    cases: Ints
    offsets: Ints
    classes: Ints
    scores: Floats
    #: Among equal scores, the greater is better.
    tie_breaks: Floats

    @classmethod
    def none(cls) -> "Found":
        nothing = np.zeros(0, np.int64)
        return cls(nothing, nothing, nothing, nothing, np.zeros(0), np.zeros(0))


@dataclass(frozen=True, eq=False)
class Shapelet:
    """A piece of training case `case`, from time `start`, whose class is `label`."""

    #: (points,), or (channels, points) where `channel` is None. In the data's units unless
    #: `normalised`.
    values: Floats
    channel: int | None
    label: Any
    score: float
    case: int
    start: int
    normalised: bool
    dilation: int

    @property
    def steps(self) -> Ints:
        """The time of each point, from the shapelet's start."""
        return self.dilation * np.arange(self.values.shape[-1])


class ShowsShapelets(BaseClassifier):
    """Write `_found` and `_shapelet`."""

    @abstractmethod
    def _found(self) -> Found: ...

    @abstractmethod
    def _shapelet(self, index: int) -> Shapelet: ...

    def _describe(self, index: int, values: Array, normalised: bool, dilation: int = 1) -> Shapelet:
        channel, case, start, label, score, _ = (part[index].item() for part in self._found())
        channel = None if channel == ALL_CHANNELS else channel
        label = self.classes_[label].item()
        values = values.astype(np.float64)
        return Shapelet(values, channel, label, score, case, start, normalised, dilation)

    def best_shapelets(self, count: int = 10, label: Any = None) -> list[Shapelet]:
        """The best first, and only those of one class if `label` is given."""
        check_is_fitted(self)
        found = self._found()
        order = best_first(found.scores, found.tie_breaks)
        if label is not None:
            check_choice("label", label, self.classes_.tolist())
            order = order[self.classes_[found.classes[order]] == label]
        return [self._shapelet(index) for index in order[: check_int("count", count)]]

    def explain(self, X: Any) -> Explanation:
        """The best shapelet of a few classes, each over the case of `X` that it matches best.

        A case's relevance marks where the best shapelets of its predicted class match it.
        """
        cases = self._prepare(X)
        predicted = self.classes_[self._predict_proba(cases).argmax(axis=1)]
        relevance = [np.zeros(case.shape) for case in cases]
        panels = []
        for label in self.classes_.tolist():
            for rank, shapelet in enumerate(self.best_shapelets(_RELEVANT_PER_CLASS, label)):
                distances, starts = match(shapelet, cases)
                channels = slice(None) if shapelet.channel is None else shapelet.channel
                for i in np.flatnonzero(predicted == label):
                    span = slice(starts[i], starts[i] + shapelet.steps[-1] + 1)
                    relevance[i][channels, span] += max(shapelet.score, 0) / len(shapelet.steps)
                if rank == 0:
                    best = int(distances.argmin())
                    panels.append((shapelet, best, cases[best].copy(), int(starts[best])))
        panels.sort(key=lambda panel: -panel[0].score)
        return Explanation(
            "The best shapelets",
            "Each panel has a class's best shapelet in colour, over the case that it matches best.",
            partial(_draw, panels[:_MOST_PANELS]),
            relevance,
        )


def match(shapelet: Shapelet, cases: Cases) -> tuple[Array, Ints]:
    """Per case, a distance that ranks its best match among the others', and where that starts."""
    values, normalised = np.atleast_2d(shapelet.values), shapelet.normalised
    if shapelet.channel is not None:
        one = slice(shapelet.channel, shapelet.channel + 1)
        cases = [case[one] for case in cases] if isinstance(cases, list) else cases[:, one].copy()
    scaling = distance.raw_scaling(cases, per_channel=False)
    scaling = scaling._replace(spread=np.where(np.isfinite(scaling.spread), scaling.spread, 1))
    points = (values if normalised else scaling.apply(values)).astype(np.float32)
    if shapelet.channel is None:
        return dilated.match_one(points, shapelet.dilation, normalised, cases, scaling)
    rows = distance.pack(cases if normalised else scaling.apply(cases), values.size, normalised)
    alone = distance.Shapelets(points[0], np.array([0]), np.array([values.size]))
    distances, starts = distance.nearest(
        rows, np.arange(len(cases)), alone, alone.starts, normalised
    )
    return distances[0], starts[0].astype(np.int64)


def _draw(panels: list[tuple[Shapelet, int, Floats, int]], axes: Any) -> None:
    axes.set_axis_off()
    if not panels:
        axes.text(0.5, 0.5, "No shapelet tells the classes apart.", ha="center")
    for position, (shapelet, number, case, start) in enumerate(panels):
        height = 1 / len(panels)
        panel = axes.inset_axes([0, 1 - (position + 0.9) * height, 1, 0.65 * height])
        times = np.minimum(start + shapelet.steps, case.shape[1] - 1)
        shapes = {shapelet.channel: shapelet.values}
        if shapelet.channel is None:
            liveliest = np.argsort(-np.ptp(case[:, times], axis=1))[:_MOST_CHANNELS_DRAWN]
            shapes = {channel: shapelet.values[channel] for channel in sorted(liveliest)}
        for channel, values in shapes.items():
            window = case[channel, times]
            drawn = values * window.std() + window.mean() if shapelet.normalised else values
            panel.plot(case[channel], color="0.65", linewidth=1)
            style = "o-" if shapelet.dilation > 1 else "-"
            panel.plot(start + shapelet.steps, drawn, style, linewidth=2, markersize=3)
        channels = ", ".join(map(str, shapes))
        where = (
            f"all channels (showing {channels})"
            if shapelet.channel is None
            else f"channel {channels}"
        )
        title = f"Class {shapelet.label}, {where}, on case {number}"
        panel.set_title(title, loc="left", fontsize="small", parse_math=False, pad=3)
        panel.tick_params(labelsize="x-small")
