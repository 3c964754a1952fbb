"""Pieces of the messages and tables that users read."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

_SIGNS = r"[-=+@\uff0b\uff0d\uff1d\uff20]"
#: Where a formula could start. In some countries a spreadsheet splits lines at semicolons.
_FORMULA = re.compile(rf'^(?=[\t\r\n]|\s*{_SIGNS})|(?<=;)(?=[\s"]*{_SIGNS})')


def printable(text: str) -> str:
    """A newline or a terminal's escape code in a user's text is spelled out, not obeyed."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def without_formulas(cell: str) -> str:
    """With an apostrophe wherever a spreadsheet would start to run the text."""
    return _FORMULA.sub("'", cell)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def did_you_mean(name: str, known: Iterable[str], most: int = 3) -> str:
    """A sentence with the nearest known names, in any letter case. Empty if none is near."""
    spellings = {candidate.lower(): candidate for candidate in known}
    near = [spellings[match] for match in get_close_matches(name.lower(), spellings, most)]
    return f"Did you mean {' or '.join(near)}?" if near else ""
