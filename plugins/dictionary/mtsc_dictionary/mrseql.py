"""MrSEQL (Le Nguyen, Gsponer, Ilie, O'Reilly and Ifrim, 2019): SEQL on many SAX and SFA views."""

import math
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_expit, softmax

from mtsc_dictionary import drawing, seql, substrings
from mtsc_dictionary.pooling import fit_pooled
from mtsc_dictionary.sax import Sax
from mtsc_dictionary.sfa import FLAT, Fourier, equal_depth
from mtsc_dictionary.trie import ALPHABET, POSITION, Trie
from mtsc_dictionary.windows import Rows, batches
from mtsc_host import BaseClassifier, progress
from mtsc_host.arrays import Array, Floats, Ints
from mtsc_host.explanation import Explanation
from mtsc_host.kit.scaling import znormalise
from mtsc_host.kit.threads import map_threads, serial_blas, spans
from mtsc_host.parameters import check_choice

SHORTEST_WINDOW = 16
SAX_LETTERS = 16
SFA_LETTERS = 8
_VIEWS_PER_TASK = 8


class View(NamedTuple):
    """One channel's words under one method and window."""

    channel: int
    window: int
    is_sfa: bool

    @property
    def letters(self) -> int:
        return SFA_LETTERS if self.is_sfa else min(SAX_LETTERS, self.window)

    @property
    def fourier(self) -> Fourier:
        return Fourier(self.window, SFA_LETTERS, lowest=1, scaled=True)

    def words(self, X: Floats, cuts: Floats) -> Array:
        """As (cases, windows). Only SFA uses `cuts`."""
        rows = Rows.of(X[:, self.channel])
        if self.is_sfa:
            return self.fourier.words(rows, cuts).reshape(len(X), -1)
        words = Sax(self.window, self.letters, ALPHABET, FLAT).words(rows)
        return words.astype(np.uint64).reshape(len(X), -1)


class _Chosen(NamedTuple):
    """What SEQL chose in one view, with a row per substring in all but `cuts`."""

    cuts: Floats
    substrings: Array
    members: Array
    weights: Array


