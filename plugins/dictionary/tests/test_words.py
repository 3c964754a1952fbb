"""SAX's kernel, and the two transformers."""

import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline

from mtsc_dictionary import SAXTransformer, SFATransformer
from mtsc_dictionary.sax import Sax
from mtsc_dictionary.windows import Rows
from mtsc_host import MtscError
from mtsc_host.state import impurities
from mtsc_host.testing import easy_problem


@given(
    st.builds(
        Sax,
        st.integers(1, 40),
        st.integers(1, 75),
        st.integers(2, 26),
        st.sampled_from([0.0, 0.01, 0.8]),
        st.booleans(),
    )
)
def test_sax_matches_the_definition(naive_sax, sax):
    generator = np.random.default_rng(0)
    cases = [generator.normal(size=(1, length)) for length in (40, 101, 57)]
    cases[1][0, 20:70] = 0.3
    cases[1][0, 19] = 1e12
    words = sax.packing.spell(sax.words(Rows.of_channel(cases, 0, sax.window)))
    assert words.tolist() == [word for (case,) in cases for word in naive_sax(case, *sax)]


def test_flat_windows_follow_the_convention():
    rows = Rows.of(np.array([[2, 2.001, 2, 2.001]]))
    spelt = [
        sax.packing.spell(sax.words(rows)).item()
        for sax in (Sax(4, 4, 4, 0.01), Sax(4, 4, 4, 0.01, True), Sax(4, 4, 4, 0.0))
    ]
    assert spelt == ["cccc", "dddd", "adad"]


@pytest.mark.parametrize(("reduction", "reach"), [("none", -1), ("exact", 0), ("mindist", 1)])
@pytest.mark.parametrize(
    "transformer", [SAXTransformer(20, 5, 6), SAXTransformer(30, 25, 9), SFATransformer(20, 5, 6)]
)
def test_counts_are_the_reduced_words(walks, transformer, reduction, reach):
    X, _ = walks(8, 2, 70)
    transformer.set_params(reduction=reduction).fit(X[:5])
    names = transformer.get_feature_names_out()
    for case, row in zip(transformer.words(X), transformer.transform(X).toarray(), strict=True):
        expected = Counter()
        for channel, words in enumerate(case):
            kept = [words[0]]
            for word in words[1:]:
                if max(abs(ord(a) - ord(b)) for a, b in zip(word, kept[-1], strict=True)) > reach:
                    kept.append(word)
            expected.update(f"{channel}:{word}" for word in kept)
        assert row.tolist() == [expected[name] for name in names]
    assert transformer.transform(X[:5]).sum(axis=0).all()


@pytest.mark.parametrize("drop_mean", [False, True])
def test_sfa_words_can_outgrow_64_bits(walks, naive_fourier, drop_mean):
    X, _ = walks(30, 1, 90)
    transformer = SFATransformer(44, 41, 11, drop_mean=drop_mean).fit(X)
    windows = sliding_window_view((X[3, 0] - X.mean()) / X.std(), 44)
    values = np.array([naive_fourier(points, 41, drop_mean, True) for points in windows])
    letters = (values[:, :, None] > transformer.channels_[0].cuts).sum(axis=2)
    assert letters.max() == 10
    assert transformer.words(X)[3][0].tolist() == ["".join(map(chr, 97 + row)) for row in letters]


@pytest.mark.parametrize("kind", [SAXTransformer, SFATransformer])
def test_a_window_longer_than_the_series_takes_all_of_it(kind):
    ramp = np.linspace(0, 1, 30)[None]
    cases = [ramp, ramp[:, ::29], -ramp, np.zeros((1, 1)), np.tile(ramp, 2)]
    words = kind(30, 4).fit(cases).words(cases)
    assert [case.shape for case in words] == [(1, 1)] * 4 + [(1, 31)]
    assert words[0] == words[1] != words[2]


@pytest.mark.parametrize("transformer", [SAXTransformer(16, 4, 4), SFATransformer(16, 6)])
def test_transformers_work_in_pipelines_in_any_unit(transformer):
    (X, y), (test_X, test_y) = easy_problem(24, 0), easy_problem(21, 1)
    assert make_pipeline(transformer, RidgeClassifier()).fit(X, y).score(test_X, test_y) > 0.9
    assert not list(impurities(transformer))
    words = pickle.loads(pickle.dumps(transformer)).words(test_X)
    assert np.array_equal(transformer.fit(X * 1e-9 + 1e-7).words(test_X * 1e-9 + 1e-7), words)


@pytest.mark.parametrize(
    ("kind", "wrong"),
    [
        (SAXTransformer, {"window": 10**9}),
        (SAXTransformer, {"alphabet": 27}),
        (SAXTransformer, {"reduction": "some"}),
        (SFATransformer, {"word_length": 0}),
        (SFATransformer, {"binning": "entropy"}),
    ],
)
def test_a_wrong_parameter_is_named(kind, wrong):
    with pytest.raises(MtscError, match=next(iter(wrong))):
        kind(**wrong).fit(np.ones((2, 40)))
