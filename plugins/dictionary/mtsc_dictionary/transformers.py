"""SAX and SFA as transformers, from series to bags of words."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

from mtsc_dictionary.packing import LONGEST_WORD, MOST_ALPHABET, Packing
from mtsc_dictionary.sax import Sax, typical_sd
from mtsc_dictionary.sfa import MOST_LETTERS, Fourier, equal_depth, equal_width
from mtsc_dictionary.vocabulary import (
    REDUCTIONS,
    Speller,
    channel_words,
    count_words,
    known_columns,
)
from mtsc_dictionary.windows import LONGEST_WINDOW, Rows
from mtsc_host import BaseTransformer
from mtsc_host.arrays import Array, Cases, Floats, Ints
from mtsc_host.kit.scaling import Scaling
from mtsc_host.parameters import check_choice, check_flag, check_float, check_int

BINNINGS = {"depth": equal_depth, "width": equal_width}


class _WordTransformer(BaseTransformer):
    """`transform` gives sparse counts, with a column for each word of each channel in training."""

    handles_unequal_lengths = True
    reduction: str
    n_jobs = 1

    @abstractmethod
    def _learn(self, X: Cases) -> list[Speller]: ...

    def _fit(self, X: Cases, y: Ints | None) -> None:
        check_choice("reduction", self.reduction, REDUCTIONS)
        self.channels_ = self._learn(X)
        self.vocabulary_ = count_words(X, self.channels_, self.reduction)[1]

    def _transform(self, X: Cases) -> Any:
        counts, words = count_words(X, self.channels_, self.reduction, self.vocabulary_)
        return known_columns(counts, words, self.vocabulary_).sorted_indices()

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Such as `0:abca`, for that word in channel 0."""
        check_is_fitted(self)
        names = (
            f"{channel}:{word}"
            for channel, speller in enumerate(self.channels_)
            for word in speller.packing.spell(self.vocabulary_[channel])
        )
        return np.array(list(names), object)

    def words(self, X: Any) -> list[Array]:
        """Per case, the word of every window as text, in (channels, windows)."""
        cases, channels = self._prepare(X), []
        for channel, speller in enumerate(self.channels_):
            words, starts = channel_words(cases, channel, speller)
            channels.append(np.split(speller.packing.spell(words), starts[1:-1]))
        return [np.stack(case) for case in zip(*channels, strict=True)]


class SAXTransformer(_WordTransformer):
    """Words of `paa` letters. A window is flat if its sd is under `threshold` typical sds."""

    def __init__(
        self,
        window: int = 30,
        paa: int = 4,
        alphabet: int = 3,
        reduction: str = "exact",
        threshold: float = 0.01,
    ) -> None:
        self.window = window
        self.paa = paa
        self.alphabet = alphabet
        self.reduction = reduction
        self.threshold = threshold

    def _learn(self, X: Cases) -> list[Speller]:
        shape = _checked(self.window, "paa", self.paa, self.alphabet)
        thresholds = check_float("threshold", self.threshold) * typical_sd(X)
        return [Sax(*shape, threshold) for threshold in thresholds.tolist()]


class SFATransformer(_WordTransformer):
    """Words of `word_length` Fourier values. `binning` is "depth" or "width".

    `drop_mean` starts at frequency 1, and `scale` divides each window by its sd.
    """

    def __init__(
        self,
        window: int = 30,
        word_length: int = 8,
        alphabet: int = 4,
        reduction: str = "exact",
        binning: str = "depth",
        drop_mean: bool = True,
        scale: bool = True,
    ) -> None:
        self.window = window
        self.word_length = word_length
        self.alphabet = alphabet
        self.reduction = reduction
        self.binning = binning
        self.drop_mean = drop_mean
        self.scale = scale

    def _learn(self, X: Cases) -> list[Speller]:
        window, letters, alphabet = _checked(
            self.window, "word_length", self.word_length, self.alphabet
        )
        check_choice("binning", self.binning, BINNINGS)
        check_flag("drop_mean", self.drop_mean)
        check_flag("scale", self.scale)
        fourier = Fourier(window, letters, int(self.drop_mean), bool(self.scale))
        channels: list[Speller] = []
        for channel, (centre, spread) in enumerate(zip(*Scaling.fit(X), strict=True)):
            values, starts = Rows.of_channel(X, channel, window)
            rows = Rows((values - centre) / spread, starts)
            sample = np.vstack([part.sample(rows, True) for part in _pieces(fourier, MOST_LETTERS)])
            cuts = BINNINGS[self.binning](sample, alphabet)
            channels.append(Sfa(fourier, cuts, float(centre), float(spread)))
        return channels


class Sfa(NamedTuple):
    """One channel's SFA, with words of any length in the form that `Sax` gives them."""

    fourier: Fourier
    cuts: Floats
    centre: float
    spread: float

    @property
    def window(self) -> int:
        return self.fourier.window

    @property
    def packing(self) -> Packing:
        return Packing(len(self.cuts), bits=8)

    def words(self, rows: Rows) -> Array:
        scaled, size = Rows((rows.values - self.centre) / self.spread, rows.starts), 4
        parts = [
            part.words(scaled, self.cuts[size * number :][:size], bits=8).astype(np.uint32)
            for number, part in enumerate(_pieces(self.fourier, size))
        ]
        return np.stack(parts)


def _pieces(fourier: Fourier, size: int) -> Iterator[Fourier]:
    for first in range(0, fourier.letters, size):
        letters = min(size, fourier.letters - first)
        yield fourier._replace(letters=letters, lowest=fourier.lowest + first // 2)


def _checked(window: int, name: str, letters: int, alphabet: int) -> tuple[int, int, int]:
    return (
        check_int("window", window, most=LONGEST_WINDOW),
        check_int(name, letters, most=LONGEST_WORD),
        check_int("alphabet", alphabet, 2, MOST_ALPHABET),
    )
