"""Fit `auto`: try the views on a sample, blend them in a ridge, grow forests, and stack."""

import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mtsc_ensemble.auto.blend import blend, unit_gram
from mtsc_ensemble.auto.focus import Focus, find_focus
from mtsc_ensemble.auto.members import Linear, Model, combine
from mtsc_ensemble.auto.recipes import close_recipes, further_recipes, main_recipes
from mtsc_ensemble.auto.trees import grow_forest
from mtsc_ensemble.auto.views import Region, View, fit_view, typical_scaling
from mtsc_host import progress
from mtsc_host.arrays import Floats, Floats32, Ints
from mtsc_host.held_out import assign_folds
from mtsc_host.kit.deadline import Deadline
from mtsc_host.kit.ridge import Ridge, signed_targets
from mtsc_host.kit.ridge_batches import fit_ridge_in_batches, sample_cases
from mtsc_host.kit.ridge_solvers import solve_dual
from mtsc_host.kit.threads import map_threads
from mtsc_host.kit.trees.forest import Forest

#: The views are weighed on at most this many cases.
SAMPLE_SIZE = 1000
#: For a Gram matrix whose mean diagonal is 1.
ALPHAS = np.logspace(-4, 2, 10)
# A view, or a forest's table, holds no more values than this.
_MOST_VALUES = 10**8
# With more cases than the sample, the ridge shares out this many features among the views.
_FEATURE_BUDGET = 32_000
_LEAST_WEIGHT = 0.02
_STACK_FOLDS = 4
_MOST_EXACT_CASES, _N_LANDMARKS = 6000, 3072


class _Candidate(NamedTuple):
    """A view on the sample. `gram` was divided by `size`."""

    view: View
    features: Floats32
    gram: Floats32
    size: float


