"""The generalised random shapelet forest (Karlsson, Papapetrou and Bostrom, 2016)."""

from typing import Any

import numpy as np

from mtsc_host import progress, series
from mtsc_host.arrays import Cases, Floats, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.per_channel import shares
from mtsc_host.kit.rows import LANES
from mtsc_host.kit.threads import map_threads, spans
from mtsc_host.kit.trees.bagging import bootstraps
from mtsc_host.kit.trees.exact import Cuts, best_feature, find_cuts
from mtsc_host.kit.trees.forest import LEAF, Forest, join
from mtsc_host.kit.trees.growth import Growth, class_runs, plant, split, whole_table
from mtsc_host.kit.trees.scoring import uniform
from mtsc_host.kit.vector import aligned_zeros, lane
from mtsc_host.parameters import check_flag, check_int, make_generator
from mtsc_shapelet.distance import Rows, Shapelets, cut, cut_one, pack, raw_scaling
from mtsc_shapelet.screening import Screen, match_rows
from mtsc_shapelet.showing import Found, Shapelet, ShowsShapelets
from mtsc_shapelet.strips import distance_of

MOST_TREES = 100_000
MOST_CANDIDATES = 10_000
SHORTEST = 2
# Not a literal, for which numba would compile the tree learner a second time.
_MIN_LEAF: Any = np.int64(1)
_TREES_PER_TASK = 10
_CASES_PER_TASK = 256


