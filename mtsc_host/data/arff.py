"""Read Weka's ARFF: flat for one channel, or relational with one inner row per channel."""

import re
from dataclasses import dataclass
from pathlib import Path

from mtsc_host.data import labels
from mtsc_host.data.cases import CaseReader, cut, unpadded_lengths
from mtsc_host.data.dataset import Dataset
from mtsc_host.data.lines import Lines, header_lines, open_lines
from mtsc_host.errors import InputError

_ATTRIBUTE = re.compile(rf"({labels.QUOTED}|[^\s{{]++)\s*(?:\{{(.*)\}}\s*(?:%.*)?|(\w+).*)")
_CELL = re.compile(rf"\s*+((?:{labels.QUOTED})(?=\s*+(?:,|$))|[^,]*+)\s*+,?")
_KINDS = {"real": "numeric", "integer": "numeric", "date": "string"}


@dataclass(frozen=True)
class _Attribute:
    line: int
    name: str
    kind: str
    values: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Header:
    """The series, and the attributes on each side of it: at most a label and an id."""

    data_line: int
    relational: bool
    length: int
    before: list[_Attribute]
    after: list[_Attribute]


def read_arff(path: Path) -> Dataset:
    with open_lines(path, comments="%") as lines:
        header = _read_header(path, lines)
        columns = {
            attribute: labels.LabelReader(path) for attribute in header.before + header.after
        }
        cases = CaseReader(path, None, header.length, equal_lengths=True)
        for number, line in lines:
            try:
                values, cells = _split_row(line.strip(), header)
            except ValueError as error:
                raise InputError(path, number, str(error)) from None
            cases.add(number, values)
            for column, cell in zip(columns.values(), cells, strict=True):
                column.add(number, cell)
        X = cases.finish(header.data_line)

    # ARFF has to pad short cases with gaps. One missing last value alone is no sign of padding.
    lengths = unpadded_lengths(X)
    if (header.length - lengths.min()) * len(X[0]) > 1:
        X = cut(X, lengths)

    label = _label_attribute(list(columns))
    others = [column for attribute, column in columns.items() if attribute is not label]
    ids = others[0].as_written() if others else None
    if label is None or {cell.strip() for cell in columns[label].first_lines} == {"?"}:
        return Dataset(X, ids=ids)
    if label.kind == "nominal":
        return Dataset(X, columns[label].as_declared(label.values), label.values, ids)
    y = columns[label].as_numbers() if label.kind == "numeric" else columns[label].as_written()
    if label.kind == "numeric" and not all(text.lstrip("-").isdigit() for text in set(y.tolist())):
        raise InputError(path, label.line, f"{label.name!r} holds measurements, not classes")
    return Dataset(X, y, labels.natural_order(y.tolist()), ids)


def _read_header(path: Path, lines: Lines) -> _Header:
    outer: list[_Attribute] = []
    inner: list[_Attribute] = []
    level = outer
    for number, tag, rest in header_lines(path, lines):
        if tag == "end":
            level = outer
        elif tag == "attribute":
            level.append(attribute := _read_attribute(path, number, rest))
            if level is inner and attribute.kind != "numeric":
                cause = f"{attribute.name!r} is inside the series but not numeric; is @end missing?"
                raise InputError(path, number, cause)
            if attribute.kind == "relational":
                level = inner

    relational = [at for at, attribute in enumerate(outer) if attribute.kind == "relational"]
    series = relational[:1] or [at for at, attribute in enumerate(outer) if _is_time(attribute)]
    if not series or (relational and not inner):
        raise InputError(path, number, "the header declares no numeric attributes")
    before, after = outer[: series[0]], outer[series[-1] + 1 :]
    label = _label_attribute(before + after)
    strays = [a for a in outer[series[0] + 1 : series[-1]] if not _is_time(a)]
    strays += [outer[at] for at in relational[1:]]
    strays += [attribute for attribute in before + after if attribute is not label][1:]
    if strays:
        cause = f"{strays[0].name!r} has no place: a case is one series, a label and at most an id"
        raise InputError(path, strays[0].line, cause)
    return _Header(number, bool(relational), len(inner or series), before, after)


def _read_attribute(path: Path, line: int, text: str) -> _Attribute:
    if parts := _ATTRIBUTE.fullmatch(text):
        name, listed, kind = labels.unquote(parts[1]), parts[2], (parts[3] or "").lower()
        if listed is not None:
            cells = [cell for cell in _CELL.findall(listed) if cell.strip()]
            values = (labels.checked(path, line, labels.unquote(cell)) for cell in cells)
            return _Attribute(line, name, "nominal", tuple(dict.fromkeys(values)))
        if (kind := _KINDS.get(kind, kind)) in ("numeric", "string", "relational"):
            return _Attribute(line, name, kind)
    raise InputError(path, line, f"{text[:60]!r} is not an attribute's name and type")


def _is_time(attribute: _Attribute) -> bool:
    named = _is_id(attribute) or _is_named_label(attribute)
    return attribute.kind == "numeric" and not named


def _is_id(attribute: _Attribute) -> bool:
    return attribute.name.lower() == "id" or attribute.name.lower().endswith("_id")


def _is_named_label(attribute: _Attribute) -> bool:
    return labels.COLUMN_NAME.fullmatch(attribute.name) is not None


def _label_attribute(attributes: list[_Attribute]) -> _Attribute | None:
    """The one named as a label, or else the last nominal one, or else the last that is no id."""
    candidates = [a for a in reversed(attributes) if _is_named_label(a) or not _is_id(a)]
    return max(candidates, key=lambda a: (_is_named_label(a), a.kind == "nominal"), default=None)


def _split_row(text: str, header: _Header) -> tuple[str, list[str]]:
    """The row's series as `CaseReader` takes it, and its other cells."""
    if text.startswith("{"):
        raise ValueError("sparse rows are not supported; save the file as dense ARFF")
    if "," not in text:
        text = ",".join(re.findall(rf"{labels.QUOTED}|\S+", text))
    before: list[str] = []
    after: list[str] = []
    for _ in header.before:
        cell = next(_CELL.finditer(text))
        before.append(cell[1])
        text = text[cell.end() :]
    if header.relational and text.startswith(("'", '"')) and text.find(text[0], 1) < 0:
        raise ValueError("the quote is never closed, so the row is cut short")
    for _ in header.after:
        text, last = labels.split_last(text.rstrip(), ",")
        after.insert(0, last)

    if ":" in text:
        raise ValueError("':' is not part of a number")
    if not header.relational:
        return text.replace("'", "").replace('"', ""), before + after
    text = text.strip()
    if len(text) < 2 or text[0] not in "'\"" or text[-1] != text[0]:
        raise ValueError("the row must hold the series in quotes, and then its label")
    return text[1:-1].rstrip().removesuffix("\\n").replace("\\n", ":"), before + after
