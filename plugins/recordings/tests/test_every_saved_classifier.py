"""What holds for every installed classifier but the Java ones."""

import gzip
import json
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from mtsc_host.first_party import PLUGINS
from mtsc_recordings import explain, load_model, save_model
from mtsc_recordings.explaining import figures

small = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("small_models.py"))))
FAMILIES = {family: names for family, names in small.families().items() if family in PLUGINS}
NAMES = [name for names in FAMILIES.values() for name in names]
REOPEN = """
import pathlib, sys, numpy
from mtsc_recordings import load_model
folder = pathlib.Path(sys.argv[1])
X = list(numpy.load(folder / "X.npz").values())
for path in folder.glob("*.mtsc"):
    numpy.save(path.with_suffix(".npy"), load_model(path).probabilities(X))
"""


@pytest.fixture(scope="module")
def models():
    return {name: small.small_model(name) for name in NAMES}


@pytest.fixture(scope="module")
def reopened(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    np.savez(folder / "X.npz", *small.draw(1).X)
    for name, model in models.items():
        save_model(model, folder / f"{name}.mtsc")
    subprocess.run([sys.executable, "-c", REOPEN, folder], check=True)
    return folder


@pytest.mark.parametrize("name", NAMES)
def test_a_new_process_gives_identical_probabilities(models, reopened, name):
    expected = models[name].probabilities(small.draw(1).X)
    assert np.array_equal(np.load(reopened / f"{name}.npy"), expected)
    save_model(load_model(reopened / f"{name}.mtsc"), reopened / "again")
    assert (reopened / "again").read_bytes() == (reopened / f"{name}.mtsc").read_bytes()


@pytest.mark.parametrize("name", NAMES)
def test_a_reopened_model_explains_itself(reopened, name):
    model = load_model(reopened / f"{name}.mtsc")
    findings = explain(model, small.draw(1).take([0, 1]), show=["1"], effort=0.01)
    assert findings.map.shape[0] == 2
    assert np.isfinite(findings.map).all()
    assert (findings.view is not None) == hasattr(model.classifier, "explain")
    if findings.view:
        with figures.styled():
            assert figures.family_view(findings.view, 5).startswith("data:image/svg")


@pytest.mark.parametrize("path", sorted(small.FIXTURES.glob("*.json")), ids=lambda path: path.stem)
def test_a_frozen_model_opens_and_predicts_as_it_did(path, tmp_path):
    expected = json.loads(path.read_text())
    (tmp_path / "model").write_bytes(gzip.decompress(path.with_suffix(".mtsc.gz").read_bytes()))
    model = load_model(tmp_path / "model")
    assert (model.name, model.classes) == (expected["classifier"], ("walk", "run", "sit"))
    assert model.reading.channels == ["x", "y"]
    found = model.probabilities([np.array(case) for case in expected["X"]])
    # Another CPU may round float32 sums differently.
    np.testing.assert_allclose(found, expected["probabilities"], atol=1e-3)


def test_every_classifier_has_a_frozen_model(require):
    lacking = [name for name in NAMES if not (small.FIXTURES / f"{name}.json").exists()]
    require(
        not lacking, f"frozen models of {lacking}: python plugins/recordings/tests/small_models.py"
    )
