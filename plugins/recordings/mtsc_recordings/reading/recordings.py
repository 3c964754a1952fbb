"""What these loaders take, what they return, and how that is put in words."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from mtsc_host import Dataset, MtscError
from mtsc_host.arrays import Ints, Labels
from mtsc_host.parameters import check_choice, check_float, check_int

ROLES = ("id", "time", "label", "group")
#: Given for a role, it says that no column plays it.
NO_COLUMN = "none"
#: Interpolation and windows may add values up to this total, which takes 4 GiB.
MOST_VALUES = 1 << 29


@dataclass(frozen=True)
class Reading:
    """How data was read. A model keeps it, to read new data in the same way."""

    #: The columns that played each role.
    columns: dict[str, list[str]] = field(default_factory=dict)
    channels: list[str] | None = None
    #: The time between samples: in seconds for dates and clocks, or else in the column's own unit.
    interval: float | None = None
    window: int | None = None
    step: int | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Recordings(Dataset):
    """A dataset that knows how it was read."""

    reading: Reading = field(default_factory=Reading)
    #: What was left out or changed on the way.
    notes: tuple[str, ...] = ()
    interpolated: bool = False
    #: For windows, a row each of its recording, its stretch of one label, and its first sample.
    origins: Ints | None = None

    def take(self, indices: Ints | Sequence[int]) -> Self:
        origins = None if self.origins is None else self.origins[np.asarray(indices, np.int64)]
        return replace(super().take(indices), origins=origins)


@dataclass
class Options:
    """The loaders' keywords. Columns come as a list, or as one text with commas."""

    id: Any = None
    time: Any = None
    label: Any = None
    group: Any = None
    channels: Any = None
    keep: Any = None
    ignore: Any = None
    window: int | None = None
    step: int | None = None
    interval: float | None = None
    decimal: str | None = None
    date_order: str | None = None
    encoding: str = "utf-8"
    layout: str | None = None
    #: How a model's training data was read, when this data is for that model.
    trained: Reading | None = None
    notes: list[str] = field(default_factory=list, init=False)

    @classmethod
    def of(cls, keywords: dict[str, Any]) -> Self:
        known = [item.name for item in fields(cls) if item.init]
        for name in keywords:
            check_choice("an option", name, known)
        options = cls(**{name: value for name, value in keywords.items() if value is not None})
        if trained := options.trained:
            for name in ("window", "step", "interval"):
                if getattr(options, name) is None:
                    setattr(options, name, getattr(trained, name))
        options._check()
        return options

    def note(self, text: str, level: int = logging.INFO) -> None:
        if text not in self.notes:
            self.notes.append(text)
            logging.getLogger("mtsc").log(level, "%s", text)

    def _check(self) -> None:
        check_choice("decimal", self.decimal, (None, ".", ","))
        check_choice("date_order", self.date_order, (None, "dmy", "mdy"))
        check_choice("layout", self.layout, (None, "channels-first", "channels-last"))
        try:
            "".encode(self.encoding)
        except LookupError:
            raise MtscError(f"there is no text encoding {self.encoding!r}") from None
        if self.interval is not None:
            self.interval = check_float("interval", self.interval, 1e-300, 1e300)
        if self.window is not None:
            self.window = check_int("window", self.window, 2, MOST_VALUES)
            step = self.window if self.step is None else self.step
            self.step = check_int("step", step, 1, MOST_VALUES)
        elif self.step is not None:
            raise MtscError("--step is the distance between windows, so it needs --window")


def ids_of(data: Dataset) -> Labels:
    """Cases without ids are numbered from 0."""
    return np.arange(len(data)).astype(str) if data.ids is None else data.ids


def describe(data: Dataset) -> str:
    """How the data was read, for a person to check."""
    reading = data.reading if isinstance(data, Recordings) else None
    shortest, longest = data.lengths.min(), data.lengths.max()
    lengths = f"{longest:,}" if shortest == longest else f"{shortest:,} to {longest:,}"
    unit = "windows" if reading and reading.window else "recordings"
    facts = {role: listed(names) for role, names in (reading.columns if reading else {}).items()}
    if reading and reading.interval and facts.get("time"):
        facts["time"] += f", in steps of {reading.interval:.6g}"
    if reading and reading.window:
        facts["windows"] = f"one every {reading.step:,} samples"
    facts["channels"] = listed(data.channel_names or ()) or f"{data.n_channels:,}, without names"
    facts["classes"] = listed([name for name in data.classes if name])
    if gaps := sum(int(np.isnan(case).sum()) for case in data.X):
        facts["gaps"] = f"{gaps:,} values"
    lines = [f"  {name:<9} {fact}" for name, fact in facts.items() if fact]
    return "\n".join([f"Read {len(data):,} {unit} of {lengths} samples:", *lines])


def listed(names: Sequence[Any], most: int = 8) -> str:
    """Names for a message, in quotes, which also disarms any control characters."""
    shown = ", ".join(repr(str(name)[:60]) for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")
