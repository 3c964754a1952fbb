import numpy as np
import pytest

from mtsc_host import compare_results
from mtsc_results import Results, results_path, write_results


@pytest.fixture(scope="session")
def make_comparison(tmp_path_factory):
    """Made-up runs, in which later classifiers tend to be better. `problems` gives the classes."""

    def make(names, problems, **options):
        root, rng = tmp_path_factory.mktemp("results"), np.random.default_rng(0)
        for skill, name in zip(np.linspace(0.5, 2, len(names)), names, strict=True):
            seconds = 10 ** rng.normal()
            for problem, classes in problems.items():
                true = np.arange(40) % len(classes)
                weights = rng.normal(size=(40, len(classes))) + skill * np.eye(len(classes))[true]
                results = Results(
                    classifier=name,
                    dataset=problem,
                    split="test",
                    resample=0,
                    true=true,
                    predicted=weights.argmax(axis=1),
                    probabilities=np.exp(weights) / np.exp(weights).sum(axis=1, keepdims=True),
                    classes=classes,
                    fit_seconds=seconds,
                )
                write_results(results, results_path(root, name, problem, "test", 0))
        return compare_results(root, **options)

    return make
