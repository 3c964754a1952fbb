"""The UEA archive: its problems' shapes, where they are published, and the local cache."""

import csv
import json
import logging
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import TypeAlias

from filelock import FileLock
from platformdirs import user_cache_path

from mtsc_host.data.download import DownloadError, download, extract
from mtsc_host.data.ts import read_ts
from mtsc_host.errors import InputError, MtscError

SKTIME = "https://github.com/sktime/sktime-datasets/raw/main/TSC"
ZENODO = "https://zenodo.org/api/records"
ARCHIVE_SITE = "https://timeseriesclassification.com/aeon-toolkit"

_Source: TypeAlias = tuple[str, Callable[[str, "Listing", list[Path]], None]]


@dataclass(frozen=True)
class Listing:
    """`length` is the longest case's. `sha256` is that of sktime's zip, or empty."""

    name: str
    zenodo_id: int
    train_size: int
    test_size: int
    channels: int
    length: int
    equal_lengths: bool
    classes: int
    in_bake_off: bool
    sha256: str

    @property
    def max_bytes(self) -> int:
        """More than any honest copy takes, even a zip that holds it in several formats."""
        return 200 * (self.train_size + self.test_size) * self.channels * self.length + (1 << 26)


@cache
def listings() -> dict[str, Listing]:
    """The 30 problems, by name in lower case."""
    rows = csv.reader(files("mtsc_host.data").joinpath("archive.csv").read_text("ascii").split())
    next(rows)
    found = {}
    for name, *numbers, sha256 in rows:
        record, train, test, channels, length, equal, classes, bake_off = map(int, numbers)
        found[name.lower()] = Listing(
            name, record, train, test, channels, length, equal > 0, classes, bake_off > 0, sha256
        )
    return found


def cache_dir() -> Path:
    return Path(os.environ.get("MTSC_DATA_CACHE") or user_cache_path("mtsc") / "data").expanduser()


def fetch(listing: Listing) -> tuple[Path, Path]:
    """The cached TRAIN and TEST files. They enter the cache only once they have been checked."""
    name, root = listing.name, cache_dir()
    train, test = (root / name / f"{name}_{split}.ts" for split in ("TRAIN", "TEST"))
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / f".{name}.lock"):
        if train.exists() and test.exists():
            return train, test
        staging = root / f".{name}.partial"
        staged = [staging / train.name, staging / test.name]
        staging.mkdir(exist_ok=True)
        try:
            _try_sources(listing, staged, train.parent)
            train.parent.mkdir(exist_ok=True)
            for file in staged:
                file.replace(train.parent / file.name)
        finally:
            shutil.rmtree(staging)
    return train, test


def _sources(listing: Listing) -> list[_Source]:
    checked_zip = partial(_from_zip, sha256=listing.sha256)
    if mirror := os.environ.get("MTSC_MIRROR"):
        return [(f"{mirror.rstrip('/')}/{listing.name}.zip", checked_zip)]
    others: list[_Source] = [
        (f"{ZENODO}/{listing.zenodo_id}", _from_zenodo),
        (f"{ARCHIVE_SITE}/{listing.name}.zip", _from_zip),
    ]
    return [(f"{SKTIME}/{listing.name}.zip", checked_zip), *others] if listing.sha256 else others


def _try_sources(listing: Listing, staged: list[Path], home: Path) -> None:
    failures = []
    for url, get in _sources(listing):
        logging.getLogger("mtsc").info("Downloading %s from %s", listing.name, url)
        try:
            return get(url, listing, staged)
        except DownloadError as error:
            logging.getLogger("mtsc").warning("%s: %s", url, error)
            failures.append(f"  {url}: {error}\n")
    raise MtscError(
        f"{listing.name} could not be downloaded:\n{''.join(failures)}"
        f"Put {staged[0].name} and {staged[1].name} in {home}, "
        "or name the folder that holds them with --data-dir."
    )


def _from_zip(url: str, listing: Listing, staged: list[Path], sha256: str = "") -> None:
    archive = staged[0].with_name(f"{listing.name}.zip")
    download(url, archive, listing.max_bytes, f"sha256:{sha256}" if sha256 else None)
    extract(archive, staged, listing.max_bytes)
    if not sha256:
        _check_shape(listing, staged)


def _from_zenodo(url: str, listing: Listing, staged: list[Path]) -> None:
    record = staged[0].with_name(f"{listing.name}.json")
    download(url, record, max_bytes=1 << 24)
    try:
        links = {
            file["key"]: file["links"]["self"] for file in json.loads(record.read_bytes())["files"]
        }
        urls = [str(links[file.name]) for file in staged]
    except (ValueError, LookupError, TypeError):
        raise DownloadError(f"the record does not list {listing.name}'s files") from None
    for file_url, file in zip(urls, staged, strict=True):
        download(file_url, file, listing.max_bytes)
    _check_shape(listing, staged)


def _check_shape(listing: Listing, staged: list[Path]) -> None:
    for file, size in zip(staged, (listing.train_size, listing.test_size), strict=True):
        try:
            data = read_ts(file)
        except InputError as error:
            raise DownloadError(f"{file.name}, line {error.line}: {error.cause}") from None
        found = len(data), data.n_channels, len(data.classes)
        listed = size, listing.channels, listing.classes
        if found != listed:
            raise DownloadError(f"{file.name} has (cases, channels, classes) {found}, not {listed}")
        shortest, longest = data.lengths.min(), data.lengths.max()
        if longest > listing.length or (listing.equal_lengths and shortest < listing.length):
            raise DownloadError(
                f"{file.name} has lengths {shortest} to {longest}, not {listing.length}"
            )
