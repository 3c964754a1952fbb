"""A text table as a source, split into cells a block at a time."""

import codecs
import csv
import os
from collections import deque
from collections.abc import Iterator, Sequence
from io import BytesIO, StringIO
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow import csv as arrow_csv

from mtsc_host import InputError
from mtsc_recordings.reading import dialect
from mtsc_recordings.reading.sources import Source, blank_rows, without
from mtsc_recordings.reading.threads import map_ahead

_BLOCK = 1 << 21
#: A wide table gets larger blocks, so that each column's share is worth a call.
_BLOCK_PER_COLUMN = 1 << 13
_MOST_LINES_IN_CELL = 200


class TextSource(Source):
    """No column's type is guessed, so `007` and `NA` survive as ids and labels."""

    path: Path
    separator: str

    def __init__(self, path: Path, encoding: str) -> None:
        self.path, self._encoding = path, codecs.lookup(encoding).name
        found = dialect.sniff(path, encoding)
        self._sample, self._skipped = found.sample, found.sample[0].line - 1
        self.separator = found.separator
        sampled = sum(len(",".join(row.cells)) + 1 for row in found.sample)
        self.expected_rows = int(1.1 * path.stat().st_size * len(found.sample) / sampled)
        self.has_header = found.header is not None
        self.names = [f"column{number + 1}" for number in range(found.width)]
        if found.header:
            self.header_line = found.header.line
            names = [name.strip().strip('"') for name in found.header.cells]
            self.names = (names + [""] * found.width)[: found.width]

    def sample(self, column: int, most: int | None = None) -> list[str]:
        rows = (row.cells for row in self._sample if len(row.cells) == len(self.names))
        return list(islice(filter(None, (cells[column].strip() for cells in rows)), most))

    def batches(self, types: dict[int, Any], decimal: str | None) -> Iterator[Sequence[Any]]:
        def columns_of(block: bytes) -> list[Any]:
            typed = self._parse(block, types, decimal)
            # Once parsed, a row of gaps and an empty row look alike.
            if typed and blank_rows(typed) is None:
                return typed
            columns = self._parse(block, {}, None) or self._split(block.decode())
            return without(blank_rows(columns), columns)

        self._sample = []  # A folder keeps every file's source, for its messages.
        size = max(_BLOCK, _BLOCK_PER_COLUMN * len(self.names))
        try:
            with self._open_rows() as file:
                yield from filter(None, map_ahead(columns_of, _blocks(file, size)))
        except (UnicodeError, csv.Error) as error:
            raise self._diagnose(error) from None

    def error(self, row: int, cause: str) -> InputError:
        found = next(islice(self._rows(), row, None), None)
        return InputError(self.path, found.line if found else None, cause)

    def _open_rows(self) -> BinaryIO:
        """The file from its first reading, as UTF-8."""
        with dialect.open_text(self.path, self._encoding) as text:
            above = "".join(text.readline() for _ in range(self._skipped))
            if self._encoding != "utf-8":
                return BytesIO(text.read().encode())
        file = self.path.open("rb")
        file.seek(len(above.encode(errors="surrogateescape")))
        return file

    def _parse(self, block: bytes, types: dict[int, Any], decimal: str | None) -> list[Any]:
        """Arrow's columns, as text where `types` has none, or nothing if it cannot read them."""
        keys = list(map(str, range(len(self.names))))
        if _has_open_quote(block):
            return []
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(block),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=len(block) + 1, column_names=keys
                ),
                arrow_csv.ParseOptions(delimiter=self.separator, newlines_in_values=True),
                arrow_csv.ConvertOptions(
                    column_types={key: types.get(int(key), pa.string()) for key in keys},
                    decimal_point=decimal or ".",
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            return []
        chunked = table.columns if table.num_rows else []
        return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in chunked]

    def _split(self, text: str) -> list[Any]:
        """Arrow stops at a row of another width, though it may be only blank or a comment."""
        reader = csv.reader(StringIO(text, ""), delimiter=self.separator, strict=True)
        rows = list(filter(self._is_reading, reader))
        return [
            pa.array([c or None for c in cells], pa.string()) for cells in zip(*rows, strict=True)
        ]

    def _is_reading(self, cells: list[str]) -> bool:
        if len(cells) == len(self.names):
            return True
        if "".join(cells).strip() and not dialect.is_comment(cells[0]):
            raise csv.Error(
                f"the row has {len(cells)} fields, and the header has {len(self.names)}"
            )
        return False

    def _rows(self, strict: bool = False) -> Iterator[dialect.Row]:
        """Arrow counts no lines, so a fault's line is found by reading the file again."""
        with dialect.open_text(self.path, self._encoding) as file:
            lines = islice(dialect.lines_of(self.path, file), self._skipped, None)
            for row in dialect.split_rows(self.path, lines, self.separator, self._skipped, strict):
                try:
                    "".join(row.cells).encode()
                    if self._is_reading(row.cells):
                        yield row
                except UnicodeError:
                    raise dialect.encoding_error(self.path, row.line, self._encoding) from None
                except csv.Error as error:
                    raise InputError(self.path, row.line, str(error)) from None

    def _diagnose(self, error: Exception) -> InputError:
        """Reading row by row raises the error that has a line, unless only blocks show it."""
        deque(self._rows(strict=isinstance(error, csv.Error)), maxlen=0)
        return InputError(self.path, None, f"the table cannot be read: {error}")


def _has_open_quote(block: bytes) -> bool:
    return b'"' in block and block.count(b'"') % 2 == 1


def _blocks(file: BinaryIO, size: int) -> Iterator[bytes]:
    """Whole rows, about `size` bytes at a time. A row may go on in a quoted cell."""
    while True:
        # A block that is read up to a line's end seldom needs cutting, which would copy it.
        start = file.tell()
        file.seek(size, os.SEEK_CUR)
        wanted = size + len(file.readline(size // 8))
        file.seek(start)
        if len(block := file.read(wanted)) < wanted:
            yield from [block] if block else []
            return
        end = _last_row_end(block)
        file.seek(start + end)
        yield block[:end]


def _last_row_end(block: bytes) -> int:
    ends = list(islice(_line_ends(block), _MOST_LINES_IN_CELL if b'"' in block else 1))
    if not ends:
        raise csv.Error("a line is too long")
    # If none is outside quotes, the quote is a stray one within a cell.
    closed = (end for end in ends if len(ends) == 1 or block.count(b'"', 0, end) % 2 == 0)
    return next(closed, ends[0])


def _line_ends(block: bytes) -> Iterator[int]:
    """From the last to the first."""
    mark, end = b"\n" if b"\n" in block else b"\r", len(block)
    while (end := block.rfind(mark, 0, end)) >= 0:
        yield end + 1
