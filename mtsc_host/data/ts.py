"""Read the archive's `.ts` format."""

from pathlib import Path

import numpy as np

from mtsc_host.data.dataset import Dataset
from mtsc_host.data.numbers import parse_numbers


def read_ts(path: Path) -> Dataset:
    classes: list[str] = []
    cases, y = [], []
    for line in path.read_text("utf-8-sig", "surrogateescape").splitlines():
        if line.lower().startswith("@classlabel"):
            classes = line.split()[2:]
        elif line.strip() and line[0] not in "@#%":
            fields = line.strip().split(":")
            if classes:
                y.append(fields.pop())
            cases.append(parse_numbers(",".join(fields)).reshape(len(fields), -1))
    X = np.array(cases) if len({case.shape for case in cases}) == 1 else cases
    return Dataset(X, np.array(y) if classes else None, tuple(classes))
