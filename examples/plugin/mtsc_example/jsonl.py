import json
from pathlib import Path

import numpy as np

from mtsc_host import Dataset, InputError


def read(path: Path) -> Dataset:
    """A case on each line, such as {"label": "up", "channels": [[1, 2, 3], [4, 5, 6]]}."""
    cases, labels = [], []
    for number, line in enumerate(path.read_bytes().splitlines(), start=1):
        try:
            if line.strip():
                record = json.loads(line)
                cases.append(np.array(record["channels"], dtype=float))
                labels.append(record["label"])
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(path, number, f"not a label with channels: {error}") from None
    return Dataset(cases, np.array(labels))
