"""Read the archive's `.ts` format."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

from mtsc_host.data import labels
from mtsc_host.data.cases import CaseReader
from mtsc_host.data.dataset import Dataset
from mtsc_host.data.lines import Lines, header_lines, open_lines
from mtsc_host.data.numbers import is_number
from mtsc_host.data.timestamps import strip_timestamps
from mtsc_host.errors import InputError

_FLAGS = ("timestamps", "missing", "univariate", "equallength", "classlabel", "targetlabel")
_CLASS = re.compile(rf"(?:{labels.QUOTED})(?!\S)|\S+")


@dataclass(frozen=True)
class _Header:
    data_line: int
    timestamps: bool
    missing: bool
    channels: int | None
    equal_lengths: bool
    length: int | None
    labelled: bool
    classes: list[str]


def read_ts(path: Path) -> Dataset:
    y = labels.LabelReader(path)
    warned = False
    with open_lines(path) as lines:
        header = _read_header(path, lines)
        cases = CaseReader(path, header.channels, header.length, equal_lengths=header.equal_lengths)
        for number, line in lines:
            text, caveat = line.strip(), None
            try:
                if header.labelled:
                    text, label = _split_label(text, header)
                    y.add(number, label)
                if header.timestamps:
                    text, caveat = strip_timestamps(text, header.missing, header.length)
            except ValueError as error:
                raise InputError(path, number, str(error)) from None
            if caveat and not warned:
                logging.getLogger("mtsc").warning("%s, line %d: %s", path, number, caveat)
                warned = True
            cases.add(number, text)
        X = cases.finish(header.data_line)

    if not header.labelled:
        return Dataset(X)
    written = y.as_written()
    if not header.classes:
        return Dataset(X, written, labels.natural_order(written.tolist()))
    classes = _join_phrases(header.classes, set(written.tolist()))
    return Dataset(X, y.as_declared(classes), classes)


def _read_header(path: Path, lines: Lines) -> _Header:
    flags: dict[str, bool] = {}
    sizes: dict[str, int] = {}
    classes: list[str] = []
    for number, tag, rest in header_lines(path, lines):
        word, *others = _CLASS.findall(rest) or [""]
        if tag in _FLAGS:
            if word.lower() not in ("true", "false"):
                raise InputError(path, number, f"@{tag} must be true or false, not {word[:40]!r}")
            flags[tag] = word.lower() == "true"
        elif tag in ("dimensions", "dimension", "serieslength"):
            if not re.fullmatch(r"-?[0-9]{1,15}", word):
                raise InputError(path, number, f"@{tag} must be a count, not {word[:40]!r}")
            # Writers put 0 or -1 for a size that they do not know.
            sizes[tag.removesuffix("s")] = max(int(word), 0)
        if tag == "classlabel":
            classes = [labels.checked(path, number, labels.unquote(name)) for name in others]
        if flags.get("targetlabel"):
            raise InputError(path, number, "this is a regression problem, with no classes")
    if "classlabel" not in flags and "targetlabel" not in flags:
        raise InputError(path, number, "the header needs @classLabel true or @classLabel false")
    equal_lengths = flags.get("equallength", False)
    return _Header(
        data_line=number,
        timestamps=flags.get("timestamps", False),
        missing=flags.get("missing", False),
        channels=sizes.get("dimension") or (1 if flags.get("univariate") else None),
        equal_lengths=equal_lengths,
        length=(sizes.get("serieslength") or None) if equal_lengths else None,
        labelled=flags.get("classlabel", False),
        classes=classes,
    )


def _split_label(text: str, header: _Header) -> tuple[str, str]:
    values, label = labels.split_last(text, ":")
    if values and "," not in label:
        return values, label
    if not values or (label not in header.classes and is_number(label.split(",")[0].lstrip("("))):
        where = "" if header.timestamps else f" in channel {text.count(':') + 1}"
        raise ValueError(f"the row ends{where}, with no label")
    return values, label


def _join_phrases(words: list[str], known: set[str]) -> tuple[str, ...]:
    """The classes in a header that may list labels such as `sit down` without quotes."""
    sizes = sorted({label.count(" ") + 1 for label in known}, reverse=True)
    classes, start = [], 0
    while start < len(words):
        size = next((n for n in sizes if " ".join(words[start : start + n]) in known), 1)
        classes.append(" ".join(words[start : start + size]))
        start += size
    # Both `a` and `a b` may be in use, and then the words `a b` can stand for two classes.
    return tuple(dict.fromkeys(classes + [word for word in words if word in known]))
