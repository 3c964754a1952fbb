"""Find, read and score the test files in results folders."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path

from mtsc_host import progress
from mtsc_host.compare.column import Column, Key, Outcome
from mtsc_host.errors import MtscError
from mtsc_host.hooks import EvaluatorEntry
from mtsc_host.metrics import confusion_matrix
from mtsc_host.registry import Catalogue
from mtsc_results import Results, ResultsError, find_results, read_results


def find_runs(roots: Iterable[Path]) -> list[Column]:
    """A column per classifier folder. Namesakes are one run in shards, unless they overlap."""
    folders: dict[Path, Column] = {}
    for root in roots:
        if not root.is_dir():
            raise MtscError(f"{root} is not a folder")
        found: dict[str, dict[Key, Path]] = {}
        for file in find_results(root, split="test"):
            found.setdefault(file.classifier, {})[file.dataset, file.resample] = file.path
        if not found:
            raise MtscError(
                f"{root} holds no <classifier>/Predictions/<problem>/testResample<k>.csv. "
                "A folder of accuracy tables goes after --published."
            )
        for name, files in found.items():
            folder = next(iter(files.values())).parents[2]
            folders.setdefault(folder.resolve(), Column(name, folder, files=files))

    namesakes: dict[str, list[Column]] = {}
    for column in folders.values():
        namesakes.setdefault(column.name, []).append(column)
    columns = []
    for name, group in namesakes.items():
        joined = {key: path for column in group for key, path in column.files.items()}
        disjoint = len(joined) == sum(len(column.files) for column in group)
        columns += [Column(name, group[0].origin, files=joined)] if disjoint else group
    return columns


def score_runs(columns: list[Column], evaluators: Catalogue[EvaluatorEntry]) -> list[str]:
    """Fill in the columns' outcomes, and return a sentence for each thing that went wrong."""
    faults = evaluators.conflicts()
    scorers: dict[str, Callable[[Results], float]] = {}
    for entry in evaluators:
        try:
            scorers[entry.name] = evaluators.load(entry.name)
        except MtscError as error:
            faults.append(str(error))

    failures: dict[str, str] = {}
    with progress.task("Reading results", sum(len(c.files) for c in columns)) as advance:
        for column in columns:
            for key, path in column.files.items():
                try:
                    results = _read(path, resample=key[1])
                except (ResultsError, OSError) as error:
                    faults.append(f"A file that cannot be read: {error}")
                else:
                    column.outcomes[key] = _outcome(results, _score(results, scorers, failures))
                advance()
    return faults + list(failures.values())


def _read(path: Path, resample: int) -> Results:
    results = read_results(path)
    if (results.split, results.resample) != ("test", resample):
        cause = f"it holds the {results.split} split of resample {results.resample}"
        raise ResultsError(path, 1, f"{cause}, which is not what its name says")
    return results


def _score(
    results: Results, scorers: dict[str, Callable[[Results], float]], failures: dict[str, str]
) -> dict[str, float]:
    scores = {}
    for name, scorer in scorers.items():
        try:
            scores[name] = float(scorer(results))
        except Exception as error:  # One plugin's fault must not cost the other metrics.
            scores[name] = math.nan
            where = f"{results.classifier}, {results.dataset}, resample {results.resample}"
            failures.setdefault(name, f"The evaluator {name} failed, first on {where}: {error!r}")
    return scores


def _outcome(results: Results, scores: dict[str, float]) -> Outcome:
    # Other programs mix seeds and findings into their parameters, so only ours can be compared.
    parameters = results.parameters | {"random_state": None} if results.source == "mtsc" else None
    return Outcome(
        scores,
        results.source,
        results.scheme,
        len(results.true),
        results.fingerprint,
        parameters,
        results.classes,
        confusion_matrix(results),
    )
