import json

import numpy as np
import pytest
from click.testing import CliRunner

from mtsc_host import Dataset, write_ts
from mtsc_host.cli.main import main

DATA = Dataset([np.array([[1, np.nan, -2.5]]), np.array([[4, np.inf]])], ["b", "b"], ("b", "\x1b"))


@pytest.fixture
def inspect(tmp_path, monkeypatch):
    write_ts(DATA, tmp_path / "Toy" / "Toy_TRAIN.ts")
    write_ts(DATA.take([0]), tmp_path / "Toy" / "Toy_TEST.ts")
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, ["inspect", *arguments])


def test_a_file_as_json(inspect):
    assert json.loads(inspect("Toy/Toy_TRAIN.ts", "--json").stdout) == {
        "n_cases": 2,
        "n_channels": 1,
        "channel_names": None,
        "min_length": 2,
        "max_length": 3,
        "n_missing": 1,
        "n_infinite": 1,
        "min": -2.5,
        "max": 4,
        "n_groups": None,
        "classes": ["b", "\x1b"],
        "class_counts": {"b": 2, "\x1b": 0},
        "fingerprint": DATA.fingerprint,
    }


@pytest.mark.parametrize("arguments", [["Toy"], ["toy", "--data-dir", "."]])
def test_a_problem_as_a_table(inspect, arguments):
    rows = [" ".join(line.split()) for line in inspect(*arguments).stdout.splitlines()]
    assert rows[:5] == ["Toy", "train test", "Cases 2 1", "Channels 1 1", "Length 2 to 3 3"]
    assert rows[-2:] == ["b 2 1", "\\x1b 0 0"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("bad.ts", "bad.ts, line 1: the file is empty"),
        ("x.ts", "no such file"),
        ("Lybras", "Libras"),
    ],
)
def test_a_mistake_is_one_message(inspect, tmp_path, name, cause):
    (tmp_path / "bad.ts").touch()
    result = inspect(name)
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr
