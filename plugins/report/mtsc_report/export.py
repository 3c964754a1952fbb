"""Tables as CSV and as LaTeX, in which names stay text."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence

from mtsc_host.wording import printable, without_formulas
from mtsc_report.tables import Cell, Table

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "'": r"\textquotesingle{}",
        "`": r"\textasciigrave{}",
        "†": r"\textdagger{}",
        # At the start of a row, the line break before would take these as its options.
        "[": "{[}",
        "*": "{*}",
    }
)


def table_to_csv(table: Table) -> str:
    rows = ([c.shown if c.value is None else c.value for c in row] for row in table.rows)
    return to_csv([table.header, *rows])


def to_csv(rows: Iterable[Sequence[str | float]]) -> str:
    """With a byte order mark, without which Excel does not read UTF-8."""
    file = io.StringIO()
    csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_csv_cell, row) for row in rows)
    return "\ufeff" + file.getvalue()


def _csv_cell(value: str | float) -> str | float:
    if not isinstance(value, str):
        return value if math.isfinite(value) else ""
    return without_formulas(printable(value))


def to_latex(table: Table) -> str:
    """A `tabular` for the booktabs package."""
    sample = table.rows[0] if table.rows else list(map(Cell, table.header))
    alignment = "".join("l" if cell.value is None else "r" for cell in sample)
    header, *rows = (
        " & ".join(map(_latex_cell, row)) + r" \\" for row in [map(Cell, table.header), *table.rows]
    )
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _latex_cell(cell: Cell) -> str:
    if cell.value is None:
        return re.sub("-(?=-)", "-{}", printable(cell.shown).translate(_LATEX))
    if math.isnan(cell.value):
        return "--"
    number = re.sub(r"e\+?(-?)0*(\d+)", r"{\\times}10^{\1\2}", cell.shown)
    return rf"$\mathbf{{{number}}}$" if cell.strong else f"${number}$"
