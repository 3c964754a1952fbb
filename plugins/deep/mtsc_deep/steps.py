"""One step of Adam for every member of an ensemble, with all that it touches on the device."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.adam import adam

from mtsc_deep.cpu.products import keep_freed_memory
from mtsc_deep.network import Network
from mtsc_deep.runtime import map_settled, split_threads

#: Takes each member's cases, as (members, batch) positions, and returns each member's loss.
Step = Callable[[Tensor], Tensor]

#: Steps of one shape that run as they are before one is captured, so that libraries can set up.
_WARM_UP = 3


class Adam(NamedTuple):
    """A row per member. Steps change these in place, as a CUDA graph needs."""

    weights: Tensor
    means: Tensor
    squares: Tensor
    counts: Tensor
    rates: Tensor


class Stepper:
    def __init__(
        self, network: Network, X: Tensor, y: Tensor, state: Adam, epsilon: float, decay: float
    ) -> None:
        self.network, self.X, self.y, self.state = network, X, y, state
        self.epsilon, self.decay = epsilon, decay
        self.members = [
            {name: view.detach().requires_grad_() for name, view in network.named(row)}
            for row in state.weights
        ]

    def choose(self, batch_size: int, threads: int) -> Step:
        n_members, n_points = len(self.members), batch_size * self.X.shape[1]
        if not self.X.is_cuda or self.network.must_recompute(n_points):
            return self.one_by_one(threads, self.network.must_recompute(n_points))
        if n_members == 1 or self.network.must_recompute(n_members * n_points):
            return Captured(self.one_by_one(1, False))
        return Captured(self.on_streams())

    def one_by_one(self, threads: int, recomputes: bool) -> Step:
        keep_freed_memory()
        outer, inner = split_threads(threads, len(self.members), recomputes)
        step = partial(self._step, threads=inner, recomputes=recomputes)
        return lambda cases: torch.stack(
            map_settled(partial(step, cases), range(len(self.members)), self.X.device, outer)
        )

    def on_streams(self) -> Step:
        """Each member on its own CUDA stream, since one small network cannot fill a GPU."""
        streams = [torch.cuda.Stream() for _ in self.members]  # type: ignore[no-untyped-call]

        def step(cases: Tensor) -> Tensor:
            main, losses = torch.cuda.current_stream(), []
            for member, stream in enumerate(streams):
                stream.wait_stream(main)
                with torch.cuda.stream(stream):
                    losses.append(self._step(cases, member))
            for stream in streams:
                main.wait_stream(stream)
            return torch.stack(losses)

        return step

    def _step(self, cases: Tensor, member: int, **settings: object) -> Tensor:
        weights, x, y = self.members[member], self.X[cases[member]], self.y[cases[member]]
        layers = self.network.layers(weights, self.X.device, **settings)
        loss = functional.cross_entropy(self.network.logits(layers, x, y), y)
        parts = torch.autograd.grad(loss, list(weights.values()), materialize_grads=True)
        self._update(member, torch.cat([part.flatten() for part in parts]))
        return loss.detach()

    def _update(self, member: int, gradient: Tensor) -> None:
        weights, means, squares, count, rate = (part[member] for part in self.state)
        adam(
            [weights],
            [gradient],
            [means],
            [squares],
            [],
            [count],
            fused=True,
            capturable=weights.is_cuda,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=rate,
            weight_decay=self.decay,
            eps=self.epsilon,
            maximize=False,
        )


class Captured:
    """A step replayed as a CUDA graph, one for each batch size, with no Python between kernels."""

    def __init__(self, step: Step) -> None:
        self.step = step
        self.stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        self.calls: dict[torch.Size, int] = {}
        self.graphs: dict[torch.Size, tuple[torch.cuda.CUDAGraph, Tensor, Tensor]] = {}

    def __call__(self, cases: Tensor) -> Tensor:
        self.calls[cases.shape] = self.calls.get(cases.shape, 0) + 1
        if self.calls[cases.shape] <= _WARM_UP:
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                losses = self.step(cases)
            torch.cuda.current_stream().wait_stream(self.stream)
            return losses
        if cases.shape not in self.graphs:
            graph, slot = torch.cuda.CUDAGraph(), cases.clone()
            with torch.cuda.graph(graph, stream=self.stream):
                self.graphs[cases.shape] = graph, slot, self.step(slot)
        graph, slot, losses = self.graphs[cases.shape]
        slot.copy_(cases)
        graph.replay()
        return losses
