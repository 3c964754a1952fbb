"""Explain a model's predictions on some data: overall, per class, and for single recordings."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, cycle, islice, zip_longest
from typing import Any

import numpy as np

from mtsc_host import Explanation, MtscError, progress, series
from mtsc_host.arrays import Floats
from mtsc_host.parameters import check_float, make_generator
from mtsc_recordings.explaining.attribution import Walk, credit_map, take_walks
from mtsc_recordings.explaining.regions import Region, find_regions
from mtsc_recordings.model import Model
from mtsc_recordings.reading.recordings import ids_of, listed

#: The cases that are predicted, to draw walks from.
_POOL = 500
_WALKS, _WALKS_PER_CLASS, _MOST_WALKS, _WALKS_PER_RECORDING = 60, 6, 240, 12
#: Cases with more values than this get fewer walks, down to a quarter.
_LARGE_CASE = 4000
_SHOWN = 4


@dataclass(frozen=True, eq=False)
class Finding:
    #: Credit per (channel, time), in probability.
    map: Floats
    regions: list[Region]


@dataclass(frozen=True, eq=False)
class RecordingFinding(Finding):
    id: str
    values: Floats
    label: str
    probability: float
    true_label: str | None


@dataclass(frozen=True, eq=False)
class Findings(Finding):
    model: Model
    channel_names: tuple[str, ...] | None
    #: How many different cases the walks started from.
    n_cases: int
    #: By predicted class.
    classes: dict[str, Finding]
    recordings: list[RecordingFinding]
    #: The family's own view of `recordings`, if it has one.
    view: Explanation | None

    def to_json(self) -> dict[str, Any]:
        def regions(finding: Finding) -> list[dict[str, Any]]:
            return [region._asdict() for region in finding.regions]

        totals = self.map.sum(axis=1)
        return {
            "classifier": self.model.name,
            "regions": regions(self),
            "channels": [
                {
                    "channel": self.channel_names[c] if self.channel_names else c,
                    "importance": totals[c],
                }
                for c in np.argsort(-totals, kind="stable").tolist()
            ],
            "classes": {name: regions(finding) for name, finding in self.classes.items()},
            "recordings": [
                {"id": r.id, "label": r.label, "probability": r.probability, "regions": regions(r)}
                for r in self.recordings
            ],
        }


def explain(
    model: Model,
    data: object,
    *,
    show: Sequence[str] = (),
    effort: float = 1,
    random_state: int = 0,
    **options: Any,
) -> Findings:
    """`show` has the ids of the recordings to explain singly. `effort` multiplies the walks."""
    effort = check_float("effort", effort, 0.01, 1000)
    generator = make_generator(random_state)
    dataset = model.read(data, **options)
    show = [show] if isinstance(show, str) else show
    ids = ids_of(dataset).tolist()
    if unknown := [name for name in show if name not in ids]:
        raise MtscError(f"there is no recording {listed(unknown)}; the ids are {listed(ids, 4)}")
    asked = [ids.index(name) for name in dict.fromkeys(show)]
    pool = list(dict.fromkeys(asked + generator.permutation(len(dataset))[:_POOL].tolist()))
    probabilities = dict(zip(pool, model.probabilities(series.take(dataset.X, pool)), strict=True))
    predicted = model.labels(np.array(list(probabilities.values()))).tolist()
    targets = {
        case: model.classes.index(label) for case, label in zip(pool, predicted, strict=True)
    }
    members = {
        t: [case for case in pool if targets[case] == t] for t in sorted(set(targets.values()))
    }
    # Each class in turn, so that a rare one is explained as well as a common one.
    in_turn = [case for row in zip_longest(*members.values()) for case in row if case is not None]

    def walk(case: int, length: int) -> Walk:
        values, target = dataset.X[case], targets[case]
        if rivals := [cases for other, cases in members.items() if other != target]:
            contrast = dataset.X[generator.choice(rivals[generator.integers(len(rivals))])]
        else:
            profile = generator.choice(np.delete(model.profiles, target, axis=0))
            contrast = series.stretch(profile[None], values.shape[1])[0]
        return Walk(values, contrast, target, length)

    def finding(walks: list[Walk]) -> dict[str, Any]:
        density = credit_map(walks)
        return {"map": density, "regions": find_regions(density, dataset.channel_names)}

    if not getattr(model.classifier, "graded_probabilities", True):
        effort *= 4  # Each walk then credits only the box at which the answer flips.
    effort *= float(np.clip(_LARGE_CASE / (dataset.n_channels * dataset.lengths.mean()), 0.25, 1))
    count = effort * np.clip(_WALKS_PER_CLASS * len(members), _WALKS, _MOST_WALKS)
    starts = list(islice(cycle(in_turn), max(int(count), len(members))))
    shown, repeats = asked or in_turn[:_SHOWN], max(2, int(effort * _WALKS_PER_RECORDING))
    lengths = dataset.lengths
    overall = [walk(case, int(lengths[starts].max())) for case in starts]
    singly = {case: [walk(case, int(lengths[case])) for _ in range(repeats)] for case in shown}
    walks = list(chain(overall, *singly.values()))
    with progress.task("Explaining", len(walks)) as advance:
        take_walks(model, walks, generator, advance)

    recordings = [
        RecordingFinding(
            **finding(own),
            id=ids[case],
            values=dataset.X[case],
            label=model.classes[targets[case]],
            probability=float(probabilities[case][targets[case]]),
            true_label=None if dataset.y is None else str(dataset.y[case]) or None,
        )
        for case, own in singly.items()
    ]
    by_class = {model.classes[t]: [walk for walk in overall if walk.target == t] for t in members}
    own_view = getattr(model.classifier, "explain", None)
    return Findings(
        **finding(overall),
        model=model,
        channel_names=dataset.channel_names,
        n_cases=len(set(starts)),
        classes={name: Finding(**finding(own)) for name, own in by_class.items()},
        recordings=recordings,
        view=own_view(series.take(dataset.X, shown)) if own_view else None,
    )
