"""What the three classifiers share: scaling, training, and prediction from plain arrays."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

from mtsc_deep.checkpoint import Checkpoint
from mtsc_deep.layers import Layers, Named
from mtsc_deep.network import Network
from mtsc_deep.runtime import choose_device, convolutions, map_settled, settled
from mtsc_deep.training import Recipe, Training
from mtsc_host import BaseClassifier
from mtsc_host.arrays import Floats, Floats32, Ints
from mtsc_host.kit.deadline import Deadline
from mtsc_host.kit.scaling import Scaling
from mtsc_host.kit.threads import spans, thread_count
from mtsc_host.parameters import check_flag, make_generator

#: Scaled values are held within this, so that a wild case cannot overflow float32.
_LARGEST = 1e6
#: Time points predicted at once: few enough for a CPU's cache, and enough to occupy a GPU.
_POINTS_AT_ONCE = {"cpu": 2**13, "cuda": 2**17}


class DeepClassifier(BaseClassifier):
    """After a fit, `weights_` and `statistics_` hold named arrays with a row for each network.

    `loss_history_` is (networks, epochs), and `n_parameters_` counts one network's weights.
    """

    per_channel_scale: bool
    device: str
    time_limit: float | None
    checkpoint_dir: Any

    @abstractmethod
    def _recipe(self, n_cases: int) -> Recipe: ...

    @abstractmethod
    def _network(self) -> Network: ...

    def _draw(self, generator: np.random.Generator) -> None:
        """Make any random choice that is part of the architecture."""

    def _fit(self, X: Floats, y: Ints) -> None:
        deadline = Deadline(self.time_limit)
        recipe, device = self._recipe(len(X)), choose_device(self.device, required=True)
        check_flag("per_channel_scale", self.per_channel_scale)
        self.scaling_ = Scaling.fit(X, per_channel=self.per_channel_scale)
        inputs = self._scaled(X)

        seed = int(make_generator(self.random_state).integers(2**63))
        checkpoint, saved = None, {}
        if self.checkpoint_dir is not None:
            # A fit with no seed takes the seed of the one that it resumes.
            identity = type(self).__name__, recipe, None if self.random_state is None else seed
            checkpoint = Checkpoint(self.checkpoint_dir, repr(identity), inputs, y)
            saved = checkpoint.load()
            seed = int(saved.get("seed", seed))
        self._draw(np.random.default_rng(seed))

        with settled(device, gradients=True):
            network = self._network()
            cases, labels = torch.from_numpy(inputs).to(device), torch.from_numpy(y).to(device)
            training = Training(network, cases, labels, recipe, seed, thread_count(self.n_jobs))
            if saved:
                training.restore(saved)
            with convolutions(device, rounded=True):
                training.run(type(self).__name__.removesuffix("Classifier"), deadline, checkpoint)
            statistics = training.measure()

        flat = training.weights.cpu().numpy()
        self.weights_ = {name: values.copy() for name, values in network.named(flat)}
        self.statistics_ = {
            name: np.stack([member[name].cpu().numpy() for member in statistics])
            for name in statistics[0]
        }
        self.n_parameters_, self.loss_history_ = flat.shape[1], training.losses
        self.notes_: dict[str, Any] = {"epochs": training.losses.shape[1], "device": device.type}
        if saved:
            self.notes_["resumed_at_epoch"] = saved["losses"].shape[1]
        if not training.finished:
            self.notes_["stopped_by_time_limit"] = True
        elif checkpoint:
            checkpoint.discard()

    def _predict_proba(self, X: Floats) -> Floats:
        logits = self._network().logits
        return self._mean_over_networks(
            X, logits, finish=lambda z: softmax(z.astype(float), axis=1)
        )

    def _scaled(self, X: Floats) -> Floats32:
        """As (cases, time, channels)."""
        out = np.empty((len(X), X.shape[2], X.shape[1]), np.float32)
        for cases in spans(len(X), max(1, 2**20 // X[0].size)):
            out[cases] = self.scaling_.apply(X[cases]).clip(-_LARGEST, _LARGEST).mT
        return out

    def _mean_over_networks(
        self,
        X: Floats,
        function: Callable[[Layers, Tensor], Tensor],
        per_class: tuple[int, ...] = (),
        finish: Callable[[Floats32], Any] = np.asarray,
    ) -> Floats:
        network, device = self._network(), choose_device(self.device, required=False)

        def member(arrays: dict[str, Floats32], index: int) -> Named:
            # torch wants writable memory, which a model opened from a file may not have.
            return {
                name: torch.from_numpy(np.require(values[index], requirements=["C", "W"])).to(
                    device
                )
                for name, values in arrays.items()
            }

        def predict(cases: slice) -> None:
            x = torch.from_numpy(self._scaled(X[cases])).to(device)
            for layers in members:
                out[cases] += finish(function(layers, x).cpu().numpy()) / len(members)

        out = np.zeros((len(X), len(self.classes_), *per_class))
        with settled(device, gradients=False):
            members = [
                network.layers(
                    member(self.weights_, index), device, statistics=member(self.statistics_, index)
                )
                for index in range(len(self.loss_history_))
            ]
            batches = spans(len(X), max(1, _POINTS_AT_ONCE[device.type] // X.shape[2]))
            map_settled(predict, batches, device, thread_count(self.n_jobs))
        return out
