"""HIVE-COTE 1.0 (Bagnall et al., 2020): classifiers weighted by their training accuracy."""

from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
from joblib import Memory
from sklearn.base import clone

from mtsc_ensemble.plugin import HIVE_COTE_COMPONENTS
from mtsc_host import BaseClassifier, Explanation, MtscError, make_classifier, progress
from mtsc_host.arrays import Cases, Floats, Ints
from mtsc_host.classifiers import split_specs
from mtsc_host.held_out import fit_held_out
from mtsc_host.kit.deadline import Deadline
from mtsc_host.kit.per_channel import accuracy, cawpe_weights, weighted_vote
from mtsc_host.parameters import make_generator


class HiveCoteClassifier(BaseClassifier):
    """Each component votes with its held-out training accuracy to the fourth power.

    `components` are registered names, with any parameters in brackets, or unfitted classifiers.
    `time_limit` is for all of them together. `checkpoint_dir` is a folder that keeps each finished
    component, so that the same fit goes on where it was interrupted.

    After a fit, these are dictionaries by component: `components_`, `accuracies_`, `weights_`, and
    `weights_by_channel_`, which splits the weight of each component that has a model per channel.
    """

    handles_unequal_lengths = True
    held_out_method = "components"

    def __init__(
        self,
        components: Any = HIVE_COTE_COMPONENTS,
        time_limit: float | None = None,
        checkpoint_dir: str | None = None,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.components = components
        self.time_limit = time_limit
        self.checkpoint_dir = checkpoint_dir
        self.random_state = random_state
        self.n_jobs = n_jobs

    @staticmethod
    def combine(
        train_probabilities: Sequence[Floats],
        train_true: Ints,
        test_probabilities: Sequence[Floats],
    ) -> tuple[Floats, Floats]:
        """The ensemble's train and test probabilities, from those of its components."""
        weights = cawpe_weights([accuracy(part, train_true) for part in train_probabilities])
        train = weighted_vote(train_probabilities, weights)
        return train, weighted_vote(test_probabilities, weights)

    def _fit(self, X: Cases, y: Ints) -> None:
        self._fit_held_out(X, y)

    def _fit_held_out(self, X: Cases, y: Ints) -> Floats:
        fits = self._fit_components(X, y)
        self.components_ = {name: model for name, (model, _) in fits.items()}
        self.accuracies_ = {name: accuracy(held_out, y) for name, (_, held_out) in fits.items()}
        weights = cawpe_weights(list(self.accuracies_.values()))
        self.weights_ = dict(zip(fits, weights.tolist(), strict=True))
        self.weights_by_channel_ = {
            name: self.weights_[name] * model.channel_weights_
            for name, model in self.components_.items()
            if hasattr(model, "channel_weights_")
        }
        self.notes_ = {"weights": self.weights_} | {
            name: model.notes_
            for name, model in self.components_.items()
            if getattr(model, "notes_", None)
        }
        return weighted_vote([held_out for _, held_out in fits.values()], weights)

    def _fit_components(self, X: Cases, y: Ints) -> dict[str, tuple[Any, Floats]]:
        deadline, models = Deadline(self.time_limit), self._make_components()
        if not isinstance(self.checkpoint_dir, str | PathLike | None):
            raise MtscError(f"checkpoint_dir must be a folder, not {self.checkpoint_dir!r}")
        fit = Memory(self.checkpoint_dir, verbose=0).cache(_fit_one, ignore=["seconds", "n_jobs"])
        key = (self.time_limit, version("mtsc-ensemble"))
        # Time left unused passes on, so STC, which can use most, is listed first and fitted last.
        # Components that cannot keep a limit go before all others.
        order = sorted(models, key=lambda name: not hasattr(models[name], "time_limit"))[::-1]
        fits = {}
        with progress.task("Components", len(order)) as advance:
            for done, name in enumerate(order):
                advance(0, note=name)
                seconds = deadline.share(1 / (len(order) - done))
                fits[name] = fit(models[name], X, y, self.groups_, key, seconds, self.n_jobs)
                advance()
        return {name: fits[name] for name in models}

    def _make_components(self) -> dict[str, Any]:
        """All of them before any is fitted, so that a missing plugin is named at once."""
        seed = self.random_state
        generator = make_generator(seed)
        # A whole number is passed on as it is: the components then equal those run on their own.
        if not isinstance(seed, Integral | None):
            seed = int(generator.integers(2**31 - 1))
        listed = self.components if isinstance(self.components, list | tuple) else [self.components]
        models: list[tuple[str, Any]] = []
        for item in listed:
            if isinstance(item, str):
                models += [
                    (str(s), make_classifier(s, random_state=seed)) for s in split_specs(item)
                ]
            elif hasattr(item, "predict_proba"):
                models.append((repr(item), _seeded(clone(item), seed)))
            else:
                raise MtscError(f"a component must be a classifier or its name, not {item!r}")
        if not models or len(dict(models)) < len(models):
            raise MtscError("components must list at least one classifier, and none of them twice")
        return dict(models)

    def _predict_proba(self, X: Cases) -> Floats:
        for model in self.components_.values():
            model.n_jobs = self.n_jobs
        votes = (model.predict_proba(X) for model in self.components_.values())
        return weighted_vote(votes, self.weights_.values())

    def explain(self, X: Any) -> Explanation:
        """The weights by component and channel, which are the same for every case."""
        self._prepare(X)
        return Explanation(
            "Weights by component and channel",
            "Each bar is a channel's share of the vote, split by component. A component with no "
            "model per channel is spread evenly.",
            partial(_draw_weights, self.weights_, self.weights_by_channel_, self.n_channels_),
        )


def _seeded(model: Any, seed: int | None) -> Any:
    """A pipeline has seeds only in its steps, and needs one of its own for its folds."""
    model.random_state = seed
    inner = [name for name in model.get_params() if name.endswith("__random_state")]
    return model.set_params(**dict.fromkeys(inner, seed))


def _fit_one(
    model: Any,
    X: Cases,
    y: Ints,
    groups: Ints | None,
    key: object,
    seconds: float | None,
    n_jobs: int | None,
) -> tuple[Any, Floats]:
    """`key` is whatever else must match for a checkpoint to be used."""
    model.n_jobs = n_jobs
    if seconds is not None and hasattr(model, "time_limit"):
        model.time_limit = seconds if model.time_limit is None else min(seconds, model.time_limit)
    return model, fit_held_out(model, X, y, groups)[0]


def _draw_weights(
    weights: dict[str, float], by_channel: dict[str, Floats], n_channels: int, axes: Any
) -> None:
    below = np.zeros(n_channels)
    for name, weight in weights.items():
        shares = by_channel.get(name, np.full(n_channels, weight / n_channels))
        label = f"{name} ({weight:.0%})".replace("$", r"\$")
        axes.bar(np.arange(n_channels), shares, bottom=below, label=label)
        below = below + shares
    axes.locator_params(axis="x", integer=True)
    axes.set(xlabel="Channel", ylabel="Share of the vote")
    axes.legend()
