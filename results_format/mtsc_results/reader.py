"""Read a results file of mtsc, Java tsml or tsml-eval."""

import re
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from mtsc_results.errors import ResultsError
from mtsc_results.flat import parse_flat
from mtsc_results.grid import Columns, parse_grid
from mtsc_results.header import Header, parse_header
from mtsc_results.results import Results, first_fault

_HEADER = re.compile(rb"([^\n]*)\n([^\n]*)\n([^\n]*)\n")
_FIRST_CASE_LINE = 4
_FIRST_PROBABILITY = 3
_ACCURACY_TOLERANCE = 1e-8  # Java's.


def read_results(path: str | PathLike[str]) -> Results:
    """Read a whole file, or raise `ResultsError` with the line and the cause."""
    path = Path(path)
    text = path.read_bytes()
    top = _HEADER.match(text)
    if not top:
        raise ResultsError(path, None, "it is empty, or cut off before the predictions")
    # Other programs write their free text in the local encoding, and it decides nothing.
    lines = (line.decode("utf-8-sig", "replace").strip() for line in top.groups())
    header = parse_header(path, *lines)

    columns = _parse_quickly(text, top.end(), header)
    true, predicted, probabilities = columns or _parse_lines(path, text[top.end() :], header)
    if header.n_cases not in (None, len(true)):
        cause = f"it should hold {header.n_cases} cases but has {len(true)}: cut off or edited"
        raise ResultsError(path, None, cause)
    if not columns and (fault := first_fault(true, predicted, probabilities)):
        raise ResultsError(path, list(_case_lines(text[top.end() :]))[fault[0]], fault[1])

    results = Results(
        true=true.astype(np.int64),
        predicted=predicted.astype(np.int64),
        probabilities=probabilities,
        **_with_usable_labels(path, header, probabilities.shape[1]),
    )
    if not abs(results.accuracy - header.accuracy) <= _ACCURACY_TOLERANCE:
        cause = f"the accuracy is {header.accuracy}, but the predictions give {results.accuracy}"
        raise ResultsError(path, 3, f"{cause}: cut off or edited")
    return results


def _parse_quickly(text: bytes, start: int, header: Header) -> Columns | None:
    """Faultless lines in a usual layout. For all else, `_parse_lines` can say what is wrong."""
    if not header.n_classes:
        return None
    columns = parse_grid(text, start, header.n_classes)
    if not columns and header.fields["source"] != "mtsc":
        columns = parse_flat(text[start:], header.n_classes)
    return columns if columns and not first_fault(*columns) else None


def _parse_lines(path: Path, text: bytes, header: Header) -> Columns:
    """Prediction lines in any layout."""
    numbered = _case_lines(text)
    lines = list(numbered.values())
    if not lines:
        raise ResultsError(path, None, "it is cut off before the predictions")
    fields = [*map(str.strip, lines[0].split(",")[_FIRST_PROBABILITY:]), ""]
    n_classes = fields.index("")
    if n_classes == 0 or header.n_classes not in (None, n_classes):
        cause = f"expected {header.n_classes or 'some'} probabilities, found {n_classes}"
        raise ResultsError(path, min(numbered), cause)
    if not text.endswith(b"\n") and _is_cut_short(lines, header, n_classes):
        raise ResultsError(path, max(numbered), "the line is cut off")

    used = [0, 1, *range(_FIRST_PROBABILITY, _FIRST_PROBABILITY + n_classes)]
    try:
        table = np.loadtxt(lines, delimiter=",", usecols=used, comments=None, ndmin=2)
    except ValueError as error:
        cause = f"expected true class,prediction,,{n_classes} probabilities"
        raise ResultsError(path, _first_bad_line(numbered, used), cause) from error
    return table[:, 0], table[:, 1], np.ascontiguousarray(table[:, 2:])


def _case_lines(text: bytes) -> dict[int, str]:
    """By line number, less the empty rows."""
    lines = enumerate(text.decode("latin-1").split("\n"), _FIRST_CASE_LINE)
    return {number: line for number, line in lines if line.strip(", \t\r")}


def _is_cut_short(lines: list[str], header: Header, n_classes: int) -> bool:
    """Whether a last line with no newline lacks something that the first line has."""
    if header.fields["source"] == "mtsc":
        return len(lines) == 1 or len(lines[-1]) < len(lines[0].rstrip())
    # After the probabilities Java has a time and a note, and the note may hold commas of its own.
    return lines[-1].count(",") < min(lines[0].count(","), _FIRST_PROBABILITY + n_classes + 3)


def _first_bad_line(numbered: dict[int, str], used: list[int]) -> int | None:
    for number, line in numbered.items():
        fields = line.split(",")
        try:
            for column in used:
                float(fields[column])
        except (IndexError, ValueError):
            return number
    return None


def _with_usable_labels(path: Path, header: Header, n_classes: int) -> dict[str, Any]:
    classes = header.fields.get("classes")
    if classes is None or len(classes) == n_classes:
        return header.fields
    if header.fields["source"] == "mtsc":
        raise ResultsError(path, 1, f"{len(classes)} class labels for {n_classes} probabilities")
    return header.fields | {"classes": None}  # They were picked out of free text.
