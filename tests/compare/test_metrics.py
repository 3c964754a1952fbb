import csv
import math

import numpy as np
import pytest
from sklearn import metrics as sk

from mtsc_host.registry import Registry
from mtsc_results import Results, read_results

EVALUATORS = Registry().evaluators


def score(name, results):
    return EVALUATORS.load(name)(results)


def results_of(true, probabilities, **fields):
    true, probabilities = np.array(true), np.array(probabilities, dtype=float)
    given = {"classifier": "c", "dataset": "d", "split": "test", "resample": 0} | fields
    return Results(
        true=true, predicted=probabilities.argmax(1), probabilities=probabilities, **given
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("votes", [1, 4, 10**6], ids=["crisp", "tied", "graded"])
@pytest.mark.parametrize(("n_classes", "n_present"), [(2, 2), (3, 3), (12, 12), (3, 2), (9, 4)])
def test_the_definitions_are_scikit_learns(n_classes, n_present, votes):
    rng = np.random.default_rng(n_classes)
    present = rng.permutation(n_classes)[:n_present]
    true = rng.permutation([*present, *rng.choice(present, 30)])
    p = rng.multinomial(votes, rng.dirichlet(np.ones(n_classes), len(true))) / votes
    results, labels = results_of(true, p), range(n_classes)
    predicted, macro = results.predicted, {"average": "macro", "zero_division": 0}
    (tn, fp), _ = sk.multilabel_confusion_matrix(true, predicted).transpose(1, 2, 0)
    expected = {
        "accuracy": sk.accuracy_score(true, predicted),
        "balanced-accuracy": sk.balanced_accuracy_score(true, predicted),
        "f1": sk.f1_score(true, predicted, **macro),
        "precision": sk.precision_score(true, predicted, **macro),
        "recall": sk.recall_score(true, predicted, **macro),
        "specificity": np.mean(tn / (tn + fp)),
        "mcc": sk.matthews_corrcoef(true, predicted),
        "nll": sk.log_loss(true, p, labels=labels),
        "auroc": sk.roc_auc_score(
            true,
            p[:, 1] if n_classes == 2 else p,
            average="weighted",
            multi_class="ovr",
            labels=labels,
        ),
    }
    assert {name: score(name, results) for name in expected} == pytest.approx(expected)

    renumbered = results_of(n_classes - 1 - true, p[:, ::-1])
    renumbered.predicted[:] = n_classes - 1 - predicted
    assert {name: score(name, renumbered) for name in expected} == pytest.approx(expected)


def test_one_class_has_no_auroc():
    results = results_of([1, 1], [[0.2, 0.8], [0.6, 0.4]])
    assert math.isnan(score("auroc", results))
    assert (score("mcc", results), score("balanced-accuracy", results)) == (0, 0.5)


def test_costs():
    costs = ("fit-time", "predict-time", "peak-memory")
    results = results_of([0], [[1, 0]], fit_seconds=3, predict_seconds=0, peak_memory_bytes=5 << 20)
    assert [score(name, results) for name in costs] == [3, 0, 5]
    assert all(math.isnan(score(name, results_of([0], [[1, 0]]))) for name in costs)
    assert {e.name for e in EVALUATORS if not e.higher_is_better} == {"nll", *costs}


def test_java_agrees_where_its_definitions_do(shared):
    folder, checked = shared / "tsml-reference", {"auroc": 0, "nll": 0}
    rows = list(csv.DictReader((folder / "metrics.csv").read_text().splitlines()))
    for row in rows:
        path = "results/{classifier}/Predictions/{dataset}/testFold{resample}.csv".format_map(row)
        results = read_results(folder / path)
        for name in ("accuracy", "balanced-accuracy", "f1", "mcc"):
            java = float(row[name.replace("-", "_")])
            assert score(name, results) == pytest.approx(java, abs=1e-6), (path, name)
        p, members = results.probabilities, np.eye(results.probabilities.shape[1])[results.true] > 0
        if p[members].min() > 0:
            checked["nll"] += 1
            assert score("nll", results) / math.log(2) == pytest.approx(float(row["nll"]), abs=1e-6)
        if not any(set(x[own]) & set(x[~own]) for x, own in zip(p.T, members.T, strict=True)):
            checked["auroc"] += 1
            assert score("auroc", results) == pytest.approx(float(row["auroc"]))
    assert len(rows) == 118
    assert min(checked.values()) >= 20
