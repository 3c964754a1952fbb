"""`.npy` and `.npz` files."""

from pathlib import Path
from typing import Any

import numpy as np

from mtsc_host import InputError, MtscError
from mtsc_host.arrays import Array, Labels
from mtsc_host.data import labels
from mtsc_recordings import archives
from mtsc_recordings.reading.names import role_of
from mtsc_recordings.reading.recordings import NO_COLUMN, Options, Reading, Recordings, listed

_KEYS = {
    "values": ("x", "data", "values", "signals", "arr_0"),
    "label": ("y", "labels", "arr_1"),
    "group": ("groups", "subjects"),
    "id": ("ids",),
    "channels": ("channel_names", "channels"),
}


def read_numpy(path: Path, **keywords: Any) -> Recordings:
    """`label`, `group` and `id` name an array in the `.npz` file, or a `.npy` file."""
    options = Options.of(keywords)
    arrays = _read(path)
    keys = {role: _key(path, arrays, role, getattr(options, role, None)) for role in _KEYS}
    if len(arrays) == 1:
        keys["values"] = next(iter(arrays))
    if keys["values"] is None:
        raise InputError(path, None, f"call the array of readings X; it has {listed(list(arrays))}")
    if unused := [key for key in arrays if key not in keys.values()]:
        options.note(f"Left out the arrays {listed(unused)}.")
    found = {
        role: arrays[key] if key in arrays else _read(Path(key)).popitem()[1]
        for role, key in keys.items()
        if key is not None
    }
    X = found.pop("values")
    if X.dtype.kind not in "fiub" or X.ndim not in (2, 3):
        cause = f"the readings are {X.dtype} of shape {X.shape}, not (cases, channels, time)"
        raise InputError(path, None, cause)
    texts = {role: _texts(path, role, array) for role, array in found.items()}
    names = texts.pop("channels", None)
    if X.ndim == 2 and options.window and (not options.trained or X.shape[1] != options.window):
        return _continuous(path, X, names, texts, keywords)
    if keywords.get("window") or options.channels or options.ignore:
        cause = "--window needs an array of (time, channels), and columns can be chosen only there"
        raise InputError(path, None, cause)

    if X.ndim == 3 and options.layout is None and X.shape[1] > X.shape[2]:
        raise InputError(
            path,
            None,
            f"the shape {X.shape} has more channels than times. If it is (cases, time, channels), "
            "give --layout channels-last, and otherwise --layout channels-first",
        )
    if X.ndim == 3 and options.layout == "channels-last":
        X = X.swapaxes(1, 2)
    y, channels = texts.get("label"), None if names is None else names.tolist()
    columns = {role: [f"array {keys[role]}"] for role in texts}
    try:
        return Recordings(
            np.ascontiguousarray(X, np.float64),
            y,
            () if y is None else labels.natural_order(y.tolist()),
            texts.get("id"),
            texts.get("group"),
            channels,
            Reading(columns, channels),
            tuple(options.notes),
        )
    except MtscError as error:
        raise InputError(path, None, str(error)) from None


def _read(path: Path) -> dict[str, Array]:
    try:
        with path.open("rb") as file:
            if file.read(2) != b"PK":
                file.seek(0)
                arrays = {"X": archives.read_array(file, path.stat().st_size)}
            else:
                with archives.open_zip(path) as archive:
                    arrays = {
                        name.removesuffix(".npy"): archives.read_member(archive, name)
                        for name in archive.namelist()
                    }
    except FileNotFoundError:
        raise InputError(path, None, "there is no such file, nor an array of that name") from None
    except archives.DAMAGE as error:
        raise InputError(path, None, f"this NumPy file cannot be read: {error}") from None
    if not arrays or not all(array.nbytes for array in arrays.values()):
        raise InputError(path, None, "an array is empty")
    return arrays


def _key(path: Path, arrays: dict[str, Array], role: str, given: Any) -> str | None:
    if given is not None and role != "channels":
        return None if given == NO_COLUMN else str(given)
    keys = [key for key in arrays if key.lower() in _KEYS[role] or role_of(key) == role]
    if len(keys) > 1:
        advice = f"name one with --{role}" if role in ("label", "group", "id") else "keep one"
        raise InputError(path, None, f"the {role} could be any of {listed(keys)}; {advice}")
    return next(iter(keys), None)


def _texts(path: Path, role: str, array: Array) -> Labels:
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise InputError(path, None, f"the {role} array has the shape {array.shape}, not one axis")
    if array.dtype.kind == "f":
        if not np.isfinite(array).all():
            raise InputError(path, None, f"case {np.isfinite(array).argmin()} has no {role}")
        if (array % 1 == 0).all():
            array = array.astype(np.int64)
    if array.dtype.kind == "S":
        array = np.char.decode(array, errors="backslashreplace")
    return array.ravel().astype(str)


def _continuous(
    path: Path, X: Array, names: Labels | None, texts: dict[str, Labels], keywords: dict[str, Any]
) -> Recordings:
    """An array of (time, channels), with a label per time, is a long table."""
    import pyarrow as pa

    from mtsc_recordings.reading.dialect import MOST_COLUMNS
    from mtsc_recordings.reading.loaders import read_table
    from mtsc_recordings.reading.sources import ArrowSource

    header = [f"column{n + 1}" for n in range(min(X.shape[1], MOST_COLUMNS))]
    header = header if names is None else names.tolist()
    if len(header) != X.shape[1] or any(len(array) != len(X) for array in texts.values()):
        cause = f"to be cut, the shape {X.shape} must be (time, channels), with a label per time"
        raise InputError(path, None, cause)
    columns = [*np.ascontiguousarray(X.T, np.float64), *texts.values()]
    source = ArrowSource(path, pa.table(columns, names=[*header, *texts]))
    source.has_header = names is not None
    return read_table(source, Options.of(keywords | {role: role for role in texts}))
