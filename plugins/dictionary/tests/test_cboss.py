from collections import Counter
from itertools import groupby

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from mtsc_dictionary import CBOSSClassifier, cboss
from mtsc_dictionary.boss import Boss
from mtsc_dictionary.cboss import ChannelCBOSS, parameter_grid
from mtsc_dictionary.sfa import Fourier, equal_depth
from mtsc_dictionary.windows import Rows
from mtsc_host import MtscError, load_problem
from mtsc_host.testing import check_classifier


def test_conformance():
    check_classifier("cboss(n_candidates=40,n_members=10)")


@pytest.mark.parametrize("grouped", [False, True])
def test_votes_match_a_naive_boss(walks, naive_fourier, grouped):
    X, y = walks(30, 1, 30)
    groups = np.arange(20) // 4 if grouped else np.arange(20)
    model = ChannelCBOSS(20, 6, 0.7, random_state=0)
    held_out = model.fit_held_out(X[:20], y[:20], groups)
    series = (X[:, 0] - X[:20].min()) / X[:20].std()

    def bag(points, window, letters, lowest, cuts):
        windows = sliding_window_view(points, window)
        values = [naive_fourier(part, letters, lowest, True)[:, None] for part in windows]
        words = [tuple((value > cuts[:letters]).sum(axis=1)) for value in values]
        return Counter(word for word, _ in groupby(words))

    def nearest(query, among):
        def distance(case):
            return sum((count - bags[case][word]) ** 2 for word, count in bags[query].items())

        return y[min(among, key=distance)]

    votes = np.zeros((30, 3))
    for settings, cuts, cases, accuracy in zip(*model.members_, strict=True):
        bags = [bag(points, *settings, cuts) for points in series]
        found = [nearest(case, cases[groups[cases] != groups[case]]) for case in cases]
        assert accuracy == np.mean(found == y[cases])
        votes[cases, found] += accuracy**4
        votes[range(20, 30), [nearest(case, cases) for case in range(20, 30)]] += accuracy**4
    assert np.vstack([held_out, model.predict_proba(X[20:])]) == pytest.approx(
        votes / votes.sum(axis=1, keepdims=True)
    )


@pytest.mark.parametrize(("window", "letters"), [(8, 16), (6, 4), (3, 2)])
def test_the_index_finds_the_nearest_whether_words_are_rare_or_common(walks, window, letters):
    X, y = walks(300, 1, 9, n_classes=300)
    fourier, rows, groups = Fourier(window, letters, 0, True), Rows.of(X[:, 0]), y // 7
    cuts = equal_depth(fourier.sample(rows, True), 4)
    boss, own = Boss.fit(fourier, cuts, rows, y, groups)
    counts = own.matrix(len(boss.words)).toarray()
    distances = np.array([((bag - counts)[:, bag > 0] ** 2).sum(axis=1) for bag in counts])
    expected = np.where(groups[:, None] == groups, np.inf, distances).argmin(axis=1)
    assert np.array_equal(boss.leave_one_out(own, 300)[0], expected)
    assert np.array_equal(boss.predict(rows, groups), expected)


def test_small_calls_keep_bags_within_a_limit_and_forget_them_with_the_fit(walks, monkeypatch):
    monkeypatch.setattr(cboss, "_REMEMBERED", type(cboss._REMEMBERED)())
    monkeypatch.setattr(cboss, "_MOST_REMEMBERED_POINTS", 5 * 21 * 20)
    first, second = (ChannelCBOSS(10, 5, 0.7, random_state=seed) for seed in range(2))
    for seed in range(2):
        X, y = walks(50, 1, 20, seed=seed)
        for model in (first, second):
            together = model.fit(X[:30], y[:30]).predict_proba(X[30:])
            apart = [model.predict_proba(case[None])[0] for case in X[30:]]
            assert np.array_equal(apart, together)
        assert list(cboss._REMEMBERED) == [first]
    del first
    assert not cboss._REMEMBERED


def test_abandoning_candidates_keeps_the_best(walks):
    X, y = walks(30, 1, 40)
    few, every = (ChannelCBOSS(60, size, 0.7, random_state=1).fit(X, y) for size in (5, 60))
    assert len(set(every.members_.accuracies)) > 3
    for kept, ranked in zip(few.members_, every.members_, strict=True):
        assert np.array_equal(kept, ranked[:5])


def test_the_grid_is_tsmls():
    assert len(parameter_grid(100)) == 310
    assert set(parameter_grid(8)[:, 0]) == {4, 6, 8}


def test_copies_within_a_group_do_not_vouch_for_each_other():
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(20, 1, 30)).repeat(4, axis=0), np.arange(80) // 4 % 2
    # Two members leave some cases in no subsample.
    model = CBOSSClassifier(n_candidates=2, random_state=0)
    assert np.mean(model.fit_held_out(X, y).argmax(axis=1) == y) > 0.9
    assert np.mean(model.fit_held_out(X, y, np.arange(80) // 4).argmax(axis=1) == y) < 0.75


def test_no_time_still_gives_a_model_and_says_so(walks):
    X, y = walks(30, 2, 40)
    model = CBOSSClassifier(time_limit=0, random_state=0)
    assert set(model.fit_held_out(X, y).sum(axis=1).round(9)) == {1}
    assert model.notes_ == {"time_limit_reached": True, "n_candidates": 1}


def test_units_change_nothing(walks):
    X, y = walks(40, 2, 30)
    plain, moved = (
        CBOSSClassifier(20, random_state=0).fit(data[:20], y[:20]).predict_proba(data[20:])
        for data in (X, X * 1e-6 - 3e-4)
    )
    assert moved == pytest.approx(plain)


@pytest.mark.parametrize("wrong", [{"n_candidates": 0}, {"n_members": 1.5}, {"subsample": 2}])
def test_a_wrong_parameter_is_named(walks, wrong):
    with pytest.raises(MtscError, match=next(iter(wrong))):
        CBOSSClassifier(**wrong).fit(*walks(6, 1, 12))


def test_accuracy_is_near_the_published(shared):
    problem = load_problem("RacketSports", data_dir=shared / "data/uea")
    scores = [
        CBOSSClassifier(random_state=k).fit(train.X, train.y).score(test.X, test.y)
        for k, (train, test) in enumerate(map(problem.resample, range(5)))
    ]
    assert np.mean(scores) > 0.891 - 0.03
