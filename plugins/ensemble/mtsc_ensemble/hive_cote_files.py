"""Build HIVE-COTE, or any ensemble weighted as it is, from results files of any program."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from mtsc_ensemble.plugin import HIVE_COTE_COMPONENTS
from mtsc_host import MtscError
from mtsc_host.kit.per_channel import cawpe_weights, weighted_vote
from mtsc_results import Results, ResultsFile, find_results, read_results

#: Train results, then test results.
Pair = tuple[Results, Results]

# tsml stores a univariate classifier's run on one channel as a problem of its own.
_CHANNEL = re.compile(r"(.+)Dimension([1-9][0-9]*)")


class ComponentFiles:
    """The components' files in one results folder."""

    def __init__(self, root: str | PathLike[str], components: Sequence[str]) -> None:
        if not components or len(set(components)) < len(components):
            raise MtscError("name at least one component, and none of them twice")
        self.root, self.components = Path(root), components
        #: By (component, problem, resample), then by (channel, split). Channel 0 is all channels.
        self.paths: dict[tuple[str, str, int], dict[tuple[int, str], Path]] = {}
        #: The highest channel that any component has a file for, by problem.
        self.n_channels: dict[str, int] = {}
        files = find_results(root)
        present = sorted({file.classifier for file in files})
        if absent := [name for name in components if name not in present]:
            has = ", ".join(present) or "no results"
            raise MtscError(f"{root} has no results for {', '.join(absent)}; it has {has}")
        for file in files:
            if file.classifier in components:
                self._add(file)

    def _add(self, file: ResultsFile) -> None:
        named = _CHANNEL.fullmatch(file.dataset)
        problem, channel = (named[1], int(named[2])) if named else (file.dataset, 0)
        self.n_channels[problem] = max(self.n_channels.get(problem, 0), channel)
        paths = self.paths.setdefault((file.classifier, problem, file.resample), {})
        paths[channel, file.split] = file.path

    def runs(self) -> list[tuple[str, int]]:
        """Each (problem, resample) that any component has a file for."""
        return sorted({(problem, resample) for _, problem, resample in self.paths})

    def combine(self, problem: str, resample: int, name: str) -> Pair:
        parts = {part: self._component(part, problem, resample) for part in self.components}
        return _weigh(parts, name, problem)

    def _component(self, name: str, problem: str, resample: int) -> Pair:
        paths = self.paths.get((name, problem, resample), {})

        def read(channel: int, split: str) -> Results:
            if (channel, split) not in paths:
                where = f"{problem}Dimension{channel}" if channel else problem
                raise MtscError(
                    f"{self.root} has no {split} file for {name} on {where}, resample {resample}"
                )
            return read_results(paths[channel, split])

        if not paths or (0, "test") in paths or (0, "train") in paths:
            return read(0, "train"), read(0, "test")
        channels = range(1, self.n_channels[problem] + 1)
        parts = {f"{name} on channel {c}": (read(c, "train"), read(c, "test")) for c in channels}
        # In tsml this level passes through a file, which keeps six decimals.
        train, test = (
            replace(part, probabilities=part.probabilities.round(6))
            for part in _weigh(parts, name, problem)
        )
        return train, test


def combine_files(
    root: str | PathLike[str],
    problem: str,
    resample: int = 0,
    components: Sequence[str] = HIVE_COTE_COMPONENTS,
    name: str = "hive-cote",
) -> Pair:
    """The ensemble's train and test results, from the components' folders under `root`.

    A component with a file per channel, as `<problem>Dimension1` and so on, is combined over its
    channels first.
    """
    return ComponentFiles(root, components).combine(problem, resample, name)


def _weigh(parts: dict[str, Pair], name: str, problem: str) -> Pair:
    weights = cawpe_weights([train.accuracy for train, _ in parts.values()])

    def combine(split: int) -> Results:
        members = {part: pair[split] for part, pair in parts.items()}
        _check_same_cases(members, problem)
        first = next(iter(members.values()))
        probabilities = weighted_vote((m.probabilities for m in members.values()), weights)
        return replace(
            first,
            classifier=name,
            dataset=problem,
            predicted=probabilities.argmax(axis=1),
            probabilities=probabilities,
            parameters={"components": list(parts)},
            notes={"weights": dict(zip(parts, weights.tolist(), strict=True))},
            versions={},
            fit_seconds=_total(m.fit_seconds for m in members.values()),
            predict_seconds=_total(m.predict_seconds for m in members.values()),
            peak_memory_bytes=None,
            held_out_method="components" if first.split == "train" else None,
            held_out_seconds=_total(m.held_out_seconds for m in members.values()),
            source="mtsc",
        )

    return combine(0), combine(1)


def _check_same_cases(members: dict[str, Results], problem: str) -> None:
    recorded: dict[str, list[object]] = {
        "class order": [m.classes for m in members.values()],
        "data": [m.fingerprint for m in members.values()],
        "resampling scheme": [m.scheme for m in members.values()],
        "number of classes": [m.probabilities.shape[1] for m in members.values()],
        "true classes": [np.asarray(m.true, np.int64).tobytes() for m in members.values()],
    }
    for what, values in recorded.items():
        distinct = {value: part for part, value in zip(members, values, strict=True) if value}
        if len(distinct) > 1:
            one, other, *_ = distinct.values()
            raise MtscError(f"{one} and {other} cannot be combined on {problem}: other {what}")


def _total(seconds: Iterable[float | None]) -> float | None:
    return sum(value or 0 for value in seconds) or None
