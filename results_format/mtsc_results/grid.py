"""Prediction lines of equal length, written and read as one array of bytes.

With every digit in a known column, text becomes numbers by one matrix product, without looking at
any number alone.
"""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: The most decimals whose digits, taken as one integer, a float64 holds exactly.
DECIMALS = 15

_ZERO = ord("0")
_FIRST_LINE = re.compile(rb"(\d{1,9}),(\d{1,9}),(,[01]\.\d{1,%d})[,\n]" % DECIMALS)

Columns = tuple[NDArray[Any], NDArray[Any], NDArray[np.float64]]


def format_grid(true: NDArray[Any], predicted: NDArray[Any], probabilities: NDArray[Any]) -> bytes:
    n_cases, n_classes = probabilities.shape
    units = np.rint(probabilities.astype(np.float64) * 10.0**DECIMALS).astype(np.int64)
    decimals, common = DECIMALS, int(np.gcd.reduce(units, axis=None))
    while decimals > 1 and common % 10 ** (DECIMALS - decimals + 1) == 0:
        decimals -= 1
    width = len(str(n_classes - 1))

    grid = np.tile(_blank_line(width, decimals, n_classes), (n_cases, 1))
    true_digits, predicted_digits, cells = _views(grid, width, n_classes)
    _put_digits(true_digits, true)
    _put_digits(predicted_digits, predicted)
    _put_digits(cells[..., 1:2], units // 10**DECIMALS)
    _put_digits(cells[..., 3:], units // 10 ** (DECIMALS - decimals))
    return grid.tobytes()


def parse_grid(text: bytes, start: int, n_classes: int) -> Columns | None:
    """The lines from `start` on, or `None` unless all are laid out as `format_grid` does."""
    first = _FIRST_LINE.match(text, start)
    if not first or n_classes > len(text):
        return None
    width, decimals = len(first[1]), len(first[3]) - len(",0.")
    blank = _blank_line(width, decimals, n_classes)
    if (len(text) - start) % len(blank):
        return None
    # This leaves each digit's value, and zero for punctuation. Anything else wraps round.
    grid = np.frombuffer(text, np.uint8, offset=start).reshape(-1, len(blank)) - blank
    if (grid.max(axis=0) > np.where(blank == _ZERO, 9, 0)).any():
        return None

    true, predicted, cells = _views(grid, width, n_classes)
    if cells[..., 1].max() > 1:
        return None
    # Sums of whole numbers below 2**53 are exact, so the one division rounds as `float` does.
    places = np.concatenate([[0, 10.0**decimals, 0], _place_values(decimals)])
    units = np.einsum("ijk,k->ij", cells, places)
    return true @ _place_values(width), predicted @ _place_values(width), units / 10.0**decimals


def _blank_line(width: int, decimals: int, n_classes: int) -> NDArray[np.uint8]:
    line = (b"0" * width + b",") * 2 + (b",0." + b"0" * decimals) * n_classes + b"\n"
    return np.frombuffer(line, np.uint8)


def _views(grid: NDArray[np.uint8], width: int, n_classes: int) -> list[NDArray[np.uint8]]:
    """The true class, the prediction, and each probability with the comma before it."""
    cells = grid[:, 2 * width + 2 : -1].reshape(len(grid), n_classes, -1)
    return [grid[:, :width], grid[:, width + 1 : 2 * width + 1], cells]


def _place_values(count: int) -> NDArray[np.float64]:
    return (10 ** np.arange(count - 1, -1, -1, dtype=np.int64)).astype(np.float64)


def _put_digits(target: NDArray[np.uint8], numbers: NDArray[Any]) -> None:
    """Fill the last axis with the last digits of `numbers`."""
    for place in reversed(range(target.shape[-1])):
        higher = numbers // 10
        target[..., place] = numbers - 10 * higher + _ZERO
        numbers = higher
