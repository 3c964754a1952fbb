from collections import Counter
from itertools import groupby

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mtsc_dictionary import bags

WORDS = st.sampled_from([0, 1, 2, 3, 2**32, 2**63, 2**64 - 1])


@given(st.lists(st.lists(WORDS, max_size=12), min_size=1, max_size=6), st.booleans())
def test_bags_and_their_index_match_counters(cases, repeats):
    words = np.array([word for case in cases for word in case], np.uint64)
    ids, distinct = bags.number(words)
    assert distinct.tolist() == list(dict.fromkeys(words.tolist()))
    counts = bags.count(ids, np.cumsum([0, *map(len, cases)]), len(distinct), repeats)
    counters = [Counter(case if repeats else [word for word, _ in groupby(case)]) for case in cases]
    expected = [[counter[word] for word in distinct.tolist()] for counter in counters]
    assert counts.matrix(len(distinct)).toarray().tolist() == expected
    index = bags.by_word(counts, len(distinct)).matrix(len(cases))
    assert index.has_sorted_indices
    assert index.toarray().T.tolist() == expected


@given(st.integers(0, 3000), st.integers(0, 99))
def test_words_are_found_among_the_known(n_known, seed):
    generator = np.random.default_rng(seed)
    known = generator.permutation(4000)[:n_known].astype(np.uint64) << 40
    words = generator.integers(4000, size=900).astype(np.uint64) << 40
    ids, positions = bags.number_among(words, known)
    places = {word: place for place, word in enumerate(known.tolist())}
    assert positions[ids].tolist() == [places.get(word, n_known) for word in words.tolist()]
    assert np.array_equal(ids, bags.number(words)[0])


@given(st.integers(1, 5), st.integers(1, 40), st.integers(0, 99))
def test_long_words_are_equal_only_if_every_part_is(parts, count, seed):
    words = np.random.default_rng(seed).choice(np.array([0, 2**32 - 1], np.uint32), (parts, count))
    ids, distinct = bags.number_long(words)
    assert distinct.T.tolist() == [list(word) for word in dict.fromkeys(map(tuple, words.T))]
    assert np.array_equal(distinct[:, ids], words)
