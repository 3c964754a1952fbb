import numpy as np
import pytest

from mtsc_results import Results, results_path, write_results


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a run with so many of 10 cases right: a number, or one per resample, per problem."""
    monkeypatch.chdir(tmp_path)

    def write_run(name, root="out", first=0, fields=None, **problems):
        for problem, counts in problems.items():
            for resample, right in enumerate(np.atleast_1d(counts), first):
                true = np.arange(10) % 2
                predicted = np.where(np.arange(10) < right, true, 1 - true)
                given = {
                    "classifier": name,
                    "dataset": problem,
                    "split": "test",
                    "resample": resample,
                    "true": true,
                    "predicted": predicted,
                    "probabilities": 0.1 + 0.8 * np.eye(2)[predicted],
                    "classes": ("up", "down"),
                    "scheme": "tsml",
                }
                path = results_path(root, name, problem, "test", resample)
                write_results(Results(**given | (fields or {})), path)

    return write_run
