"""Read the UCR archive's text: on each line a label, then one channel's values."""

import csv
import logging
import re
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TypeAlias

from mtsc_host.data import labels
from mtsc_host.data.cases import CaseReader, cut, unpadded_lengths
from mtsc_host.data.dataset import Dataset
from mtsc_host.data.lines import open_lines
from mtsc_host.data.numbers import is_number
from mtsc_host.errors import InputError, MtscError
from mtsc_host.first_party import install_hint

#: The separator, the decimal mark and any title are found in this many rows.
_SAMPLE = 20
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+")
_LAYOUT = "UCR text has a label and then one series on each row"

_Rows: TypeAlias = list[tuple[int, str]]


@dataclass(frozen=True)
class _Dialect:
    separator: str
    decimal: str

    def cells(self, line: str) -> list[str]:
        if self.separator == " " and '"' not in line:
            return line.split()
        if '"' not in line:
            return line.split(self.separator)
        line = line.strip() if self.separator == " " else line
        try:
            return next(csv.reader([line], delimiter=self.separator, skipinitialspace=True))
        except csv.Error as error:
            raise ValueError(f"a quoted cell cannot be read: {error}") from None

    def split(self, line: str) -> tuple[str, str]:
        """The label, and the values as `CaseReader` takes them."""
        separator = self.separator
        if separator == " " or '"' in line:
            label, *cells = self.cells(line)
            separator, values = "\t", "\t".join(cells)
        else:
            label, _, values = line.partition(separator)
        if not values:
            raise ValueError(f"the row has no values. {_LAYOUT}")
        for stray in ":.,".replace(self.decimal, "").replace(separator, ""):
            if stray in values:
                cell = next(cell for cell in values.split(separator) if stray in cell)
                raise ValueError(
                    f"{cell[:40]!r} is not a number with {self.decimal!r} as its point"
                )
        if self.decimal == ",":
            values = values.replace(",", ".")
            label = label.replace(",", ".") if is_number(label.replace(",", ".")) else label
        # A spreadsheet leaves a gap empty. Neighbouring gaps share a comma, hence two passes.
        values = f",{values.replace(separator, ',')},"
        return label, values.replace(",,", ",?,").replace(",,", ",?,")[1:-1]


def read_ucr(path: Path, decimal: str | None = None) -> Dataset:
    """`decimal` is "." or ",", for a file whose first rows leave that open."""
    if decimal not in (None, ".", ","):
        raise MtscError(f"the decimal mark is '.' or ',', not {decimal!r}")
    y = labels.LabelReader(path)
    cases = CaseReader(path, None, None, equal_lengths=True)
    with open_lines(path, comments="") as lines:
        rows = (row for row in lines if row[1].strip(' \t,;|"') and not _is_comment(row[1]))
        sample = list(islice(rows, _SAMPLE))
        if not sample:
            raise InputError(path, 1, "the file is empty")
        number, last = sample[-1]
        separator = next((mark for mark in "\t;|," if mark in last.strip()), " ")
        try:
            sample = _skip_heading(path, sample, _Dialect(separator, "."))
            dialect = _Dialect(separator, decimal or _decimal_mark(path, sample, separator))
            for number, line in chain(sample, rows):
                label, values = dialect.split(line)
                y.add(number, label)
                cases.add(number, values)
        except InputError:
            raise
        except ValueError as error:
            raise InputError(path, number, str(error)) from None
        X = cases.finish(number)
    written = y.as_numbers()
    return Dataset(cut(X, unpadded_lengths(X)), written, labels.natural_order(written.tolist()))


def _is_comment(line: str) -> bool:
    """A row such as `#1<tab>0.5` is a case whose label starts with the comment sign."""
    return line.startswith(("#", "%")) and not re.match(
        r"\S+?[\t;|, ]+[-+.\d]+[\t;|, e]", line[:200]
    )


def _skip_heading(path: Path, rows: _Rows, dialect: _Dialect) -> _Rows:
    """Drop title rows, and column names that confirm that the label comes first."""
    start = 0
    while start < len(rows) - 1 and _is_heading(path, *rows[start], rows[-1][1], dialect):
        start += 1
    if start:
        logging.getLogger("mtsc").info("%s: the cases start at line %d", path, rows[start][0])
    return rows[start:]


def _is_heading(path: Path, number: int, line: str, case: str, dialect: _Dialect) -> bool:
    """Whether `line` is no case, judged beside a later line that is one."""
    first, *rest = (cell.strip() for cell in dialect.cells(line))
    rest, later = [cell for cell in rest if cell], dialect.cells(case)[1:]
    numbers = sum(is_number(cell.replace(",", ".")) for cell in rest)
    counts = [str(column) for column in range(len(later) + 1)]
    if labels.COLUMN_NAME.fullmatch(first):
        return not numbers or (len(rest) > 2 and rest in (counts[:-1], counts[1:]))
    if [first, *rest] == counts:
        # pandas numbers unnamed columns like this, and writes every float with a point.
        return len(rest) > 2 and all("." in cell for cell in later)
    if is_number(first.replace(",", ".")) or 2 * numbers > len(rest):
        return False
    if not rest or len(rest) < len([cell for cell in later if cell.strip()]):
        return True
    if numbers:
        return False
    cause = f"the first column is {first[:40]!r}, not 'label'. {_LAYOUT}."
    if hint := install_hint("loader", ".csv"):
        cause += f" A table of readings needs another loader. {hint}"
    raise InputError(path, number, cause)


def _decimal_mark(path: Path, rows: _Rows, separator: str) -> str:
    dialect = _Dialect(separator, ".")
    cells = [(number, cell.strip()) for number, line in rows for cell in dialect.cells(line)[1:]]
    commas = [(number, cell) for number, cell in cells if "," in cell]
    if not commas or any("." in cell for _, cell in cells):
        return "."
    if separator != ";" and all(_GROUPED.fullmatch(cell) for _, cell in commas):
        cause = "may have a decimal comma or a thousands mark; pass decimal=',' or remove the marks"
        raise InputError(path, commas[0][0], f"{commas[0][1]!r} {cause}")
    return ","
