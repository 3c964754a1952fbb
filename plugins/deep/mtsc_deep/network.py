"""What the training loop needs to know about an architecture."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np
import torch
from torch import Tensor

from mtsc_deep.layers import Layers, Named, Weight
from mtsc_host.arrays import Floats32

A = TypeVar("A", Tensor, Floats32)

#: A step whose activations would take more bytes than this makes them again for the gradient.
ACTIVATION_BUDGET = 2 * 2**30


class Network(ABC):
    """An architecture for a given number of channels and classes. It holds no weights."""

    #: Batch normalisation's.
    epsilon: ClassVar[float]
    #: The values that a step keeps for each time point of each case, unless it recomputes.
    values_per_point: ClassVar[int]
    min_length: ClassVar[int] = 1

    def __init__(self, n_channels: int, n_classes: int) -> None:
        self.n_channels, self.n_classes = n_channels, n_classes

    @abstractmethod
    def logits(self, layers: Layers, x: Tensor, y: Tensor | None = None) -> Tensor:
        """`y` is given for training cases."""

    @abstractmethod
    def bound(self, weight: Weight) -> float:
        """A kernel or a bias starts uniform between this and its negative."""

    def layers(self, weights: Named, device: torch.device, **settings: Any) -> Layers:
        settings.setdefault("compiled", device.type == "cpu")
        return Layers(weights, self.epsilon, **settings)

    def must_recompute(self, n_points: int) -> bool:
        return 4 * self.values_per_point * n_points > ACTIVATION_BUDGET

    @cached_property
    def layout(self) -> dict[str, Weight]:
        """The weights in order of use, found by running the network once."""
        declared: dict[str, Weight] = {}
        x = torch.from_numpy(np.zeros((2, self.min_length, self.n_channels), np.float32))
        self.logits(self.layers({}, x.device, declared=declared), x, x[:, 0, 0].long())
        return declared

    def initial_weights(self, generator: np.random.Generator) -> Floats32:
        """All the weights, end to end."""

        def draw(weight: Weight) -> Any:
            size = math.prod(weight.shape)
            if weight.kind in ("gain", "offset"):
                return np.full(size, weight.kind == "gain")
            return self.bound(weight) * generator.uniform(-1, 1, size)

        return np.concatenate([draw(weight) for weight in self.layout.values()], dtype=np.float32)

    def named(self, flat: A) -> Iterator[tuple[str, A]]:
        """Views of each weight in the last axis of `flat`."""
        start = 0
        for name, weight in self.layout.items():
            stop = start + math.prod(weight.shape)
            yield name, flat[..., start:stop].reshape(*flat.shape[:-1], *weight.shape)
            start = stop


class PooledNetwork(Network):
    """One that ends in a mean over time and a linear layer, with Keras's defaults."""

    epsilon = 1e-3

    @abstractmethod
    def activations(self, layers: Layers, x: Tensor) -> Tensor: ...

    def logits(self, layers: Layers, x: Tensor, y: Tensor | None = None) -> Tensor:
        return layers.dense("output", self.activations(layers, x).mean(dim=1), self.n_classes)

    def class_maps(self, layers: Layers, x: Tensor) -> Tensor:
        return (self.activations(layers, x) @ layers.weights["output.kernel"]).mT

    def bound(self, weight: Weight) -> float:
        """Glorot's, with biases of zero."""
        return 0 if weight.kind == "bias" else math.sqrt(6 / (weight.fan_in + weight.fan_out))
