"""Predict with a model, score the result, and write it for a spreadsheet."""

import csv
import logging
import re
from dataclasses import dataclass
from typing import Any, TextIO

import numpy as np

from mtsc_host import Dataset, progress, series
from mtsc_host.arrays import Floats, Labels
from mtsc_host.data import labels
from mtsc_host.files import PathLike, replacing
from mtsc_host.wording import without_formulas
from mtsc_recordings.model import Model
from mtsc_recordings.reading.recordings import describe, ids_of, listed
from mtsc_recordings.scores import MOST_CLASSES, score

_VALUES_PER_BATCH = 1 << 24


@dataclass(frozen=True, eq=False)
class Predictions:
    ids: Labels
    labels: Labels
    classes: tuple[str, ...]
    #: (cases, classes)
    probabilities: Floats
    #: As in a model's report, over the cases that have labels. None if none has.
    scores: dict[str, Any] | None

    def write(self, file: TextIO, excel: bool = False) -> None:
        """`excel` also shields text that a spreadsheet would turn into a number or a date."""
        writer = csv.writer(file, lineterminator="\n")
        file.write("\ufeff" if excel else "")
        writer.writerow(["id", "label", *(_as_text(f"p_{name}", False) for name in self.classes)])
        columns = self.ids.tolist(), self.labels.tolist(), self.probabilities.tolist()
        for name, label, row in zip(*columns, strict=True):
            writer.writerow([_as_text(name, excel), _as_text(label, excel), *row])

    def save(self, path: PathLike, excel: bool = False) -> None:
        with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            self.write(file, excel)


def predict(model: Model, data: object, **options: Any) -> Predictions:
    """`data` is a dataset, or anything that `load` takes with `options`."""
    dataset = model.read(data, **options)
    logging.getLogger("mtsc").info("%s", describe(dataset))
    size = max(1, _VALUES_PER_BATCH // int(dataset.n_channels * dataset.lengths.mean()))
    batches = []
    with progress.task("Predicting", len(dataset)) as advance:
        for start in range(0, len(dataset), size):
            batches.append(model.probabilities(series.take(dataset.X, slice(start, start + size))))
            advance(len(batches[-1]))
    probabilities = np.concatenate(batches)
    predicted = model.labels(probabilities)
    scores = _score(model, dataset, predicted)
    return Predictions(ids_of(dataset), predicted, model.classes, probabilities, scores)


def _score(model: Model, data: Dataset, predicted: Labels) -> dict[str, Any] | None:
    if data.y is None or not (known := data.y != "").any():
        return None
    written = data.y[known].tolist()
    matched = labels.match(set(written), model.classes)
    if unknown := labels.natural_order(set(written).difference(matched)):
        message = "The model has never seen the label %s, so those cases count as wrong."
        logging.getLogger("mtsc").warning(message, listed(unknown))
    if len(unknown) > MOST_CLASSES:
        return None
    places = {name: place for place, name in enumerate((*model.classes, *unknown))}
    return score(
        np.array([places[matched.get(label, label)] for label in written]),
        np.array([places[label] for label in predicted[known].tolist()]),
        list(places),
        None if data.groups is None else data.groups[known],
    )


def _as_text(text: str, excel: bool) -> str:
    if excel and re.search(r"\d", text) and re.fullmatch(r"[\w .,:/+-]{1,255}", text):
        return f'="{text}"'
    shielded = without_formulas(text)
    return text if shielded == text or labels.as_number(text) is not None else shielded
