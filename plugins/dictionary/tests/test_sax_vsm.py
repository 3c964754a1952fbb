from itertools import islice

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.sparse import csr_array

from mtsc_dictionary import SAXTransformer, SAXVSMClassifier, tfidf
from mtsc_dictionary.direct import direct
from mtsc_dictionary.sax_search import Trial, best
from mtsc_host import MtscError, load_problem, make_classifier
from mtsc_host.testing import check_classifier

TERM_FREQUENCIES = {
    "log1p": lambda f: np.log(1 + f),
    "log": lambda f: 1 + np.log(f),
    "max": lambda f: f / f.max(),
    "augmented": lambda f: 0.5 + f / (2 * f.max()),
    "log_average": lambda f: (1 + np.log(f)) / (1 + np.log(f.mean())),
}


def naive_cosines(counts, y, n_classes, tf, queries):
    totals = np.array([counts[y == k].sum(axis=0) for k in range(n_classes)])
    cosines = np.zeros((len(queries), n_classes))
    for k, bag in enumerate(totals):
        if (has := bag > 0).any():
            idf = np.log(n_classes / (totals[:, has] > 0).sum(axis=0))
            weights = TERM_FREQUENCIES[tf](bag[has]) * idf
            cosines[:, k] = queries[:, has] @ weights / (np.linalg.norm(weights) or 1)
    return cosines / np.linalg.norm(queries, axis=1, keepdims=True)


@pytest.fixture(scope="module")
def gun_point(shared):
    return load_problem("GunPoint", data_dir=shared / "data/ucr").resample(0)


@pytest.fixture
def planted():
    """A wave in channel 1, at a time of its own in each case of class "wave"."""
    X = np.random.default_rng(0).normal(0, 0.3, (30, 2, 100))
    onsets = 5 + 4 * np.arange(15)
    for case, onset in enumerate(onsets):
        X[case, 1, onset : onset + 24] += 9 * np.repeat([1, -1, 1, -1, -1, 1], 4)
    return X, np.repeat(["wave", "$noise$"], 15), onsets


def test_conformance():
    check_classifier("sax-vsm(max_points=8)")


@pytest.mark.parametrize(
    ("settings", "errors", "ties"),
    [((33, 17, 15, "exact"), 0, 0), ((33, 17, 15, "none"), 4, 0), ((80, 17, 10, "mindist"), 11, 1)],
)
def test_the_published_errors(gun_point, settings, errors, ties):
    train, test = gun_point
    model = SAXVSMClassifier(*settings, convention="2015").fit(train.X, train.y)
    tied = model.ties(test.X)
    assert (np.sum(tied | (model.predict(test.X) != test.y)), tied.sum()) == (errors, ties)


def test_the_published_search(gun_point):
    model = make_classifier(
        "sax-vsm(convention=2015,iterations=3,"
        "window_bounds=(10,150),paa_bounds=(5,75),alphabet_bounds=(2,18))"
    ).fit(gun_point[0].X, gun_point[0].y)
    for reduction, first_error, n_points, end, least_error in [
        ("mindist", 0.18, 17, (80, 17, 10), 0.04),
        ("exact", 0, 19, (33, 17, 15), 0),
        ("none", 0, 23, (33, 17, 15), 0),
    ]:
        trace = [trial for trial in model.trace_ if trial.reduction == reduction]
        assert trace[0] == (80, 40, 10, reduction, 0, first_error)
        assert (len(trace), best(trace)[:3], best(trace).error) == (n_points, end, least_error)
    assert model.settings_ == (33, 17, 15, "exact")


def test_ties_go_to_the_middle_of_a_good_region_or_to_the_shortest_window():
    errors = {8: 0.5, 10: 0.1, 14: 0.1, 20: 0.1, 28: 0.1, 40: 0.1, 50: 0.5, 200: 0.11}
    trials = [Trial(window, 5, 4, "exact", 0, error) for window, error in errors.items()]
    assert (best(trials).window, best(trials, by_neighbours=True).window) == (10, 20)
    level = [trial._replace(error=0.1) for trial in trials[::-1]]
    assert best(level, by_neighbours=True).window == 8


def test_direct_finds_the_deeper_of_two_wells():
    seen = {}

    def wells(points):
        for point in points:
            x = np.array(point, float)
            seen[point] = min(np.sum((x - 0.45) ** 2) + 0.05, 9 * np.sum((x - [0.9, 0.07]) ** 2))
        return [seen[point] for point in points]

    list(islice(direct(wells, 2), 20))
    assert np.array(min(seen, key=seen.get), float) == pytest.approx([0.9, 0.07], abs=0.002)


@pytest.mark.parametrize("tf", TERM_FREQUENCIES)
@pytest.mark.parametrize("hold_out", [1, 5])
def test_cosines_match_rebuilding_the_vectors(tf, hold_out):
    generator = np.random.default_rng(1)
    counts = generator.integers(1, 9, (21, 60)) * (generator.random((21, 60)) < 0.12)
    counts[:, 0] = generator.integers(1, 4, 21)
    y, folds = np.append(np.arange(20) % 3, 3), generator.permutation(21) // hold_out
    sparse = csr_array(counts)
    vectors = tfidf.class_vectors(tfidf.class_counts(sparse, y, 4), tf)
    fitted = tfidf.cosines((sparse @ vectors).toarray(), sparse)
    assert fitted == pytest.approx(naive_cosines(counts, y, 4, tf, counts))
    held_out = tfidf.held_out_cosines(sparse, y, 4, folds, tf)
    for held in (folds == fold for fold in set(folds)):
        expected = naive_cosines(counts[~held], y[~held], 4, tf, counts[held])
        assert held_out[held] == pytest.approx(expected)


