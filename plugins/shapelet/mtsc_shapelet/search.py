"""STC's search: draw candidates, score them by information gain, and keep the best."""

from typing import NamedTuple

import numpy as np

from mtsc_host.arrays import Array, Floats, Ints
from mtsc_host.kit.deadline import Deadline
from mtsc_host.kit.jit import jit
from mtsc_host.kit.threads import map_threads
from mtsc_host.kit.trees.growth import Growth, as_table, whole_table
from mtsc_host.kit.trees.ranked import RankedCuts, find_ranked_cuts, rank_table
from mtsc_host.kit.trees.scoring import TIE
from mtsc_shapelet import fourier
from mtsc_shapelet.distance import Rows, cut, nearest
from mtsc_shapelet.strips import TILE

SHORTEST = 3
# A batch is a few milliseconds' work, so that a time limit is kept, and fills a table's 16 lanes.
_PRODUCTS_PER_BATCH = 100_000_000
_LEAST_BATCH = 16
_MOST_BATCH = 512


class Candidates(NamedTuple):
    """Windows of the training rows."""

    rows: Ints
    offsets: Ints
    lengths: Ints

    def take(self, chosen: Array) -> "Candidates":
        return Candidates(self.rows[chosen], self.offsets[chosen], self.lengths[chosen])


def draw_candidates(
    count: int, row_lengths: Ints, y: Ints, longest: int, generator: np.random.Generator
) -> Candidates:
    """Distinct windows in order of length: all there are, if that is no more than `count`."""
    shortest, most = np.minimum(row_lengths, SHORTEST), np.minimum(row_lengths, longest)
    n_lengths = most - shortest + 1
    if (n_lengths * (row_lengths + 1 - (shortest + most) / 2)).sum() <= count:
        rows, lengths = _expand(n_lengths)
        lengths += shortest[rows]
        owners, offsets = _expand(row_lengths[rows] - lengths + 1)
        rows, lengths = rows[owners], lengths[owners]
    else:
        # Cases take turns, and the classes interleave so that a short budget reaches them all.
        shuffled = generator.permutation(len(y))
        by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
        turns = by_class[np.argsort(_expand(np.bincount(y))[1], kind="stable")]
        n_channels = len(row_lengths) // len(y)
        rows = np.resize(turns, count) * n_channels + generator.integers(n_channels, size=count)
        lengths = generator.integers(shortest[rows], most[rows] + 1)
        offsets = generator.integers(row_lengths[rows] - lengths + 1)
    places = (np.cumsum(row_lengths) - row_lengths)[rows] + offsets
    distinct = np.unique(lengths * row_lengths.sum() + places, return_index=True)[1]
    return Candidates(rows, offsets, lengths).take(distinct)


def score_candidates(
    candidates: Candidates, rows: Rows, y: Ints, deadline: Deadline, n_jobs: int | None
) -> tuple[Floats, Floats]:
    """Each one's information gain for its own class against the rest, or NaN if time ran out.

    With it comes the gap between the mean distances of those two sides.
    """
    n_channels = len(rows.starts) // len(y)
    labels, channels = y[candidates.rows // n_channels], candidates.rows % n_channels
    gains, gaps = np.full((2, len(labels)), np.nan)
    size = _PRODUCTS_PER_BATCH // (rows.lengths**2 // 6 + 16).sum() * n_channels
    if rows.lengths.max() >= fourier.LEAST_SERIES:
        size = max(size, fourier.GOOD_BATCH)
    batches = _plan_batches(channels * (y.max() + 1) + labels, int(size))

    def score(batch: Ints) -> None:
        if batch is batches[0] or not deadline.passed:
            shapelets = cut(rows, *candidates.take(batch), normalised=True)
            targets = np.arange(channels[batch[0]], len(rows.starts), n_channels)
            distances = nearest(rows, targets, shapelets, np.arange(len(batch)), True)[0]
            distances[np.arange(len(batch)), candidates.rows[batch] // n_channels] = 0
            inside = y == labels[batch[0]]
            gains[batch] = information_gains(distances, inside)
            gaps[batch] = distances[:, ~inside].mean(axis=1) - distances[:, inside].mean(axis=1)

    map_threads(score, batches, n_jobs)
    return gains, gaps


def information_gains(distances: Array, inside: Array) -> Array:
    """Per row of `distances`, the bits gained about `inside` by the best threshold."""
    table, sides = as_table(distances), inside.astype(np.int64)
    growth = Growth.start(sides, 2, whole_table(table))
    cuts, runs = RankedCuts.empty(growth), np.array([0, len(sides) - sides.sum(), len(sides)])
    find_ranked_cuts(rank_table(table), growth.cases, runs, 1, cuts)
    return cuts.gain[: len(distances)]


def best_first(scores: Floats, tie_breaks: Floats) -> Ints:
    return np.lexsort((-tie_breaks, -np.round(scores / TIE)))


def select(
    candidates: Candidates, gains: Floats, gaps: Floats, rows: Rows, y: Ints, most: int
) -> Ints:
    """The best candidates, with none that overlaps a better one. The wider gap wins a tie.

    With more than two classes, each has an equal quota.
    """
    useful = np.flatnonzero(gains > TIE)
    order = useful[best_first(gains[useful], gaps[useful])]
    ranked = candidates.take(order)
    n_classes = y.max() + 1
    pools = y[ranked.rows // (len(rows.starts) // len(y))] * (n_classes > 2)
    quotas = np.full(n_classes, max(most // n_classes, 1) if n_classes > 2 else most)
    kept, taken = np.zeros(len(pools), bool), np.zeros(len(rows.values), bool)
    _keep(rows.starts[ranked.rows] + ranked.offsets, ranked.lengths, pools, quotas, taken, kept)
    return order[kept][:most]


def _plan_batches(kinds: Ints, size: int) -> list[Ints]:
    """Candidates of one kind each. Any first few batches sample all kinds and lengths evenly."""
    size = min(max(size, _LEAST_BATCH), _MOST_BATCH)
    order = np.argsort(kinds, kind="stable")
    batches: list[tuple[float, Ints]] = []
    for members in np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1):
        count = -(-len(members) // size)
        # Whole tiles are dealt out, because a tile is quickest when its lengths are close.
        hands = np.arange(len(members)) // TILE % count
        dealt = np.split(members[np.argsort(hands, kind="stable")], np.bincount(hands).cumsum())
        batches += [(hand / count, dealt[hand]) for hand in range(count)]
    return [batch for _, batch in sorted(batches, key=lambda pair: pair[0])]


def _expand(counts: Ints) -> tuple[Ints, Ints]:
    """Each position repeated by its count, and beside it the numbers from 0 below that count."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


@jit(allocates=False)
def _keep(
    places: Ints, lengths: Ints, pools: Ints, quotas: Ints, taken: Array, kept: Array
) -> None:
    for k in range(len(places)):
        at, end = places[k], places[k] + lengths[k]
        while quotas[pools[k]] and at < end and not taken[at]:
            at += 1
        if at == end:
            kept[k] = True
            quotas[pools[k]] -= 1
            for at in range(places[k], end):
                taken[at] = True
