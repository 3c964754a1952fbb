import numpy as np

from mtsc_results import Results


def score(results: Results) -> float:
    """The mean squared distance between a case's probabilities and its true class."""
    truth = np.eye(results.probabilities.shape[1])[results.true]
    return float(((results.probabilities - truth) ** 2).sum(axis=1).mean())
