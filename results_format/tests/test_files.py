import csv
import pickle
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mtsc_results import NewerFormatError, Results, ResultsError, read_results, write_results
from mtsc_results.grid import parse_grid

VERSION_1 = Path(__file__).parent / "fixtures" / "version1.csv"
EXAMPLE = Results(
    classifier="rocket",
    dataset="Gestures",
    split="test",
    resample=3,
    true=np.array([0, 2]),
    predicted=np.array([0, 1]),
    probabilities=np.array([[0.75, 0.125, 0.125], [0, 0.625, 0.375]]),
    classes=("wave", "Circle", "up,down"),
    scheme="tsml",
    fingerprint="0123abcd",
    parameters={"n_kernels": 500, "random_state": 3},
    notes={"alpha": 0.1},
    versions={"mtsc-host": "0.1.0"},
    fit_seconds=1.5,
    predict_seconds=0.25,
    peak_memory_bytes=2048,
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("results") / "testResample3.csv"


def assert_same(found, expected):
    np.testing.assert_equal(asdict(found), asdict(expected))


def test_version_1_opens_whole():
    assert_same(read_results(VERSION_1), EXAMPLE)


def test_the_writer_follows_the_specification(path):
    write_results(EXAMPLE, path)
    assert path.read_bytes() == VERSION_1.read_bytes()


@given(st.text())
@example("a,b\nc\r\u2028")
@example('=1+1,=2;@x,"-3')
@example("mtsc-results 9 {}")
@example("x,mtsc-results 9 ")
@example("maxBuildTime")
def test_any_text_survives_and_stays_text(path, text):
    results = replace(
        EXAMPLE,
        classifier=text,
        dataset=text,
        classes=(text, "b", text + "c"),
        parameters={text: [text, -1, None]},
        notes={text: text},
        held_out_method=text,
        held_out_seconds=2.0,
    )
    write_results(results, path)
    assert_same(read_results(path), results)

    lines = path.read_text("ascii").splitlines()
    assert len(lines) == 5
    assert lines[0].split(",")[2:6] == ["test", "3", "NANOSECONDS", "PREDICTIONS"]
    assert "BuildTime" not in lines[1]
    assert len(lines[2].split(",")) == 9
    for delimiter in ",;":
        cells = [cell for row in csv.reader(lines[:2], delimiter=delimiter) for cell in row]
        assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)


@given(st.integers(1, 30), st.integers(1, 120), st.sampled_from([0, 1, 8, 500]), st.integers(0))
def test_numbers_survive_and_equal_a_naive_reading(path, n_cases, n_classes, votes, seed):
    rng = np.random.default_rng(seed)
    probabilities = rng.dirichlet(np.full(n_classes, 0.2), n_cases)
    if votes:
        probabilities = rng.multinomial(votes, probabilities) / votes
    true, predicted = rng.integers(n_classes, size=(2, n_cases))
    changes = {"true": true, "predicted": predicted, "probabilities": probabilities}
    write_results(replace(EXAMPLE, classes=None, **changes), path)

    found = read_results(path)
    body = path.read_bytes().split(b"\n", 3)[3]
    naive = [[float(field) for field in line.split(b",")[3:]] for line in body.splitlines()]
    assert parse_grid(body, 0, n_classes) is not None
    assert found.probabilities.tolist() == naive
    np.testing.assert_allclose(found.probabilities, probabilities, rtol=0, atol=7e-16)
    np.testing.assert_equal([found.true, found.predicted], [true, predicted])


