"""The classifiers of a throwaway plugin. Environment variables reach its workers and steer them."""

import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from mtsc_host import BaseClassifier, make_classifier
from mtsc_host.kit.per_channel import PerChannelClassifier

HOARD_BYTES = 600 * 10**6
_kept = []


def _hang_until(condition):
    while not condition():
        time.sleep(0.02)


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
        mended = Path(os.environ["TOY_LOG"] + ".mended")
        match self.note if self.random_state == 1 and not mended.exists() else "":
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
                _hang_until(mended.exists)
            case "hoards":
                _kept.append(b"x" * HOARD_BYTES)
                _hang_until(mended.exists)
            case "has_a_child_that_hoards":
                script = f"hoard = b'x' * {HOARD_BYTES}; input()"
                subprocess.run([sys.executable, "-c", script], stdin=os.pipe()[0])
            case "holds_the_gil":
                log(f"hanging {os.getpid()}")
                ctypes.PyDLL(None).sleep(1200)
        return probabilities


class Leaky(Centroid):
    """Leaves half a hoard behind. Any later job in the process waits to be stopped."""

    def _fit(self, X, y):
        _kept.append(b"x" * (HOARD_BYTES // 2))
        _hang_until(lambda: len(_kept) == 1)
        super()._fit(X, y)


class Member(Centroid):
    """Its answers and its notes depend on its seed."""

    def _fit(self, X, y):
        super()._fit(X, y)
        self.means_ += np.random.default_rng(self.random_state).normal(size=self.means_.shape) / 9
        self.notes_ = {"seed": self.random_state, "groups": self.groups_ is not None}
        log(f"parent {os.getppid()}")


class Channels(PerChannelClassifier):
    def _make_member(self, seed, time_limit):
        return Member(random_state=seed)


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
