"""Find the TRAIN and TEST files of a problem."""

import re
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from mtsc_host.errors import MtscError
from mtsc_host.wording import did_you_mean

_SPLIT_FILE = re.compile(r"(?:(?P<name>.+)[_-])?(?P<split>train|test)(?P<suffix>\.\w+)?", re.I)
#: The archive ships several formats side by side. The first has the fullest header.
_PREFERRED = (".ts", ".arff", ".tsv", ".txt", "")


class Pair(NamedTuple):
    name: str
    train: Path
    test: Path


def locate(name_or_path: str | PathLike[str], data_dir: Path | None = None) -> Pair:
    """Look in `data_dir`, then at the path, then, if there is no `data_dir`, in the archive."""
    path = Path(name_or_path).expanduser()
    if data_dir is not None:
        data_dir = data_dir.expanduser()
        if not data_dir.is_dir():
            raise MtscError(f"the data folder {data_dir} does not exist")
        if pair := pair_at(data_dir / path):
            return pair
    if pair := pair_at(path):
        return pair
    is_name = str(name_or_path) == path.name and not path.is_file()
    if not is_name:
        raise MtscError(_no_pair(path if path.exists() else (data_dir or Path()) / path))

    from mtsc_host.data import archive  # It brings an HTTP client, which local files never need.

    listings = archive.listings()
    listing = listings.get(path.name.lower())
    if data_dir is not None:
        advice = " Leave the data folder out to download it." if listing else ""
        raise MtscError(_not_found(path.name, f"in {data_dir}", _names(data_dir)) + advice)
    if pair := pair_at(archive.cache_dir() / path):
        return pair
    if listing:
        return Pair(listing.name, *archive.fetch(listing))
    if path.is_dir():
        raise MtscError(_no_pair(path))
    known = [entry.name for entry in listings.values()] + _names(archive.cache_dir())
    raise MtscError(
        _not_found(path.name, "in the UEA archive", known)
        + " For your own files, give their path or --data-dir."
    )


def pair_at(path: Path) -> Pair | None:
    """The pair that `path` stands for: one of its files, its folder, or the files' common stem."""
    if path.is_file():
        return next((pair for pair in _pairs(path.parent) if path in pair[1:]), None)
    # A name is found in any letter case, as it would be on Windows or macOS.
    twins = (other for other in _children(path.parent) if other.name.lower() == path.name.lower())
    folder = path if path.exists() else next(twins, path)
    inside = _pairs(folder)
    if len({pair.name for pair in inside}) == 1:
        return inside[0]
    return _named(inside, folder.resolve().name) or _named(_pairs(path.parent), path.name)


def _named(pairs: list[Pair], name: str) -> Pair | None:
    matches = [pair for pair in pairs if pair.name.lower() == name.lower()]
    return min(matches, key=lambda pair: pair.name != name, default=None)


def _pairs(folder: Path) -> list[Pair]:
    """The complete pairs in `folder`, those in a preferred format first."""
    sides: dict[tuple[str, str], dict[str, Path]] = {}
    for file in _children(folder):
        if parts := _SPLIT_FILE.fullmatch(file.name):
            key = parts["name"] or folder.resolve().name, (parts["suffix"] or "").lower()
            sides.setdefault(key, {})[parts["split"].lower()] = file
    ranked = sorted(sides, key=lambda key: (*_PREFERRED, key[1]).index(key[1]))
    return [Pair(key[0], **sides[key]) for key in ranked if len(sides[key]) == 2]


def _children(folder: Path) -> list[Path]:
    try:
        return sorted(child for child in folder.iterdir() if not child.name.startswith("."))
    except OSError:
        return []


def _names(folder: Path) -> list[str]:
    folders = [child.name for child in _children(folder) if _pairs(child)]
    return folders + [pair.name for pair in _pairs(folder)]


def _not_found(name: str, where: str, known: list[str]) -> str:
    return f"there is no problem {name!r} {where}. {did_you_mean(name, known) or _needs(name)}"


def _no_pair(path: Path) -> str:
    if not path.exists():
        return _not_found(path.name, f"in {path.parent}", _names(path.parent))
    if names := sorted(set(_names(path))):
        return f"{path} is a folder of problems; name one of them: {', '.join(names)}"
    parts = _SPLIT_FILE.fullmatch(path.name)
    return f"{path} is not a whole problem. {_needs((parts and parts['name']) or path.stem)}"


def _needs(name: str) -> str:
    return f"It needs the files {name}_TRAIN and {name}_TEST, with the same suffix."
