"""A table in batches of Arrow columns, which can say where a row came from."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtsc_host import InputError
from mtsc_recordings.reading.cells import is_blank

_SAMPLE_ROWS = 200
#: Few enough that the columns are put side by side within the cache.
_BATCH_ROWS = 1 << 15


class Source(ABC):
    """Rows are counted from 0, without the blank ones."""

    path: Path | str
    names: list[str]
    has_header = True
    header_line: int | None = None
    separator: str | None = None
    #: A guess, a little too high if all is well.
    expected_rows: int

    @abstractmethod
    def sample(self, column: int, most: int | None = None) -> list[str]:
        """The column's first cells that are not blank, as text. Ask before `batches`."""

    @abstractmethod
    def batches(self, types: dict[int, Any], decimal: str | None) -> Iterator[Sequence[Any]]:
        """`types` are those wanted for some columns. A source may give them where that is quick."""

    @abstractmethod
    def error(self, row: int, cause: str) -> InputError: ...

    def header_error(self, cause: str) -> InputError:
        return InputError(self.path, self.header_line, cause)


class ArrowSource(Source):
    """A table whose columns have types."""

    def __init__(self, path: Path | str, table: Any) -> None:
        self.path, self.names = path, [name.strip() for name in table.column_names]
        columns = [_plain(column) for column in table.columns]
        # A row of missing numbers alone is a gap. With an id or a date missing too, it is nothing.
        all_numbers = all(pa.types.is_floating(column.type) for column in columns)
        blank = None if all_numbers else blank_rows(columns)
        self._kept = None if blank is None else np.flatnonzero(~np.asarray(blank))
        self._columns = without(blank, columns)
        if not self._columns or not len(self._columns[0]):
            raise InputError(path, None, "the table has no rows")
        self.expected_rows = len(self._columns[0])

    def sample(self, column: int, most: int | None = None) -> list[str]:
        values = self._columns[column].slice(0, _SAMPLE_ROWS).drop_null()
        if pa.types.is_duration(values.type):
            return ["0:00:00"] * len(values)
        try:
            cells = values.cast(pa.int8() if values.type == pa.bool_() else values.type)
            return [c.strip() for c in cells.cast(pa.string()).to_pylist() if c.strip()][:most]
        except pa.ArrowException:
            cause = f"the column {self.names[column]!r} holds {values.type}, not single values"
            raise self.header_error(f"{cause}; leave it out with --ignore") from None

    def batches(self, types: dict[int, Any], decimal: str | None) -> Iterator[Sequence[Any]]:
        table = pa.table(self._columns, names=list(map(str, range(len(self.names)))))
        return (batch.columns for batch in table.to_batches(_BATCH_ROWS))

    def error(self, row: int, cause: str) -> InputError:
        row = row if self._kept is None else int(self._kept[row])
        return InputError(self.path, None, f"row {row + 1}: {cause}")


def _plain(column: Any) -> Any:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    is_text = column.type in (pa.large_string(), pa.string_view(), pa.null())
    return column.cast(pa.string()) if is_text else column


def blank_rows(columns: Sequence[Any]) -> Any:
    """A mask, or None if no row is blank. One column usually settles it."""
    blank = None
    for column in sorted(columns, key=lambda column: not pa.types.is_floating(column.type)):
        blank = is_blank(column) if blank is None else pc.and_(blank, is_blank(column))
        if not pc.any(blank).as_py():
            return None
    return blank


def without(blank: Any, columns: list[Any]) -> list[Any]:
    return columns if blank is None else [column.filter(pc.invert(blank)) for column in columns]
