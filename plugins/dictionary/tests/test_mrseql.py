import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.optimize import minimize_scalar
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from mtsc_dictionary import MrSEQLClassifier, guessing, pooling, seql
from mtsc_dictionary.pooling import fit_pooled
from mtsc_dictionary.substrings import presence
from mtsc_dictionary.trie import Trie
from mtsc_host import MtscError, load_problem
from mtsc_host.testing import check_classifier


def every_substring(words, length, positional):
    """Which cases have each (letters, length, position), with the shortest and then first first."""
    found = {}
    for case, own in enumerate(words.tolist()):
        for word in own:
            for at in range(length):
                for size in range(1, length - at + 1):
                    key = (word >> 2 * at & 4**size - 1, size, at * positional)
                    found.setdefault(key, np.zeros(len(words), bool))[case] = True

    def rank(key):
        return key[1], key[2], [key[0] >> 2 * i & 3 for i in range(key[1])]

    return {key: found[key] for key in sorted(found, key=rank)}


def random_words(seed, n_cases, length):
    letters = np.random.default_rng(seed).choice(4, (n_cases, 3, length), p=[0.5, 0.1, 0.1, 0.3])
    return (letters @ 4 ** np.arange(length)).astype(np.uint64)


def test_conformance():
    check_classifier("mrseql")


def test_the_ensemble_mode_conforms():
    check_classifier("mrseql(mode=clf,symbols=sax)")


@pytest.mark.parametrize("positional", [False, True])
@pytest.mark.parametrize(
    ("n_cases", "length", "positives"),
    [(6, 1, range(2)), (9, 16, range(3, 7)), (32, 5, range(31, 32)), (75, 9, range(30, 66))],
)
def test_every_step_matches_exhaustive_enumeration(n_cases, length, positives, positional):
    words, is_positive = random_words(n_cases, n_cases, length), np.isin(range(n_cases), positives)
    trie, steps = seql.learn(Trie.of(words, length, positional), is_positive)
    found = every_substring(words, length, positional)
    keys, X = list(found), np.array(list(found.values()), float)
    y, weights = np.where(is_positive, 1, -1), np.zeros(len(found))

    def loss(change, row):
        weight, scores = weights[row] + change, weights @ X + change * X[row]
        return np.logaddexp(0, -y * scores).sum() + 0.2 * abs(weight) + 0.4 * weight**2

    def steepest():
        gradients = abs(
            -X @ (y * expit(-y * (weights @ X))) + 0.2 * np.sign(weights) + 0.8 * weights
        )
        return np.flatnonzero(gradients > gradients.max() - 1e-6)

    progress = np.inf
    for node, change in zip(*steps, strict=True):
        assert progress > 0.005
        row, tied = keys.index(tuple(trie.nodes[node, :3])), steepest()
        assert row in tied
        # Of new substrings with the same cases, the shortest and then the first is taken.
        assert weights[row] or not any(
            (X[r] == X[row]).all() and not weights[r] for r in tied if r < row
        )
        assert change == pytest.approx(minimize_scalar(loss, args=(row,)).x, abs=1e-5)
        weights[row] += change
        progress = abs(change) * X[row].sum() / (1 + abs(weights @ X).sum())
    assert progress <= 0.005 or abs(minimize_scalar(loss, args=(steepest()[0],)).x) < 1e-5


@pytest.mark.parametrize("shortlist", [1, 20, 512])
@pytest.mark.parametrize("positional", [False, True])
@pytest.mark.parametrize(("n_cases", "length"), [(2, 1), (9, 16), (64, 5), (333, 12)])
def test_guessing_and_a_trie_that_moves_leave_the_path_as_it_is(
    monkeypatch, n_cases, length, positional, shortlist
):
    def path():
        trie = Trie.of(random_words(0, n_cases, length), length, positional)
        trie, steps = seql.learn(trie, np.arange(n_cases) % 3 == 0)
        return trie.nodes[steps.nodes, :3].tolist(), trie.members(steps.nodes).tolist(), steps[1]

    *expected, changes = path()
    monkeypatch.setattr("mtsc_dictionary.trie._FIRST_ROOM", 64)
    monkeypatch.setattr(guessing, "_SHORTLIST", shortlist)
    for few_cases in (0, n_cases):
        monkeypatch.setattr("mtsc_dictionary.trie.FEW_CASES", few_cases)
        assert path() == (*expected, pytest.approx(changes, abs=1e-6))