class GRSFClassifier(ShowsShapelets):
    """Bagged trees. Each node splits on the distance to the best of a few random shapelets.

    `normalise` gives each shapelet and window mean 0 and sd 1, so that only shape counts.
    """

    handles_unequal_lengths = True
    held_out_method = "OOB"

    def __init__(
        self,
        n_trees: int = 100,
        n_candidates: int = 10,
        normalise: bool = False,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_trees = n_trees
        self.n_candidates = n_candidates
        self.normalise = normalise
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X: Cases, y: Ints) -> None:
        self._fit_forest(X, y)

    def _fit_forest(self, X: Cases, y: Ints) -> tuple[Rows, Ints, np.random.Generator]:
        check_int("n_trees", self.n_trees, most=MOST_TREES)
        check_int("n_candidates", self.n_candidates, most=MOST_CANDIDATES)
        check_flag("normalise", self.normalise)
        generator = make_generator(self.random_state)
        self.scaling_ = None if self.normalise else raw_scaling(X)
        rows = self._pack(X)
        bags = bootstraps(len(y), None, self.n_trees, generator)
        self.forest_, self.shapelets_, self.found_ = self._grow(rows, y, bags, generator)
        return rows, bags, generator

    def _fit_held_out(self, X: Cases, y: Ints) -> Floats:
        rows, bags, generator = self._fit_forest(X, y)
        forest, shapelets, found = self.forest_, self.shapelets_, self.found_
        if self.groups_ is not None:
            # The estimate then comes from a second forest, whose bags hold whole groups.
            bags = bootstraps(len(y), self.groups_, self.n_trees, generator)
            forest, shapelets, found = self._grow(rows, y, bags, generator)
        votes = np.zeros((len(y), len(self.classes_)))
        for tree, bag in enumerate(bags):
            if len(unseen := np.flatnonzero(bag == 0)):
                one_tree = forest._replace(roots=forest.roots[tree : tree + 1])
                votes[unseen] += self._votes(one_tree, shapelets, found.channels, rows, unseen)
        return shares(votes)

    def _pack(self, X: Cases) -> Rows:
        raw = self.scaling_
        return pack(X if raw is None else raw.apply(X), self.length_, normalised=raw is None)

    def _screen(self, rows: Rows) -> Screen | None:
        return Screen.for_length(max(int(rows.lengths.max()), self.length_))

    def _grow(
        self, rows: Rows, y: Ints, bags: Ints, generator: np.random.Generator
    ) -> tuple[Forest, Shapelets, Found]:
        seeds, normalised = generator.integers(2**31, size=len(bags)), self.scaling_ is None

        def grow(trees: slice) -> tuple[Forest, Ints]:
            table = aligned_zeros((-(-self.n_candidates // LANES), len(y), LANES))
            blocks = whole_table(table, len(bags[trees]))
            growth = Growth.start(y, len(self.classes_), blocks, bags[trees])
            windows = np.empty((len(growth.nodes), 3), np.int64)
            settings = int(self.n_candidates), self.length_, normalised, seeds[trees]
            room = self._screen(rows), table, Cuts.empty(growth)
            _grow(growth, rows, *settings, *room, windows)
            forest = growth.forest()
            advance(len(blocks))
            return forest, windows[np.flatnonzero(forest.feature != LEAF)]

        with progress.task("Trees", len(bags)) as advance:
            grown = map_threads(grow, spans(len(bags), _TREES_PER_TASK), self.n_jobs)
        forest = join([forest for forest, _ in grown])
        sources, offsets, lengths = np.concatenate([splits for _, splits in grown]).T.copy()
        splits = forest.feature != LEAF
        forest.feature[splits] = np.arange(len(sources))
        cases, channels = np.divmod(sources, self.n_channels_)
        # A shapelet's score is its share of all the information that its tree gained.
        bits, trees = forest.gain[splits] * forest.support[splits], forest.tree_of_node[splits]
        scores = bits / np.bincount(trees, bits)[trees]
        found = Found(channels, cases, offsets, y[cases], scores, -1.0 * lengths)
        return forest, cut(rows, sources, offsets, lengths, normalised), found

    def _votes(
        self, forest: Forest, shapelets: Shapelets, channels: Ints, rows: Rows, cases: Ints
    ) -> Floats:
        screen = self._screen(rows)

        def measure(_: Ints, features: Ints, positions: Ints) -> Floats32:
            targets = cases[positions] * self.n_channels_ + channels[features]
            return _measure(*rows, targets, *shapelets, features, self.scaling_ is None, screen)

        return forest.path_votes(measure, len(cases))

    def _predict_proba(self, X: Cases) -> Floats:
        def vote(span: slice) -> Floats:
            rows, cases = self._pack(series.take(X, span)), np.arange(span.stop - span.start)
            return self._votes(self.forest_, self.shapelets_, self.found_.channels, rows, cases)

        votes = np.concatenate(map_threads(vote, spans(len(X), _CASES_PER_TASK), self.n_jobs))
        return shares(votes)

    def _found(self) -> Found:
        return self.found_

    def _shapelet(self, index: int) -> Shapelet:
        values, channel = self.shapelets_.one(index), self.found_.channels[index]
        if (raw := self.scaling_) is not None:
            values = values * raw.spread[channel] + raw.centre[channel]
        return self._describe(index, values, normalised=raw is None)


@jit
def _grow(
    growth: Growth,
    rows: Rows,
    n_candidates: int,
    longest: int,
    normalised: bool,
    seeds: Ints,
    screen: Screen | None,
    table: Floats32,
    cuts: Cuts,
    windows: Ints,
) -> None:
    """Each split's entry in `windows` becomes its shapelet's row, offset and length."""
    (values, starts, lengths), n_cases = rows, len(growth.y)
    n_channels = len(starts) // n_cases
    distinct, targets = np.empty(n_cases, np.int64), np.empty(n_cases, np.int64)
    matches, drawn = np.empty(n_cases, np.int64), np.empty((n_candidates, 3), np.int64)
    shapelet = np.empty(longest, np.float32)
    for tree in range(len(growth.roots)):
        root = node = plant(growth, tree)
        while node < growth.size[0]:
            runs = growth.runs[: class_runs(growth, node) + 1]
            # A case that the bootstrap repeats is measured once.
            count = 0
            for i in range(runs[0], runs[-1]):
                if count == 0 or growth.cases[i] != distinct[count - 1]:
                    distinct[count] = growth.cases[i]
                    count += 1
            if len(runs) > 2 and count > 2:
                for k in range(n_candidates):
                    chance = uniform(seeds[tree], (node - root) * n_candidates + k)
                    channel = _below(n_channels, lane(chance, 0))
                    source = distinct[_below(count, lane(chance, 1))] * n_channels + channel
                    most = min(lengths[source], longest)
                    length = most - _below(most - min(SHORTEST, most) + 1, lane(chance, 2))
                    offset = _below(lengths[source] - length + 1, lane(chance, 3))
                    drawn[k, 0], drawn[k, 1], drawn[k, 2] = source, offset, length
                    cut_one(values, starts[source] + offset, normalised, shapelet[:length])
                    for i in range(count):
                        targets[i] = distinct[i] * n_channels + channel
                    some, weights = targets[:count], shapelet[:length]
                    match_rows(values, starts, lengths, some, weights, normalised, screen, matches)
                    for i in range(count):
                        table[k // LANES, distinct[i], k % LANES] = np.sqrt(distance_of(matches[i]))
                find_cuts(table, growth.cases, runs, _MIN_LEAF, cuts)
                best = best_feature(cuts, n_candidates)
                if best >= 0:
                    for part in range(3):
                        windows[node, part] = drawn[best, part]
                    threshold, gain = np.float64(cuts.threshold[best]), np.float64(cuts.gain[best])
                    split(growth, node, table, best, threshold, gain)
            node += 1


@jit(inline=True, allocates=False)
def _below(bound: int, chance: float) -> int:
    return int(bound * np.float64(chance))


@jit
def _measure(
    values: Floats32,
    starts: Ints,
    lengths: Ints,
    targets: Ints,
    shapelet_values: Floats32,
    shapelet_starts: Ints,
    shapelet_lengths: Ints,
    features: Ints,
    normalised: bool,
    screen: Screen | None,
) -> Floats32:
    """The distance from each entry of `features` to the row beside it in `targets`."""
    matches, distances = np.empty(len(targets), np.int64), np.empty(len(targets), np.float32)
    first = 0
    for end in range(1, len(targets) + 1):
        if end == len(targets) or features[end] != features[first]:
            start = shapelet_starts[features[first]]
            weights = shapelet_values[start : start + shapelet_lengths[features[first]]]
            some = targets[first:end]
            match_rows(values, starts, lengths, some, weights, normalised, screen, matches[first:])
            first = end
    for i in range(len(targets)):
        distances[i] = np.sqrt(distance_of(matches[i]))
    return distances
