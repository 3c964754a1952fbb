"""The vector space model: a tf-idf vector per class, and cosines with it, also held out."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from mtsc_host.arrays import Array, Floats, Ints
from mtsc_host.kit.jit import jit

#: Each term frequency, from a word's count and its class's greatest and mean count.
TERM_FREQUENCIES: dict[str, Callable[[Any, Any, Any], Any]] = {
    "log1p": lambda count, most, mean: np.log1p(count),
    "log": lambda count, most, mean: 1 + np.log(count),
    "max": lambda count, most, mean: count / most,
    "augmented": lambda count, most, mean: 0.5 + count / (2 * most),
    "log_average": lambda count, most, mean: (1 + np.log(count)) / (1 + np.log(mean)),
}
#: Cosines this close are tied.
TIE = 1e-12


def class_counts(counts: Any, y: Ints, n_classes: int) -> Any:
    """From sparse (cases, words) to sparse (words, classes)."""
    membership = csr_array(
        (np.ones(len(y), np.int64), y, np.arange(len(y) + 1)), (len(y), n_classes)
    )
    return (membership.T.tocsr() @ counts).T.tocsr()


def class_vectors(totals: Any, tf: str) -> Any:
    """Weights of sparse (words, classes), with each class at unit length or all zero."""
    n_classes, labels, holders = totals.shape[1], totals.indices, np.diff(totals.indptr)
    most = totals.max(axis=0).toarray().ravel()
    mean = totals.sum(axis=0) / np.maximum(np.bincount(labels, minlength=n_classes), 1)
    weights = TERM_FREQUENCIES[tf](totals.data, most[labels], mean[labels])
    weights *= np.log(n_classes / holders.repeat(holders))
    lengths = np.sqrt(np.bincount(labels, weights**2, n_classes))
    weights /= np.where(lengths > 0, lengths, 1)[labels]
    return csr_array((weights, labels, totals.indptr), totals.shape)


def cosines(dots: Floats, counts: Any) -> Floats:
    """From each case's dot products with the unit class vectors, and its sparse raw counts."""
    squares = np.add.reduceat(counts.data.astype(np.float64) ** 2, counts.indptr[:-1])
    scaled: Floats = dots / np.sqrt(squares)[:, None]
    return scaled


def held_out_cosines(counts: Any, y: Ints, n_classes: int, folds: Ints, tf: str) -> Floats:
    """Each case's cosines with the class vectors of the cases outside its fold."""
    totals = class_counts(counts, y, n_classes)
    frequencies = np.arange(totals.data.max() + 1.0)
    # A factor common to a class leaves its cosines as they are. What remains of each variant is
    # a function of the count, plus the class's greatest count if it is augmented.
    if tf not in ("max", "augmented"):
        frequencies[1:] = TERM_FREQUENCIES[tf](frequencies[1:], 1, 1)
    ranked = np.lexsort((-totals.data, totals.indices)) if tf == "augmented" else np.arange(0)
    ranked_starts = np.searchsorted(totals.indices[ranked], np.arange(n_classes + 1))
    idf = np.log(n_classes / np.maximum(np.arange(n_classes + 1), 1))
    dots = np.zeros((len(y), n_classes))
    order = np.argsort(folds, kind="stable")
    fold_starts = np.searchsorted(folds[order], np.arange(folds.max() + 2))
    sparse = (_parts(counts), _parts(totals))
    _held_out(*sparse, y, order, fold_starts, frequencies, idf, ranked, ranked_starts, dots)
    return cosines(dots, counts)


def tied(similarities: Floats) -> Array:
    """Per case and class, whether the class is at the case's greatest similarity."""
    best: Array = similarities >= similarities.max(axis=1, keepdims=True) - TIE
    return best


Sparse = tuple[Array, Array, Array]


def _parts(matrix: Any) -> Sparse:
    starts, items, counts = (
        a.astype(np.uint32) for a in (matrix.indptr, matrix.indices, matrix.data)
    )
    return starts, items, counts


@jit(inline=True, allocates=False)
def _idf(totals: Sparse, word: Any, idf: Floats) -> float:
    starts, _, counts = totals
    holders = 0
    for entry in range(starts[word], starts[word + 1]):
        holders += counts[entry] > 0
    weight: float = idf[holders]
    return weight


@jit(allocates=False)
def _add_word(
    totals: Sparse, word: Any, factor: float, tf: Floats, idf: Floats, power: Any, sums: Floats
) -> None:
    """For each class with the word, add factor * idf^power times 1, tf and tf^2."""
    starts, labels, counts = totals
    weight = _idf(totals, word, idf)
    weight *= factor * (weight if power == 2 else 1.0)
    for entry in range(starts[word], starts[word + 1]):
        frequency, label = tf[counts[entry]], labels[entry]
        sums[label, 0] += weight * (counts[entry] > 0)
        sums[label, 1] += weight * frequency
        sums[label, 2] += weight * frequency**2


@jit
def _held_out(
    bags: Sparse,
    totals: Sparse,
    y: Ints,
    order: Ints,
    fold_starts: Ints,
    tf: Floats,
    idf: Floats,
    ranked: Ints,
    ranked_starts: Ints,
    out: Floats,
) -> None:
    """Taking a fold out changes only its own words, so only their terms are updated."""
    starts, words, counts = bags
    word_starts, labels, left = totals
    original, n_classes, squared, plain = left.copy(), out.shape[1], np.int64(2), np.int64(1)
    whole, dots = np.zeros((n_classes, 3)), np.zeros((n_classes, 3))
    for each in range(len(word_starts) - 1):
        _add_word(totals, each, 1.0, tf, idf, squared, whole)

    for fold in range(len(fold_starts) - 1):
        cases, lengths = order[fold_starts[fold] : fold_starts[fold + 1]], whole.copy()
        for case in cases:
            for entry in range(starts[case], starts[case + 1]):
                word = np.int64(words[entry])
                _add_word(totals, word, -1.0, tf, idf, squared, lengths)
                for place in range(word_starts[word], word_starts[word + 1]):
                    left[place] -= counts[entry] * (labels[place] == y[case])
                _add_word(totals, word, 1.0, tf, idf, squared, lengths)

        for case in cases:
            dots[:] = 0
            for entry in range(starts[case], starts[case + 1]):
                _add_word(
                    totals, np.int64(words[entry]), float(counts[entry]), tf, idf, plain, dots
                )
            for label in range(n_classes):
                most = 0.0
                for rank in range(ranked_starts[label], ranked_starts[label + 1]):
                    place = ranked[rank]
                    if original[place] <= most:
                        break
                    most = max(most, float(left[place]))
                dot = most * dots[label, 0] + dots[label, 1]
                if dot > 0:
                    square = most * (most * lengths[label, 0] + 2 * lengths[label, 1])
                    out[case, label] = dot / np.sqrt(square + lengths[label, 2])

        for case in cases:
            for entry in range(starts[case], starts[case + 1]):
                for place in range(word_starts[words[entry]], word_starts[words[entry] + 1]):
                    left[place] = original[place]
