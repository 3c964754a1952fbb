"""The layers that the networks are written in, on activations of (cases, time, channels).

A network is a function of `Layers`, which holds the weights by name. That lets one definition be
trained, measured or recomputed.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from mtsc_deep.cpu import CHANNEL_STEP, channelwise, convolution

Named = dict[str, Tensor]
#: An activation is the slope that it gives negative values.
RELU, LINEAR = 0.0, 1.0


class Weight(NamedTuple):
    """What is needed to initialise one. `kind` is kernel, bias, gain or offset."""

    kind: str
    shape: tuple[int, ...]
    fan_in: int = 1
    fan_out: int = 1


@dataclass
class Layers:
    weights: Named
    epsilon: float
    #: Each normalisation's mean and variance. One that is not here uses the batch's.
    statistics: Named = field(default_factory=dict)
    #: Whether to leave the batch's statistics in `statistics`.
    records: bool = False
    #: Whether to use the CPU kernels, and on how many threads. Otherwise every layer is torch's.
    compiled: bool = False
    threads: int = 1
    #: Whether `stage` drops its inner activations, and makes them again for the gradient.
    recomputes: bool = False
    #: If given, a weight that is asked for and missing is described here and made of zeros.
    declared: dict[str, Weight] | None = None

    def weight(self, name: str, kind: str, shape: tuple[int, ...], *fans: int) -> Tensor:
        if self.declared is not None and name not in self.declared:
            self.declared[name] = Weight(kind, shape, *fans)
            self.weights[name] = torch.zeros(shape, dtype=torch.float32, device="cpu")
        return self.weights[name]

    def stage(self, function: Callable[..., Tensor], *inputs: object) -> Tensor:
        if not (self.recomputes and torch.is_grad_enabled()):
            return function(*inputs)
        out: Tensor = checkpoint(function, *inputs, use_reentrant=False, preserve_rng_state=False)
        return out

    def dense(self, name: str, x: Tensor, width: int) -> Tensor:
        fans = x.shape[-1], width
        kernel = self.weight(f"{name}.kernel", "kernel", fans, *fans)
        return functional.linear(x, kernel.T, self.weight(f"{name}.bias", "bias", (width,), *fans))

    def convolve(
        self, name: str, x: Tensor, lengths: tuple[int, ...], width: int, padded: bool = True
    ) -> Tensor:
        """`width` filters for each of `lengths`, the longest first, side by side, with no bias."""
        n_in = x.shape[-1]
        kernels = [
            self.weight(f"{name}.kernel{k}", "kernel", (k, n_in, width), k * n_in, k * width)
            for k in lengths
        ]
        if self.compiled and lengths != (1,) and n_in >= CHANNEL_STEP:
            kernel = kernels[0] if len(kernels) == 1 else _as_one(kernels)
            if spare := -n_in % CHANNEL_STEP:
                x, kernel = functional.pad(x, (0, spare)), functional.pad(kernel, (0, 0, 0, spare))
            return _apply(convolution.Tiled, x, kernel, padded, self.threads)
        parts = [self._convolve_directly(x, kernel, padded) for kernel in kernels]
        return torch.cat(parts, dim=-1) if len(parts) > 1 else parts[0]

    def _convolve_directly(self, x: Tensor, kernel: Tensor, padded: bool) -> Tensor:
        """Padding is as in Keras: an even kernel reaches further ahead."""
        n_taps = len(kernel)
        if not self.compiled:
            filters = kernel.permute(2, 0, 1)
            if padded and n_taps % 2 == 0:  # A zero tap is cheaper than a padded copy of x.
                filters = functional.pad(filters, (0, 0, 1, 0))
            padding = 0, n_taps // 2 if padded else 0
            return _series(functional.conv2d(_images(x), _images(filters), padding=padding))
        if padded and n_taps > 1:
            x = functional.pad(x, (0, 0, (n_taps - 1) // 2, n_taps // 2))
        windows = x.unfold(1, n_taps, 1).mT.flatten(2) if n_taps > 1 else x
        return _apply(convolution.Pointwise, windows, kernel.flatten(0, 1))

    def max_pool(self, x: Tensor) -> Tensor:
        if self._has_kernel_for(x):
            return _apply(channelwise.MaxPool, x)
        return _series(functional.max_pool2d(_images(x), (1, 3), stride=1, padding=(0, 1)))

    def normalise(
        self,
        name: str,
        x: Tensor,
        slope: float = RELU,
        shortcut: Tensor | None = None,
        *,
        use: str = "",
    ) -> Tensor:
        """Batch normalisation, plus `shortcut`, then the activation.

        Each `use` of one layer shares its weights, and has statistics of its own.
        """
        gain, offset = (
            self.weight(f"{name}.{kind}", kind, (x.shape[-1],)) for kind in ("gain", "offset")
        )
        given = self.statistics.get(name + use)
        if given is None and self.records:
            given = self.statistics[name + use] = self.moments(x)
        if self._has_kernel_for(x):
            settings = given, self.epsilon, slope
            return _apply(channelwise.Normalise, x, gain, offset, shortcut, *settings)
        if given is None and x.numel() > len(gain):
            rows = functional.batch_norm(
                x.flatten(0, -2), None, None, gain, offset, True, eps=self.epsilon
            )
            x = rows.view(x.shape)
        else:  # torch refuses a batch of one value.
            mean, variance = self.moments(x) if given is None else given
            x = torch.addcmul(offset, x - mean, gain * torch.rsqrt(variance + self.epsilon))
        x = x if shortcut is None else x + shortcut
        return x if slope == LINEAR else functional.leaky_relu(x, slope)

    def moments(self, x: Tensor) -> Tensor:
        """Each channel's mean, and under it its variance."""
        if self._has_kernel_for(x):
            return _apply(channelwise.Moments, x)
        rows = x.flatten(0, -2)
        mean = rows.mean(dim=0)
        return torch.stack([mean, (rows - mean).square().mean(dim=0)])

    def cancelled_bias(self, name: str, width: int, fan_in: int) -> None:
        """A convolution's bias, which the normalisation after it subtracts again.

        It has no gradient and changes no output, so it is part of the network and is never added.
        """
        self.weight(f"{name}.bias", "bias", (width,), fan_in)

    def _has_kernel_for(self, x: Tensor) -> bool:
        return self.compiled and x.dim() == 3 and x.shape[-1] % CHANNEL_STEP == 0


def _images(x: Tensor) -> Tensor:
    """Each case as an image of one row, with its channels last in memory.

    That is the layout of a GPU's fastest kernels, and torch's 1-D layers would copy out of it.
    """
    return x.contiguous()[:, None].permute(0, 3, 1, 2)


def _series(images: Tensor) -> Tensor:
    return images.permute(0, 2, 3, 1).squeeze(1)


def _as_one(kernels: list[Tensor]) -> Tensor:
    """The kernels side by side, with zeros around the shorter ones."""
    longest, padded = len(kernels[0]), []
    for kernel in kernels:
        before = (longest - 1) // 2 - (len(kernel) - 1) // 2
        padded.append(functional.pad(kernel, (0, 0, 0, 0, before, longest - len(kernel) - before)))
    return torch.cat(padded, dim=-1)


def _apply(function: type[torch.autograd.Function], *inputs: object) -> Tensor:
    out: Tensor = function.apply(*inputs)  # type: ignore[no-untyped-call]
    return out
