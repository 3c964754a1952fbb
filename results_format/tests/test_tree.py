from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtsc_results import find_results, folder_name, results_path


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        ("rocket(n_kernels=500,mode='a')", "rocket(n_kernels=500,mode='a')"),
        ("Größe", "Größe"),
        ("tsml:DTW_D", "tsml%3ADTW_D"),
        ("../x", "%2E.%2Fx"),
        ("..", "%2E%2E"),
        ("nul.txt", "%6Eul.txt"),
        ("control", "control"),
        ("a%3A", "a%253A"),
    ],
)
def test_folder_names(name, folder):
    assert folder_name(name) == folder


@given(st.text(min_size=1, max_size=20))
def test_folder_names_are_safe_and_reversible(name):
    folder = folder_name(name)
    assert unquote(folder) == name
    assert not set(folder) & set('<>:"/\\|?*\0\n')
    assert folder == folder.strip(". ")


def test_long_names_stay_apart():
    first, second = (folder_name("é" * 300 + ending) for ending in "ab")
    assert first != second
    assert len(first.encode()) <= 120


def test_finding(tmp_path):
    folder = results_path(tmp_path, "tsml:CIF", "A/B", "test", 0).parent
    folder.mkdir(parents=True)
    wanted = ["testFold1.csv", "testResample2.csv", "testResample10.csv", "trainFold1.csv"]
    for name in [*wanted, "testFold2.csv", ".testResample3.csv.draft-1", "notes.csv"]:
        (folder / name).touch()
    (tmp_path / "README").touch()
    (folder.parent / ".DS_Store").touch()

    files = find_results(tmp_path)
    assert [file.path.name for file in files] == wanted
    assert {(file.classifier, file.dataset) for file in files} == {("tsml:CIF", "A/B")}
    assert [file.resample for file in find_results(tmp_path, "test")] == [1, 2, 10]
    assert find_results(folder.parent.parent) == files
