"""What one results file holds."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

SPLITS = ("train", "test")

# Java rounds each probability to six decimals, so a row of its files may miss 1 by a little.
_SUM_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False, kw_only=True)
class Results:
    """One classifier's predictions for one split of one resample. `None` means not recorded.

    `true` and `predicted` are column numbers in `probabilities`, which is (cases, classes), and
    `classes` holds the columns' labels. A train split holds held-out predictions.
    """

    classifier: str
    dataset: str
    split: str
    resample: int
    true: NDArray[np.int64] = field(repr=False)
    predicted: NDArray[np.int64] = field(repr=False)
    probabilities: NDArray[np.float64] = field(repr=False)
    classes: tuple[str, ...] | None = None

    #: How the resample was drawn: "tsml" or "tsml-eval".
    scheme: str | None = None
    #: Identifies the problem's data, so that a change under the same name can be noticed.
    fingerprint: str | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    #: Facts about the fitted model, such as a tuned window.
    notes: dict[str, Any] = field(default_factory=dict)
    #: Distribution: version.
    versions: dict[str, str] = field(default_factory=dict)

    fit_seconds: float | None = None
    predict_seconds: float | None = None
    peak_memory_bytes: int | None = None
    #: How a train split's predictions were made, and the time that took beyond the fit.
    held_out_method: str | None = None
    held_out_seconds: float | None = None

    #: The program whose file this was read from: "mtsc", "tsml" or "tsml-eval".
    source: str = "mtsc"

    @property
    def accuracy(self) -> float:
        return int(np.count_nonzero(self.true == self.predicted)) / len(self.true)

    def check(self) -> None:
        """Raise `ValueError` unless these results can be written and read again."""
        if self.split not in SPLITS or self.resample < 0:
            raise ValueError(f"there is no split {self.split!r} of resample {self.resample}")
        shape = self.probabilities.shape
        if len(shape) != 2 or 0 in shape or {self.true.shape, self.predicted.shape} != {shape[:1]}:
            raise ValueError(
                "each case needs a true class, a prediction and a row of probabilities"
            )
        if self.classes is not None and len(self.classes) != shape[1]:
            raise ValueError(f"{len(self.classes)} class labels for {shape[1]} probabilities")
        if fault := first_fault(self.true, self.predicted, self.probabilities):
            raise ValueError(f"case {fault[0] + 1}: {fault[1]}")


def first_fault(
    true: NDArray[Any], predicted: NDArray[Any], probabilities: NDArray[np.float64]
) -> tuple[int, str] | None:
    """A case whose values are impossible, and why."""
    n_classes = probabilities.shape[1]
    for column in (true, predicted):
        known = (column >= 0) & (column < n_classes) & (column == np.floor(column))
        if not known.all():
            case = int(known.argmin())
            return case, f"{column[case]:g} is not a class number from 0 to {n_classes - 1}"
    if not (probabilities.min() >= 0 and probabilities.max() <= 1 + _SUM_TOLERANCE):
        possible = (probabilities >= 0) & (probabilities <= 1 + _SUM_TOLERANCE)
        case, position = np.argwhere(~possible)[0]
        return int(case), f"{probabilities[case, position]:g} is not a probability"
    sums = np.einsum("ij->i", probabilities)  # Several times as fast as `sum` on short rows.
    whole = np.abs(sums - 1) <= _SUM_TOLERANCE
    if not whole.all():
        case = int(whole.argmin())
        return case, f"the probabilities add up to {sums[case]:g}, not 1"
    return None
