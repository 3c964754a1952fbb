"""SAX-VSM (Senin and Malinchik, 2013): a tf-idf vector of SAX words per class."""

import math
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from mtsc_dictionary import drawing, patterns, tfidf
from mtsc_dictionary.bags import Bags
from mtsc_dictionary.packing import LONGEST_WORD, MOST_ALPHABET
from mtsc_dictionary.patterns import Pattern
from mtsc_dictionary.sax import Sax, typical_sd
from mtsc_dictionary.sax_search import Search, Settings, Trial, best
from mtsc_dictionary.validation import units
from mtsc_dictionary.vocabulary import REDUCTIONS, count_words, known_columns
from mtsc_dictionary.windows import LONGEST_WINDOW, batches
from mtsc_host import BaseClassifier, MtscError, progress, series
from mtsc_host.arrays import Array, Cases, Floats, Ints
from mtsc_host.explanation import Explanation
from mtsc_host.kit.deadline import Deadline
from mtsc_host.kit.per_channel import shares
from mtsc_host.parameters import check_choice, check_float, check_int, make_generator

LIMITS = {"window": (1, LONGEST_WINDOW), "paa": (1, LONGEST_WORD), "alphabet": (2, MOST_ALPHABET)}
#: The default search keeps the training data's words within this many letters.
_MOST_LETTERS = 2 * 10**9


