"""Build an ensemble's results from its components' files, with no fitting."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mtsc_host.registry import installed
from mtsc_host.run.job import Failure, Job, Outcome, in_header_order
from mtsc_host.run.plan import Plan, component_jobs, expected_parameters
from mtsc_host.run.recording import versions
from mtsc_results import Results, read_results


def combine_job(job: Job, plan: Plan) -> Outcome:
    parts = component_jobs(job)
    for part in parts:
        if plan.missing & {plan.path(part, "train"), plan.path(part, "test")}:
            return Failure(f"its component {part.classifier} failed")
    try:
        trains = [read_results(plan.path(part, "train")) for part in parts]
        tests = [read_results(plan.path(part, "test")) for part in parts]
        return _combine(job, trains, tests)
    except Exception as error:
        return Failure.of(error)


def _combine(job: Job, trains: list[Results], tests: list[Results]) -> list[Results]:
    # `combine` gets the columns that a fitted ensemble would have: training classes, by label.
    labels = np.array(trains[0].classes)
    seen, train_true = np.unique(labels[trains[0].true], return_inverse=True)
    columns = np.array([labels.tolist().index(label) for label in seen])
    combine = installed().classifiers.load(job.spec.name).combine
    combined = combine(
        [part.probabilities[:, columns] for part in trains],
        train_true,
        [part.probabilities[:, columns] for part in tests],
    )

    # The held-out estimates give the weights, so they are part of the ensemble's fit.
    fit_seconds = _total(s for part in trains for s in (part.fit_seconds, part.held_out_seconds))
    peaks = [part.peak_memory_bytes for part in tests if part.peak_memory_bytes is not None]
    outcome = []
    for parts, probabilities in zip((trains, tests), combined, strict=True):
        results = replace(
            parts[0],
            classifier=job.classifier,
            **in_header_order(probabilities, columns, parts[0].true, len(labels)),
            parameters=expected_parameters(job),
            notes={"combined_from": [part.classifier for part in parts]},
            versions={k: v for part in parts for k, v in part.versions.items()}
            | versions(job.spec),
            fit_seconds=fit_seconds,
            predict_seconds=_total(part.predict_seconds for part in parts),
            peak_memory_bytes=max(peaks, default=None),
            held_out_method="components" if parts is trains else None,
            held_out_seconds=None,
        )
        results.check()
        outcome.append(results)
    return outcome


def _total(seconds: Iterable[float | None]) -> float | None:
    recorded = [value for value in seconds if value is not None]
    return sum(recorded) if recorded else None
