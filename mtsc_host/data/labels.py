"""Class labels as files spell them: quoting, matching and order."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path

import numpy as np

from mtsc_host.arrays import Labels
from mtsc_host.errors import InputError

#: Text in either kind of quotes, with backslash escapes, as Weka writes it.
QUOTED = r"'(?:[^'\\]|\\.)*+'" + r'|"(?:[^"\\]|\\.)*+"'
#: What people call the column of labels.
COLUMN_NAME = re.compile(r"(class|label|target)([ _]?(label|val|value|name|id))?", re.IGNORECASE)
#: Every label takes the room of the longest, so one runaway label could fill the memory.
MAX_LENGTH = 1000

_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)


class LabelReader:
    """Collects one text per case, and remembers where each spelling first stood."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._spellings: list[str] = []
        self.first_lines: dict[str, int] = {}

    def add(self, line: int, spelling: str) -> None:
        self._spellings.append(spelling)
        self.first_lines.setdefault(spelling, line)

    def as_written(self) -> Labels:
        return self._array({spelling: text for spelling, text, _ in self._texts()})

    def as_declared(self, classes: Sequence[str]) -> Labels:
        texts = list(self._texts())
        names = match((text for _, text, _ in texts), classes)
        for _, text, line in texts:
            if text not in names:
                listed = ", ".join(map(repr, classes[:20])) + ", ..." * (len(classes) > 20)
                cause = f"the label {text!r} is not declared; the header has {listed}"
                raise InputError(self._path, line, cause)
        return self._array({spelling: names[text] for spelling, text, _ in texts})

    def as_numbers(self) -> Labels:
        """Labels from a column of floats, where 1.0000000e+000 is the class 1."""
        names = {}
        for spelling, text, _ in self._texts():
            value = None if text.lstrip("-").isdigit() else as_number(text)
            names[spelling] = str(int(value)) if value is not None and value == int(value) else text
        return self._array(names)

    def _texts(self) -> Iterable[tuple[str, str, int]]:
        for spelling, line in self.first_lines.items():
            if spelling.strip() in ("", "?"):
                raise InputError(self._path, line, "the case has no label")
            yield spelling, checked(self._path, line, unquote(spelling)), line

    def _array(self, names: dict[str, str]) -> Labels:
        return np.array([names[spelling] for spelling in self._spellings], dtype=np.str_)


def checked(path: Path, line: int | None, label: str) -> str:
    if len(label) > MAX_LENGTH:
        raise InputError(path, line, f"a label is longer than {MAX_LENGTH} characters")
    if re.search("[\0\ud800-\udfff]", label):
        raise InputError(path, line, f"the label {label!r} is not UTF-8; save the file as UTF-8")
    return label


def split_last(text: str, separator: str) -> tuple[str, str]:
    """What comes before the last cell, and that cell with any quotes it has."""
    if text.endswith(("'", '"')):
        opening = text.rfind(text[-1], 0, -1)
        while opening > 0 and text[opening - 1] == "\\":
            opening = text.rfind(text[-1], 0, opening)
        if opening > 0 and (before := text[:opening].rstrip()).endswith(separator):
            return before[:-1], text[opening:]
    before, _, cell = text.rpartition(separator)
    return before, cell


def unquote(text: str) -> str:
    text = text.strip()
    if not text.startswith(("'", '"')) or not re.fullmatch(QUOTED, text):
        return text
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text[1:-1])


def quote(label: str) -> str:
    """`label` as it is if a reader would take it back whole, and otherwise in quotes."""
    if re.fullmatch(r"""[^\s:'"][^\s:]*""", label) and label != "?":
        return label
    escapes = {"\\": "\\\\", '"': '\\"'} | {raw: "\\" + key for key, raw in _ESCAPES.items()}
    return f'"{label.translate(str.maketrans(escapes))}"'


def as_number(label: str) -> Decimal | None:
    """The exact value of a numeric label. A float would merge long ids."""
    return Decimal(label) if _NUMBER.fullmatch(label) else None


def match(labels: Iterable[str], classes: Sequence[str]) -> dict[str, str]:
    """Each label's class, if any: the one spelled so, or else the only one of its value."""
    by_value: dict[Decimal | None, list[str]] = {}
    for name in classes:
        by_value.setdefault(as_number(name), []).append(name)
    by_value.pop(None, None)
    found, known = {}, set(classes)
    for label in labels:
        equals = [label] if label in known else by_value.get(as_number(label), [])
        if len(equals) == 1:
            found[label] = equals[0]
    return found


def natural_order(labels: Iterable[str]) -> tuple[str, ...]:
    """The class order where no header gives one: numbers by value, then text."""

    def key(label: str) -> tuple[bool, Decimal | int, str]:
        value = as_number(label)
        return value is None, value or 0, label

    return tuple(sorted(set(labels), key=key))
