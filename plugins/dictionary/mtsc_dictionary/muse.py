"""WEASEL+MUSE (Schäfer and Leser, 2017), with the parameter search that the bake off ran."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_expit, softmax

from mtsc_dictionary import muse_words
from mtsc_dictionary.logistic import fit_logistic
from mtsc_dictionary.muse_words import Dictionary
from mtsc_dictionary.products import make_product, pad
from mtsc_dictionary.sfa import Fourier, distinct_depth, equal_width
from mtsc_dictionary.validation import units
from mtsc_dictionary.windows import Rows, batches
from mtsc_host import BaseClassifier, MtscError, progress
from mtsc_host.arrays import Floats, Ints
from mtsc_host.held_out import N_FOLDS, assign_folds
from mtsc_host.kit.scaling import Scaling
from mtsc_host.kit.threads import map_threads, serial_blas, spans
from mtsc_host.parameters import check_choice, check_int, make_generator

ALPHABET = 4
BINNINGS = {"depth": distinct_depth, "width": equal_width}
WORD_LENGTHS = (2, 4, 6)
TOLERANCE = 0.1
#: One block is the least that can be fitted, and its working memory grows with this.
MOST_CHANNEL_VALUES = 30_000_000
_SOLVER_CELLS = 1 << 22
_SIGNALS_AT_ONCE = 64


class Settings(NamedTuple):
    binning: str
    drop_mean: bool
    word_length: int

    @property
    def shortest_window(self) -> int:
        return max(self.word_length, 2 + self.drop_mean)


class MUSEClassifier(BaseClassifier):
    """Fourier words of every window length, a chi-squared filter, and logistic regression.

    Whichever of `binning`, `drop_mean` and `word_length` is None is chosen by ten-fold
    cross-validation. If the training data holds more than `max_words` words, evenly spread window
    lengths are left out until it does not, and `notes_` says so.
    """

    min_length = max(WORD_LENGTHS)

    def __init__(
        self,
        binning: str | None = None,
        drop_mean: bool | None = None,
        word_length: int | None = None,
        max_words: int = 250_000_000,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.binning = binning
        self.drop_mean = drop_mean
        self.word_length = word_length
        self.max_words = max_words
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X: Floats, y: Ints) -> None:
        candidates, generator = self._candidates(), make_generator(self.random_state)
        if len(X) * X.shape[2] > MOST_CHANNEL_VALUES:
            raise MtscError(
                f"muse takes at most {MOST_CHANNEL_VALUES:,} values in one channel, "
                f"and X has {len(X):,} cases of length {X.shape[2]:,}"
            )
        max_words = check_int("max_words", self.max_words, most=2**32 - 1)
        plan, every = muse_words.plan_blocks(X.shape, max_words)
        self.scaling_ = Scaling.fit(X)
        features = _Features(self.scaling_.apply(X), y, plan, self.n_jobs)
        # Two classes need one model, and more need one each against the rest.
        classes = np.arange(len(self.classes_) == 2, len(self.classes_))
        signs = np.where(y[:, None] == classes, 1.0, -1.0)

        with serial_blas():
            self.settings_, self.notes_ = candidates[0], dict[str, Any]()
            if len(candidates) > 1:
                groups = None if self.groups_ is None else units(self.groups_, len(y))
                folds = assign_folds(y, groups, N_FOLDS, generator)
                self._search(candidates, features, signs, folds)
            self.dictionaries_ = features.dictionaries(self.settings_)
            indexes = [dictionary.cases for dictionary in self.dictionaries_]
            multiply = make_product(indexes, len(y), len(classes), self.n_jobs)
            self.coefficients_ = fit_logistic(multiply, signs, TOLERANCE)[0]

        self.notes_ |= self.settings_._asdict()
        self.notes_["n_features"] = sum(len(dictionary.words) for dictionary in self.dictionaries_)
        if len(plan) < every:
            self.notes_ |= {"max_words_reached": True, "share_of_windows": len(plan) / every}

    def _candidates(self) -> list[Settings]:
        choices = {"binning": BINNINGS, "drop_mean": (True, False), "word_length": WORD_LENGTHS}
        axes: list[Any] = []
        for name, values in choices.items():
            check_choice(name, given := getattr(self, name), (None, *values))
            axes.append([value for value in values if given in (None, value)])
        return [Settings(*values) for values in product(*axes)]

    def _search(
        self, candidates: list[Settings], features: "_Features", signs: Floats, folds: Ints
    ) -> None:
        """Ties go to the shorter word and then the earlier settings. A perfect score ends it."""
        best = (-1.0, 0)
        with progress.task("MUSE settings", len(candidates)) as advance:
            for settings in candidates:
                scores = self._cross_validate(features.dictionaries(settings), signs, folds)
                accuracy = float(np.mean(_probabilities(scores).argmax(axis=1) == features.y))
                if (accuracy, -settings.word_length) > best:
                    best, self.settings_ = (accuracy, -settings.word_length), settings
                if accuracy == 1:
                    break
                advance()
        self.notes_["search_accuracy"] = best[0]

    def _cross_validate(self, dictionaries: list[Dictionary], signs: Floats, folds: Ints) -> Floats:
        """Each case's scores from the model of its fold. Folds are solved side by side."""
        n_cases, n_folds = len(signs), folds.max() + 1
        indexes = [dictionary.cases for dictionary in dictionaries]
        multiply = make_product(indexes, n_cases, n_folds * signs.shape[1], self.n_jobs)
        held_out = np.empty_like(signs)
        for part in spans(n_folds, max(1, _SOLVER_CELLS // signs.size)):
            held = folds[:, None] == np.arange(n_folds)[part]
            problems = (~held[:, :, None] * signs[:, None]).reshape(n_cases, -1)
            scores = fit_logistic(multiply, problems, TOLERANCE)[1]
            held_out[held.any(axis=1)] = scores.reshape(*held.shape, -1)[held]
        return held_out

    def _predict_proba(self, X: Floats) -> Floats:
        return _probabilities(np.vstack([self._scores(self.scaling_.apply(b)) for b in batches(X)]))

    def _scores(self, X: Floats) -> Floats:
        coefficients, lowest = pad(self.coefficients_), int(self.settings_.drop_mean)

        def score(dictionary: Dictionary) -> Floats:
            return muse_words.scores(X, dictionary, lowest, coefficients)

        total = np.zeros((len(X), coefficients.shape[1]))
        for part in spans(len(self.dictionaries_), _SIGNALS_AT_ONCE):
            total += sum(map_threads(score, self.dictionaries_[part], self.n_jobs))
        return total[:, : self.coefficients_.shape[1]]


class _Features:
    """The training data's blocks under any settings. Cuts are learned once, for all settings."""

    def __init__(self, X: Floats, y: Ints, plan: Ints, n_jobs: int | None) -> None:
        self.X, self.y, self.n_jobs = X, y, n_jobs
        numbers, firsts = np.unique(plan[:, 0], return_index=True)
        windows = np.split(plan[:, 1].copy(), firsts[1:])
        self.windows = dict(zip(numbers.tolist(), windows, strict=True))
        learned = map_threads(self._learn_cuts, self.windows, n_jobs)
        self.cuts = dict(zip(self.windows, learned, strict=True))

    def _learn_cuts(self, number: int) -> dict[str, Floats]:
        """For each binning, (windows, letters, cuts), from frequency 0."""
        rows, letters = Rows.of(muse_words.signal(self.X, number)), max(WORD_LENGTHS) + 2
        windows = self.windows[number].tolist()
        samples = (Fourier(window, letters, 0, False).sample(rows, False) for window in windows)
        cuts = np.array([[cut(part, ALPHABET) for cut in BINNINGS.values()] for part in samples])
        return dict(zip(BINNINGS, cuts.swapaxes(0, 1), strict=True))

    def dictionaries(self, settings: Settings) -> list[Dictionary]:
        shortest, lowest = settings.shortest_window, int(settings.drop_mean)

        def select(number: int) -> Dictionary:
            long_enough = self.windows[number] >= shortest
            cuts = self.cuts[number][settings.binning][long_enough, 2 * lowest :]
            own = self.windows[number][long_enough], lowest, cuts[:, : settings.word_length].copy()
            return muse_words.select(self.X, self.y, number, *own)

        numbers = [number for number, windows in self.windows.items() if windows[-1] >= shortest]
        return [found for found in map_threads(select, numbers, self.n_jobs) if len(found.words)]


def _probabilities(scores: Floats) -> Floats:
    """Each class's own probability, scaled to sum to 1."""
    both = np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores
    shares: Floats = softmax(log_expit(both), axis=1)
    return shares
