"""A view turns cases into features: it cuts out a region, changes its form and transforms it."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np

from mtsc_host.arrays import Array, Floats, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.ridge import standardise
from mtsc_host.kit.scaling import Scaling, znormalise
from mtsc_host.kit.threads import spans

# Bound the values that a transform is fitted on, and that it is given at once.
_FITTED_VALUES = 2**23
_BATCH_VALUES, _MOST_BLOCKS = 2**20, 8
# Values keep nearly their size up to this many typical sds, and then grow as a logarithm.
_KNEE = 2


class Region(NamedTuple):
    channels: Ints
    start: int
    stop: int

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.channels), self.stop - self.start

    def cut(self, X: Floats, most_points: int | None = None) -> Floats:
        """A longer region is shortened by averaging neighbours."""
        every_channel = len(self.channels) == X.shape[1]
        part = X[:, slice(None) if every_channel else self.channels, self.start : self.stop]
        if most_points is None or part.shape[2] <= most_points:
            return part
        edges = np.arange(most_points + 1) * part.shape[2] // most_points
        return np.asarray(np.add.reduceat(part, edges[:-1], axis=2) / np.diff(edges))


def typical_scaling(X: Floats) -> Scaling:
    """Each channel's level and size in the median case, so that a few huge cases set neither."""
    centre = np.median(X.mean(axis=2), axis=0)
    sizes = np.array([np.sqrt(np.mean((case - centre[:, None]) ** 2, axis=1)) for case in X])
    # A channel that is flat in most cases takes its scale from the others.
    overall = Scaling.fit(X).spread
    return Scaling(centre, np.maximum(np.median(sizes, axis=0), overall / 100))


def _centred(X: Floats) -> Floats:
    return np.asarray(X - X.mean(axis=2, keepdims=True))


def _proportions(X: Floats) -> Floats:
    return znormalise(_centred(X).reshape(len(X), 1, -1)).reshape(X.shape)


#: Each takes series that are scaled per channel. Saved models hold these names.
FORMS: dict[str, Callable[[Floats], Floats]] = {
    "scaled": lambda X: X,
    "compressed": lambda X: _KNEE * np.arcsinh(X / _KNEE),
    "normalised": znormalise,
    "proportions": _proportions,
    "differences": lambda X: np.arcsinh(np.diff(X)) if X.shape[2] > 1 else X,
    "sums": lambda X: np.arcsinh(_centred(X) / _KNEE).cumsum(axis=2),
}


class Recipe(NamedTuple):
    name: str
    transformer: Any
    #: A key of `FORMS`, or None for the series in their own units.
    form: str | None = "scaled"
    most_points: int | None = None
    #: Squashing follows standardising, and keeps a rare large value from ruling a feature.
    treatment: Literal["centre", "standardise", "squash"] = "standardise"
    #: Whether a forest is also grown on the features.
    has_forest: bool = False


class View(NamedTuple):
    recipe: Recipe
    region: Region
    scaling: Scaling
    #: Which of the transform's features are used. The order is random, so a prefix is a fair part.
    kept: Array
    centre: Floats32
    factor: Floats32

    def features(self, X: Floats) -> Floats32:
        """(features, cases)."""
        return self._squash(self._gather(self._transform(X), len(X)))

    def first(self, count: int) -> "View":
        kept, centre, factor = (part[:count].copy() for part in self[-3:])
        return self._replace(kept=kept, centre=centre, factor=factor)

    def _prepare(self, X: Floats) -> Floats:
        part = self.region.cut(X, self.recipe.most_points)
        return (
            part if self.recipe.form is None else FORMS[self.recipe.form](self.scaling.apply(part))
        )

    def _transform(self, X: Floats) -> Iterator[tuple[int, Floats32]]:
        """Each batch's first case, and all of the transform's (features, cases) for it."""
        # The transforms put 16 cases in a vector.
        for batch in spans(
            len(X), 16 * np.clip(_BATCH_VALUES // (16 * X[0].size), 1, _MOST_BLOCKS)
        ):
            found = self.recipe.transformer.transform(self._prepare(X[batch]))
            yield batch.start, np.ascontiguousarray(found.T, np.float32)

    def _gather(self, batches: Iterator[tuple[int, Floats32]], n_cases: int) -> Floats32:
        features = np.empty((len(self.kept), n_cases), np.float32)
        for first, found in batches:
            _copy_scaled(found, self.kept, self.centre, self.factor, features, first)
        return features

    def _squash(self, features: Floats32) -> Floats32:
        if self.recipe.treatment == "squash":
            for rows in spans(len(features), 256):
                features[rows] /= 1 + np.abs(features[rows])
        return features


def fit_view(
    recipe: Recipe, region: Region, scaling: Scaling, X: Floats, most_features: int, seed: int
) -> tuple[View, Floats32]:
    """The view and its features of `X`. `scaling` is for all channels."""
    generator, unset = np.random.default_rng(seed), np.empty(0, np.float32)
    scaling = Scaling(*(part[region.channels] for part in scaling))
    view = View(recipe, region, scaling, unset, unset, unset)
    examples = view._prepare(
        X[generator.permutation(len(X))[: max(_FITTED_VALUES // X[0].size, 32)]]
    )
    if hasattr(recipe.transformer, "random_state"):
        recipe.transformer.random_state = seed
    recipe.transformer.fit(examples)
    batches = view._transform(X)
    first = next(batches)
    kept = generator.permutation(len(first[1]))[:most_features].astype(np.int32)
    zeros = np.zeros(len(kept), np.float32)
    view = view._replace(kept=kept, centre=zeros, factor=zeros + 1)
    features = view._gather(chain([first], batches), len(X))
    centre, factor = standardise(features, scale=recipe.treatment != "centre")
    return view._replace(centre=centre, factor=factor), view._squash(features)


@jit(allocates=False)
def _copy_scaled(
    found: Floats32, kept: Array, centre: Floats32, factor: Floats32, out: Floats32, first: int
) -> None:
    for f in range(len(kept)):
        source, target, shift, scale = found[kept[f]], out[f, first:], centre[f], factor[f]
        for case in range(len(source)):
            target[case] = (source[case] - shift) * scale