@dataclass
class Training:
    X: Floats
    y: Ints
    groups: Ints | None
    n_kernels: int
    n_trees: int
    deadline: Deadline
    generator: np.random.Generator
    n_jobs: int | None
    notes: dict[str, Any] = field(default_factory=dict)

    def run(self) -> tuple[Model, Focus]:
        sample = sample_cases(self.y, max(SAMPLE_SIZE, int(self.y.max()) + 1), self.generator)
        is_small = len(sample) == len(self.y)
        candidates, focus = self._try_views(sample, self._part(0.6 if is_small else 0.3))
        targets = signed_targets(self.y[sample])
        grams = [candidate.gram for candidate in candidates]
        weights = blend(grams, targets, self._units(sample), self._part(0.3))
        if is_small:
            return self._fit_small(candidates, weights), focus
        views, sizes = [c.view for c in candidates], [c.size for c in candidates]
        del candidates, grams
        return self._fit_within_limit(views, np.array(sizes), weights), focus

    def _try_views(self, sample: Ints, deadline: Deadline) -> tuple[list[_Candidate], Focus]:
        X = self._cases(sample)
        scaling, whole = typical_scaling(X), Region(np.arange(X.shape[1]), 0, X.shape[2])
        focus = find_focus(
            X,
            self.y[sample],
            self._units(sample),
            scaling,
            self.generator,
            Deadline(deadline.share(0.3)),
            self.n_jobs,
        )

        plan = [(recipe, whole) for recipe in main_recipes(whole, self.n_kernels)]
        for name, region in focus.regions.items():
            recipes = close_recipes() + main_recipes(region, -(-self.n_kernels // 2))
            plan += [(r._replace(name=f"{r.name}, {name}"), region) for r in recipes]
        plan += [(recipe, whole) for recipe in further_recipes(self.n_kernels)]
        seeds = self.generator.integers(2**31 - 1, size=len(plan)).tolist()

        def attempt(number: int) -> _Candidate | None:
            if number and deadline.passed:
                return None
            view, features = fit_view(
                *plan[number], scaling, X, _MOST_VALUES // len(X), seeds[number]
            )
            advance(note=view.recipe.name)
            return _Candidate(view, features, *unit_gram(features))

        with progress.task("Representations", len(plan)) as advance:
            candidates = list(filter(None, map_threads(attempt, range(len(plan)), self.n_jobs)))
        if len(candidates) < len(plan):
            self.notes["representations_skipped"] = len(plan) - len(candidates)
        return candidates, focus

    def _fit_small(self, candidates: list[_Candidate], weights: Floats) -> Model:
        """Few cases cannot move the blend far, so each view also stands alone."""
        everyone, targets = np.arange(len(self.y)), signed_targets(self.y)
        mean, units = targets.mean(axis=0), self._units(everyone)

        def solve(shares: dict[int, float]) -> Linear | None:
            if len(shares) < len(candidates) and self.deadline.passed:
                return None
            gram = sum(np.float32(share) * candidates[v].gram for v, share in shares.items())
            solution = solve_dual(np.asarray(gram), targets - mean, ALPHAS, units)
            ridges = {}
            for v, share in shares.items():
                _, features, _, size = candidates[v]
                slopes = features @ (solution.coefficients * share / size).astype(np.float32)
                ridges[v] = Ridge(features.mean(axis=1), slopes, share * mean, solution.alpha, 1.0)
            return Linear(targets - solution.residuals, ridges, shares).unmasked(self.y)

        mixtures = [dict(enumerate(weights.tolist()))] + [{v: 1.0} for v in range(len(weights))]
        linear = list(filter(None, map_threads(solve, mixtures, self.n_jobs)))
        views = {v: candidate.view for v, candidate in enumerate(candidates)}
        forests = {
            v: self._grow(candidate.features, everyone)
            for v, candidate in enumerate(candidates)
            if candidate.view.recipe.has_forest
        }
        return combine(views, linear, forests, self.y, self._folds(everyone))

    def _fit_within_limit(self, views: list[View], sizes: Floats, weights: Floats) -> Model:
        """Under a time limit, fit ever more of the cases for as long as the next fit should end."""
        count = len(self.y) if self.deadline.share() is None else SAMPLE_SIZE
        while True:
            began = time.monotonic()
            cases = sample_cases(self.y, max(count, int(self.y.max()) + 1), self.generator)
            model = self._fit_large(views, sizes, weights, cases)
            if len(cases) == len(self.y):
                return model
            affordable = (self.deadline.share() or 0) / (time.monotonic() - began)
            # Until the landmarks take over, the cost grows about as the square of the cases.
            growth = min(0.8 * affordable ** (1 if count > _MOST_EXACT_CASES else 0.5), len(self.y))
            if count * growth < min(1.3 * count, len(self.y)):
                self.notes["cases_used"] = len(cases)
                return model
            count = int(count * growth)

    def _fit_large(self, views: list[View], sizes: Floats, weights: Floats, cases: Ints) -> Model:
        X, y = self._cases(cases), self.y[cases]
        used = np.flatnonzero(weights >= _LEAST_WEIGHT).tolist()
        parts = {v: views[v].first(int(weights[v] * _FEATURE_BUDGET)) for v in used}
        # A part of a view's features is scaled up to stand for all of them.
        factors = {
            v: np.float32(np.sqrt(weights[v] / sizes[v] * len(views[v].kept) / len(parts[v].kept)))
            for v in used
        }
        bounds = np.cumsum([0] + [len(parts[v].kept) for v in used])
        rows = dict(zip(used, map(slice, bounds, bounds[1:]), strict=True))

        def features_of(positions: Ints) -> Floats32:
            batch = X if len(positions) == len(X) else X[positions]
            features = np.empty((bounds[-1], len(batch)), np.float32)
            map_threads(
                lambda v: np.multiply(parts[v].features(batch), factors[v], out=features[rows[v]]),
                used,
                self.n_jobs,
            )
            return features

        ridge, held_out, notes = fit_ridge_in_batches(
            features_of,
            y,
            ALPHAS[2:],
            self.generator,
            groups=self._units(cases),
            scale=False,
            n_jobs=self.n_jobs,
            most_exact=_MOST_EXACT_CASES,
            n_landmarks=_N_LANDMARKS,
        )
        self.notes |= notes
        shares = {v: weights[v] / weights[used].sum() for v in used}
        ridges = {
            v: ridge._replace(
                centre=ridge.centre[rows[v]] / factors[v],
                weights=ridge.weights[rows[v]] * factors[v],
                intercept=ridge.intercept * shares[v],
            )
            for v in used
        }
        # The softmax is undone up to a constant per case, which the stack ignores.
        scores = np.log(np.maximum(held_out, 1e-300)) / ridge.sharpness
        forests, kept = {}, dict(parts)
        for v, view in enumerate(views):
            if view.recipe.has_forest:
                part = view.first(max(_MOST_VALUES // len(y), 16))
                forests[v] = self._grow(part.features(X), cases)
                kept[v] = max(part, kept.get(v, part), key=lambda option: len(option.kept))
        linear = [Linear(scores, ridges, shares).unmasked(y)]
        return combine(kept, linear, forests, y, self._folds(cases))

    def _grow(self, features: Floats32, cases: Ints) -> tuple[Forest, Floats]:
        y, units = self.y[cases], self._units(cases)
        forest, held_out = grow_forest(
            features, y, units, self.n_trees, self.generator, self._part(0.4), self.n_jobs
        )
        if len(forest.roots) < self.n_trees:
            self.notes["fewest_trees"] = min(
                len(forest.roots), self.notes.get("fewest_trees", np.inf)
            )
        return forest, held_out

    def _cases(self, positions: Ints) -> Floats:
        return self.X if len(positions) == len(self.X) else self.X[positions]

    def _units(self, cases: Ints) -> Ints:
        """What is left out together: a group, or a case if there are not two groups."""
        if self.groups is None or np.ptp(self.groups[cases]) == 0:
            return np.arange(len(cases))
        return np.unique(self.groups[cases], return_inverse=True)[1]

    def _folds(self, cases: Ints) -> Ints:
        units = self._units(cases)
        groups = None if units.max() + 1 == len(cases) else units
        return assign_folds(self.y[cases], groups, _STACK_FOLDS, self.generator)

    def _part(self, fraction: float) -> Deadline:
        return Deadline(self.deadline.share(fraction))
