"""Every classifier at a small size, and the frozen models that all later releases must open.

Run this file to freeze a model for each classifier that has none. It never replaces one.
"""

import gzip
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from mtsc_host import Dataset, make_classifier
from mtsc_host.registry import installed
from mtsc_recordings import Model, save_model
from mtsc_recordings.saving.codec import Encoder

FIXTURES = Path(__file__).parent / "fixtures"
#: Any classifier with one of these parameters gets this value.
SMALL = {
    "n_kernels": 84,
    "n_groups": 4,
    "n_trees": 3,
    "n_candidates": 12,
    "n_members": 3,
    "n_shapelets": 8,
    "n_networks": 1,
    "n_epochs": 1,
    "base": "tsf(n_trees=3)",
    "components": "stc(n_candidates=12,n_trees=3),tsf(n_trees=3),cboss(n_candidates=6,n_members=2)",
}
#: These are quick on a few short cases as they are.
AS_THEY_ARE = {"dtw-d", "dtw-i", "dtw-a", "euclidean", "sax-vsm", "muse", "mrseql"}
_LARGE_ARRAY = 2000


def families():
    """The names of each plugin's classifiers, without the Java ones."""
    found, classifiers = {}, installed().classifiers
    for entry in classifiers:
        if not entry.name.endswith(":"):
            found.setdefault(classifiers.plugin(entry.name).name, []).append(entry.name)
    return found


def draw(seed):
    """Three classes that overlap, in unequal lengths, with a gap."""
    generator = np.random.default_rng(seed)
    X = [generator.normal(size=(2, 20 - n % 2)) for n in range(12)]
    for n, case in enumerate(X):
        case[0] += 1.5 * np.sin((1 + n % 3) * np.arange(case.shape[1]) / 3)
    X[0][1, 5] = np.nan
    y = np.resize(["walk", "run", "sit"], 12)
    return Dataset([case.round(3) for case in X], y, tuple(y[:3]), channel_names=("x", "y"))


def small_model(name):
    classifier = make_classifier(name, random_state=0, n_jobs=1)
    sizes = {key: value for key, value in SMALL.items() if key in classifier.get_params(deep=False)}
    assert sizes or name in AS_THEY_ARE, f"give {name} a small size in {Path(__file__).name}"
    data = draw(0)
    return Model.of(classifier.set_params(**sizes).fit(data.X, data.y), data, name)


def freeze(family, name):
    model = small_model(name)
    if family == "mtsc-deep":
        # A network has no small size. Weights that repeat are as good a test, and compress.
        (encoder := Encoder()).encode(model.classifier)
        for array in encoder.arrays:
            if array.size > _LARGE_ARRAY:
                array[...] = np.resize(array.ravel()[:101], array.shape)
    with TemporaryDirectory() as folder:
        save_model(model, path := Path(folder, "model"))
        (FIXTURES / f"{name}.mtsc.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
    X = draw(1).X[1:7]
    expected = {
        "classifier": name,
        "X": [case.tolist() for case in X],
        "probabilities": model.probabilities(X).tolist(),
    }
    (FIXTURES / f"{name}.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    FIXTURES.mkdir(exist_ok=True)
    for family, names in families().items():
        for name in names:
            if not (path := FIXTURES / f"{name}.mtsc.gz").exists():
                freeze(family, name)
                print(f"{path.name}: {path.stat().st_size:,} bytes")
