"""catch22 of whole series, as a transformer."""

import numpy as np

from mtsc_host import BaseTransformer
from mtsc_host.arrays import Array, Cases, Floats32, Ints
from mtsc_host.kit.rows import LANES
from mtsc_host.kit.scaling import znormalise
from mtsc_host.kit.threads import map_threads, spans
from mtsc_host.series import lengths, stretch, take
from mtsc_interval.catch22.features import CATCH22_NAMES, Extractor

_VALUES_AT_ONCE = 1 << 18


class Catch22Transformer(BaseTransformer):
    """22 float32 features per channel, each of the z-scored series. An undefined one is 0."""

    handles_unequal_lengths = True

    def __init__(self, n_jobs: int | None = 1) -> None:
        self.n_jobs = n_jobs

    def _fit(self, X: Cases, y: Ints | None) -> None:
        """There is nothing to learn."""

    def _transform(self, X: Cases) -> Floats32:
        features = np.empty((len(X), self.n_channels_ * len(CATCH22_NAMES)), np.float32)
        sizes, kinds = np.array(lengths(X)), np.arange(len(CATCH22_NAMES))[None]

        def run(cases: Ints) -> None:
            n = int(sizes[cases[0]])
            # Every channel of every case gets a lane. catch22 divides by the sample sd.
            series = znormalise(stretch(take(X, cases), n)).reshape(-1, 1, n) * np.sqrt(1 - 1 / n)
            columns = Extractor(series, n).columns(np.array([[0, 0, n]]), kinds)
            features[cases] = columns[0].T.reshape(len(cases), -1)

        blocks = []
        for size in np.unique(sizes):
            alike = np.flatnonzero(sizes == size)
            at_once = LANES * max(_VALUES_AT_ONCE // (LANES * size * self.n_channels_), 1)
            blocks += [alike[span] for span in spans(len(alike), at_once)]
        map_threads(run, blocks, self.n_jobs)
        return features

    def get_feature_names_out(self, input_features: object = None) -> Array:
        names = [f"{c}_{name}" for c in range(self.n_channels_) for name in CATCH22_NAMES]
        return np.array(names, object)
