"""The host's evaluators. Each scores one results file."""

from mtsc_results import Results


def accuracy(results: Results) -> float:
    return results.accuracy
