import numpy as np
import pytest

from mtsc_host.testing import check_classifier
from mtsc_interval import QuantTransformer


def naive_quant(series, depth, divisor):
    first = np.diff(series)
    smooth = np.convolve(np.pad(first, 2, "edge"), np.ones(5) / 5, "valid")
    for values in (series, smooth, np.diff(first), np.abs(np.fft.rfft(series))):
        for level in range(min(depth, int(np.log2(len(values))) + 1)):
            edges = np.linspace(0, len(values), 2**level + 1).astype(int)
            intervals = [(edges[j], edges[j + 1]) for j in range(2**level)]
            if level and np.quantile(np.diff(edges), 0.5, method="lower") > 1:
                shift = int(np.ceil(len(values) / 2 ** (level + 1)))
                intervals += [(start + shift, stop + shift) for start, stop in intervals[:-1]]
            for start, stop in intervals:
                count = 1 + (stop - start - 1) // divisor
                levels = np.linspace(0, 1, count) if count > 1 else [0.5]
                quantiles = np.quantile(values[start:stop], levels)
                quantiles[1::2] -= values[start:stop].mean()
                yield from quantiles


@pytest.mark.parametrize(
    ("length", "depth", "divisor"), [(3, 6, 4), (8, 6, 4), (45, 6, 4), (100, 6, 4), (1100, 2, 1)]
)
def test_features_match_the_naive_transform(length, depth, divisor):
    X = 1e6 + np.random.default_rng(length).normal(size=(18, 2, length)).cumsum(axis=2)
    features = QuantTransformer(depth, divisor).fit_transform(X)
    scaled = (X - X.mean(axis=(0, 2), keepdims=True)) / X.std(axis=(0, 2), keepdims=True)
    for case in (0, 17):
        expected = [v for series in scaled[case] for v in naive_quant(series, depth, divisor)]
        np.testing.assert_allclose(features[case], expected, rtol=1e-4, atol=1e-4)


def test_it_serves_as_a_per_channel_member():
    check_classifier("per-channel(base='quant(n_trees=10)')")
