"""Decide which column is what, from names, options and the first cells."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from mtsc_recordings.reading.cells import looks_numeric
from mtsc_recordings.reading.clocks import is_clock
from mtsc_recordings.reading.names import plain, role_of
from mtsc_recordings.reading.recordings import NO_COLUMN, ROLES, Options, listed
from mtsc_recordings.reading.sources import Source

ADVICE = (
    "give it to --id, --time, --label or --group, leave it out with --ignore, "
    "or make it a channel with --keep"
)


@dataclass(frozen=True)
class Roles:
    """Columns by name. A role that no column plays is absent."""

    columns: dict[str, list[str]]
    channels: list[str]
    #: The channels that no option named, whose values must still look like measurements.
    guessed: list[str]
    left_out: list[str]


class Header:
    """Finds a column by its exact name, or else whatever its letter case and spaces."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._places: dict[str, list[int]] = {}
        self._loose: dict[str, list[int]] = {}
        for place, name in enumerate(source.names):
            self._places.setdefault(name, []).append(place)
            self._loose.setdefault(plain(name), []).append(place)

    def __contains__(self, name: str) -> bool:
        return plain(name) in self._loose

    def place(self, name: str, purpose: str = "") -> int:
        places = self._places.get(name) or self._loose.get(plain(name), [])
        if not name and places[:1] == [0]:
            return 0
        if len(places) != 1:
            how_many = "is no column" if not places else f"are {len(places)} columns called"
            has = listed(self._source.names, 12)
            raise self._source.header_error(f"there {how_many} {name!r}{purpose}; it has {has}")
        return places[0]

    def named(self, given: Any, purpose: str) -> list[str]:
        if isinstance(given, str):
            given = [given] if given in self else given.split(",")
        names = given if isinstance(given, list | tuple) else [] if given is None else [given]
        return [self._source.names[self.place(str(name).strip(), purpose)] for name in names]


def assign_roles(source: Source, options: Options) -> Roles:
    header, trained = Header(source), options.trained
    channels = header.named(options.channels, " for --channels")
    if trained and trained.channels and not channels and source.has_header:
        channels = header.named(trained.channels, ", which the model needs")
    kept = header.named(options.keep, " for --keep")
    ignored = header.named(options.ignore, " for --ignore")

    columns: dict[str, list[str]] = {}
    for role in ROLES:
        given, learned = getattr(options, role), trained.columns.get(role) if trained else None
        if given == NO_COLUMN:
            columns[role] = []
        elif given is not None:
            columns[role] = header.named(given, f" for --{role}")
        elif learned is not None and all(name in header for name in learned):
            columns[role] = header.named(learned, "")
    # The subject or the label may be the id, or a part of it, and still play its own role.
    parts = columns.get("id", [])
    assigned = {name for names in columns.values() for name in names}
    if both := assigned.intersection(channels + kept):
        raise source.header_error(f"{min(both)!r} cannot be a channel and have another role too")
    taken = {*channels, *kept, *ignored, *assigned}
    for role in ROLES:
        open_names = (name for name in source.names if name not in taken or name in parts)
        found = [name for name in open_names if role_of(name) == role]
        if role in columns or not found or (trained and role == "group"):
            continue
        if len(found) > 1:
            raise source.header_error(
                f"the {role} could be any of {listed(found)}; name one with --{role}, "
                "and any that is a channel with --keep"
            )
        columns[role] = found
        taken.update(found)

    first = source.names[0]
    # pandas writes an index of times as a first column without a name.
    is_index = "time" not in columns and first not in taken and role_of(first) == "row"
    if is_index and not all(cell.isdecimal() for cell in source.sample(0)):
        columns["time"] = [first]
        taken.add(first)

    rest = [place for place, name in enumerate(source.names) if name not in taken]
    guessed = [] if channels else [p for p in rest if _is_channel(source, p, columns)]
    names = [source.names[place] for place in guessed]
    chosen = {*names, *kept}
    channels = channels or [name for name in source.names if name in chosen]
    if not channels:
        raise source.header_error("no column holds the numbers of a channel")
    if repeated := [name for name, count in Counter(channels).items() if count > 1]:
        raise source.header_error(f"two channels are called {repeated[0]!r}; rename one")
    left_out = [name for p in rest if (name := source.names[p]) and name not in chosen]
    for role in ("id", "time"):
        if trained and trained.columns.get(role) and role not in columns:
            _check_none_could_be(source, role, left_out)
    return Roles(columns, channels, names, left_out)


def _check_none_could_be(source: Source, role: str, left_out: list[str]) -> None:
    if unknown := [name for name in left_out if role_of(name) in (None, "suspect")]:
        raise source.header_error(
            f"the model's data had a column for the {role}. If that is {listed(unknown)} here, "
            f"name it with --{role}, and otherwise give --{role} none"
        )


def _is_channel(source: Source, place: int, columns: dict[str, list[str]]) -> bool:
    """False for a column that can be left out with a note. Anything doubtful stops the reading."""
    name, role = source.names[place], role_of(source.names[place])
    if not name and place and source.sample(place):
        raise source.header_error(f"column {place + 1} has values and no name")
    if role not in (None, "suspect"):
        return False
    if role == "suspect":
        raise source.header_error(f"by its name, {name!r} may not be a channel; {ADVICE}")
    cells = source.sample(place)
    if not cells or any(looks_numeric(cell) and not is_clock(cell) for cell in cells):
        return True
    if len(columns) < len(ROLES):
        raise source.header_error(
            f"the column {name!r} holds text such as {cells[0][:40]!r}; "
            f"give it to {' or '.join(f'--{r}' for r in ROLES if r not in columns)}, "
            "or leave it out with --ignore"
        )
    return False
