"""Any of catch22's features, or of seven plain summaries, on any intervals of any cases."""

import math
from typing import Final

import numpy as np

from mtsc_host.arrays import Array, Floats, Floats32, Ints
from mtsc_host.kit.jit import jit
from mtsc_host.kit.rows import LANES, row, set_row
from mtsc_host.kit.vector import fma, registers, where
from mtsc_interval.catch22 import distribution, fluctuation, memory, symbols
from mtsc_interval.window import extremes, gather, workspace, zeros

#: As in pycatch22, and in its order.
CATCH22_NAMES: Final = (
    "DN_HistogramMode_5",
    "DN_HistogramMode_10",
    "CO_f1ecac",
    "CO_FirstMin_ac",
    "CO_HistogramAMI_even_2_5",
    "CO_trev_1_num",
    "MD_hrv_classic_pnn40",
    "SB_BinaryStats_mean_longstretch1",
    "SB_TransitionMatrix_3ac_sumdiagcov",
    "PD_PeriodicityWang_th0_01",
    "CO_Embed2_Dist_tau_d_expfit_meandiff",
    "IN_AutoMutualInfoStats_40_gaussian_fmmi",
    "FC_LocalSimple_mean1_tauresrat",
    "DN_OutlierInclude_p_001_mdrmd",
    "DN_OutlierInclude_n_001_mdrmd",
    "SP_Summaries_welch_rect_area_5_1",
    "SB_BinaryStats_diff_longstretch0",
    "SB_MotifThree_quantile_hh",
    "SC_FluctAnal_2_rsrangefit_50_1_logi_prop_r1",
    "SC_FluctAnal_2_dfa_50_1_2_logi_prop_r1",
    "SP_Summaries_welch_rect_centroid",
    "FC_LocalSimple_mean3_stderr",
)
NAMES: Final = (
    *CATCH22_NAMES,
    *("mean", "variance", "slope", "median", "interquartile range", "minimum", "maximum"),
)
MODE_5, MODE_10, DECAY, FIRST_MINIMUM, INFORMATION, REVERSAL, LARGE_STEPS, HIGH_RUN = range(8)
TRANSITIONS, PERIODICITY, EMBEDDING, INFORMATION_MINIMUM, MEMORY_RATIO = range(8, 13)
HIGH_TIMING, LOW_TIMING, LOW_POWER, FALLING_RUN, MOTIFS, RANGE_BREAK, DFA_BREAK = range(13, 20)
CENTROID, FORECAST_ERROR, MEAN, VARIANCE, SLOPE, MEDIAN, IQR, MINIMUM, MAXIMUM = range(20, 29)


class Extractor:
    """Holds one thread's working memory, for intervals of `source` of up to `longest` points."""

    def __init__(self, source: Floats, longest: int) -> None:
        self._source = source
        self._memory = (*workspace(longest), np.empty((5, longest)))

    def columns(self, intervals: Array, kinds: Array) -> Floats32:
        """(intervals, kinds, cases), where `kinds` has a row of positions in `NAMES` for each."""
        n_cases = len(self._source)
        out = np.empty((*kinds.shape, n_cases), np.float32)
        runs = np.tile([0, n_cases, 0], (len(kinds), 1))
        runs[:, 2] = np.arange(len(kinds)) * out[0].size
        self._run(intervals, kinds, np.arange(n_cases), runs, out.reshape(-1))
        return out

    def entries(self, intervals: Array, kinds: Array, cases: Ints, firsts: Ints) -> Floats32:
        """A value per entry of `cases`. Those from `firsts[i]` get `kinds[i]` of `intervals[i]`."""
        out = np.empty(len(cases), np.float32)
        runs = np.column_stack([firsts, np.append(firsts[1:], len(cases)), firsts])
        self._run(intervals, kinds[:, None], cases, runs, out)
        return out

    def _run(self, intervals: Array, kinds: Array, cases: Ints, runs: Ints, out: Floats32) -> None:
        intervals, kinds = (np.ascontiguousarray(part, np.int64) for part in (intervals, kinds))
        _extract(self._source, intervals, kinds, cases, runs, out, *self._memory)


