"""Write a dataset as a long table."""

import csv

import numpy as np

from mtsc_host import Dataset
from mtsc_host.files import PathLike, replacing
from mtsc_recordings.reading.recordings import ids_of


def write_table(data: Dataset, path: PathLike, interval: float = 1) -> None:
    """A CSV file from which `load` returns the same values, in the order of the ids."""
    texts = {"recording": ids_of(data), "subject": data.groups, "label": data.y}
    columns = {name: column.tolist() for name, column in texts.items() if column is not None}
    channels = data.channel_names or [f"channel_{number}" for number in range(data.n_channels)]
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*columns, "time", *channels])
        for case, *cells in zip(data.X, *columns.values(), strict=True):
            rows = np.where(np.isnan(case), "", case.astype(object)).T.tolist()
            writer.writerows([*cells, f"{n * interval:.12g}", *row] for n, row in enumerate(rows))
