"""One classifier's results, wherever they came from."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from mtsc_host.arrays import Ints

#: A problem and a resample.
Key: TypeAlias = tuple[str, int]


@dataclass(frozen=True, slots=True)
class Outcome:
    """What is kept of one resample. A published table gives only the first three."""

    scores: dict[str, float]
    source: str
    scheme: str | None
    n_cases: int | None = None
    fingerprint: str | None = None
    parameters: dict[str, Any] | None = None
    classes: tuple[str, ...] | None = None
    confusion: Ints | None = None


@dataclass(eq=False)
class Column:
    """A classifier. `origin` is its folder or its table, and `outcomes` is empty until read."""

    name: str
    origin: Path
    published: bool = False
    #: Why not to take it at face value.
    cautions: tuple[str, ...] = ()
    files: dict[Key, Path] = field(default_factory=dict, repr=False)
    outcomes: dict[Key, Outcome] = field(default_factory=dict, repr=False)

    @property
    def source(self) -> str:
        """Who made it: "mtsc", "tsml", "tsml-eval" or "published"."""
        return ", ".join(sorted({outcome.source for outcome in self.outcomes.values()}))
