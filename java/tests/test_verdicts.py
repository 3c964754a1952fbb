from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ttest_rel

from mtsc_host import MtscError
from mtsc_results import Results
from mtsc_tsml import Verdict
from mtsc_tsml.crosscheck.verdict import Case, compare

N = 200
TRUE = np.arange(N) % 2


def results(n_wrong, resample=0, sure=1.0, **fields):
    predicted = np.where(np.arange(N) < n_wrong, 1 - TRUE, TRUE)
    return Results(
        classifier="c",
        dataset="d",
        split="test",
        resample=resample,
        true=TRUE,
        predicted=predicted,
        probabilities=np.where(np.eye(2)[predicted], sure, 1 - sure),
        classes=("up", "down"),
        scheme="tsml",
        **fields,
    )


def judge(ours, java, exact=False, margin=0.03):
    counts = enumerate(zip(ours, java, strict=True))
    return compare(
        [(results(a, k), results(b, k)) for k, (a, b) in counts], exact=exact, margin=margin
    )


def test_one_case_breaks_exact_agreement():
    assert judge([5, 5], [5, 5], exact=True).verdict == Verdict.IDENTICAL
    found = judge([5, 6], [5, 5], exact=True)
    assert (found.verdict, found.passed) == (Verdict.DIFFERENT, False)
    assert found.cases == (Case(1, 5, "down", "up", "down", 1.0),)
    assert (found.agreement, found.accuracy, found.java_accuracy) == pytest.approx(
        (399 / 400, 0.9725, 0.975)
    )


@pytest.mark.parametrize(("sure", "verdict"), [(1 - 5e-7, "identical"), (0.999, "DIFFERENT")])
def test_exact_probabilities_may_differ_only_by_javas_rounding(sure, verdict):
    found = compare([(results(0, sure=sure), results(0))], exact=True, margin=0.03)
    assert found.verdict == verdict
    assert found.probability_difference == pytest.approx(1 - sure)


@pytest.mark.parametrize(
    ("ours", "java", "margin", "verdict"),
    [
        ([10, 12, 9, 11], [11, 10, 10, 12], 0.03, Verdict.EQUIVALENT),
        ([10, 12, 9, 11], [11, 10, 10, 12], 0.005, Verdict.TOO_FEW),
        ([12, 12, 12, 12], [10, 10, 10, 10], 0.03, Verdict.EQUIVALENT),
        ([30, 32, 29, 31], [11, 10, 10, 12], 0.03, Verdict.DIFFERENT),
        ([11, 10, 10, 12], [30, 32, 29, 31], 0.03, Verdict.DIFFERENT),
        ([0, 30, 5], [20, 10, 10], 0.03, Verdict.TOO_FEW),
        ([10], [10], 0.03, Verdict.TOO_FEW),
        ([0, 0], [0, 0], 0.02, Verdict.TOO_FEW),
    ],
)
def test_equivalence(ours, java, margin, verdict):
    assert judge(ours, java, margin=margin).verdict == verdict


def test_the_interval_is_scipys():
    ours, java = np.random.default_rng(0).integers(0, 40, (2, 7))
    expected = ttest_rel(1 - ours / N, 1 - java / N).confidence_interval(0.9)
    assert judge(ours, java).interval == pytest.approx(expected)


def test_a_difference_at_the_margin_rarely_passes_as_equivalent():
    draws = np.random.default_rng(0).binomial(N, [[0.08], [0.05]], (400, 2, 5))
    assert np.mean([judge(*draw).verdict == Verdict.EQUIVALENT for draw in draws]) < 0.075


def test_speed_is_javas_time_over_ours():
    pair = (
        results(0, fit_seconds=1, predict_seconds=1),
        results(0, fit_seconds=5, predict_seconds=1),
    )
    assert compare([pair], exact=True, margin=0).speed_ratio == 3
    assert compare([pair], exact=True, margin=0, timed=False).speed_ratio is None


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"scheme": "tsml-eval"}, "resamples are tsml-eval's"),
        ({"resample": 3}, "holds test resample 3"),
        ({"fingerprint": "other"}, "other data"),
        ({"true": TRUE[::-1]}, "not ours"),
        ({"probabilities": np.ones((N, 3)) / 3}, "not ours"),
    ],
)
def test_another_split_is_refused(change, cause):
    with pytest.raises(MtscError, match=cause):
        compare([(results(0), replace(results(0), **change))], exact=True, margin=0)
