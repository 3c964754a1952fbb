import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from mtsc_host import BaseClassifier
from mtsc_host.arrays import Floats, Ints


class Centroid(BaseClassifier):
    """The class whose mean series is nearest."""

    def __init__(self, random_state: int | None = None, n_jobs: int = 1) -> None:
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X: Floats, y: Ints) -> None:
        rows = X.reshape(len(X), -1)
        self.means_ = np.stack([rows[y == k].mean(axis=0) for k in range(len(self.classes_))])
        self.spread_ = float(rows.var(axis=0).sum()) or 1.0

    def _predict_proba(self, X: Floats) -> Floats:
        distances = cdist(X.reshape(len(X), -1), self.means_, "sqeuclidean")
        return np.asarray(softmax(-distances / self.spread_, axis=1))
