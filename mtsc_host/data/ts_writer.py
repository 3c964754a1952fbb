"""Write the archive's `.ts` format."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np

from mtsc_host.data import labels
from mtsc_host.data.dataset import Dataset
from mtsc_host.errors import MtscError
from mtsc_host.files import replacing


def write_ts(data: Dataset, path: str | PathLike[str], name: str | None = None) -> None:
    """Write values, labels and class order so that `load` returns them exactly."""
    path = Path(path).expanduser()
    if not (len(data) and data.n_channels and data.lengths.min()):
        raise MtscError(f"cannot write {path}: a .ts file needs cases, each with values")
    for label in data.classes:
        labels.checked(path, None, label)
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8", errors="replace", newline="\n") as file,
    ):
        file.writelines(_lines(data, name or path.stem))


def _lines(data: Dataset, name: str) -> Iterator[str]:
    def flag(value: bool) -> str:
        return str(value).lower()

    lengths = set(data.lengths.tolist())
    yield f"@problemName {labels.quote(name)}\n"
    yield "@timeStamps false\n"
    yield f"@missing {flag(any(np.isnan(case).any() for case in data.X))}\n"
    yield f"@univariate {flag(data.n_channels == 1)}\n"
    if data.n_channels > 1:
        yield f"@dimensions {data.n_channels}\n"
    yield f"@equalLength {flag(len(lengths) == 1)}\n"
    if len(lengths) == 1:
        yield f"@seriesLength {min(lengths)}\n"
    spelling = {} if data.y is None else {label: labels.quote(label) for label in data.classes}
    yield " ".join(["@classLabel", flag(data.y is not None), *spelling.values()]) + "\n"
    yield "@data\n"
    for row, case in enumerate(data.X):
        values = ":".join(",".join(map(repr, channel)) for channel in case.tolist())
        label = "" if data.y is None else ":" + spelling[data.y[row]]
        yield f"{values.replace('nan', '?')}{label}\n"
