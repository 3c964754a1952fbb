import csv

import numpy as np
import pytest

from mtsc_host import MtscError, load_problem
from mtsc_host.data.resampling import JavaRandom, resample_indices


def table(path):
    with path.open() as file:
        return list(csv.reader(file))[1:]


def test_java_random_gives_the_specified_draws():
    random = JavaRandom(1)
    assert [random.next_int(bound) for bound in (20, 19, 18, 17, 16)] == [5, 18, 1, 16, 3]


def test_every_recorded_resample_is_reproduced(shared):
    recordings = sorted((shared / "tsml-reference" / "resamples").glob("*.labels.csv"))
    assert len(recordings) == 14
    for path in recordings:
        fields = {field: values.split() for field, values in table(path)}
        classes = fields["class_order"]
        y_train, y_test = (
            np.array(classes)[np.array(fields[f"{side}_class_indices"], dtype=int)]
            for side in ("train", "test")
        )
        found = [
            [str(k), side, " ".join(map(str, rows.tolist()))]
            for k in range(30)
            for side, rows in zip(
                ("train", "test"), resample_indices(y_train, y_test, classes, k), strict=True
            )
        ]
        assert found == table(path.with_name(path.name.replace(".labels", ""))), path.name


@pytest.mark.parametrize("name", ["BasicMotions", "JapaneseVowels"])
def test_a_loaded_problem_gets_the_recorded_cases(shared, name):
    problem = load_problem(name, shared / "data" / "uea")
    X, y = [*problem.train.X, *problem.test.X], [*problem.train.y, *problem.test.y]
    recorded = table(shared / "tsml-reference" / "resamples" / f"{name}.csv")[6:8]
    for side, (_, _, indices) in zip(problem.resample(3), recorded, strict=True):
        rows = list(map(int, indices.split()))
        assert side.y.tolist() == [y[row] for row in rows]
        assert all(np.array_equal(case, X[row]) for case, row in zip(side.X, rows, strict=True))


def test_the_tsml_eval_scheme_gives_that_package_s_indices():
    # Recorded from tsml-eval 0.6, after its own reader had loaded these labels.
    y_train = np.array(["Walk", "run", "10", "9", "run", "Walk"])
    y_test = np.array(["9", "9", "run", "10", "Walk", "run", "10"])
    found = resample_indices(y_train, y_test, ("run", "9", "Walk", "10"), 7, "tsml-eval")
    assert [rows.tolist() for rows in found] == [[12, 3, 8, 4, 0, 5], [9, 2, 6, 7, 1, 11, 10]]


@pytest.mark.parametrize(("k", "scheme"), [(-1, "tsml"), (2**32, "tsml-eval"), (0, "java")])
def test_unknown_resamples_are_refused(k, scheme):
    with pytest.raises(MtscError, match="resampl"):
        resample_indices(np.array(["a"]), np.array(["a"]), ("a",), k, scheme)