class SAXVSMClassifier(BaseClassifier):
    """Whichever of `window`, `paa`, `alphabet` and `reduction` is None is found by DIRECT.

    `convention="2015"` is jMotif's published behaviour, which depends on the data's units. Other
    parameters that are None follow the convention. After a fit, `settings_` has the settings used,
    and `trace_` every setting that the search tried.
    """

    handles_unequal_lengths = True

    def __init__(
        self,
        window: int | None = None,
        paa: int | None = None,
        alphabet: int | None = None,
        reduction: str | tuple[str, ...] | None = None,
        tf: str | None = None,
        threshold: float = 0.01,
        convention: str = "default",
        window_bounds: tuple[int, int] | None = None,
        paa_bounds: tuple[int, int] | None = None,
        alphabet_bounds: tuple[int, int] | None = None,
        hold_out: int = 1,
        iterations: int | None = None,
        max_points: int = 60,
        tie_break: str | None = None,
        time_limit: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.window = window
        self.paa = paa
        self.alphabet = alphabet
        self.reduction = reduction
        self.tf = tf
        self.threshold = threshold
        self.convention = convention
        self.window_bounds = window_bounds
        self.paa_bounds = paa_bounds
        self.alphabet_bounds = alphabet_bounds
        self.hold_out = hold_out
        self.iterations = iterations
        self.max_points = max_points
        self.tie_break = tie_break
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X: Cases, y: Ints) -> None:
        check_choice("convention", self.convention, ("default", "2015", 2015))
        check_choice("tf", self.tf, (None, *tfidf.TERM_FREQUENCIES))
        self.as_in_2015_ = self.convention != "default"
        sds = np.ones(len(X[0])) if self.as_in_2015_ else typical_sd(X)
        self.thresholds_ = check_float("threshold", self.threshold) * sds
        tf = self.tf or ("log" if self.as_in_2015_ else "log1p")
        self.notes_: dict[str, Any] = {}
        self.settings_, self.trace_ = self._choose(X, y, tf)
        self.notes_ |= self.settings_._asdict()

        counts, vocabulary = count_words(
            X, self._channels(self.settings_), self.settings_.reduction
        )
        weights = tfidf.class_vectors(tfidf.class_counts(counts, y, len(self.classes_)), tf)
        self.vocabulary_ = vocabulary
        #: For each word, channel by channel, its weight in each class that has it.
        self.weights_ = Bags(weights.indptr, weights.indices, weights.data)

    def _choose(self, X: Cases, y: Ints, tf: str) -> tuple[Settings, list[Trial]]:
        bounds, reductions = self._bounds(X), self._reductions()
        iterations = 1 if self.as_in_2015_ else math.inf
        if self.iterations is not None:
            iterations = check_int("iterations", self.iterations, least=0)
        max_points, deadline = check_int("max_points", self.max_points), Deadline(self.time_limit)
        check_choice("tie_break", self.tie_break, (None, "neighbours", "window"))
        tie_break = self.tie_break or ("window" if self.as_in_2015_ else "neighbours")
        folds = self._folds(len(y))
        if len(reductions) == 1 and all(least == most for least, most in bounds):
            return Settings(bounds[0][0], bounds[1][0], bounds[2][0], reductions[0]), []

        def error(settings: Settings) -> float:
            if settings.paa > settings.window and bounds[1][0] <= bounds[0][1]:
                return 1.0
            counts, _ = count_words(X, self._channels(settings), settings.reduction)
            top = tfidf.tied(tfidf.held_out_cosines(counts, y, len(self.classes_), folds, tf))
            return float(np.mean((top.argmax(axis=1) != y) | top.all(axis=1)))

        search = Search(bounds, not self.as_in_2015_, iterations, max_points, error, self.n_jobs)
        trace: list[Trial] = []
        with progress.task("SAX-VSM settings", None) as advance:
            for done, reduction in enumerate(reductions):
                own = Deadline(deadline.share(1 / (len(reductions) - done)))
                trace += search.run(reduction, own, advance)
                if own.passed:
                    self.notes_["time_limit_reached"] = True
        winner = best(trace, by_neighbours=tie_break == "neighbours")
        self.notes_ |= {"search_error": winner.error, "n_points": len(trace)}
        return Settings(*winner[:4]), trace

    def _usual_bounds(self, X: Cases) -> list[tuple[int, int]]:
        lengths = series.lengths(X)
        length = min(int(np.median(lengths)), LONGEST_WINDOW)
        if self.as_in_2015_:
            return [(min(10, length), min(100, length)), (3, 10), (3, 5)]
        paa = min(max(length // 2, 5), LONGEST_WORD)
        affordable = max(_MOST_LETTERS // (sum(lengths) * len(X[0])), 5)
        if affordable < paa and self.paa is None and self.paa_bounds is None:
            paa = self.notes_["paa_limited_to"] = affordable
        return [(min(10, -(-length // 2)), length), (5, paa), (2, 18)]

    def _bounds(self, X: Cases) -> list[tuple[int, int]]:
        bounds = []
        for (name, limits), default in zip(LIMITS.items(), self._usual_bounds(X), strict=True):
            fixed, given = getattr(self, name), getattr(self, f"{name}_bounds")
            if fixed is not None:
                bounds.append((check_int(name, fixed, *limits),) * 2)
            elif given is None:
                bounds.append(default)
            elif isinstance(given, tuple | list) and len(given) == 2:
                least = check_int(f"the first of {name}_bounds", given[0], *limits)
                most = check_int(f"the second of {name}_bounds", given[1], least, limits[1])
                bounds.append((least, most))
            else:
                raise MtscError(f"{name}_bounds must be (least, greatest), not {given!r}")
        return bounds

    def _reductions(self) -> tuple[str, ...]:
        if self.reduction is None:
            return REDUCTIONS if self.as_in_2015_ else ("exact", "none")
        several = isinstance(self.reduction, tuple | list) and len(self.reduction) > 0
        names: tuple[Any, ...] = tuple(self.reduction) if several else (self.reduction,)
        for name in names:
            check_choice("reduction", name, REDUCTIONS)
        return names

    def _folds(self, n_cases: int) -> Ints:
        """Shuffled blocks of `hold_out` cases, or of that many groups."""
        groups = units(self.groups_, n_cases)
        size = check_int("hold_out", self.hold_out, most=groups.max())
        folds: Ints = (
            make_generator(self.random_state).permutation(groups.max() + 1)[groups] // size
        )
        return folds

    def _channels(self, settings: Settings) -> list[Sax]:
        return [Sax(*settings[:3], limit, self.as_in_2015_) for limit in self.thresholds_.tolist()]

    def _predict_proba(self, X: Cases) -> Floats:
        cosines = self._cosines(X)
        # Tied classes get the very same share, so that the first of them is the argmax.
        return shares(np.where(tfidf.tied(cosines), cosines.max(1)[:, None], cosines))

    def _cosines(self, X: Cases) -> Floats:
        channels, known, weights = self._channels(self.settings_), self.vocabulary_, self._weights()
        parts = []
        for batch in batches(X):
            counts, words = count_words(batch, channels, self.settings_.reduction, known)
            parts.append(
                tfidf.cosines((known_columns(counts, words, known) @ weights).toarray(), counts)
            )
        return np.vstack(parts)

    def _weights(self) -> Any:
        return self.weights_.matrix(len(self.classes_), np.float64)

    def similarities(self, X: Any) -> Floats:
        """The cosine of each case's words with each class's vector."""
        return self._cosines(self._prepare(X))

    def ties(self, X: Any) -> Array:
        """Whether each case is nearest to several classes at once. `predict` gives the first."""
        several: Array = tfidf.tied(self.similarities(X)).sum(axis=1) > 1
        return several

    def best_words(self, X: Any, count: int = 5) -> list[Pattern]:
        """Each class's heaviest words, and where they occur in `X`."""
        return self._explorer().best_words(self._prepare(X), check_int("count", count))

    def heat_map(self, X: Any) -> list[Floats]:
        """Per case, (classes, channels, time): the weights of the words whose windows cover it."""
        cases = self._prepare(X)
        return self._explorer().heat_maps(cases)

    def explain(self, X: Any) -> Explanation:
        """Each case's heat map for its predicted class, with that class's best word."""
        cases = self._prepare(X)
        predicted, explorer = self._predict_proba(cases).argmax(axis=1), self._explorer()
        relevance = [heat[k] for heat, k in zip(explorer.heat_maps(cases), predicted, strict=True)]
        words = {pattern.label: pattern.word for pattern in explorer.best_words(cases[:1], 1)}
        names = [f"{k} ({words[k]})" if k in words else f"{k}" for k in self.classes_.tolist()]
        return Explanation(
            "SAX-VSM's words",
            "A case for each predicted class, named with the class's heaviest word. Redder points "
            "lie under more of the words that mark the class.",
            partial(drawing.draw_relevance, cases, relevance, predicted, names),
            relevance,
        )

    def plot_search(self, axes: Any = None) -> Any:
        """Draw every setting tried, coloured by its error, on new or given 3-D axes."""
        check_is_fitted(self)
        if not self.trace_:
            raise MtscError("every setting was given, so there was no search to draw")
        return drawing.draw_search(self.trace_, self.settings_, axes)

    def _explorer(self) -> patterns.Explorer:
        check_is_fitted(self)
        channels = self._channels(self.settings_)
        return patterns.Explorer(
            channels, self.vocabulary_, self._weights(), self.classes_.tolist()
        )
