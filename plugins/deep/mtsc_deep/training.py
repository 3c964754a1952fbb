"""The one training loop: an ensemble's members step side by side, each on its own schedule."""

from collections.abc import Iterator
from itertools import count, islice
from time import monotonic
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mtsc_deep.checkpoint import Checkpoint
from mtsc_deep.layers import Named
from mtsc_deep.network import Network
from mtsc_deep.runtime import map_settled, split_threads
from mtsc_deep.steps import Adam, Stepper
from mtsc_host import progress
from mtsc_host.arrays import Array, Floats
from mtsc_host.errors import MtscError
from mtsc_host.kit.deadline import Deadline

#: Halve the rate after this many epochs that fail to better the loss by the margin.
PATIENCE, MARGIN = 50, 1e-4
#: Guessing among a million classes has a loss of 14.
DIVERGED = 1000.0
#: Keras's running statistics remember about this many batches.
MEASURED_BATCHES = 100


class Recipe(NamedTuple):
    n_members: int
    n_epochs: int
    batch_size: int
    rate: float
    least_rate: float
    adam_epsilon: float
    weight_decay: float = 0.0
    #: Stop at the first epoch that lowers the loss by less than this.
    least_gain: float = -np.inf


class Training:
    """All of a fit's changing state. The order of the cases follows from the seed and the epoch."""

    def __init__(
        self, network: Network, X: Tensor, y: Tensor, recipe: Recipe, seed: int, threads: int
    ) -> None:
        self.network, self.X, self.y, self.recipe = network, X, y, recipe
        self.seed, self.threads = seed, threads
        self.batches_per_epoch = -(-len(X) // recipe.batch_size)
        generators = np.random.default_rng(seed).spawn(recipe.n_members)
        initial = np.stack([network.initial_weights(generator) for generator in generators])
        weights = torch.from_numpy(initial).to(X.device)
        counts = X.new_zeros(recipe.n_members)
        means, squares = torch.zeros_like(weights), torch.zeros_like(weights)
        self.adam = Adam(weights, means, squares, counts, counts + recipe.rate)
        #: Each member's weights at the end of its epoch of least loss.
        self.best = weights.clone()
        self.loss_sums = torch.zeros_like(counts)
        self.n_steps = 0
        self.losses: Floats = np.empty((recipe.n_members, 0))
        #: Each member's last loss that counted as better, and the epochs since then.
        self.marks, self.waits = np.full(recipe.n_members, np.inf), np.zeros(recipe.n_members, int)

    @property
    def finished(self) -> bool:
        n_epochs = self.losses.shape[1]
        gains = -np.diff(self.losses[:, -2:])
        stalled = n_epochs > 1 and bool((gains < self.recipe.least_gain).all())
        return stalled or n_epochs == self.recipe.n_epochs

    def run(self, title: str, deadline: Deadline, checkpoint: Checkpoint | None) -> None:
        """Train to the end, or until there is only time left to measure. Take at least a step."""
        recipe = self.recipe
        stepper = Stepper(
            self.network, self.X, self.y, self.adam, recipe.adam_epsilon, recipe.weight_decay
        )
        step, started = stepper.choose(recipe.batch_size, self.threads), 0.0
        with progress.task(title, recipe.n_epochs * self.batches_per_epoch) as advance:
            advance(self.n_steps)
            for taken, cases in enumerate(self._batches(self.n_steps)):
                if self.finished:
                    return
                self.loss_sums += step(cases) * cases.shape[1]
                self.n_steps += 1
                if self.n_steps % self.batches_per_epoch == 0:
                    self._end_epoch()
                advance(note=self._note())
                # The first step may have compiled, so it says nothing of the pace.
                started = started if taken else monotonic()
                pace = (monotonic() - started) / max(taken, 1)
                left = deadline.share()
                late = left is not None and left <= pace * (1 + self._n_measured / 2)
                if checkpoint and not self.finished and (late or checkpoint.is_due()):
                    checkpoint.save(self.state())
                if late:
                    return

    def _batches(self, first_step: int) -> Iterator[Tensor]:
        """Each member's cases for each step. The last batch of an epoch may be short."""
        first_epoch, skipped = divmod(first_step, self.batches_per_epoch)
        in_order = np.tile(np.arange(len(self.X)), (self.recipe.n_members, 1))
        for epoch in count(first_epoch):
            orders = np.random.default_rng([self.seed, epoch + 1]).permuted(in_order, axis=1)
            batches = torch.split(
                torch.from_numpy(orders).to(self.X.device), self.recipe.batch_size, 1
            )
            yield from batches[skipped:]
            skipped = 0

    def _end_epoch(self) -> None:
        loss = self.loss_sums.cpu().numpy().astype(float) / len(self.X)
        self._check(loss)
        self.loss_sums.zero_()
        for member in np.flatnonzero(loss < self.losses.min(axis=1, initial=np.inf)):
            self.best[member] = self.adam.weights[member]
        self.losses = np.column_stack([self.losses, loss])

        better = loss < self.marks - MARGIN
        self.marks, self.waits = np.where(better, loss, self.marks), (self.waits + 1) * ~better
        for member in np.flatnonzero(self.waits == PATIENCE):
            self.adam.rates[member].div_(2).clamp_(min=self.recipe.least_rate)
            self.waits[member] = 0

    def _check(self, loss: Array) -> None:
        if not (loss < DIVERGED).all():
            raise MtscError(
                f"training diverged: the loss is {loss.max():.3g} in epoch "
                f"{self.losses.shape[1] + 1}; try a learning_rate below {self.recipe.rate:g}"
            )

    def _note(self) -> str:
        n_epochs = self.losses.shape[1]
        return f"epoch {n_epochs}, loss {self.losses[:, -1].mean():.4g}" if n_epochs else ""

    @property
    def weights(self) -> Tensor:
        return self.best if self.losses.size else self.adam.weights

    @property
    def _n_measured(self) -> int:
        return 1 if self.batches_per_epoch == 1 else min(self.n_steps, MEASURED_BATCHES)

    def measure(self) -> list[Named]:
        """Each member's normalisation statistics, averaged over training batches.

        A running average tends to the same values, but only over hundreds of steps.
        """
        batches = list(islice(self._batches(0), self._n_measured))
        n_cases = sum(cases.shape[1] for cases in batches)
        large = self.network.must_recompute(self.recipe.batch_size * self.X.shape[1])
        outer, inner = split_threads(self.threads, self.recipe.n_members, large)

        def average(member: int) -> Named:
            weights = dict(self.network.named(self.weights[member]))
            totals: Named = {}
            for cases in (batch[member] for batch in batches):
                layers = self.network.layers(weights, self.X.device, records=True, threads=inner)
                logits = self.network.logits(layers, self.X[cases], self.y[cases])
                # No loss has yet been taken since the last step.
                self._check(functional.cross_entropy(logits, self.y[cases]).cpu().numpy())
                for name, values in layers.statistics.items():
                    totals[name] = values * (len(cases) / n_cases) + totals.get(name, 0)
            return totals

        with torch.no_grad():
            return map_settled(average, range(self.recipe.n_members), self.X.device, outer)

    def _tensors(self) -> Named:
        return self.adam._asdict() | {"best": self.best, "loss_sums": self.loss_sums}

    def state(self) -> dict[str, Any]:
        plain = {
            name: getattr(self, name) for name in ("seed", "n_steps", "losses", "marks", "waits")
        }
        return plain | {name: tensor.cpu().numpy() for name, tensor in self._tensors().items()}

    def restore(self, state: dict[str, Array]) -> None:
        for name, tensor in self._tensors().items():
            tensor.copy_(torch.from_numpy(state[name]))
        self.n_steps = int(state["n_steps"])
        self.losses, self.marks, self.waits = state["losses"], state["marks"], state["waits"]
