"""Turn a column of cells into numbers, or into codes for its texts."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtsc_host.arrays import Array, Floats, Ints
from mtsc_host.data import labels, numbers

CODED_TEXT = pa.dictionary(pa.int32(), pa.string())

_GAPS = ["", "none", "#n/a", "<na>", *numbers.GAPS]
_PLAIN_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$"
_MARKED = re.compile(r"[-+\u2212]?[\d.,]*?([.,])\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}")
_SWAP_MARKS = bytes.maketrans(b".,", b",.")


class BadCell(Exception):
    """A fault at a position in a column. The caller knows the file and the column's name."""

    def __init__(self, row: int, cell: object, fault: str) -> None:
        self.row, self.cell, self.fault = row, str(cell)[:40], fault


class Coded(NamedTuple):
    """A text per item, as a position in `texts`. A blank cell is the text ""."""

    codes: Array
    texts: list[str]

    def __call__(self, row: int) -> str:
        return self.texts[int(self.codes[row])]

    def take(self, rows: Array) -> "Coded":
        return Coded(self.codes[rows], self.texts)

    def renamed(self, names: Iterable[str]) -> "Coded":
        """With a new name for each text. Equal names merge."""
        positions: dict[str, int] = {}
        new = np.array([positions.setdefault(name, len(positions)) for name in names], np.int32)
        return Coded(self.codes if len(positions) == len(new) else new[self.codes], list(positions))

    def blank(self) -> Array:
        return np.asarray(self.codes == (self.texts.index("") if "" in self.texts else -1))


class NumberReader:
    """Reads one file's numbers, with the decimal mark that its cells show."""

    def __init__(self, decimal: str | None, separator: str | None, sample: list[str]) -> None:
        self._stated, self._separator = decimal is not None, separator
        self.decimal = decimal or self._decide(sample)

    def __call__(self, column: Any) -> Floats:
        if column.type == pa.string():
            if self.decimal is None and any(mark in _bytes(column) for mark in b".,"):
                marked = column.filter(pc.match_substring_regex(column, "[.,]"))
                self.decimal = self._decide(marked[:1000].to_pylist())
            column = self._parse(column)
        elif column.type != pa.float64():
            column = column.cast(pa.float64(), safe=False)
        values: Floats = column.to_numpy(zero_copy_only=False)
        if (infinite := np.isinf(values)).any():
            row = int(infinite.argmax())
            raise BadCell(row, values[row], "is not finite; leave the cell empty for a gap")
        return values

    def _decide(self, cells: list[str]) -> str | None:
        """The mark that most cells prove. `1,250` proves nothing."""
        matches = filter(None, (_MARKED.fullmatch(cell.strip()[:60]) for cell in cells))
        if "," not in "".join(cells):  # As usual. A folder asks this of thousands of files.
            return "." if any(matches) else None
        marked = list(matches)
        proofs = Counter(
            found[1]
            for found in marked
            if found[0].count(found[1]) == 1 and not _THOUSANDS.fullmatch(found[0])
        )
        if proofs:
            return proofs.most_common(1)[0][0]
        if not marked:
            return None
        return "," if self._separator == ";" and all(m[1] == "," for m in marked) else "."

    def _parse(self, written: Any) -> Any:
        column = _swap_marks(written) if self.decimal == "," else written
        try:
            # A failing cast is slow, so a few cells go first.
            column[:16].cast(pa.float64())
            return column.cast(pa.float64())
        except pa.ArrowInvalid:
            column = pc.utf8_trim(column, ' \t\u00a0"')
        column = pc.if_else(pc.is_in(pc.ascii_lower(column), pa.array(_GAPS)), None, column)
        try:
            return column.cast(pa.float64())
        except pa.ArrowInvalid:
            column = self._respell(column)
        if (row := pc.index(pc.match_substring_regex(column, _PLAIN_NUMBER), False).as_py()) >= 0:
            cell, fault = written[row].as_py().strip(), "is not a number"
            if _THOUSANDS.fullmatch(cell):
                fault = "may have a decimal mark or a thousands mark; give --decimal , or ."
            elif _MARKED.fullmatch(cell):
                fault += f" with the file's decimal mark, {self.decimal or '.'!r}"
            raise BadCell(row, cell, fault)
        return column.cast(pa.float64())

    def _respell(self, column: Any) -> Any:
        """Undo typography and thousands marks, where they can be nothing else."""
        column = pc.ascii_lower(pc.utf8_normalize(column, "NFKC"))
        for old, new in (("\u2212", "-"), ("^true$", "1"), ("^false$", "0")):
            column = pc.replace_substring_regex(column, old, new)
        grouped = pc.match_substring_regex(column, r"^[-+]?[1-9]\d{0,2}([, ']\d{3})+(\.\d*)?$")
        if not self._stated:
            grouped = pc.and_not(grouped, pc.match_substring_regex(column, r"^[-+]?\d+,\d+$"))
        return pc.if_else(grouped, pc.replace_substring_regex(column, "[, ']", ""), column)


