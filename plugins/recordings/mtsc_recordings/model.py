"""A fitted classifier, with all that is needed to use it on new files."""

import logging
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from mtsc_host import BaseClassifier, Dataset, MtscError, load, series
from mtsc_host.arrays import Cases, Floats, Labels
from mtsc_host.classifiers import ClassifierSpec
from mtsc_host.data import loading
from mtsc_host.registry import installed
from mtsc_recordings import plugin
from mtsc_recordings.reading.names import plain
from mtsc_recordings.reading.recordings import Reading, Recordings, ids_of, listed

_PROFILE_LENGTH = 256
#: Interpolation from another rate can leave a recording this much too long or short.
_LENGTH_SLACK = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """`fit` and `load_model` return one. `Model.of` wraps a classifier fitted by hand."""

    classifier: BaseClassifier
    #: The classifier as `-c` spells it.
    name: str
    #: In the training data's order, which is the order of the probabilities.
    classes: tuple[str, ...]
    reading: Reading
    #: Each class's mean recording, which an explanation falls back on for a contrast.
    profiles: Floats
    #: The cross-validation's results, as `mtsc fit --json` prints them.
    report: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, classifier: BaseClassifier, data: Dataset, name: str | None = None) -> "Model":
        """`data` is what `classifier` was fitted on."""
        fitted = tuple(map(str, getattr(classifier, "classes_", ())))
        if data.y is None or set(fitted) != set(data.y.tolist()):
            raise MtscError("the classifier must first be fitted on this data")
        classes = tuple(label for label in data.classes if label in fitted)
        reading = data.reading if isinstance(data, Recordings) else Reading()
        reading = replace(
            reading, channels=(data.channel_names and list(data.channel_names)) or None
        )
        length = min(int(np.median(data.lengths)), _PROFILE_LENGTH)
        means = series.channel_means(data.X)
        some = (series.take(data.X, np.flatnonzero(data.y == label)[:200]) for label in classes)
        profiles = [series.stretch(series.fill_gaps(X, means), length).mean(axis=0) for X in some]
        return cls(classifier, name or _name_of(classifier), classes, reading, np.array(profiles))

    def __repr__(self) -> str:
        return f"<Model: {self.name}, classes {self.classes}>"

    def read(self, data: object, **options: Any) -> Dataset:
        """Load `data` as the training data was loaded, with the channels in the model's order."""
        dataset = as_dataset(data, options, self.reading)
        wanted, given = self.reading.channels, dataset.channel_names
        X = dataset.X
        if wanted and given and list(given) != wanted and not options.get("channels"):
            places = {plain(name): place for place, name in enumerate(given)}
            found = [given.index(n) if n in given else places.get(plain(n)) for n in wanted]
            if None in found:
                missing = [name for name, at in zip(wanted, found, strict=True) if at is None]
                raise MtscError(f"the model needs {listed(missing)}; the data has {listed(given)}")
            order = np.array(found)
            X = [case[order] for case in X] if isinstance(X, list) else X[:, order]
        elif dataset.n_channels != self.profiles.shape[1]:
            raise MtscError(
                f"the model was fitted on {self.profiles.shape[1]} channels, "
                f"and the data has {dataset.n_channels}"
            )
        elif wanted and not given:
            message = "The data names no channels, so they are taken to be %s, in that order."
            logging.getLogger("mtsc").warning(message, listed(wanted))
        names = tuple(wanted) if wanted else given
        return replace(dataset, X=self._at_fitted_length(dataset, X), channel_names=names)

    def probabilities(self, X: Cases) -> Floats:
        """A column per entry of `classes`, for cases that `read` returned."""
        fitted = list(map(str, self.classifier.classes_))
        return self.classifier.predict_proba(X)[:, [fitted.index(name) for name in self.classes]]

    def labels(self, probabilities: Floats) -> Labels:
        """Ties fall as they do in the classifier's own `predict`."""
        order = [self.classes.index(str(name)) for name in self.classifier.classes_]
        labels: Labels = np.array(self.classes)[order][probabilities[:, order].argmax(axis=1)]
        return labels

    def _at_fitted_length(self, data: Dataset, X: Cases) -> Cases:
        length = getattr(self.classifier, "fixed_length_", None)
        if not length or (data.lengths == length).all():
            return X
        interpolated = isinstance(data, Recordings) and data.interpolated
        slack = max(2, _LENGTH_SLACK * length) if interpolated else 0
        if (wrong := np.abs(data.lengths - length) > slack).any():
            case = int(wrong.argmax())
            raise MtscError(
                f"the model was fitted on recordings of {length} samples, and "
                f"{str(ids_of(data)[case])!r} has {data.lengths[case]}. "
                f"To cut a longer recording, give --window {length}"
            )
        return np.array([case[:, np.minimum(np.arange(length), case.shape[1] - 1)] for case in X])


def as_dataset(data: object, options: dict[str, Any], trained: Reading | None = None) -> Dataset:
    """`data` is a dataset or anything that `load` takes. An option that is None is left out."""
    options = {name: value for name, value in options.items() if value is not None}
    if isinstance(data, Dataset):
        if options:
            raise MtscError(f"a Dataset is loaded already, so {listed(list(options))} cannot apply")
        return data
    source = Path(data).expanduser() if isinstance(data, str) else data
    if trained and (not isinstance(source, Path) or source.exists()):
        loader = options.get("format") or loading.choose_loader(source, installed())
        if loader in {entry.name for entry in plugin.mtsc_loaders()}:
            options["trained"] = trained
    return load(source, **options)


def _name_of(classifier: BaseClassifier) -> str:
    kind = type(classifier)
    for entry in installed().classifiers:
        in_package = entry.target.startswith(kind.__module__.partition(".")[0])
        if in_package and entry.load() is kind:
            return str(ClassifierSpec(entry.name))
    return kind.__name__
