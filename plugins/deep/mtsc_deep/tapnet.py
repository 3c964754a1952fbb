"""TapNet (Zhang, Gao, Lin and Lu, 2020), with each case embedded on its own."""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mtsc_deep.classifier import DeepClassifier
from mtsc_deep.layers import Layers, Weight
from mtsc_deep.network import Network
from mtsc_deep.training import Recipe
from mtsc_host.arrays import Ints
from mtsc_host.parameters import check_float, check_int

N_GROUPS = 3
#: Each convolution's length and filters.
CONVOLUTIONS = (8, 256), (5, 256), (3, 128)
LSTM_WIDTH, HIDDEN_WIDTH, EMBEDDING_WIDTH, ATTENTION_WIDTH = 128, 500, 300, 128
LEAKY = 0.01
#: One group's activations for more time points than this are too large to hold, even for a moment.
MOST_POINTS = 900_000
#: Then the cases go through in chunks of about this many points. Smaller ones would come from
#: glibc's heap, where the little that each leaves behind strands a whole block.
CHUNK_POINTS = 2**18
#: The LSTM always takes chunks, since it needs nothing from the other cases.
LSTM_POINTS = 2**17


class TapNet(Network):
    epsilon = 1e-5
    values_per_point = 6000
    min_length = 1 + sum(length - 1 for length, _ in CONVOLUTIONS)

    def __init__(self, n_channels: int, n_classes: int, groups: Ints) -> None:
        super().__init__(n_channels, n_classes)
        # Kept on the device, since a CUDA graph cannot hold a copy from the host.
        self._groups_on = cache(lambda device: torch.tensor(groups, device=device))

    def logits(self, layers: Layers, x: Tensor, y: Tensor | None = None) -> Tensor:
        """Minus the squared distance to each class's prototype."""
        embeddings = self._embed(layers, x)
        if y is None:
            prototypes = layers.statistics["prototypes"]
        else:
            prototypes = layers.statistics["prototypes"] = self._prototypes(layers, embeddings, y)
        return -(embeddings[:, None] - prototypes).square().sum(dim=-1)

    def _embed(self, layers: Layers, x: Tensor) -> Tensor:
        features = []
        for group, channels in enumerate(self._groups_on(x.device)):
            if len(x) * x.shape[1] > MOST_POINTS:
                features.append(_pooled_in_chunks(layers, group, x[..., channels]))
            else:
                features.append(layers.stage(_pooled, layers, group, x[..., channels]))
        recurred = [layers.stage(_recur, layers, chunk) for chunk in _chunks(x, LSTM_POINTS)]
        features.append(torch.cat(recurred))
        hidden = layers.dense("hidden", torch.cat(features, dim=1), HIDDEN_WIDTH)
        return layers.dense("embedding", layers.normalise("hidden", hidden, LEAKY), EMBEDDING_WIDTH)

    def _prototypes(self, layers: Layers, embeddings: Tensor, y: Tensor) -> Tensor:
        """Each class's embeddings, weighted by that class's own attention."""
        scores = []
        for label in range(self.n_classes):
            hidden = layers.dense(f"attention{label}.hidden", embeddings, ATTENTION_WIDTH).tanh()
            score = layers.dense(f"attention{label}.score", hidden, 1)[:, 0]
            scores.append(score.masked_fill(y != label, -torch.inf))
        return torch.stack(scores).softmax(dim=1) @ embeddings

    def bound(self, weight: Weight) -> float:
        """PyTorch's default, for kernels and biases alike."""
        return float(weight.fan_in**-0.5)


def _convolve(layers: Layers, group: int, x: Tensor, depth: int) -> Tensor:
    """The output of convolution `depth`, before it is normalised. Only the first is per group."""
    for index, (length, width) in enumerate(CONVOLUTIONS[: depth + 1]):
        if index:
            x = _activate(layers, group, x, index - 1)
        name, fan_in = f"conv{index}" if index else f"conv0.group{group}", length * x.shape[-1]
        x = layers.convolve(name, x, (length,), width, padded=False)
        layers.cancelled_bias(name, width, fan_in)
    return x