def _bytes(column: Any) -> bytes:
    """All the cells of a text column, end to end."""
    return bytes(column.buffers()[2] or b"")


def _swap_marks(column: Any) -> Any:
    valid, offsets, _ = column.buffers()
    swapped = pa.py_buffer(_bytes(column).translate(_SWAP_MARKS))
    return pa.Array.from_buffers(
        pa.string(), len(column), [valid, offsets, swapped], offset=column.offset
    )


def looks_numeric(cell: str) -> bool:
    """Generous, so that a channel with odd cells is refused and never dropped as text."""
    starts = re.match(r"""["(\u2212<>~$+-]*[.,]?\d""", cell)
    return bool(starts) or cell.lower() in (*_GAPS, "true", "false", "inf", "-inf")


def is_blank(column: Any) -> Any:
    column = column.cast(pa.string()) if column.type == CODED_TEXT else column
    if column.type != pa.string():
        return pc.is_null(column, nan_is_null=True)
    return pc.ascii_is_space(column).fill_null(True)


def joined(columns: list[Any], separator: str) -> Any:
    """One text per row, which is missing where any part is."""
    if len(columns) == 1 and columns[0].type == CODED_TEXT:
        return columns[0]
    texts = [
        (pc.if_else(pc.is_nan(c), None, c) if pa.types.is_floating(c.type) else c).cast(pa.string())
        for c in columns
    ]
    if len(texts) == 1:
        return texts[0]
    return pc.binary_join_element_wise(*map(pc.utf8_trim_whitespace, texts), separator)


def run_heads(columns: Iterable[Any], n_rows: int) -> Ints:
    """The first row, and those at which any of these dictionary arrays changes.

    If that is most rows, as when they are shuffled, it is all of them, which is quicker to use.
    """
    is_head = np.zeros(n_rows, bool)
    is_head[:1] = True
    for column in columns:
        indices = (column.indices.fill_null(-1) if column.null_count else column.indices).to_numpy()
        is_head[1:] |= indices[1:] != indices[:-1]
    return np.arange(n_rows) if 2 * np.count_nonzero(is_head) > n_rows else np.flatnonzero(is_head)


def coded(chunks: list[Any]) -> Coded:
    """From dictionary arrays of text."""
    merged = pa.concat_arrays([chunk.dictionary for chunk in chunks]).dictionary_encode()
    texts, places = [*merged.dictionary.to_pylist(), ""], merged.indices.to_numpy()
    codes = np.empty(sum(map(len, chunks)), np.int16 if len(texts) < 1 << 14 else np.int32)
    row = first = 0
    for chunk in chunks:
        count = len(chunk.dictionary)
        own = np.append(places[first : first + count], len(texts) - 1).astype(codes.dtype)
        indices = chunk.indices.fill_null(count) if chunk.null_count else chunk.indices
        codes[row : row + len(chunk)] = own.take(indices.to_numpy())
        row, first = row + len(chunk), first + count
    raw = Coded(codes, texts)
    for code, text in enumerate(texts):
        if len(text) > labels.MAX_LENGTH or "\0" in text:
            fault = f"is longer than {labels.MAX_LENGTH} characters, or is not text"
            raise BadCell(int((raw.codes == code).argmax()), text, fault)
    return raw.renamed(map(_tidy, texts))


def _tidy(text: str) -> str:
    # Quotes after a separator and a space are left in the cell.
    quoted = text.startswith(' "') and text.endswith('"')
    return unicodedata.normalize("NFC", text[2:-1] if quoted else text).replace("\xa0", " ").strip()