def test_most_of_the_trie_is_never_grown():
    words = random_words(0, 40, 16)
    trie, _ = seql.learn(Trie.of(words, 16, False), np.arange(40) < 20)
    assert trie.used[0] < len(every_substring(words, 16, False)) / 3


@given(st.integers(0, 999), st.integers(1, 16), st.booleans())
def test_the_automaton_finds_what_enumeration_does(seed, length, positional):
    words = random_words(seed, 6, length)
    found = every_substring(words, length, positional)
    wanted = np.random.default_rng(seed).permutation(np.array(list(found), np.uint32))[:40]
    expected = [found[tuple(key)][:4].tolist() for key in wanted.tolist()]
    assert presence(words[:4], length, positional, wanted).tolist() == expected


@pytest.mark.parametrize(
    ("n_features", "most_cells"), [(10, 9999), (90, 9999), (90, 0)], ids=["whole", "gram", "chunks"]
)
def test_pooling_matches_a_regression_on_the_copies(monkeypatch, n_features, most_cells):
    monkeypatch.setattr(pooling, "_MOST_CELLS", most_cells)
    monkeypatch.setattr(pooling, "_CHUNK_CELLS", 1000)
    generator = np.random.default_rng(0)
    present, y = generator.random((n_features, 64)) < 0.3, generator.integers(0, 3, 50)
    copies = generator.integers(1, 4, n_features)
    members = np.packbits(present, axis=1, bitorder="little").view(np.uint32)
    weights, intercepts = fit_pooled(members, copies, y)
    X = present.repeat(copies, axis=0).T
    expected = LogisticRegression(class_weight="balanced", tol=1e-8).fit(X[:50], y).predict_proba(X)
    assert softmax(present.T @ weights + intercepts, axis=1) == pytest.approx(expected, abs=0.005)


def test_the_map_finds_a_planted_wave_and_adds_up_to_the_score():
    X = np.random.default_rng(0).normal(0, 0.3, (40, 2, 90))
    onsets, y = 5 + 3 * np.arange(20), np.repeat([1, 0], 20)
    for case, onset in enumerate(onsets):
        X[case, 1, onset : onset + 16] += 5 * np.repeat([1, -1, 1, -1], 4)
    model = MrSEQLClassifier().fit(X[::2], y[::2])
    explanation = model.explain(X[1::2])
    for heat, onset in zip(explanation.relevance[:10], onsets[1::2], strict=True):
        channel, time = np.unravel_index(heat.argmax(), heat.shape)
        assert channel == 1
        assert onset - 8 <= time < onset + 24
    scores = np.log(model.predict_proba(X[1::2]))
    parts = scores - scores.mean(1, keepdims=True) - model.intercepts_
    assert np.sum(explanation.relevance, (1, 2)) == pytest.approx(parts[range(20), y[1::2]], 1e-5)
    explanation.draw(axes := Figure().add_subplot())
    assert len(axes.texts) == 2


@pytest.mark.parametrize("wrong", [{"symbols": "words"}, {"mode": "both"}])
def test_a_wrong_parameter_is_named(walks, wrong):
    with pytest.raises(MtscError, match=next(iter(wrong))):
        MrSEQLClassifier(**wrong).fit(*walks(6, 1, 12))


def test_accuracy_is_near_the_published(shared):
    problem = load_problem("ERing", data_dir=shared / "data/uea")
    scores = [
        MrSEQLClassifier().fit(train.X, train.y).score(test.X, test.y)
        for train, test in map(problem.resample, range(5))
    ]
    assert np.mean(scores) > 0.932 - 0.03
