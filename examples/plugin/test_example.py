import pytest

from mtsc_host import InputError, Problem, load, run_experiment
from mtsc_host.registry import installed
from mtsc_host.testing import check_classifier
from mtsc_results import find_results, read_results


def test_conformance():
    check_classifier("centroid")


def test_all_three_work_together(tmp_path):
    path = tmp_path / "ramps.jsonl"
    path.write_text(
        '{"label": "up", "channels": [[0, 1]]}\n{"label": "down", "channels": [[1, 0]]}\n'
    )
    run_experiment(["centroid"], [Problem("ramps", load(path), load(path))], tmp_path, resamples=1)
    (file,) = find_results(tmp_path)
    brier = installed().evaluators.load("brier")
    # The wrong class is 4 spreads away, so it gets 1 / (1 + e^4) and the right one loses as much.
    assert brier(read_results(file.path)) == pytest.approx(2 * 0.0179862**2, rel=1e-4)


def test_a_bad_line_is_named(tmp_path):
    path = tmp_path / "bad.jsonl"
    path.write_text('\n{"label": "up"}\n')
    with pytest.raises(InputError, match=r"line 2: .*channels"):
        load(path)
