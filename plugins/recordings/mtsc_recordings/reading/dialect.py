"""Find the separator and the header of a text table, from its first rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple, TextIO

from mtsc_host import InputError
from mtsc_host.data.numbers import GAPS
from mtsc_recordings.reading.names import role_of
from mtsc_recordings.reading.recordings import ROLES

MOST_COLUMNS = 20_000
LONGEST_LINE = 1 << 20

#: Commas come late, since they may be decimal marks in a file with another separator.
_SEPARATORS = "\t;|, "
_SAMPLE_LINES = 200
#: A preamble may outnumber the readings of a short file, so this many last rows decide.
_DECIDING = 7
_SAMPLE_SIZE = 1 << 21
_NUMBER = re.compile(r"[-+\u2212]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Dialect:
    separator: str
    #: None if the file has no header.
    header: Row | None
    #: The first rows of readings.
    sample: list[Row]
    width: int


def open_text(path: Path, encoding: str) -> TextIO:
    return path.open(encoding=encoding, errors="surrogateescape", newline="")


def encoding_error(path: Path, line: int, encoding: str) -> InputError:
    advice = "save the file as UTF-8, or name its encoding, as in --encoding cp1252 or utf-16"
    return InputError(path, line, f"this is not {encoding} text; {advice}")


def lines_of(path: Path, file: TextIO) -> Iterator[str]:
    number = 1
    try:
        while line := file.readline(LONGEST_LINE):
            if "\0" in line:
                raise UnicodeError
            if len(line) == LONGEST_LINE:
                cause = f"the line reaches the limit of {LONGEST_LINE:,} characters"
                raise InputError(path, number, cause)
            yield line
            number += 1
    except UnicodeError:
        raise encoding_error(path, number, file.encoding) from None


def split_rows(
    path: Path, lines: Iterable[str], separator: str, skipped: int = 0, strict: bool = False
) -> Iterator[Row]:
    """The rows that are not blank, with their line numbers."""
    reader, line = csv.reader(lines, delimiter=separator, strict=strict), skipped + 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield Row(line, cells)
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            path, line, f"a quote is out of place, or a cell too long: {error}"
        ) from None


def is_comment(text: str) -> bool:
    """Asked only of rows of the wrong width, so an id such as `#1` is safe."""
    return text.lstrip().startswith("#")


def sniff(path: Path, encoding: str) -> Dialect:
    if dialect := _find_dialect(path, _first_lines(path, encoding)):
        return _checked(path, dialect, encoding)
    raise InputError(path, 1, "the file is empty")


def is_long_table(path: Path) -> bool:
    """Tell a table from UCR text, which has its suffixes and names no column but the label."""
    if path.suffix.lower() == ".csv":
        return True
    try:
        dialect = sniff(path, "utf-8")
    except InputError:
        return False
    roles = [role_of(name) for name in dialect.header.cells] if dialect.header else ["label"]
    return bool({"id", "time", "group"}.intersection(roles)) or "label" in roles[1:]


def _first_lines(path: Path, encoding: str) -> list[str]:
    lines: list[str] = []
    size = 0
    with open_text(path, encoding) as file:
        for line in islice(lines_of(path, file), _SAMPLE_LINES):
            lines.append(line if lines else line.removeprefix("\ufeff"))
            if (size := size + len(line)) > _SAMPLE_SIZE:
                break
    return lines


def _find_dialect(path: Path, lines: list[str]) -> Dialect | None:
    """The separator that gives the best header, or else a single column, or else no header."""
    last = [line for line in lines if line.strip()][-_DECIDING:]
    tried = (
        _dialect(list(split_rows(path, lines, separator)), separator)
        for separator in _SEPARATORS
        if any(separator in line for line in last)
    )
    found = [dialect for dialect in tried if dialect and dialect.width > 1]
    if headed := [dialect for dialect in found if dialect.header]:
        return max(headed, key=_merit)
    if found and len(last[-1]) > csv.field_size_limit():
        return found[0]
    column = _dialect(list(split_rows(path, lines, "\t")), "\t")
    if column and column.header and all(_is_value(row.cells[0]) for row in column.sample[:3]):
        return column
    return next(iter(found), column)


def _merit(dialect: Dialect) -> tuple[bool, int, bool, int]:
    """Spaces come last, since they may follow another separator and lie within names too."""
    roles, is_mark = _count_roles(dialect.header) if dialect.header else 0, dialect.separator != " "
    return is_mark and roles > 0, roles, is_mark, dialect.width


def _dialect(rows: list[Row], separator: str) -> Dialect | None:
    if not rows:
        return None
    width = Counter(len(row.cells) for row in rows[-_DECIDING:]).most_common(1)[0][0]
    filled = max(map(_filled, rows[-_DECIDING:]))
    headers = []
    for row in rows:
        fits = _filled(row) <= width and (len(row.cells) >= width or _filled(row) >= filled)
        if fits and _is_names(row):
            headers.append(row)
        elif _filled(row) >= filled and _has_value(row) and (headers or not _is_setting(row)):
            break
    if not headers:
        return Dialect(separator, None, [r for r in rows if not is_comment(r.cells[0])], width)

    header = max(headers, key=lambda row: (_filled(row), _count_roles(row)))
    below = [
        row
        for row in rows
        if row.line > header.line and (len(row.cells) == width or not is_comment(row.cells[0]))
    ]
    if len(below) > 1 and _is_units(*below[:2]):
        below = below[1:]
    return Dialect(separator, header, below, width)


def _checked(path: Path, dialect: Dialect, encoding: str) -> Dialect:
    line = dialect.header.line if dialect.header else 1
    if dialect.width > MOST_COLUMNS:
        cause = f"{dialect.width:,} columns are past the limit of {MOST_COLUMNS:,}"
        raise InputError(path, line, cause)
    if dialect.header and re.search("[\ud800-\udfff]", "".join(dialect.header.cells)):
        raise encoding_error(path, line, encoding)
    if not dialect.sample:
        raise InputError(path, line, "there are no rows of readings below the header")
    return dialect


def _filled(row: Row) -> int:
    """pandas leaves the name of its first column blank, so that cell always counts."""
    return 1 + sum(bool(cell.strip()) for cell in row.cells[1:])


def _is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip())) or cell.strip().lower() in GAPS


def _has_value(row: Row) -> bool:
    return any(map(_is_value, row.cells))


def _is_setting(row: Row) -> bool:
    """Such as `Rate,50`, above a header."""
    return _filled(row) <= 2 and not _is_value(row.cells[0])


def _count_roles(row: Row) -> int:
    return sum(role_of(cell) in ROLES for cell in row.cells)


def _is_names(row: Row) -> bool:
    numbers = [cell.strip() for cell in row.cells if _NUMBER.fullmatch(cell.strip())]
    if not numbers:
        names = [cell.strip() for cell in row.cells if cell.strip() and not _is_value(cell)]
        words = sum(not name[0].isdigit() for name in names)
        return 2 * words >= _filled(row) and len(names) + 1 >= _filled(row)
    # Channels may be numbered, beside named columns.
    counted = all(number.isdecimal() and len(number) < 6 for number in numbers)
    in_order = counted and all(int(b) == int(a) + 1 for a, b in pairwise(numbers))
    return in_order and _count_roles(row) > 1


def _is_units(row: Row, following: Row) -> bool:
    pairs = zip(row.cells, following.cells, strict=False)
    shares = any(cell.strip() and cell == other for cell, other in pairs)
    has_number = any(re.match(r"\s*[-+]?[.,]?\d(?!/)", cell) for cell in row.cells)
    return len(row.cells) > 1 and not (shares or has_number or _has_value(row))
