"""InceptionTime (Ismail Fawaz et al., 2020)."""

from typing import Any

import torch
from torch import Tensor

from mtsc_deep.layers import RELU, Layers
from mtsc_deep.network import PooledNetwork
from mtsc_deep.pooled import PooledClassifier
from mtsc_deep.training import Recipe
from mtsc_host.parameters import check_int

N_BLOCKS, MODULES_PER_BLOCK = 2, 3
LENGTHS, WIDTH = (40, 20, 10), 32
MOST_NETWORKS = 100


class Inception(PooledNetwork):
    values_per_point = 3200

    def activations(self, layers: Layers, x: Tensor) -> Tensor:
        for block in range(N_BLOCKS):
            block_input = x
            for module in range(MODULES_PER_BLOCK):
                x = layers.stage(_module, layers, f"block{block}.module{module}", x)
            x = layers.stage(_add_shortcut, layers, f"block{block}.shortcut", block_input, x)
        return x


def _module(layers: Layers, name: str, x: Tensor) -> Tensor:
    narrow = x if x.shape[-1] == 1 else layers.convolve(f"{name}.bottleneck", x, (1,), WIDTH)
    convolved = layers.convolve(name, narrow, LENGTHS, WIDTH)
    pooled = layers.convolve(f"{name}.pooled", layers.max_pool(x), (1,), WIDTH)
    return layers.normalise(name, torch.cat([convolved, pooled], dim=-1))


def _add_shortcut(layers: Layers, name: str, block_input: Tensor, x: Tensor) -> Tensor:
    return layers.normalise(name, layers.convolve(name, block_input, (1,), x.shape[-1]), RELU, x)


class InceptionTimeClassifier(PooledClassifier):
    """The mean probabilities of `n_networks` networks of six Inception modules."""

    def __init__(
        self,
        n_networks: int = 5,
        n_epochs: int = 1500,
        batch_size: int = 64,
        learning_rate: float = 1e-3,
        per_channel_scale: bool = False,
        device: str = "auto",
        time_limit: float | None = None,
        checkpoint_dir: Any = None,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_networks = n_networks
        self.n_epochs = n_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.per_channel_scale = per_channel_scale
        self.device = device
        self.time_limit = time_limit
        self.checkpoint_dir = checkpoint_dir
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _network(self) -> Inception:
        return Inception(self.n_channels_, len(self.classes_))

    def _recipe(self, n_cases: int) -> Recipe:
        n_networks = check_int("n_networks", self.n_networks, most=MOST_NETWORKS)
        return self._schedule(n_networks, self.batch_size, n_cases)
