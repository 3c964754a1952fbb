"""What ResNet and InceptionTime share: their schedule, and class activation maps."""

from abc import abstractmethod
from functools import partial
from typing import Any

import numpy as np

from mtsc_deep.classifier import DeepClassifier
from mtsc_deep.drawing import draw_maps
from mtsc_deep.network import PooledNetwork
from mtsc_deep.training import Recipe
from mtsc_host import series
from mtsc_host.arrays import Cases, Floats
from mtsc_host.explanation import Explanation
from mtsc_host.parameters import check_float, check_int


class PooledClassifier(DeepClassifier):
    n_epochs: int
    learning_rate: float

    @abstractmethod
    def _network(self) -> PooledNetwork: ...

    def _schedule(self, n_networks: int, batch_size: Any, n_cases: int) -> Recipe:
        rate = check_float("learning_rate", self.learning_rate)
        return Recipe(
            n_networks,
            check_int("n_epochs", self.n_epochs),
            min(check_int("batch_size", batch_size), n_cases),
            rate,
            least_rate=rate / 10,
            adam_epsilon=1e-7,
        )

    def logits(self, X: Any) -> Floats:
        """(cases, classes), before the softmax, averaged over the networks."""
        cases: Any = self._prepare(X)
        return self._mean_over_networks(cases, self._network().logits)

    @property
    def intercept_(self) -> Floats:
        """The last layer's bias for each class, averaged over the networks."""
        return np.asarray(self.weights_["output.bias"].mean(axis=0, dtype=float))

    def class_activation_maps(self, X: Any) -> Floats:
        """(cases, classes, time). A map's mean plus `intercept_` is that class's entry in `logits`.

        Time runs over `length_` points, to which cases of unequal lengths are stretched.
        """
        cases: Any = self._prepare(X)
        return self._mean_over_networks(cases, self._network().class_maps, (self.length_,))

    def explain(self, X: Any) -> Explanation:
        """The map of each case's predicted class, at the case's own length."""
        predicted = self.predict_proba(X).argmax(axis=1)
        cases: Cases = series.as_cases(X)
        relevance = [
            np.repeat(series.stretch(maps[None, [best]], case.shape[1])[0], len(case), axis=0)
            for case, maps, best in zip(
                cases, self.class_activation_maps(X), predicted, strict=True
            )
        ]
        return Explanation(
            "Class activation maps",
            "Each series is coloured by the map of its predicted class. Red marks the times that "
            "count most for that class; a map does not tell channels apart.",
            partial(draw_maps, cases, relevance, self.classes_[predicted]),
            relevance,
        )
