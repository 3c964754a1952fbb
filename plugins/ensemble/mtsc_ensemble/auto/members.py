"""The fitted model: per view, one ridge that adds up all ridges on it, and perhaps a forest."""

from typing import NamedTuple

import numpy as np

from mtsc_ensemble.auto.stack import stack, trust, unmask
from mtsc_ensemble.auto.trees import forest_scores
from mtsc_ensemble.auto.views import View
from mtsc_host.arrays import Floats, Ints
from mtsc_host.kit.ridge import Ridge
from mtsc_host.kit.trees.forest import Forest

# Before any evidence, the blended ridge and the forests get these shares. Lone views get the rest.
_BLEND_SHARE, _FOREST_SHARE = 0.6, 0.15


class Member(NamedTuple):
    """A view and what it adds to the scores. The ridge may read only its first features."""

    view: View
    ridge: Ridge | None
    forest: Forest | None
    forest_weight: float

    def scores(self, X: Floats) -> Floats:
        features = self.view.features(X)
        parts = []
        if self.ridge is not None:
            parts.append(self.ridge.scores(features[: len(self.ridge.weights)]))
        if self.forest is not None:
            parts.append(self.forest_weight * forest_scores(self.forest, features))
        return np.asarray(sum(parts))


class Model(NamedTuple):
    members: list[Member]
    #: Each member's share of the weight.
    shares: Floats
    offsets: Floats


class Linear(NamedTuple):
    """A ridge on one or more views. The dictionaries go by a view's number."""

    held_out: Floats
    ridges: dict[int, Ridge]
    shares: dict[int, float]

    def unmasked(self, y: Ints) -> "Linear":
        if (found := unmask(self.held_out, y)) is None:
            return self
        matrix, offsets = found
        ridges = {
            v: ridge._replace(
                weights=ridge.weights @ matrix.astype(np.float32),
                intercept=ridge.intercept @ matrix + self.shares[v] * offsets,
            )
            for v, ridge in self.ridges.items()
        }
        return Linear(self.held_out @ matrix + offsets, ridges, self.shares)


def combine(
    views: dict[int, View],
    linear: list[Linear],
    forests: dict[int, tuple[Forest, Floats]],
    y: Ints,
    folds: Ints,
) -> Model:
    """Stack the blend, the lone views and the forests, and add up the ridges on each view."""
    lone = len(linear) - 1
    prior = [_BLEND_SHARE] + [(1 - _BLEND_SHARE - _FOREST_SHARE) / max(lone, 1)] * lone
    prior += [_FOREST_SHARE / max(len(forests), 1)] * len(forests)
    held_out = [model.held_out for model in linear] + [scores for _, scores in forests.values()]
    evidence = np.array(held_out), y, np.array(prior) / sum(prior)
    factor = trust(*evidence, folds)
    weights, offsets = (factor * part for part in stack(*evidence))
    forest_weights = dict(zip(forests, weights[len(linear) :].tolist(), strict=True))

    members, shares = [], []
    for v, view in views.items():
        terms = [
            (w, model)
            for w, model in zip(weights.tolist(), linear, strict=False)
            if v in model.ridges
        ]
        ridge = _weighted_sum([(w, model.ridges[v]) for w, model in terms]) if terms else None
        forest_weight = forest_weights.get(v, 0.0)
        members.append(Member(view, ridge, forests[v][0] if v in forests else None, forest_weight))
        shares.append(forest_weight + sum(w * model.shares[v] for w, model in terms))
    return Model(members, np.array(shares) / sum(shares), offsets)


def _weighted_sum(terms: list[tuple[float, Ridge]]) -> Ridge:
    """Ridges on one view have one centre."""
    return terms[0][1]._replace(
        weights=np.asarray(sum(weight * ridge.weights for weight, ridge in terms)),
        intercept=np.asarray(sum(weight * ridge.intercept for weight, ridge in terms)),
    )
