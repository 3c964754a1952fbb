import math
import random
from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtsc_host.data import numbers


def parse(words):
    blocks = numbers.parse_numbers(",".join(words) + "\n")
    return np.concatenate([values for values, _ in blocks])


def assert_same_bits_as_float(words):
    expected = np.array([float(word) for word in words])
    wrong = np.flatnonzero(parse(words).view(np.uint64) != expected.view(np.uint64))
    assert [words[row] for row in wrong[:5]] == []


@pytest.mark.parametrize("extended", [numbers._HAS_EXTENDED_FLOATS, False])
@pytest.mark.parametrize("style", ["{!r}", "{:.3f}", "{:+.9f}", "{:.0f}", "{:.7E}", "{:.18e}"])
def test_every_style_and_size_has_the_bits_of_float(style, extended, monkeypatch):
    monkeypatch.setattr(numbers, "_HAS_EXTENDED_FLOATS", extended)
    rng = np.random.default_rng(0)
    values = rng.normal(size=30_000) * 10.0 ** rng.integers(-25, 25, 30_000)
    assert_same_bits_as_float([style.format(value) for value in values.tolist()])


def test_digits_near_the_middle_of_two_floats_are_rounded_once():
    rng = random.Random(0)
    words = []
    with localcontext(prec=80):
        for _ in range(5000):
            value = rng.uniform(1, 10) * 10 ** rng.randint(-3, 18)
            words.append(f"{Decimal(value) + Decimal(math.ulp(value)) / 2:.18e}")
    assert_same_bits_as_float(words)


def test_edges():
    edges = "-0 -0.0 .5 5. +.5e+1 1e22 1e23 9007199254740993 18446744073709551617 5e-324 1e-999"
    extremes = ["0." + "0" * 30 + "1", "1" + "0" * 30, "0" * 30 + "7", "1e00001", " 2 ", "-inf"]
    assert_same_bits_as_float(edges.split() + extremes)


@given(
    st.lists(
        st.from_regex(r"[+-]?[0-9]{1,22}(\.[0-9]{0,22})?(e-?[0-9]{1,2})?", fullmatch=True),
        min_size=1,
    )
)
def test_any_decimal_has_the_bits_of_float(words):
    assert_same_bits_as_float(words)


def test_short_words_are_taken_or_refused_as_float_does():
    rng = random.Random(1)
    for _ in range(3000):
        word = "".join(rng.choices("017.-+eE ", k=rng.randint(0, 6)))
        words = [*rng.choice([[], ["1e5"], ["-2."]]), word, *rng.choice([[], ["-3"]])]
        try:
            finite = math.isfinite(float(word))
        except ValueError:
            finite = False
        if finite:
            assert_same_bits_as_float(words)
        else:
            with pytest.raises(ValueError, match=r"not a number|empty|too large"):
                parse(words)


def test_gaps():
    assert np.isnan(parse(["?", "NaN", "nan", " ? ", "NA", "null"])).all()


@pytest.mark.parametrize("word", ["1_000", "0x10", "\u0661", "??", "nana", "1?", "1d5", "Nbn"])
def test_what_only_looks_like_a_number_is_refused(word):
    with pytest.raises(ValueError, match="is not a number"):
        parse(["1", word])


@pytest.mark.parametrize("words", ["1e1e1 2", "2 1e1e1", "1.2.3", "1234567.8.9012345678", "1e1.5"])
def test_a_second_point_or_exponent_is_refused(words):
    with pytest.raises(ValueError, match="is not a number"):
        parse(words.split())