class MrSEQLClassifier(BaseClassifier):
    """`symbols` is "sax", "sfa" or "both".

    With `mode="fs"`, SEQL only selects substrings, for one logistic regression. With "clf", the
    scores of its own models are summed. Nothing here is random.
    """

    def __init__(
        self,
        symbols: str = "both",
        mode: str = "fs",
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.symbols = symbols
        self.mode = mode
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X: Floats, y: Ints) -> None:
        check_choice("symbols", self.symbols, ("both", "sax", "sfa"))
        check_choice("mode", self.mode, ("fs", "clf"))
        X, (_, n_channels, length) = znormalise(X), X.shape
        windows = range(SHORTEST_WINDOW, length, math.isqrt(length)) or [length]
        methods = [method == "sfa" for method in ("sax", "sfa") if self.symbols in (method, "both")]
        views = [View(*parts) for parts in product(range(n_channels), windows, methods)]

        def choose(view: View) -> _Chosen:
            chosen = self._choose(view, X, y)
            advance()
            return chosen

        with progress.task("MrSEQL views", len(views)) as advance:
            cuts, found, members, weights = zip(
                *map_threads(choose, views, self.n_jobs), strict=True
            )
        #: A row per `View`. Its substrings and their weights begin at its entry in `starts_`.
        self.views_, self.cuts_ = np.array(views), np.array(cuts)
        self.starts_, self.substrings_ = np.cumsum([0, *map(len, found)]), np.vstack(found)
        self.weights_, self.intercepts_ = np.vstack(weights), np.zeros(len(self.classes_))
        self.pooled_ = self.mode == "fs"
        if self.pooled_:
            with serial_blas():
                copies = (self.weights_ > 0).sum(axis=1)
                pooled, self.intercepts_ = fit_pooled(np.vstack(members), copies, y)
            self.weights_ = pooled.astype(np.float32)
        self.notes_ = {"n_features": len(self.substrings_)}

    def _choose(self, view: View, X: Floats, y: Ints) -> _Chosen:
        cuts = np.zeros((SFA_LETTERS, ALPHABET - 1))
        if view.is_sfa:
            cuts = equal_depth(view.fourier.sample(Rows.of(X[:, view.channel]), True), ALPHABET)
        trie, paths = Trie.of(view.words(X, cuts), view.letters, view.is_sfa), []
        n_classes = len(self.classes_)
        for label in range(1 if n_classes == 2 else n_classes):
            trie, steps = seql.learn(trie, y == label)
            paths.append(steps)

        nodes, rows = np.unique(
            np.concatenate([steps.nodes for steps in paths]), return_inverse=True
        )
        labels = np.arange(len(paths)).repeat([len(steps.nodes) for steps in paths])
        changes = np.concatenate([steps.changes for steps in paths])
        weights = np.zeros((len(nodes), n_classes), np.float32)
        np.add.at(weights, (rows, labels), 2 * changes / np.bincount(labels, abs(changes))[labels])
        if n_classes == 2:
            weights[:, 1] = -weights[:, 0]
        # Only a substring that speaks for some class is pooled.
        kept = (weights > 0 if self.mode == "fs" else weights != 0).any(axis=1)
        found = trie.nodes[nodes[kept], : POSITION + 1].astype(np.uint32)
        return _Chosen(cuts, found, trie.members(nodes[kept]), weights[kept])

    def _predict_proba(self, X: Floats) -> Floats:
        with serial_blas():
            scores = np.vstack([self._scores(znormalise(batch)) for batch in batches(X)])
        shares: Floats = softmax(scores if self.pooled_ else log_expit(scores), axis=1)
        return shares

    def _scores(self, X: Floats) -> Floats:
        def score(numbers: slice) -> Floats:
            scores = np.zeros((len(X), len(self.classes_)))
            for number in range(numbers.start, numbers.stop):
                _, _, present, own = self._match(number, X)
                scores += present.T.astype(np.float64) @ self.weights_[own]
            return scores

        tasks = spans(len(self.views_), _VIEWS_PER_TASK)
        return sum(map_threads(score, tasks, self.n_jobs), self.intercepts_)

    def _match(self, number: int, X: Floats) -> tuple[View, Array, Array, slice]:
        """A view, its words, which cases have each of its substrings, and their rows."""
        channel, window, is_sfa = self.views_[number].tolist()
        view, own = View(channel, window, bool(is_sfa)), slice(*self.starts_[number : number + 2])
        words = view.words(X, self.cuts_[number])
        present = substrings.presence(words, view.letters, view.is_sfa, self.substrings_[own])
        return view, words, present, own

    def explain(self, X: Any) -> Explanation:
        """Per case, a map of (channels, time) that sums to the substrings' part of its score.

        That is the predicted class's score less the mean over the classes.
        """
        cases = np.asarray(self._prepare(X))
        predicted, scaled = self._predict_proba(cases).argmax(axis=1), znormalise(cases)
        relevance = np.zeros(cases.shape)
        for number in range(len(self.views_)):
            view, words, present, own = self._match(number, scaled)
            weights = self.weights_[own] - self.weights_[own].mean(1, np.float64, keepdims=True)
            for case, label in enumerate(predicted):
                rows, out = np.flatnonzero(present[:, case]), relevance[case, view.channel]
                found = self.substrings_[own][rows]
                substrings.spread(
                    words[case], view.letters, view.is_sfa, found, weights[rows, label], out
                )
        names = [str(label) for label in self.classes_]
        return Explanation(
            "Where MrSEQL's substrings lie",
            "A case for each predicted class. Red points lie under substrings that speak for the "
            "class, and blue points under those that speak against it.",
            partial(drawing.draw_relevance, cases, list(relevance), predicted, names),
            list(relevance),
        )
