"""The classifiers of a throwaway plugin. Environment variables reach its workers and steer them."""

import ctypes
import os
import time
from pathlib import Path

import numpy as np

from mtsc_host import BaseClassifier, make_classifier


def log(line):
    with Path(os.environ["TOY_LOG"]).open("a") as file:
        file.write(f"{line}\n")


class Centroid(BaseClassifier):
    def __init__(self, sharpness=None, note="", random_state=None, n_jobs=1):
        self.sharpness = sharpness or float(os.environ.get("TOY_SHARPNESS", 1))
        self.note, self.random_state, self.n_jobs = note, random_state, n_jobs

    def _fit(self, X, y):
        log(f"{type(self).__name__} {self.random_state}")
        self.means_ = np.array([X[y == k].mean(axis=0) for k in range(len(self.classes_))])
        self.notes_ = {
            "cases": np.int64(len(X)),
            "threads": [self.n_jobs, os.environ.get("OPENBLAS_NUM_THREADS")],
            "groups": self.groups_ is not None,
        }

    def _predict_proba(self, X):
        scores = np.exp(-self.sharpness * ((X[:, None] - self.means_) ** 2).mean(axis=(2, 3)))
        return scores / scores.sum(axis=1, keepdims=True)


class Estimating(Centroid):
    held_out_method = "OOB"

    def _fit_held_out(self, X, y):
        self._fit(X, y)
        return self._predict_proba(X)


class Other(Estimating):
    def _predict_proba(self, X):
        if self.random_state == 1 and os.environ.get("TOY_BREAK"):
            raise RuntimeError("broken")
        return super()._predict_proba(X / 2)


class Undecided(Centroid):
    def _predict_proba(self, X):
        return np.full((len(X), len(self.classes_)), 1 / len(self.classes_))


class Faulty(Centroid):
    """On resample 1, does what `note` says."""

    def _predict_proba(self, X):
        probabilities = super()._predict_proba(X)
        match self.note if self.random_state == 1 and not os.environ.get("TOY_MENDED") else "":
            case "raises":
                raise RuntimeError("out of luck")
            case "quits":
                raise SystemExit(3)
            case "dies":
                os._exit(7)
            case "segfaults":
                import resource

                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                ctypes.string_at(0)
            case "nan":
                return probabilities * np.nan
            case "narrow":
                return probabilities[:, 1:]
            case "prints":
                print("chatter")
                os.write(1, b"more chatter\n")
            case "hangs":
                log(f"hanging {os.getpid()}")
                time.sleep(120)
            case "holds_the_gil":
                log(f"hanging {os.getpid()}")
                ctypes.PyDLL(None).sleep(120)
        return probabilities


class Ensemble(BaseClassifier):
    def __init__(self, unused=0, random_state=None, n_jobs=1):
        self.unused, self.random_state, self.n_jobs = unused, random_state, n_jobs

    @staticmethod
    def combine(train_probabilities, train_true, test_probabilities):
        weights = [np.mean(p.argmax(axis=1) == train_true) ** 4 for p in train_probabilities]
        return (
            np.average(train_probabilities, axis=0, weights=weights),
            np.average(test_probabilities, axis=0, weights=weights),
        )

    def _fit(self, X, y):
        seed = self.random_state
        self.members_ = [make_classifier(n, random_state=seed) for n in ("estimating", "other")]
        self.held_out_, self.y_ = [member.fit_held_out(X, y) for member in self.members_], y

    def _predict_proba(self, X):
        return self.combine(self.held_out_, self.y_, [m.predict_proba(X) for m in self.members_])[1]
