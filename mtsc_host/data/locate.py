"""Find the TRAIN and TEST files of a problem."""

import re
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from mtsc_host.errors import MtscError

_SPLIT_FILE = re.compile(r"(?P<name>.+)_(?P<split>train|test)(?P<suffix>\.\w+)?", re.IGNORECASE)
#: The archive ships several formats side by side. The first has the fullest header.
_PREFERRED = (".ts", ".arff", ".tsv", ".txt", "")


class Pair(NamedTuple):
    name: str
    train: Path
    test: Path


def locate(name_or_path: str | PathLike[str], data_dir: Path | None) -> Pair:
    path = Path(name_or_path).expanduser()
    if data_dir is not None:
        data_dir = data_dir.expanduser()
        if not data_dir.is_dir():
            raise MtscError(f"the data folder {data_dir} does not exist")
        if pair := _at(data_dir / path):
            return pair
    if pair := _at(path):
        return pair
    raise MtscError(f"there is no problem {path}. {get_close_matches(path.name, [])}")


def _at(path: Path) -> Pair | None:
    """The pair that `path` stands for: one of its files, its folder, or the files' common stem."""
    if path.is_file() and (parts := _SPLIT_FILE.fullmatch(path.name)):
        return _named(_pairs(path.parent, path.suffix if parts["suffix"] else ""), parts["name"])
    for folder in _children(path.parent):
        if folder.name.lower() == path.name.lower() and (pair := _named(_pairs(folder), path.name)):
            return pair
    pairs = _pairs(path)
    if len({pair.name for pair in pairs}) == 1:
        return pairs[0]
    return _named(pairs, path.resolve().name) or _named(_pairs(path.parent), path.name)


def _named(pairs: list[Pair], name: str) -> Pair | None:
    matches = [pair for pair in pairs if pair.name.lower() == name.lower()]
    return min(matches, key=lambda pair: pair.name != name, default=None)


def _pairs(folder: Path, suffix: str | None = None) -> list[Pair]:
    """The complete pairs in `folder`, those in a preferred format first."""
    sides: dict[tuple[str, str], dict[str, Path]] = {}
    for file in _children(folder):
        if (parts := _SPLIT_FILE.fullmatch(file.name)) and not file.name.startswith("."):
            key = parts["name"], (parts["suffix"] or "").lower()
            sides.setdefault(key, {})[parts["split"].lower()] = file
    return [
        Pair(name, files["train"], files["test"])
        for (name, ending), files in sorted(sides.items(), key=lambda item: _rank(item[0][1]))
        if len(files) == 2 and (suffix is None or ending == suffix.lower())
    ]


def _rank(suffix: str) -> int:
    return (*_PREFERRED, suffix).index(suffix)


def _children(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if folder.is_dir() else []
