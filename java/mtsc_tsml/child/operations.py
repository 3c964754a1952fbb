"""What the parent can ask of Java. Models stay here, under numbers that the parent chooses."""

import re
from contextlib import suppress
from typing import Any

import jpype
import numpy as np
from jpype import JClass, JDouble

from mtsc_host.arrays import Floats
from mtsc_host.errors import MtscError
from mtsc_host.wording import did_you_mean
from mtsc_tsml.child import setters
from mtsc_tsml.child.startup import find_class, java_version, start_java
from mtsc_tsml.errors import missing_class
from mtsc_tsml.names import KNOWN

_MOST_FRAMES = 8
_TSML_LIST = "experiments.ClassifierLists"


class _Java:
    def __init__(self) -> None:
        self.models: dict[int, Any] = {}

    def start(self, classpath: tuple[str, ...], heap: str | None) -> None:
        self.adapter = start_java(classpath, heap)
        # JPype studies each class on first meeting it, which should not count as a fit's time.
        self._instances(np.zeros((1, 1, 1)), np.zeros(1), 2, True)

    def create(
        self, number: int, name: str, seed: int, arguments: Any, parameters: dict[str, Any]
    ) -> tuple[str, bool]:
        """Return the class's name, and whether it says that it takes relational cases."""
        if name in KNOWN or "." in name or _exists(name):
            model = setters.construct(KNOWN[name].java_class if name in KNOWN else name, arguments)
        else:
            model = _from_tsml_list(name, seed, arguments)
        if not isinstance(model, JClass("weka.classifiers.Classifier")):
            raise MtscError(f"{name} is not a Weka classifier")
        # Weka's setOptions resets whatever it is not given, so it goes first.
        if options := parameters.pop("options", None):
            split = JClass("weka.core.Utils").splitOptions
            setters.apply(
                model, "options", list(split(options)) if type(options) is str else options
            )
        if hasattr(model, "setSeed"):
            setters.apply(model, "seed", seed)
        if "train_time_limit" in parameters and not hasattr(model, "setTrainTimeLimit"):
            raise MtscError(f"{name} takes no time_limit. To stop it when it is late, set timeout.")
        for parameter, value in parameters.items():
            setters.apply(model, parameter, value)
        self.models[number] = model
        return model.getClass().getName(), _takes_relational(model)

    def fit(self, number: int, *data: Any) -> None:
        self.models[number].buildClassifier(self._instances(*data))

    def predict(self, number: int, *data: Any) -> Floats:
        return np.array(self.adapter.distributions(self.models[number], self._instances(*data)))

    def held_out(self, number: int) -> Floats:
        return np.array(self.models[number].getTrainResults().getProbabilityDistributionsAsArray())

    def notes(self, number: int) -> dict[str, Any]:
        model = self.models[number]
        notes = {"java_class": model.getClass().getName(), "java_version": java_version()}
        if isinstance(threshold := getattr(model, "threshold", None), float):
            notes["threshold"] = float(threshold)
        return notes

    def save(self, number: int, *data: Any) -> bytes | None:
        """None unless a copy predicts the same: DrCIF and cBOSS, for two, leave parts out."""
        try:
            saved = self.adapter.serialise(self.models[number])
            copied = self.adapter.distributions(
                self.adapter.deserialise(saved), self._instances(*data)
            )
        except jpype.JException:
            return None
        return bytes(saved) if np.allclose(copied, self.predict(number, *data)) else None

    def load(self, number: int, saved: bytes) -> None:
        self.models[number] = self.adapter.deserialise(saved)

    def _instances(self, X: Floats, labels: Floats, n_classes: int, relational: bool) -> Any:
        values, labels = JDouble[:](X.ravel()), JDouble[:](labels)
        return self.adapter.instances(values, X.shape[1], labels, n_classes, relational)


_java = _Java()


def carry_out(operation: str, arguments: Any, released: list[int]) -> tuple[Any, str | None]:
    """The answer, and what went wrong instead."""
    for number in released:
        _java.models.pop(number, None)
    try:
        return getattr(_java, operation)(*arguments), None
    except MtscError as error:
        return None, str(error)
    except jpype.JException as error:
        return None, _explain(error)


def _exists(java_class: str) -> bool:
    try:
        find_class(java_class)
    except JClass("java.lang.ClassNotFoundException"):
        return False
    return True


def _takes_relational(model: Any) -> bool:
    kinds = JClass("weka.core.Capabilities$Capability")
    try:
        capabilities = model.getCapabilities()
    except JClass("java.lang.UnsupportedOperationException"):  # As SAXVSM does.
        return False
    # Weka's default claims every kind, text too. Such a class would learn from row numbers.
    if capabilities is None or capabilities.handles(kinds.STRING_ATTRIBUTES):
        return False
    return bool(capabilities.handles(kinds.RELATIONAL_ATTRIBUTES))


def _from_tsml_list(name: str, seed: int, arguments: Any) -> Any:
    if arguments:
        raise MtscError(f"arguments go to a constructor, so give the full class name of {name}")
    if _exists(_TSML_LIST):
        with suppress(JClass("java.lang.UnsupportedOperationException")):
            return JClass(find_class(_TSML_LIST)).setClassifierClassic(name, seed)
    near = did_you_mean(name, KNOWN, most=1).replace("mean ", "mean tsml:")
    advice = near or "Give its full class name."
    raise MtscError(f"there is no Java classifier {name!r} on the classpath. {advice}")


def _explain(error: Any) -> str:
    while error.getCause() is not None:
        error = error.getCause()
    missing = r"java\.lang\.(?:ClassNotFoundException|NoClassDefFoundError): (\S+)"
    if named := re.fullmatch(missing, error.toString()):
        return missing_class(named[1])
    for frame in error.getStackTrace()[:_MOST_FRAMES]:
        JClass("java.lang.System").err.println(f"\tat {frame}")
    return f"Java threw {error.toString()}"
