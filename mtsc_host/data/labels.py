"""Class labels as files spell them: quoting, matching and order."""

import re
from collections.abc import Collection, Iterable
from decimal import Decimal

#: Text in either kind of quotes, with backslash escapes, as Weka writes it.
QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)


def unquote(text: str) -> str:
    text = text.strip()
    if text[:1] not in "'\"" or not re.fullmatch(QUOTED, text):
        return text
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text[1:-1])


def quote(label: str) -> str:
    """`label` as it is if a reader would take it back whole, and otherwise in quotes."""
    if re.fullmatch(r"""[^\s:,'"]+""", label) and label != "?":
        return label
    escapes = {"\\": "\\\\", '"': '\\"'} | {raw: "\\" + key for key, raw in _ESCAPES.items()}
    return f'"{label.translate(str.maketrans(escapes))}"'


def as_number(label: str) -> Decimal | None:
    """The exact value of a numeric label. A float would merge long ids."""
    return Decimal(label) if _NUMBER.fullmatch(label) else None


def match(label: str, classes: Collection[str]) -> str | None:
    """The class spelled as `label` is or, failing that, the only one of its value (1 for 1.0)."""
    if label in classes:
        return label
    if (value := as_number(label)) is None:
        return None
    equals = [name for name in classes if as_number(name) == value]
    return equals[0] if len(equals) == 1 else None


def natural_order(labels: Iterable[str]) -> tuple[str, ...]:
    """The class order where no header gives one: numbers by value, then text."""

    def key(label: str) -> tuple[bool, Decimal | int, str]:
        value = as_number(label)
        return value is None, value or 0, label

    return tuple(sorted(set(labels), key=key))
