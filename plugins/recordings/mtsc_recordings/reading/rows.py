"""Read the columns that have a role, from one source or from many."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from mtsc_host import InputError
from mtsc_host.arrays import Floats, Ints
from mtsc_recordings.reading import cells, clocks
from mtsc_recordings.reading.cells import BadCell, Coded
from mtsc_recordings.reading.recordings import MOST_VALUES, Options, listed
from mtsc_recordings.reading.roles import Header, Roles, assign_roles
from mtsc_recordings.reading.sources import Source

_TEXT_ROLES = ("id", "label", "group")


class Rows:
    """The rows of all sources, end to end. The first source decides the roles.

    Ids, labels and subjects are kept once per **run** of rows in which none of them changes.
    """

    def __init__(self, sources: Iterable[Source], options: Options) -> None:
        self._options = options
        self.sources: list[Source] = []
        #: Where each source's rows start, and where the last one's end.
        self.offsets = [0]
        self._chunks: dict[str, list[Any]] = defaultdict(list)
        self._heads: list[Ints] = []

        sources = iter(sources)
        first = next(sources)
        self.roles = assign_roles(first, options)
        width = len(self.roles.channels)
        places = [Header(first).place(name) for name in self.roles.columns.get("time", [])]
        self._has_clock = any(clocks.is_clock(c) for p in places for c in first.sample(p, 9))
        expected = min(first.expected_rows, MOST_VALUES // width)
        self._table = np.empty((expected, width))
        self._times = np.empty(expected) if places and not self._has_clock else None
        for source in chain([first], sources):
            self._read(source, self.roles)

        self._reserve(self.offsets[-1])
        #: (channels, rows), with each row's values side by side in memory.
        self.values: Floats = self._table.T
        del self._table
        #: Each run's first row.
        self.heads: Ints = np.concatenate(self._heads)
        #: By role, each run's text.
        self.texts: dict[str, Coded] = {}
        #: Each possible reading of the time column. Without such a column there is none.
        self.times: list[Floats] = [] if self._times is None else [self._times]
        for role, chunks in self._chunks.items():
            if role == "time":
                with self._blame(self.roles.columns[role], range(self.offsets[-1])):
                    self.times = clocks.seconds(pa.chunked_array(chunks), options.date_order)
            else:
                with self._blame(self.roles.columns[role], self.heads):
                    self.texts[role] = cells.coded(chunks)
        del self._chunks, self._heads, self._times

    @property
    def run_lengths(self) -> Ints:
        return np.diff(self.heads, append=self.offsets[-1])

    def error(self, row: int, cause: str) -> InputError:
        number = bisect_right(self.offsets, int(row), hi=len(self.sources)) - 1
        return self.sources[number].error(int(row) - self.offsets[number], cause)

    def _read(self, source: Source, roles: Roles) -> None:
        header, purpose = Header(source), ""
        if self.sources:
            first = self.sources[0]
            purpose, known = f", which {first.path} has", Header(first)
            if roles.guessed and (extra := [n for n in source.names if n and n not in known]):
                raise source.header_error(
                    f"{first.path} lacks {listed(extra)}; choose the channels with --channels"
                )
        self.sources.append(source)
        channels = [header.place(name, purpose) for name in roles.channels]
        places = {
            role: [header.place(name, purpose) for name in names]
            for role, names in roles.columns.items()
        }
        times = places.get("time", [])
        numeric_times = [] if self._has_clock else times
        numeric = channels[:20] + numeric_times
        sample = [cell for place in numeric for cell in source.sample(place, 40)]
        numbers = cells.NumberReader(self._options.decimal, source.separator, sample)

        types = dict.fromkeys(channels + numeric_times, pa.float64())
        types |= {p: cells.CODED_TEXT for role in _TEXT_ROLES for p in places.get(role, [])}
        row = self.offsets[-1]
        for batch in source.batches(types, numbers.decimal):
            end = row + len(batch[0])
            if end > len(self._table):
                self._reserve(end + end // 8)
            for channel, place in enumerate(channels):
                with self._blame([source.names[place]], range(row, end)):
                    self._table[row:end, channel] = numbers(batch[place])
            self._keep_runs(batch, places, row)
            if times:
                column = (
                    cells.joined([batch[p] for p in times], " ") if times[1:] else batch[times[0]]
                )
                if self._times is None:
                    self._chunks["time"].append(column)
                else:
                    with self._blame(roles.columns["time"], range(row, end)):
                        self._times[row:end] = numbers(column)
            row = end
        if row == self.offsets[-1]:
            raise source.header_error("there are no rows of readings")
        self.offsets.append(row)

    def _keep_runs(self, batch: Sequence[Any], places: dict[str, list[int]], row: int) -> None:
        texts = {
            role: cells.joined([batch[place] for place in places[role]], "/").dictionary_encode()
            for role in _TEXT_ROLES
            if places.get(role)
        }
        heads = cells.run_heads(texts.values(), len(batch[0]))
        self._heads.append(row + heads)
        for role, column in texts.items():
            self._chunks[role].append(column if len(heads) == len(column) else column.take(heads))

    def _reserve(self, n_rows: int) -> None:
        """In place, since touching fresh memory for a copy costs as much as parsing."""
        self._table.resize((n_rows, self._table.shape[1]), refcheck=False)
        if self._times is not None:
            self._times.resize(n_rows, refcheck=False)

    @contextmanager
    def _blame(self, names: Sequence[str], rows: range | Ints) -> Iterator[None]:
        """`rows` has the row of each position in the column that is being read."""
        try:
            yield
        except BadCell as bad:
            cause = f"{bad.cell!r} in the column {listed(names)} {bad.fault}"
            raise self.error(rows[bad.row], cause) from None
        except pa.ArrowNotImplementedError:
            cause = f"the column {listed(names)} does not hold the right type of value"
            raise self.sources[-1].header_error(cause) from None