def test_channels_keep_their_words_apart(walks, naive_sax):
    X, y = walks(15, 2, 30)
    cases = [case[:, : 30 - index] for index, case in enumerate(X)]
    bags = [[(c, word) for c in (0, 1) for word in naive_sax(case[c], 9, 4, 3)] for case in cases]
    counts = np.array([[bag.count(word) for word in set().union(*bags)] for bag in bags])
    model = SAXVSMClassifier(9, 4, 3, "none", tf="augmented").fit(cases[:9], y[:9])
    expected = naive_cosines(counts[:9], y[:9], 3, "augmented", counts[9:])
    assert model.similarities(cases[9:]) == pytest.approx(expected)


def test_only_what_is_unset_is_searched(walks):
    X, y = walks(18, 1, 40)
    model = SAXVSMClassifier(window=12, paa=4, reduction="exact").fit(X, y)
    assert {(*trial[:2], trial.reduction) for trial in model.trace_} == {(12, 4, "exact")}
    assert len({trial.alphabet for trial in model.trace_}) == len(model.trace_) > 10
    model = SAXVSMClassifier(12, 4, 5).fit(X, y)
    assert [trial.reduction for trial in model.trace_] == ["exact", "none"]


def test_the_search_holds_groups_out_whole():
    X = np.random.default_rng(0).normal(size=(20, 1, 30)).repeat(3, axis=0)
    y, model = np.arange(60) // 3 % 2, SAXVSMClassifier(20, 10, 6)
    assert model.fit(X, y).notes_["search_error"] == 0
    assert model.fit(X, y, np.arange(60) // 3).notes_["search_error"] > 0.3


def test_no_time_still_gives_a_model_and_says_so(walks):
    model = SAXVSMClassifier(time_limit=0).fit(*walks(12, 1, 40))
    assert (model.notes_["time_limit_reached"], len(model.trace_)) == (True, 2)


def test_a_tie_is_visible_and_goes_to_the_first_class(planted):
    X, y, _ = planted
    model = SAXVSMClassifier(24, 12, 5, "exact").fit(X, y)
    unknown = np.stack([np.zeros_like(X[0]), X[0]])
    assert model.ties(unknown).tolist() == [True, False]
    assert model.predict_proba(unknown)[0].tolist() == [0.5, 0.5]
    assert model.predict(unknown).tolist() == ["$noise$", "wave"]


def test_the_explorer_finds_a_planted_wave(planted, naive_sax):
    X, y, onsets = planted
    model = SAXVSMClassifier(24, 6, 4, "none").fit(X, y)
    patterns = [pattern for pattern in model.best_words(X, 3) if pattern.label == "wave"]
    assert [pattern.channel for pattern in patterns] == [1] * 3
    assert patterns[0].weight >= patterns[1].weight >= patterns[2].weight > 0
    for pattern in patterns:
        words = np.array([naive_sax(case[1], 24, 6, 4) for case in X])
        assert np.array_equal(pattern.occurrences, np.argwhere(words == pattern.word))
    for heat, onset in zip(model.heat_map(X[:15]), onsets, strict=True):
        channel, time = np.unravel_index(heat[1].argmax(), heat[1].shape)
        assert channel == 1
        assert onset <= time < onset + 24


def test_a_heat_map_holds_the_weights_of_every_window(walks):
    X, y = walks(12, 2, 30)
    model = SAXVSMClassifier(8, 4, 4, "none").fit(X, y)
    lengths = np.linalg.norm(SAXTransformer(8, 4, 4, "none").fit_transform(X).toarray(), axis=1)
    dots = model.similarities(X) * lengths[:, None]
    assert np.sum(model.heat_map(X), axis=(2, 3)) == pytest.approx(dots)


def test_the_figures_show_every_trial_and_class(planted):
    X, y, _ = planted
    model, figure = SAXVSMClassifier(max_points=5).fit(X, y), Figure()
    space = model.plot_search(figure.add_subplot(121, projection="3d"))
    assert sum(len(points.get_offsets()) for points in space.collections) == len(model.trace_) + 1
    model.explain(X).draw(axes := figure.add_subplot(122))
    assert [text.get_text().split()[0] for text in axes.texts] == ["$noise$", "wave"]
    figure.draw_without_rendering()


@pytest.mark.parametrize(
    "wrong",
    [
        {"window": 0},
        {"alphabet_bounds": (5, 3)},
        {"paa_bounds": 4},
        {"reduction": ()},
        {"tf": "raw"},
        {"tie_break": "first"},
        {"convention": "2016"},
        {"hold_out": 6},
        {"threshold": -1},
    ],
)
def test_a_wrong_parameter_is_named(walks, wrong):
    with pytest.raises(MtscError, match=next(iter(wrong))):
        SAXVSMClassifier(**wrong).fit(*walks(6, 1, 12))
