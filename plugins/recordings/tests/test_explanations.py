import json
import re
from base64 import b64decode
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from mtsc_host import Explanation, make_classifier
from mtsc_recordings import Model, explain, save_model, write_page, write_table
from mtsc_recordings.explaining.attribution import Walk, credit_map, take_walks
from mtsc_recordings.explaining.regions import Region, find_regions


def fitted(data, name="rocket(n_kernels=300)"):
    return Model.of(make_classifier(name, random_state=0).fit(data.X, data.y), data)


def assert_found(region, channel, span):
    shared = min(region.end, span[1]) - max(region.start, span[0])
    assert region.channel == channel
    assert shared / (max(region.end, span[1]) - min(region.start, span[0])) >= 0.5


@pytest.mark.parametrize("name", ["rocket(n_kernels=300)", "dtw-d", "euclidean"])
def test_a_planted_range_ranks_first(planted, name):
    findings = explain(fitted(planted(), name), planted(seed=1))
    for finding in (findings, *findings.classes.values()):
        assert_found(finding.regions[0], "c1", (20, 35))


def test_among_many_channels_and_unequal_lengths(planted):
    def draw(seed):
        data = planted(channels=40, length=100, channel=27, span=(10, 22), seed=seed, size=8)
        return replace(data, X=[case[:, : 100 - n % 3] for n, case in enumerate(data.X)])

    findings = explain(fitted(draw(0), "euclidean"), draw(1), effort=0.5)
    assert_found(findings.regions[0], "c27", (10, 22))


def test_one_recording_alone_is_set_against_the_class_means(planted):
    model = fitted(planted())
    for case in (0, 1):
        (recording,) = explain(model, planted(seed=1).take([case]), effort=0.5).recordings
        best = recording.regions[0]
        assert best.channel == "c1"
        assert min(best.end, 35) - max(best.start, 20) > 0.6 * (best.end - best.start)


def test_credit_is_exact_for_an_additive_model():
    generator = np.random.default_rng(0)
    weights, case, contrast = generator.random((3, 5, 40))

    class Additive:
        def probabilities(self, X):
            return np.array([[(weights * x).sum()] for x in X])

    steps, walks = [], [Walk(case, contrast, 0, 40) for _ in range(2)]
    take_walks(Additive(), walks, generator, steps.append)
    exact = weights * (case - contrast)
    for walk in walks:
        assert len(walk.boxes) > 12
        np.testing.assert_allclose(walk.credit, [exact[box].sum() for box in walk.boxes])
    assert credit_map(walks).sum() == pytest.approx(exact.sum())
    assert sum(steps) == pytest.approx(2)


def test_a_walk_predicts_nothing_twice_and_splits_only_what_matters():
    asked = []

    class OnePoint:
        def probabilities(self, X):
            asked.extend(x.tobytes() for x in X)
            return np.array([[x[9, 33]] for x in X])

    walk = Walk(np.ones((16, 64)), np.zeros((16, 70)), 0, 64)
    take_walks(OnePoint(), [walk], np.random.default_rng(0), lambda _: None)
    assert len(asked) == len(set(asked)) == 2 + 4 * 3 + 1
    assert np.argwhere(credit_map([walk])).tolist() == [[9, 32], [9, 33]]


def test_regions_have_the_edges_of_their_signals():
    density = np.zeros((2, 100))
    density[1, 10:20], density[1, 70:75], density[0] = 0.05, 0.04, 0.003
    assert [r[1:4] for r in find_regions(density, None)] == [(1, 10, 20), (1, 70, 75), (0, 0, 100)]
    fading = np.repeat([[0.1, 0, 0.016, 0, 0.008, 0]], [10, 5, 10, 10, 10, 55], axis=1)
    assert find_regions(fading, None)[0][2:4] == (0, 25)
    assert find_regions(np.zeros((2, 9)), None) == []


def test_the_command_prints_regions(mtsc, planted, tmp_path):
    save_model(fitted(planted(), "euclidean"), tmp_path / "m")
    write_table(planted(seed=1), tmp_path / "t.csv")
    found = json.loads(
        mtsc("explain", tmp_path / "m", tmp_path / "t.csv", "--json", "--show", "6").stdout
    )
    best = found["regions"][0]
    assert (best["channel"], found["channels"][0]["channel"]) == ("c1", "c1")
    assert_found(Region(**best), "c1", (20, 35))
    assert [(r["id"], r["label"]) for r in found["recordings"]] == [("6", "on")]


def test_the_page_shows_the_familys_view_and_keeps_text_as_text(planted, tmp_path):
    hostile = '<script>$\\x{$\x1b"温'
    data = replace(planted(), y=np.resize([hostile, "off"], 40), classes=())
    data = replace(
        data, channel_names=("a", hostile, "b"), ids=[hostile + str(n) for n in range(40)]
    )
    model = fitted(data, "euclidean")
    model.classifier.explain = lambda X: Explanation(
        "Its own view", "A caption.", lambda axes: axes.set_title(hostile), [np.abs(x) for x in X]
    )
    write_page(explain(model, data, show=[hostile + "0"], effort=0.2), tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert "<h2>Its own view</h2>" in page
    images = [ElementTree.fromstring(b64decode(code)) for code in re.findall('base64,(.*?)"', page)]
    assert len(images) == 6
    assert all("<script>$\\x{$" in "".join(image.itertext()) for image in images)