@jit(allocates=False)
def _extract(
    source: Floats,
    intervals: Ints,
    kinds: Ints,
    cases: Ints,
    runs: Ints,
    out: Floats32,
    z: Floats32,
    work: Floats32,
    twiddles: Floats32,
    basis: Floats,
) -> None:
    """`runs` says which `cases` each interval is for, and where in `out` its rows of values go."""
    values, basis_length = registers(np.float32, LANES), 0
    for job in range(len(intervals)):
        channel, start, n = intervals[job, 0], intervals[job, 1], intervals[job, 2]
        wanted = cases[runs[job, 0] : runs[job, 1]]
        for first in range(0, len(wanted), LANES):
            some = wanted[first : first + LANES]
            level, scale = gather(source, some, channel, start, n, z)
            for slot, kind in enumerate(kinds[job]):
                # What a flat interval gets, and what any other has added to its feature.
                value, offset = zeros(), zeros()
                if kind <= MODE_10:
                    value, offset = distribution.mode(z, n, 5 * (kind + 1), work) * scale, level
                elif kind == DECAY:
                    value = memory.first_crossing(z, n, 1 / math.e, work, twiddles)[1]
                elif kind == FIRST_MINIMUM:
                    value = memory.first_minimum(z, n, work, twiddles)
                elif kind == INFORMATION:
                    value = distribution.histogram_information(z, n, scale, work)
                elif kind in (REVERSAL, LARGE_STEPS):
                    cubes, large = distribution.step_statistics(z, n, scale)
                    value = cubes if kind == REVERSAL else large
                elif kind in (HIGH_RUN, FALLING_RUN):
                    value = symbols.longest_stretch(z, n, kind == FALLING_RUN)
                elif kind in (TRANSITIONS, EMBEDDING, MEMORY_RATIO):
                    first_zero = memory.first_crossing(z, n, 0.0, work, twiddles)[0]
                    if kind == TRANSITIONS:
                        value = symbols.transition_variance(z, n, first_zero, work)
                    elif kind == EMBEDDING:
                        value = memory.embedding_misfit(z, n, scale, first_zero, work)
                    else:
                        value = memory.steps_memory(z, n, work, twiddles) / first_zero
                elif kind == PERIODICITY:
                    if basis_length != n:
                        memory.spline_basis(n, basis)
                        basis_length = n
                    value = memory.periodicity(z, n, scale, basis, work, twiddles)
                elif kind == INFORMATION_MINIMUM:
                    value = memory.information_minimum(z, n, work, twiddles)
                elif kind in (HIGH_TIMING, LOW_TIMING):
                    sign = 1.0 if kind == HIGH_TIMING else -1.0
                    value = distribution.outlier_timing(z, n, sign, work)
                elif kind in (LOW_POWER, CENTROID):
                    power, centroid = memory.spectrum_summary(z, n, work, twiddles)
                    value = power * scale * scale if kind == LOW_POWER else centroid
                elif kind == MOTIFS:
                    value = symbols.motif_entropy(z, n, work)
                elif kind in (RANGE_BREAK, DFA_BREAK):
                    value = fluctuation.scaling_break(z, n, kind == RANGE_BREAK, work)
                elif kind == FORECAST_ERROR:
                    value = distribution.forecast_error(z, n, work) * scale
                elif kind == MEAN:
                    offset = level
                elif kind == VARIANCE:
                    value = scale * scale
                elif kind == SLOPE:
                    for t in range(n):
                        value = fma(row(z, t), t - (n - 1) / 2, value)
                    value *= scale * (12 / (n * (n * n - 1.0)))
                elif kind in (MEDIAN, IQR):
                    median, spread = distribution.quartiles(z, n, work)
                    value, offset = (median, level) if kind == MEDIAN else (spread, offset)
                    value *= scale
                else:
                    low, high = extremes(z, n)
                    value, offset = (low if kind == MINIMUM else high) * scale, level
                set_row(values, 0, offset + where((scale > 0) & (abs(value) < np.inf), value, 0))
                at = runs[job, 2] + slot * len(wanted) + first
                for lane in range(len(some)):
                    out[np.uint64(at + lane)] = values[lane]