def _activate(layers: Layers, group: int, x: Tensor, depth: int) -> Tensor:
    return layers.normalise(f"conv{depth}", x, LEAKY, use=f".group{group}")


def _pooled(layers: Layers, group: int, x: Tensor) -> Tensor:
    last = len(CONVOLUTIONS) - 1
    return _activate(layers, group, _convolve(layers, group, x, last), last).mean(dim=1)


def _chunks(x: Tensor, n_points: int) -> tuple[Tensor, ...]:
    return torch.split(x, max(1, n_points // x.shape[1]))


def _pooled_in_chunks(layers: Layers, group: int, x: Tensor) -> Tensor:
    """`_pooled` with the whole batch's statistics, and only one chunk's activations in memory.

    Each layer's statistics take a pass of their own, and the gradient flows back through them.
    """

    def moments(chunk: Tensor, depth: int) -> Tensor:
        return layers.moments(_convolve(layers, group, chunk, depth))

    chunks = _chunks(x, CHUNK_POINTS)
    shares = x.new_tensor([len(chunk) / len(x) for chunk in chunks])
    for depth in range(len(CONVOLUTIONS)):
        if (name := f"conv{depth}.group{group}") not in layers.statistics:
            means, variances = torch.stack([layers.stage(moments, c, depth) for c in chunks], dim=1)
            mean = shares @ means
            variance = shares @ (variances + (means - mean).square())
            layers.statistics[name] = torch.stack([mean, variance])
    return torch.cat([layers.stage(_pooled, layers, group, chunk) for chunk in chunks])


def _recur(layers: Layers, x: Tensor) -> Tensor:
    """The mean output of an LSTM that runs through time within each case."""
    gates = 4 * LSTM_WIDTH
    weights = [
        layers.weight("lstm.input_kernel", "kernel", (gates, x.shape[-1]), LSTM_WIDTH),
        layers.weight("lstm.state_kernel", "kernel", (gates, LSTM_WIDTH), LSTM_WIDTH),
        layers.weight("lstm.input_bias", "bias", (gates,), LSTM_WIDTH),
        layers.weight("lstm.state_bias", "bias", (gates,), LSTM_WIDTH),
    ]
    # cuDNN warns unless these lie end to end, from the start of one buffer.
    joined = torch.cat([weight.flatten() for weight in weights])
    parts = torch.split(joined, [weight.numel() for weight in weights])
    start = x.new_zeros(1, len(x), LSTM_WIDTH)
    outputs = torch.lstm(
        x,
        (start, start),
        [part.view_as(weight) for part, weight in zip(parts, weights, strict=True)],
        has_biases=True,
        num_layers=1,
        dropout=0.0,
        train=torch.is_grad_enabled(),
        bidirectional=False,
        batch_first=True,
    )[0]
    return outputs.mean(dim=1)


class TapNetClassifier(DeepClassifier):
    """Trains on all the cases at once, until `n_epochs` or the first rise in the loss."""

    min_length = TapNet.min_length

    def __init__(
        self,
        n_epochs: int = 3000,
        learning_rate: float = 1e-5,
        per_channel_scale: bool = False,
        device: str = "auto",
        time_limit: float | None = None,
        checkpoint_dir: Any = None,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_epochs = n_epochs
        self.learning_rate = learning_rate
        self.per_channel_scale = per_channel_scale
        self.device = device
        self.time_limit = time_limit
        self.checkpoint_dir = checkpoint_dir
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _draw(self, generator: np.random.Generator) -> None:
        size = max(1, 2 * self.n_channels_ // N_GROUPS)
        orders = [generator.permutation(self.n_channels_) for _ in range(N_GROUPS)]
        self.channel_groups_ = np.stack(orders)[:, :size]

    def _network(self) -> TapNet:
        return TapNet(self.n_channels_, len(self.classes_), self.channel_groups_)

    def _recipe(self, n_cases: int) -> Recipe:
        rate = check_float("learning_rate", self.learning_rate)
        return Recipe(
            n_members=1,
            n_epochs=check_int("n_epochs", self.n_epochs),
            batch_size=n_cases,
            rate=rate,
            least_rate=rate,
            adam_epsilon=1e-8,
            weight_decay=1e-3,
            least_gain=1e-9,
        )
