"""The distances as plain functions, in float64. A series is (channels, time), or (time,).

`window` is the share of the longer series by which a path may leave the diagonal.
"""

from typing import Any

import numpy as np

from mtsc_dtw import all_pairs
from mtsc_dtw.exact import paired_distances
from mtsc_dtw.packed import Packed
from mtsc_host import series
from mtsc_host.arrays import Cases, Floats
from mtsc_host.errors import MtscError
from mtsc_host.kit.threads import map_threads
from mtsc_host.parameters import check_choice, check_float, check_n_jobs


def dtw_d(a: Any, b: Any, window: float = 1.0) -> float:
    """The root of the least sum of squared differences along one path for all channels."""
    return float(pairwise_distances([a], [b], "dtw-d", window)[0, 0])


def dtw_i(a: Any, b: Any, window: float = 1.0) -> float:
    """The sum of each channel's own `dtw_d`."""
    return float(pairwise_distances([a], [b], "dtw-i", window)[0, 0])


def euclidean(a: Any, b: Any) -> float:
    """The root of the sum of all squared differences."""
    return float(pairwise_distances([a], [b], "euclidean")[0, 0])


def pairwise_distances(
    X: Any, Y: Any = None, metric: str = "dtw-d", window: float = 1.0, n_jobs: int | None = None
) -> Floats:
    """A row per case of `X` and a column per case of `Y`, which defaults to `X`."""
    check_choice("metric", metric, ("dtw-d", "dtw-i", "euclidean"))
    window = check_float("window", window, most=1)
    check_n_jobs(n_jobs)
    first = _checked(X)
    second = first if Y is None else _checked(Y)
    if len(first[0]) != len(second[0]):
        raise MtscError(f"cannot compare {len(first[0])} channels with {len(second[0])}")
    lengths = {*series.lengths(first), *series.lengths(second)}
    if metric == "euclidean":
        window = 0.0
        if len(lengths) > 1:
            raise MtscError(
                f"the Euclidean distance needs one length, not {min(lengths)} and {max(lengths)}"
            )
    if len(lengths) == 1 and len(second) >= all_pairs.LANES // 2:
        arrays = np.asarray(first), np.asarray(second)
        return all_pairs.all_distances(*arrays, window, metric == "dtw-i", n_jobs)

    rows, columns = Packed.of(first), Packed.of(second)
    out = np.zeros((len(rows.starts), len(columns.starts)))

    def fill(row: int) -> None:
        wanted = slice(row + 1 if Y is None else 0, None)
        others = columns.take(wanted)
        repeated = rows.take(np.full(len(others.starts), row))
        out[row, wanted] = paired_distances(repeated, others, window, metric == "dtw-i")

    map_threads(fill, range(len(out)), n_jobs)
    return out + out.T if Y is None else out


def _checked(X: Any) -> Cases:
    cases = series.as_cases(X)
    if series.has_gaps(cases):
        raise MtscError("a distance is not defined for a series with NaN; fill the gaps first")
    return cases
