"""What the whole family promises."""

import io

import numpy as np
import pytest
from matplotlib.figure import Figure

from mtsc_host import MtscError, load_problem, make_classifier
from mtsc_host.testing import check_classifier, easy_problem
from mtsc_shapelet import ShapeletTransformClassifier

SMALL = [
    "grsf(n_trees=25)",
    "grsf(n_trees=25,normalise=true)",
    "stc(n_candidates=300,n_trees=25)",
    "rdst(n_shapelets=500)",
]
PATTERN = 4 * np.sin(np.linspace(0, 3 * np.pi, 24)) * np.linspace(1, 0.5, 24)


def planted(n_cases, seed):
    """Noise, with the pattern somewhere in channel 1 of every case of one class."""
    generator = np.random.default_rng(seed)
    X, starts = generator.normal(0, 0.5, (n_cases, 3, 120)), generator.integers(96, size=n_cases)
    for case in range(0, n_cases, 2):
        X[case, 1, starts[case] :][:24] += PATTERN
    return X, np.resize(["$planted_", "noise"], n_cases), starts


@pytest.mark.parametrize("spec", [*SMALL, ShapeletTransformClassifier(300, n_trees=25)], ids=str)
def test_conformance(spec):
    check_classifier(spec)


@pytest.mark.parametrize("spec", ["grsf", "grsf(normalise=true)", "stc(n_trees=5)", "rdst"])
def test_the_best_shapelet_is_the_planted_one(spec):
    X, y, starts = planted(40, seed=0)
    model = make_classifier(spec, random_state=0).fit(X, y)
    (best,) = model.best_shapelets(1)
    assert {other.label for other in model.best_shapelets(5, "noise")} == {"noise"}
    assert best.label == y[best.case] == "$planted_"
    assert best.channel == (None if spec.startswith("rdst") else 1)
    inside = np.isin(best.start + best.steps, starts[best.case] + np.arange(24))
    assert inside.sum() >= 0.5 * min(len(inside), 24)
    window = X[best.case, :, best.start + best.steps].T
    window = window if best.channel is None else window[best.channel]
    if best.normalised:
        window = (window - window.mean(-1, keepdims=True)) / window.std(-1, keepdims=True)
    np.testing.assert_allclose(best.values, window, atol=1e-5)

    new, _, new_starts = planted(10, seed=1)
    explanation = model.explain(new)
    peaks = [part[1].argmax() for part in explanation.relevance[::2]]
    assert np.median(np.abs(peaks - (new_starts[::2] + 12))) <= 12
    figure = Figure()
    explanation.draw(axes := figure.subplots())
    figure.savefig(io.BytesIO(), format="svg")
    titles = [panel.get_title("left") for panel in axes.child_axes]
    assert any(title.startswith("Class $planted_, ") for title in titles)


@pytest.mark.parametrize("spec", SMALL)
def test_awkward_cases_can_be_explained(spec):
    X, y = easy_problem(12, seed=0)
    ragged = [case[:, : 30 + i] for i, case in enumerate(X)]
    new = [X[0, :, :1], np.tile(X[1], 4), np.zeros((2, 9)), X[2] * 1e90]
    for train in (ragged, [np.ones_like(case) for case in ragged]):
        model = make_classifier(spec, random_state=0).fit(train, y)
        assert np.isfinite(model.predict_proba(new)).all()
        explanation = model.explain(new)
        assert [part.shape for part in explanation.relevance] == [case.shape for case in new]
        explanation.draw(Figure().subplots())


@pytest.mark.parametrize(
    "spec",
    [
        "grsf(n_trees=0)",
        "grsf(n_candidates=1e9)",
        "grsf(normalise=maybe)",
        "stc(n_candidates=1000000000)",
        "stc(n_shapelets=0)",
        "stc(n_trees=2.5)",
        "stc(time_limit=soon)",
        "rdst(n_shapelets=-1)",
        "rdst(share_normalised=2)",
    ],
)
def test_a_bad_parameter_is_named(spec):
    with pytest.raises(MtscError, match=spec.split("(")[1].split("=")[0] + " must be"):
        make_classifier(spec).fit(*easy_problem(6, seed=0))


@pytest.mark.parametrize(("name", "published"), [("grsf", "RSF"), ("stc", "STC")])
def test_accuracy_is_near_the_published(shared, name, published):
    problem = load_problem("ERing", data_dir=shared / "data/uea")
    splits = [problem.resample(k) for k in range(5)]
    ours = [make_classifier(name, random_state=0).fit(a.X, a.y).score(b.X, b.y) for a, b in splits]
    rows = (shared / f"published/{published}_accuracy.csv").read_text().splitlines()
    (row,) = (row.split(",")[1:6] for row in rows if row.startswith("ERing,"))
    assert np.mean(ours) > np.mean(np.array(row, float)) - 0.02
