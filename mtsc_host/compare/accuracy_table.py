"""Read a table with a row per problem and a column per resample."""

import csv
import io
import re
from pathlib import Path

from mtsc_host.compare.column import Key
from mtsc_host.errors import InputError

#: Fifty times what 200 problems by 100 resamples take.
MAX_BYTES = 20_000_000

_SEPARATORS = ",;\t|"
_CORNER = re.compile(r"(folds|resamples):", re.IGNORECASE)
#: A comment, a code fence, or a summary that would otherwise count as a problem.
_NO_PROBLEM = re.compile(r"#.*|```.*|(mean|median|average|avg|total|sum)[.:]?", re.IGNORECASE)
_GAPS = ("", "nan", "na", "n/a", "#n/a", "null", "none", "?", "-")


def read_accuracy_table(path: Path) -> dict[Key, float]:
    """An empty cell is a missing result. Raises `InputError` for anything that is not clear."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(path, None, f"a table may take at most {MAX_BYTES:,} bytes")
    try:
        resamples, rows = _find_header(path, path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(path, None, "this is not UTF-8 text; save the file as UTF-8") from None
    except csv.Error as error:
        raise InputError(path, None, str(error)) from None

    table: dict[Key, float] = {}
    lines: dict[str, int] = {}
    for line, (problem, *cells) in rows.items():
        if not problem:
            raise InputError(path, line, "the row has no problem's name")
        if (first := lines.setdefault(problem.casefold(), line)) != line:
            raise InputError(path, line, f"{problem} is also on line {first}")
        if len(cells) <= max(resamples) or any(cells[max(resamples) + 1 :]):
            cause = f"{problem} has {len(cells)} cells for {len(resamples)} resamples"
            raise InputError(path, line, cause)
        for position, resample in resamples.items():
            if cells[position].lower() not in _GAPS:
                table[problem, resample] = _accuracy(path, line, cells[position])
    if not table:
        raise InputError(path, None, "there are no accuracies under the header")
    return table


def _find_header(path: Path, text: str) -> tuple[dict[int, int], dict[int, list[str]]]:
    """The resample at each position after the name, and the rows below by line number."""
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        rows = ([cell.strip() for cell in row] for row in reader)
        for row in rows:
            margin = _name_column(row)
            numbers = {at: _resample(cell) for at, cell in enumerate(row[margin + 1 :]) if cell}
            distinct = set(numbers.values())
            if min(distinct, default=None) == 0 and len(distinct) == len(numbers):
                below = ((reader.line_num, row[margin:] or [""]) for row in rows if any(row))
                return numbers, {n: row for n, row in below if not _NO_PROBLEM.fullmatch(row[0])}
            if numbers and _CORNER.fullmatch(row[margin]):
                found = ", ".join(row[margin + 1 :])[:200]
                cause = f"expected each resample's number once, counting from 0, and found {found}"
                raise InputError(path, reader.line_num, cause)
    raise InputError(path, None, "no row names the resamples, as in folds:,0,1,2")


def _name_column(header: list[str]) -> int:
    """A table need not start in the first column, nor have a heading over the names."""
    first = next((at for at, cell in enumerate(header) if cell), 0)
    return first - 1 if first and _resample(header[first]) >= 0 else first


def _resample(cell: str) -> int:
    """-1 for a cell that is no resample's number."""
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return -1
    return int(number) if number.is_integer() else -1


def _accuracy(path: Path, line: int, cell: str) -> float:
    # No accuracy reaches a thousand, so a comma inside a cell is a decimal one.
    number = cell.replace(",", ".")
    try:
        value = float(number[:-1]) / 100 if number.endswith("%") else float(number)
    except ValueError:
        raise InputError(path, line, f"{cell[:40]!r} is not a number") from None
    if not 0 <= value <= 1:
        raise InputError(path, line, f"{cell} is not an accuracy from 0 to 1; write 95% or 0.95")
    return value
