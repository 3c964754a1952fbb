"""The reference files, as users and the archive save them."""

import csv
import json

import numpy as np
import pytest

from mtsc_host import InputError, load, load_problem
from mtsc_host.data.archive import listings


def expectations(shared, refused):
    listed = json.loads((shared / "inputs" / "expected.json").read_text("utf-8"))
    return {
        shared / "inputs" / name: expected
        for name, expected in listed.items()
        if name.endswith((".ts", ".arff", ".tsv", ".txt")) and ("refuse" in expected) == refused
    }


def test_good_files_give_the_listed_values(shared):
    files = expectations(shared, refused=False)
    assert len(files) >= 30
    for path, expected in files.items():
        data = load(path)
        weighted = sum(
            row * np.nansum(case * np.prod(np.indices(case.shape) + 1, axis=0))
            for row, case in enumerate(data.X, 1)
        )
        found = {
            "n_cases": len(data),
            "n_channels": data.n_channels,
            "n_classes": len(data.classes),
            "lengths": data.lengths.tolist(),
            "labels": None if data.y is None else data.y.tolist(),
            "n_nan": sum(np.isnan(case).sum() for case in data.X),
            "nansum": round(sum(np.nansum(case) for case in data.X), 3),
            "weighted_nansum": round(weighted, 3),
        }
        expected.pop("policy", None)
        assert {key: found[key] for key in expected} == expected, path.name
        assert isinstance(data.X, list) == (len(set(expected["lengths"])) > 1), path.name


def test_bad_files_are_refused_at_the_listed_line(shared):
    files = expectations(shared, refused=True)
    assert len(files) >= 14
    for path, expected in files.items():
        with pytest.raises(InputError, match=f"{path.name}, line {expected['line']}: "):
            load(path)


def test_archive_problems_have_their_listed_shapes(shared):
    with (shared / "data" / "archive_index.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [(row["dataset"], row["sktime_mirror_zip_sha256"]) for row in rows] == [
        (listing.name, listing.sha256) for listing in listings().values()
    ]
    for folder in (shared / "data" / "uea").iterdir():
        problem, listing = load_problem(folder), listings()[folder.name.lower()]
        train, test = problem.train, problem.test
        assert (len(train), len(test)) == (listing.train_size, listing.test_size)
        assert (train.n_channels, len(problem.classes)) == (listing.channels, listing.classes)
        assert max(*train.lengths, *test.lengths) == listing.length


def test_arff_and_ts_of_one_problem_are_the_same_data(shared):
    stem = shared / "data" / "uea" / "BasicMotions" / "BasicMotions_TRAIN"
    assert load(f"{stem}.arff").fingerprint == load(f"{stem}.ts").fingerprint


@pytest.mark.parametrize("name", ["Beef", "CBF", "Coffee", "GunPoint", "SyntheticControl"])
def test_old_ucr_text_equals_loadtxt(shared, name):
    table = np.loadtxt(shared / "data" / "ucr" / name / f"{name}_TRAIN")
    train = load_problem(name, shared / "data" / "ucr").train
    assert np.array_equal(train.X[:, 0], table[:, 1:])
    assert train.y.tolist() == [str(int(label)) for label in table[:, 0]]
