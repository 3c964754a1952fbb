"""What a classifier's optional `explain(X)` returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mtsc_host.arrays import Floats


@dataclass(frozen=True)
class Explanation:
    """A family's own view of a fitted model, such as its words or shapelets."""

    title: str
    #: One or two sentences on how to read the drawing.
    caption: str
    #: Draws the view on the matplotlib axes that it is given.
    draw: Callable[[Any], object]
    #: Per case, how much each (channel, time) counted; None if the view is not per case.
    relevance: list[Floats] | None = None