@pytest.mark.parametrize("n_cases", [1, 3])
def test_a_file_cut_anywhere_is_refused(path, n_cases):
    # All correct, with a negligible last column: neither the accuracy nor the sum shows the cut.
    zeros = np.zeros(n_cases, dtype=int)
    probabilities = np.tile([0.999999, 0, 0.000001], (n_cases, 1))
    write_results(replace(EXAMPLE, true=zeros, predicted=zeros, probabilities=probabilities), path)
    whole = path.read_bytes()
    for length in range(len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(ResultsError):
            read_results(path)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.rstrip(),
        lambda text: text + b"\n,,,,,\n",
        lambda text: text.replace(b"\n0,0,,", b"\n \n0, 0, , "),
        lambda text: text.replace(b"0.750", b"7.5e-1").replace(b"0.000", b"0"),
        lambda text: text.replace(b'"cases"', b'"added later": 1, "cases"'),
    ],
)
def test_harmless_changes_give_the_same_results(path, resave):
    path.write_bytes(resave(VERSION_1.read_bytes()))
    assert_same(read_results(path), EXAMPLE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rocket,test", "rocket;test", "line 1: a results file starts with"),
        ("test,3", "test,x", "line 1: 'x' is not a resample"),
        ("NANOSECONDS", "TICKS", "line 1: 'TICKS' is not a unit"),
        ("results 1", "results one", "line 1: the format version"),
        ('"cases": 2', '"cases": "2"', "line 1: the entry 'cases'"),
        ('"wave", ', "", "line 1: 2 class labels for 3"),
        ('{"n_kernels"', '"{""n_kernels""', "line 2: the JSON object is damaged"),
        ("0.5,15", "0.6,15", "line 3: the accuracy is 0.6"),
        ("0.5,15", "nan,15", "line 3: the accuracy is nan"),
        ("2048,3", "2048,2", "line 4: expected 2 probabilities, found 3"),
        ("2048,3", "2048,1e15", "line 4: expected 1000000000000000 probabilities"),
        ("2,1,,", "3,1,,", "line 5: 3 is not a class number"),
        ("2,1,,", "\n\n3,1,,", "line 7: 3 is not a class number"),
        ("0.5,15", "half,15", "line 3: expected the accuracy and the times, found 'half,"),
        ("2,1,,", "1.5,1,,", "line 5: 1.5 is not a class number"),
        ("0.625", "0.62x", "line 5: expected true class"),
        ("0.625", "nan", "line 5: nan is not a probability"),
        ("0.625", "0.525", "line 5: the probabilities add up to 0.9"),
        ("2,1,,0.000,0.625,0.375\n", "", "should hold 2 cases but has 1"),
    ],
)
def test_damage_is_named(path, old, new, message):
    path.write_text(VERSION_1.read_text().replace(old, new))
    with pytest.raises(ResultsError, match=message) as caught:
        read_results(path)
    assert str(pickle.loads(pickle.dumps(caught.value))).startswith(str(path))


@given(st.lists(st.tuples(st.integers(0, 430), st.integers(0, 3), st.binary(max_size=3))))
def test_random_damage_is_refused_or_leaves_valid_results(path, edits):
    text = bytearray(VERSION_1.read_bytes())
    for start, length, new in edits:
        text[start : start + length] = new
    path.write_bytes(text)
    with suppress(ResultsError):
        results = read_results(path)
        results.check()
        assert len(results.true) == 2


def test_a_later_version_is_told_from_damage(path):
    path.write_text(VERSION_1.read_text().replace("results 1 {", "results 2 ["))
    with pytest.raises(NewerFormatError, match="version 2"):
        read_results(path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"split": "validation"}, "no split"),
        ({"true": np.array([0])}, "each case needs"),
        ({"classes": ("a",)}, "1 class labels"),
        ({"predicted": np.array([0, -1])}, "case 2: -1 is not a class"),
        ({"probabilities": np.full((2, 3), np.nan)}, "nan is not a probability"),
    ],
)
def test_impossible_results_replace_nothing(path, changes, message):
    write_results(EXAMPLE, path)
    with pytest.raises(ValueError, match=message):
        write_results(replace(EXAMPLE, **changes), path)
    assert_same(read_results(path), EXAMPLE)


def test_a_full_disk_keeps_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def write_half(self, data):
        self.write_text(data[:50].decode())
        raise OSError("No space left on device")

    write_results(EXAMPLE, tmp_path / "a.csv")
    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(OSError, match="No space"):
        write_results(replace(EXAMPLE, resample=9), tmp_path / "a.csv")
    assert [file.name for file in tmp_path.iterdir()] == ["a.csv"]
    assert_same(read_results(tmp_path / "a.csv"), EXAMPLE)


def test_a_killed_writers_draft_is_swept_away(tmp_path):
    (tmp_path / ".a.csv.draft-1").touch()
    (tmp_path / ".b.csv.draft-1").touch()
    write_results(EXAMPLE, tmp_path / "a.csv")
    assert sorted(file.name for file in tmp_path.iterdir()) == [".b.csv.draft-1", "a.csv"]
