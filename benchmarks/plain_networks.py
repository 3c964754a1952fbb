"""The three networks as a user would write them in PyTorch, with a plain eager training loop.

Everything is at torch's defaults, which on a GPU include TF32 convolutions.
"""

import time

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mtsc_host.arrays import Array


def _unit(n_in: int, width: int, length: int, padding: str = "same") -> nn.Module:
    return nn.Sequential(nn.Conv1d(n_in, width, length, padding=padding), nn.BatchNorm1d(width))


class Residual(nn.Module):
    def __init__(self, inner: list[nn.Module], shortcut: nn.Module) -> None:
        super().__init__()
        self.inner, self.shortcut = nn.Sequential(*inner), shortcut

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(self.inner(x) + self.shortcut(x))


class Pooled(nn.Module):
    def __init__(self, blocks: list[Residual], n_classes: int) -> None:
        super().__init__()
        self.blocks, self.output = nn.Sequential(*blocks), nn.Linear(128, n_classes)

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        return torch.as_tensor(self.output(self.blocks(x).mean(dim=2)))


def resnet(n_channels: int, n_classes: int) -> nn.Module:
    def block(n_in: int, width: int) -> Residual:
        first, second, third = _unit(n_in, width, 8), _unit(width, width, 5), _unit(width, width, 3)
        shortcut = nn.BatchNorm1d(width) if n_in == 128 else _unit(n_in, width, 1)
        return Residual([first, nn.ReLU(), second, nn.ReLU(), third], shortcut)

    return Pooled([block(n_channels, 64), block(64, 128), block(128, 128)], n_classes)


class InceptionModule(nn.Module):
    def __init__(self, n_in: int) -> None:
        super().__init__()
        self.narrow = nn.Conv1d(n_in, 32, 1, bias=False)
        self.wide = nn.ModuleList(
            nn.Conv1d(32, 32, length, padding="same", bias=False) for length in (40, 20, 10)
        )
        self.pooled = nn.Sequential(nn.MaxPool1d(3, 1, 1), nn.Conv1d(n_in, 32, 1, bias=False))
        self.normalise = nn.BatchNorm1d(128)

    def forward(self, x: Tensor) -> Tensor:
        narrow = self.narrow(x)
        parts = [*(convolve(narrow) for convolve in self.wide), self.pooled(x)]
        return functional.relu(self.normalise(torch.cat(parts, dim=1)))


def inceptiontime(n_channels: int, n_classes: int) -> nn.Module:
    def block(n_in: int) -> Residual:
        return Residual([InceptionModule(width) for width in (n_in, 128, 128)], _unit(n_in, 128, 1))

    return Pooled([block(n_channels), block(128)], n_classes)


class TapNet(nn.Module):
    def __init__(self, n_channels: int, n_classes: int) -> None:
        super().__init__()
        size, leaky = max(1, 2 * n_channels // 3), nn.LeakyReLU()
        self.groups = nn.Buffer(torch.rand(3, n_channels).argsort()[:, :size])
        self.first = nn.ModuleList(nn.Conv1d(size, 256, 8) for _ in self.groups)
        later = _unit(256, 256, 5, "valid"), leaky, _unit(256, 128, 3, "valid"), leaky
        self.shared = nn.Sequential(nn.BatchNorm1d(256), leaky, *later)
        self.lstm = nn.LSTM(n_channels, 128, batch_first=True)
        self.embed = nn.Sequential(
            nn.Linear(512, 500), nn.BatchNorm1d(500), leaky, nn.Linear(500, 300)
        )
        self.attention = nn.ModuleList(
            nn.Sequential(nn.Linear(300, 128), nn.Tanh(), nn.Linear(128, 1))
            for _ in range(n_classes)
        )

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        features = [
            self.shared(first(x[:, channels])).mean(dim=2)
            for first, channels in zip(self.first, self.groups, strict=True)
        ]
        embeddings = self.embed(torch.cat([*features, self.lstm(x.mT)[0].mean(dim=1)], dim=1))
        scores = [
            score(embeddings)[:, 0].masked_fill(y != label, -torch.inf)
            for label, score in enumerate(self.attention)
        ]
        prototypes = torch.stack(scores).softmax(dim=1) @ embeddings
        return torch.as_tensor(-(embeddings[:, None] - prototypes).square().sum(dim=-1))


def epoch_ends(
    name: str, X: Array, y: Array, batch_size: int, epochs: int, device: str
) -> list[float]:
    """The clock at the end of each epoch of one network, with the data already on the device."""
    classes, codes = np.unique(y, return_inverse=True)
    cases, labels = torch.tensor(X, device=device).float(), torch.tensor(codes, device=device)
    build = {"resnet": resnet, "inceptiontime": inceptiontime}.get(name, TapNet)
    network = build(X.shape[1], len(classes)).to(device)
    optimiser, ends = torch.optim.Adam(network.parameters()), []
    for _ in range(epochs):
        total = cases.new_zeros(())
        for batch in torch.split(torch.randperm(len(X), device=device), batch_size):
            optimiser.zero_grad()
            loss = functional.cross_entropy(network(cases[batch], labels[batch]), labels[batch])
            torch.autograd.backward(loss)
            optimiser.step()
            total += loss.detach()
        total.item()  # A schedule needs the epoch's loss, and reading it waits for a GPU.
        ends.append(time.perf_counter())
    return ends
