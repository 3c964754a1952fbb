"""Cross-validate candidates, and fit the winner on everything."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from mtsc_host import Dataset, MtscError, make_classifier, progress, series
from mtsc_host.base import encode
from mtsc_host.classifiers import ClassifierSpec, split_specs
from mtsc_host.first_party import install_hint
from mtsc_host.held_out import assign_folds
from mtsc_host.parameters import check_int, make_generator
from mtsc_host.registry import installed
from mtsc_recordings import splits
from mtsc_recordings.model import Model, as_dataset
from mtsc_recordings.reading.recordings import Recordings, describe, listed
from mtsc_recordings.saving.codec import check_savable
from mtsc_recordings.scores import MOST_CLASSES, score
from mtsc_recordings.validation import validate

logger = logging.getLogger("mtsc")

#: The first of these that is installed meets the baselines. They are accurate, and quick.
_LEADERS = ("auto", "rocket", "quant", "rdst", "muse", "inceptiontime")
#: Each DTW baseline, with the most pairs of values that it may have to compare.
_DTW_BUDGETS = {"dtw-d": 2e10, "dtw-d(window=0.1)": 1e11}


def fit(
    data: object,
    classifiers: str | Sequence[str | ClassifierSpec] = (),
    *,
    folds: int | None = None,
    full: bool = False,
    random_state: int = 0,
    n_jobs: int = -1,
    **options: Any,
) -> Model:
    """`data` is a dataset, or anything that `load` takes with `options`.

    Large data is cross-validated on a sample, in fewer folds and without DTW, unless `full` is set.
    """
    if folds is not None:
        check_int("folds", folds, least=2)
    texts = [classifiers] if isinstance(classifiers, str) else classifiers
    names = list(dict.fromkeys(str(spec) for text in texts for spec in split_specs(str(text))))
    settings: dict[str, Any] = {"random_state": random_state, "n_jobs": n_jobs}
    for name in names:
        check_savable(type(make_classifier(name, **settings)))

    dataset = as_dataset(data, options)
    logger.info("%s", describe(dataset))
    classes, y = _labels(dataset)
    generator = make_generator(random_state)
    grouping = splits.group_cases(dataset, y, classes)
    notes = grouping.warnings
    used = np.flatnonzero(grouping.usable)
    sample = used if full else splits.draw_sample(dataset, y, used, generator)
    if len(sample) < len(used):
        used = sample
        notes.append(
            f"Cross-validation uses {len(used):,} of the {len(dataset):,} cases, and the model "
            "all of them. --full uses all for both."
        )
    tested = dataset if len(used) == len(dataset) else dataset.take(used)
    names = names or _default_candidates(tested, full, notes)
    for note in notes:
        logger.warning("%s", note)

    groups = None if grouping.groups is None else grouping.groups[used]
    together = splits.join_duplicates(tested, groups)
    present, codes = np.unique(y[used], return_inverse=True)
    assigned = assign_folds(codes, together, folds or splits.count_folds(tested, full), generator)
    candidates = [make_classifier(name, **settings) for name in names]
    validation = validate(candidates, tested.X, codes, groups, assigned, together)

    winner = candidates[validation.winner]
    with progress.task(f"Fitting {names[validation.winner]}", None):
        winner.fit(dataset.X, dataset.y, *([] if groups is None else [grouping.groups]))
    model = Model.of(winner, dataset, names[validation.winner])
    places = np.array([model.classes.index(label) for label in classes[present]])
    accuracies = (validation.by_candidate == codes).mean(axis=1).tolist()
    report = {
        "classifier": model.name,
        **score(places[codes], places[validation.chosen], model.classes, together),
        "candidates": dict(zip(names, accuracies, strict=True)),
        "n_cases": len(dataset),
        "folds": len(np.unique(assigned)),
        "held_out": grouping.unit,
        "reading": asdict(model.reading),
        "notes": [*(dataset.notes if isinstance(dataset, Recordings) else ()), *notes],
    }
    return replace(model, report=report)


def _labels(data: Dataset) -> tuple[Any, Any]:
    if data.y is None:
        raise MtscError("the data has no labels; name their column with --label")
    series.has_gaps(series.as_cases(data.X))  # Refuses infinity, with the case's true position.
    classes, y = encode(data.y, len(data), "y")
    if len(classes) < 2:
        raise MtscError(f"the only class is {str(classes[0])!r}, and at least two are needed")
    if len(classes) > MOST_CLASSES or len(classes) == len(data):
        raise MtscError(
            f"{len(data):,} cases have {len(classes):,} different labels, such as "
            f"{listed(classes.tolist(), 3)}; name the column of classes with --label, "
            "or cut long recordings with --window"
        )
    return classes, y


def _default_candidates(data: Dataset, full: bool, notes: list[str]) -> list[str]:
    available = installed().classifiers
    names = [name for name in _LEADERS if name in available][:1]
    names += ["rocket"] if "rocket" in available and "rocket" not in names else []
    if "dtw-d" in available:
        pairs = 0 if full else data.n_channels * float(data.lengths.sum()) ** 2
        affordable = [name for name, budget in _DTW_BUDGETS.items() if pairs <= budget]
        names += affordable[:1] or ([] if names else ["euclidean"])
        if not affordable:
            notes.append("The DTW baseline is left out, as too slow at this size. --full keeps it.")
    others = [entry.name for entry in available if ":" not in entry.name and not entry.components]
    if not (names or others):
        raise MtscError(
            f"no classifier is installed. Try rocket. {install_hint('classifier', 'rocket')}"
        )
    return names or others[:1]
