"""A folder of tables, each a recording, in a subfolder per class."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mtsc_host import InputError, progress
from mtsc_recordings.reading.assembly import assemble, natural_key
from mtsc_recordings.reading.cells import Coded
from mtsc_recordings.reading.recordings import Options, Recordings, listed
from mtsc_recordings.reading.rows import Rows
from mtsc_recordings.reading.text_source import TextSource

_SUFFIXES = (".csv", ".tsv", ".txt")
#: What file managers, editors and notebooks leave behind.
_HIDDEN = (".", "~$", "__MACOSX")


def read_folder(folder: Path, **keywords: Any) -> Recordings:
    options = Options.of(keywords)
    files = _find_files(folder, options)
    rows = Rows(_sources(files, options), options)
    file_of_run = np.searchsorted(rows.offsets, rows.heads, side="right") - 1
    if files[0].parent != folder:
        _label_by_folder(rows, Coded(file_of_run, [file.parent.name for file in files]), options)

    inside = [file.relative_to(folder) for file in files]
    spellings = (
        [file.stem for file in inside],
        [file.with_suffix("").as_posix() for file in inside],
        [file.as_posix() for file in inside],
    )
    names = next(names for names in spellings if len(set(names)) == len(names))
    if (column := rows.texts.get("id")) is None:
        return assemble(rows, options, Coded(file_of_run, names), sort_ids=False)

    count = len(column.texts)
    pairs, codes = np.unique(file_of_run * count + column.codes, return_inverse=True)
    ids = [column.texts[pair % count] for pair in pairs]
    if len(set(ids)) < len(ids):
        ids = [id and f"{names[pair // count]}/{id}" for pair, id in zip(pairs, ids, strict=True)]
    return assemble(rows, options, Coded(codes, ids).renamed(ids))


def _sources(files: list[Path], options: Options) -> Iterator[TextSource]:
    with progress.task("Reading", len(files)) as advance:
        for file in files:
            yield TextSource(file, options.encoding)
            advance()


def _children(folder: Path) -> list[Path]:
    shown = (child for child in folder.iterdir() if not child.name.startswith(_HIDDEN))
    return sorted(shown, key=lambda child: natural_key(child.name))


def _is_table(path: Path) -> bool:
    is_manual = path.stem.lower() in ("readme", "license", "notes")
    return path.suffix.lower() in _SUFFIXES and not is_manual and path.is_file()


def _find_files(folder: Path, options: Options) -> list[Path]:
    children = _children(folder)
    below = [path for child in children if child.is_dir() for path in _children(child)]
    for path in below:
        if path.is_dir() and any(map(_is_table, _children(path))):
            cause = "the tables lie too deep; give the folder that holds a folder per class"
            raise InputError(path, None, cause)
    files = list(filter(_is_table, below)) or list(filter(_is_table, children))
    if not files:
        raise InputError(folder, None, "the folder holds no CSV files, nor do its subfolders")
    used = {*files, *(file.parent for file in files)}
    if unused := [path.relative_to(folder) for path in children + below if path not in used]:
        options.note(f"Left out {listed(unused, 4)}.")
    return files


def _label_by_folder(rows: Rows, folders: Coded, options: Options) -> None:
    folders = folders.renamed(folders.texts)
    column = rows.texts.setdefault("label", folders)
    if column is folders or options.label or options.trained:
        return
    position = {text: code for code, text in enumerate(folders.texts)}
    expected = np.array([position.get(text, -1) for text in column.texts])[column.codes]
    if (differs := (expected != folders.codes) & ~column.blank()).any():
        run = int(differs.argmax())
        raise rows.error(
            rows.heads[run],
            f"the label {column(run)!r} is not the folder's name. To use the column, name it with "
            "--label. To use the folders, give --label none",
        )
    rows.texts["label"] = folders
