import pickle

import numpy as np
import pytest

from mtsc_host import Dataset, MtscError, Problem, load_problem, write_ts


def cases(y, classes=(), shape=(2, 3), **fields):
    X = np.arange(len(y) * np.prod(shape)).reshape(len(y), *shape)
    return Dataset(X, list(y), tuple(classes), **fields)


def test_take_keeps_everything_about_a_case_and_all_classes():
    data = cases("bab", ids=[7, 8, 9], groups=list("xyz"), channel_names=["u", "v"])
    part = data.take([2, 0])
    assert np.array_equal(part.X, data.X[[2, 0]])
    assert [part.y.tolist(), part.ids.tolist(), part.groups.tolist()] == [
        ["b", "b"],
        ["9", "7"],
        ["z", "x"],
    ]
    assert (part.classes, part.channel_names) == (("a", "b"), ("u", "v"))
    assert len(data.take([])) == 0


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"y": ["a"]}, "2 cases"),
        ({"y": ["a", "c"], "classes": ("a", "b")}, "'c' is not among"),
        ({"classes": ("a", "a")}, "twice"),
        ({"channel_names": ("u", "v")}, "1 channels"),
        ({"X": np.ones(3)}, "X must be"),
        ({"X": [np.ones((1, 3)), np.ones((2, 3))]}, "case 1"),
    ],
)
def test_an_inconsistent_dataset_is_refused(fields, cause):
    with pytest.raises(MtscError, match=cause):
        Dataset(**{"X": np.ones((2, 3))} | fields)


def test_the_fingerprint_follows_the_content_and_not_the_storage():
    X = np.array([[[0.0, np.nan], [1, 2]], [[3, 4], [5, 6]]])
    other_bits = X.copy()
    other_bits[0, 0] *= -1
    same = [X, list(X), np.asfortranarray(X), X.astype(np.float32), other_bits]
    assert len({Dataset(values, ["a", "b"]).fingerprint for values in same}) == 1
    different = [
        Dataset(X),
        Dataset(X, ["a", "b"]),
        Dataset(X, ["b", "a"]),
        Dataset(X, ["a", "b"], ("b", "a")),
        Dataset(np.nextafter(X, 9), ["a", "b"]),
        Dataset(X.reshape(2, 1, 4), ["a", "b"]),
        Dataset(np.split(X.reshape(1, 8), [3], axis=1), ["a", "b"]),
    ]
    assert len({data.fingerprint for data in different}) == len(different)


@pytest.mark.parametrize(
    ("train", "test", "classes", "y_test"),
    [
        ("b a", "a b", "b a", "a b"),
        ("b a", "c a", "b a c", "c a"),
        ("2 1", "1.0 2.0", "2 1", "1 2"),
        ("1 10", "1 2 10", "1 2 10", "1 2 10"),
        ("1 2", "1 1.0", "1 1.0 2", "1 1.0"),
    ],
)
def test_headers_that_differ_are_reconciled(train, test, classes, y_test):
    problem = Problem("P", cases(train.split(), train.split()), cases(test.split(), test.split()))
    assert problem.train.classes == problem.test.classes == tuple(classes.split())
    assert problem.test.y.tolist() == y_test.split()


def test_splits_of_different_lengths_can_be_resampled():
    problem = Problem(
        "P", cases("aabb", ids=list("ABCD")), cases("aabb", shape=(2, 5), ids=list("WXYZ"))
    )
    train, _ = pickle.loads(pickle.dumps(problem)).resample(1)
    assert set(train.lengths) == {3, 5}
    assert train.lengths.tolist() == [3 if name < "E" else 5 for name in train.ids]


def test_named_channels_are_matched_by_name():
    train, test = cases("ab", channel_names="uv"), cases("ab", channel_names="vu")
    assert np.array_equal(Problem("P", train, test).test.X, test.X[:, ::-1])


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        (cases("ab", shape=(3, 3)), "TRAIN has 2 channels and TEST has 3"),
        (cases("ab", channel_names="uw"), "TRAIN has the channels"),
        (cases("AB"), "share no class"),
        (Dataset(np.ones((1, 2, 3))), "labelled"),
    ],
)
def test_splits_that_do_not_belong_together_are_refused(test, cause):
    with pytest.raises(MtscError, match=f"P: .*{cause}"):
        Problem("P", cases("ab", channel_names="uv"), test)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for stem in ("data/Toy/Toy_", "data/Toy/ToyDimension1_", "data/Loose_", "Own/"):
        write_ts(cases("ab"), tmp_path / f"{stem}TRAIN.ts")
        write_ts(cases("aba"), tmp_path / f"{stem}test.ts")
    for split in ("TRAIN", "TEST"):
        (tmp_path / f"data/Toy/Toy_{split}.tsv").write_text("1\t2\n")
    write_ts(cases("ab"), tmp_path / "Half_TRAIN.ts")
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    ("given", "data_dir", "name", "n_test"),
    [
        ("Toy", "data", "Toy", 3),
        ("toy", "data", "Toy", 3),
        ("Toy", "data/Toy", "Toy", 3),
        ("Loose", "data", "Loose", 3),
        ("data/Toy/", None, "Toy", 3),
        ("data/Toy/Toy", None, "Toy", 3),
        ("data/Toy/Toy_test.ts", None, "Toy", 3),
        ("data/Toy/Toy_TRAIN.tsv", None, "Toy", 1),
        ("Own", "data", "Own", 3),
    ],
)
def test_ways_to_name_a_problem(given, data_dir, name, n_test):
    problem = load_problem(given, data_dir)
    assert (problem.name, len(problem.test)) == (name, n_test)


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    ("given", "data_dir", "advice"),
    [
        ("Toys", "data", "Did you mean Toy"),
        ("data/Toys", None, "Did you mean Toy"),
        ("BasicMotion", None, "Did you mean BasicMotions"),
        ("ERing", "data", "Leave the data folder out"),
        ("Toy", "absent", "folder absent does not exist"),
        ("Half_TRAIN.ts", None, "Half_TRAIN and Half_TEST"),
    ],
)
def test_a_missing_problem_gets_advice(given, data_dir, advice):
    with pytest.raises(MtscError, match=advice):
        load_problem(given, data_dir)
