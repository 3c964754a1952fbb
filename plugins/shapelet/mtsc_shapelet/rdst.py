"""RDST, the random dilated shapelet transform (Guillaume, Vrain and Elloumi, 2022)."""

from typing import Any

import numpy as np

from mtsc_host import BaseTransformer, series
from mtsc_host.arrays import Array, Cases, Floats, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.ridge_batches import fit_ridge_in_batches
from mtsc_host.kit.rows import LANES
from mtsc_host.kit.threads import map_threads, spans, thread_count
from mtsc_host.parameters import check_float, check_int, make_generator
from mtsc_shapelet import dilated
from mtsc_shapelet.dilated import N_FEATURES, TILE, Dilated
from mtsc_shapelet.distance import raw_scaling
from mtsc_shapelet.showing import ALL_CHANNELS, Found, Shapelet, ShowsShapelets
from mtsc_shapelet.windows import Flat

MOST_SHAPELETS = 1_000_000
LONGEST = 11
#: A threshold lies between these quantiles of the distances to another case of the same class.
QUANTILES = (0.05, 0.10)
ALPHAS = np.logspace(-4, 4, 20)
_CASES_PER_BATCH = 64


class _RDST:
    """The parameters and the transform, which the transformer and the classifier share."""

    handles_unequal_lengths = True

    def __init__(
        self,
        n_shapelets: int = 10_000,
        share_normalised: float = 0.8,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_shapelets = n_shapelets
        self.share_normalised = share_normalised
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _draw(self, X: Cases, y: Ints, generator: np.random.Generator) -> None:
        count = check_int("n_shapelets", self.n_shapelets, most=MOST_SHAPELETS)
        share = check_float("share_normalised", self.share_normalised, 0, 1)
        self.scaling_ = raw_scaling(X, per_channel=False)
        flat = Flat.of(X, self.scaling_)
        typical = int(np.median(flat.lengths))
        length = min(LONGEST, max(2, typical // 2))
        widest = max((typical - 1) // (length - 1), 1)
        dilations = (widest ** generator.random(count)).astype(np.int64)
        kinds, wanted = np.unique(
            2 * dilations + (generator.random(count) < share), return_counts=True
        )
        dilations, normalised = kinds // 2, kinds % 2 == 1
        sources = [
            draw_sources(flat.lengths, length, *group, generator)
            for group in zip(dilations, wanted, strict=True)
        ]
        counts = np.array([len(cases) for cases, _ in sources])
        cases, offsets = map(np.concatenate, zip(*sources, strict=True))
        self.shapelets_ = Dilated.empty(len(X[0]), length, dilations, normalised, counts)
        self._fill(
            flat, cases, offsets, _classmates(cases, y, generator), generator.random(len(cases))
        )
        channels = np.full(len(cases), ALL_CHANNELS)
        scores, tie_breaks = np.zeros((2, len(cases)))
        self.found_ = Found(channels, cases, offsets, y[cases], scores, tie_breaks)

    def _fill(self, flat: Flat, cases: Ints, offsets: Ints, mates: Ints, chances: Floats) -> None:
        """Cut out the shapelets, and set each one's threshold from its distances to its mate."""
        shapelets, length = self.shapelets_, self.shapelets_.values.shape[2]

        def fill(group: Ints) -> None:
            tile, first, count, dilation, normalised = group
            own, room = slice(first, first + count), dilated.window_room(shapelets)
            common = dilation, normalised, room, shapelets.values[tile:], shapelets.totals[tile:]
            dilated.fill_group(flat, cases[own], offsets[own], *common)
            sizes = np.maximum(flat.lengths[mates[own]] - (length - 1) * dilation, 1)
            profiles = np.empty((count, sizes.max() + LANES), np.float32)
            dilated.fill_profiles(flat, mates[own], np.argsort(mates[own]), *common, profiles)
            profiles.sort(axis=1)
            low, high = (_quantile(profiles, sizes, share) for share in QUANTILES)
            shapelets.thresholds[tile:].ravel()[:count] = low + chances[own] * (high - low)

        map_threads(fill, shapelets.layout(), self.n_jobs)

    def _features(self, X: Cases) -> Floats32:
        return dilated.transform(Flat.of(X, self.scaling_), self.shapelets_, self.n_jobs)


class RDSTTransformer(_RDST, BaseTransformer):
    """Per shapelet: the least distance, where it is first reached, and how many windows are close.

    Small data has room for fewer than `n_shapelets`. Without labels, all cases count as one class.
    """

    def _fit(self, X: Cases, y: Ints | None) -> None:
        y = np.zeros(len(X), np.int64) if y is None else y
        self._draw(X, y, make_generator(self.random_state))

    def _transform(self, X: Cases) -> Floats32:
        return self._features(X).T


class RDSTClassifier(_RDST, ShowsShapelets):
    """`RDSTTransformer`'s features under a ridge whose penalty is chosen leave-one-out."""

    held_out_method = "LOO"

    def _fit(self, X: Cases, y: Ints) -> None:
        self._fit_held_out(X, y)

    def _fit_held_out(self, X: Cases, y: Ints) -> Floats:
        generator = make_generator(self.random_state)
        self._draw(X, y, generator)
        scores = self.found_.scores

        def features_of(cases: Ints) -> Floats32:
            features = self._features(series.take(X, cases))
            if not scores.any():
                _closeness(features, y[cases], self.found_.classes, scores)
            return features

        self.ridge_, held_out, notes = fit_ridge_in_batches(
            features_of, y, ALPHAS, generator, groups=self.groups_, n_jobs=self.n_jobs
        )
        self.notes_ = {"alpha": self.ridge_.alpha, "shapelets": len(scores), **notes}
        return held_out

    def _predict_proba(self, X: Cases) -> Floats:
        batches = spans(len(X), _CASES_PER_BATCH * thread_count(self.n_jobs))
        scores = [self.ridge_.scores(self._features(X[batch])) for batch in batches]
        return self.ridge_.probabilities(np.concatenate(scores))

    def _found(self) -> Found:
        return self.found_

    def _shapelet(self, index: int) -> Shapelet:
        layout = self.shapelets_.layout()
        tile, first, _, dilation, normalised = layout[layout[:, 1] <= index][-1].tolist()
        later, lane = divmod(index - first, TILE)
        values: Array = self.shapelets_.values[tile + later, ..., lane]
        if not normalised:
            centre, spread = (part[:, None] for part in self.scaling_)
            values = values * np.where(np.isfinite(spread), spread, 0) + centre
        return self._describe(index, values, bool(normalised), dilation)


def draw_sources(
    lengths: Ints, length: int, dilation: int, count: int, generator: np.random.Generator
) -> tuple[Ints, Ints]:
    """The cases and offsets of up to `count` windows, none of which shares most of its points."""
    sizes = np.maximum(lengths - (length - 1) * dilation, 0)
    if not sizes.any():
        sizes += 1
    reach, firsts = length - max(1, length // 2), np.cumsum(sizes) - sizes
    # Taking what is still free from a shuffle is the same as drawing from what is still free, and
    # each draw blocks too few places for a longer shuffle to matter.
    places = generator.choice(sizes.sum(), min(sizes.sum(), count * (2 * reach - 1)), replace=False)
    kept = _free_places(places, firsts, sizes, dilation, reach, count, np.zeros(sizes.sum(), bool))
    cases = np.searchsorted(firsts, places[:kept], side="right") - 1
    return cases, places[:kept] - firsts[cases]


def _classmates(cases: Ints, y: Ints, generator: np.random.Generator) -> Ints:
    """For each case another of its class, or itself if it is alone."""
    order, sizes = np.argsort(y, kind="stable"), np.bincount(y)
    first, size = (np.cumsum(sizes) - sizes)[y[cases]], sizes[y[cases]]
    step = generator.integers(1, np.maximum(size, 2))
    return order[first + (np.argsort(order)[cases] - first + step) % size]


def _quantile(ordered: Floats32, sizes: Ints, share: float) -> Floats:
    """Of the first `sizes` values of each row."""
    rows, position = np.arange(len(sizes)), share * (sizes - 1)
    below, above = (ordered[rows, end(position).astype(int)] for end in (np.floor, np.ceil))
    return np.asarray(below + position % 1 * (above - below))


@jit(allocates=False)
def _free_places(
    places: Ints, firsts: Ints, sizes: Ints, dilation: int, reach: int, count: int, blocked: Array
) -> int:
    """Move the places that no earlier one blocks to the front, up to `count`, and count them."""
    kept = 0
    for place in places:
        if kept < count and not blocked[place]:
            places[kept] = place
            kept += 1
            case, last = 0, len(firsts)
            while last - case > 1:
                middle = (case + last) // 2
                case, last = (middle, last) if firsts[middle] <= place else (case, middle)
            for j in range(1 - reach, reach):
                if 0 <= place + j * dilation - firsts[case] < sizes[case]:
                    blocked[place + j * dilation] = True
    return kept


@jit(reorder=True, allocates=False)
def _closeness(features: Floats32, y: Ints, classes: Ints, out: Floats) -> None:
    """How strongly a small distance to each shapelet is correlated with the shapelet's class."""
    for k in range(len(out)):
        distances = features[k * N_FEATURES]
        size = inside = total = squares = 0.0
        for i in range(len(y)):
            distance, member = np.float64(distances[i]), np.float64(y[i] == classes[k])
            size, inside = size + member, inside + member * distance
            total, squares = total + distance, squares + distance * distance
        spread = (squares - total * total / len(y)) * (size - size * size / len(y))
        varies = spread > 1e-10 * squares
        out[k] = (size * total / len(y) - inside) / np.sqrt(spread) if varies else 0
