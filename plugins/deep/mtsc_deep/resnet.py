"""ResNet for time series (Wang, Yan and Oates, 2017)."""

from typing import Any

from torch import Tensor

from mtsc_deep.layers import LINEAR, RELU, Layers
from mtsc_deep.network import PooledNetwork
from mtsc_deep.pooled import PooledClassifier
from mtsc_deep.training import Recipe

WIDTHS = 64, 128, 128


class ResNet(PooledNetwork):
    values_per_point = 2800

    def activations(self, layers: Layers, x: Tensor) -> Tensor:
        for index, width in enumerate(WIDTHS):
            widens = index == 0 or width != WIDTHS[index - 1]
            x = layers.stage(_block, layers, f"block{index}", x, width, widens)
        return x


def _block(layers: Layers, name: str, x: Tensor, width: int, widens: bool) -> Tensor:
    def unit(x: Tensor, length: int, slope: float = RELU, shortcut: Tensor | None = None) -> Tensor:
        part = f"{name}.conv{length}"
        convolved = layers.convolve(part, x, (length,), width)
        layers.cancelled_bias(part, width, length * x.shape[-1])
        return layers.normalise(part, convolved, slope, shortcut)

    shortcut = unit(x, 1, LINEAR) if widens else layers.normalise(f"{name}.shortcut", x, LINEAR)
    return unit(unit(unit(x, 8), 5), 3, RELU, shortcut)


class ResNetClassifier(PooledClassifier):
    """Three residual blocks of three convolutions.

    `batch_size=None` is a tenth of the training cases, and at most 16.
    """

    def __init__(
        self,
        n_epochs: int = 1500,
        batch_size: int | None = None,
        learning_rate: float = 1e-3,
        per_channel_scale: bool = False,
        device: str = "auto",
        time_limit: float | None = None,
        checkpoint_dir: Any = None,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_epochs = n_epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.per_channel_scale = per_channel_scale
        self.device = device
        self.time_limit = time_limit
        self.checkpoint_dir = checkpoint_dir
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _network(self) -> ResNet:
        return ResNet(self.n_channels_, len(self.classes_))

    def _recipe(self, n_cases: int) -> Recipe:
        published = max(1, min(n_cases // 10, 16))
        return self._schedule(1, published if self.batch_size is None else self.batch_size, n_cases)
