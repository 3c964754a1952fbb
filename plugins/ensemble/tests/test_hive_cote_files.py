import shutil

import numpy as np
import pytest
from click.testing import CliRunner

from mtsc_ensemble import HiveCoteClassifier, combine_files
from mtsc_host import MtscError
from mtsc_host.cli.main import main
from mtsc_results import read_results, results_path

BY_CHANNEL = ["TSF", "RISE", "cBOSS", "STC"]
WHOLE = [f"{name}_I" for name in BY_CHANNEL]
RUNS = [("ERing", 0), ("ERing", 1), ("ERing", 2), ("BasicMotions", 0)]


@pytest.fixture
def java(shared):
    return shared / "tsml-reference/results"


def recorded(root, name, problem, split, resample):
    return read_results(root / name / "Predictions" / problem / f"{split}Fold{resample}.csv")


@pytest.fixture
def copied(java, tmp_path):
    for name in BY_CHANNEL:
        shutil.copytree(java / name, tmp_path / name, copy_function=shutil.copyfile)
    for folder in tmp_path.glob("**/"):
        folder.chmod(0o755)
    return tmp_path


@pytest.mark.parametrize("components", [BY_CHANNEL, WHOLE])
@pytest.mark.parametrize(("problem", "resample"), RUNS)
def test_javas_files_give_javas_probabilities(java, components, problem, resample):
    for ours in combine_files(java, problem, resample, components):
        theirs = recorded(java, "HIVE-COTE_I", problem, ours.split, resample)
        np.testing.assert_allclose(ours.probabilities, theirs.probabilities, rtol=0, atol=1e-6)
        np.testing.assert_array_equal(ours.predicted, theirs.predicted)


def test_the_runners_rule_is_javas_too(java):
    trains, tests = (
        [recorded(java, name, "ERing", split, 1) for name in [*WHOLE, "HIVE-COTE_I"]]
        for split in ("train", "test")
    )
    *train, java_train = (part.probabilities for part in trains)
    *test, java_test = (part.probabilities for part in tests)
    ours = HiveCoteClassifier.combine(train, trains[0].true, test)
    np.testing.assert_allclose(np.vstack(ours), np.vstack([java_train, java_test]), atol=1e-6)


def test_the_command_writes_the_ensemble_and_replaces_nothing_unasked(java, copied):
    def combine(*options):
        return CliRunner().invoke(main, ["combine", str(copied), *BY_CHANNEL, *options])

    done = combine()
    assert done.exit_code == 0, done.output
    ours = read_results(results_path(copied, "hive-cote", "ERing", "test", 2))
    assert ours.accuracy == recorded(java, "HIVE-COTE_I", "ERing", "test", 2).accuracy
    assert list(ours.notes["weights"]) == BY_CHANNEL
    assert "exists" in combine().stderr
    assert "no component has" in combine("--name", "tsf", "--overwrite").stderr

    (copied / "RISE/Predictions/ERingDimension4/trainFold1.csv").unlink()
    (copied / "TSF/Predictions/ERingDimension1/testFold2.csv").write_text("cut off")
    partly = combine("--overwrite")
    assert partly.exit_code == 1
    assert "no train file for RISE on ERingDimension4, resample 1" in partly.stderr
    assert "2 of 4 could not be combined" in partly.stderr


def test_a_component_that_lacks_its_last_channel_is_refused(copied):
    shutil.rmtree(copied / "STC/Predictions/ERingDimension4")
    with pytest.raises(MtscError, match="STC on ERingDimension4"):
        combine_files(copied, "ERing", 0, BY_CHANNEL)


def test_files_of_other_cases_are_refused(copied):
    folder = copied / "STC/Predictions/ERingDimension2"
    shutil.copyfile(folder / "testFold1.csv", folder / "testFold0.csv")
    with pytest.raises(MtscError, match="STC on channel 2 cannot be combined on ERing"):
        combine_files(copied, "ERing", 0, BY_CHANNEL)


def test_a_missing_component_is_named(java):
    with pytest.raises(MtscError, match=r"no results for stc, tsf, rise, cboss; it has CIF, "):
        combine_files(java, "ERing")
