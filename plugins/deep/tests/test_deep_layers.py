"""Each compiled layer, and its gradients, against torch's own in float64."""

import numpy as np
import pytest
import torch

from mtsc_deep.cpu import convolution, tiles, tilings
from mtsc_deep.layers import LINEAR, RELU, Layers
from mtsc_deep.runtime import CPU, settled


@pytest.fixture(autouse=True)
def _one_thread():
    with settled(CPU, gradients=True):
        yield


def outputs_and_gradients(layer, shapes, compiled, threads=1):
    generator = np.random.default_rng(0)

    def draw(shape):
        values = torch.from_numpy(generator.normal(0.5, 1, shape).astype(np.float32))
        return values.to(torch.float32 if compiled else torch.float64).requires_grad_()

    declared = {}
    layer(Layers({}, 1e-3, declared=declared), *map(torch.zeros, shapes))
    weights = {name: draw(weight.shape) for name, weight in declared.items()}
    inputs = [draw(shape) for shape in shapes]
    # The data itself, which alone can have any number of channels, needs no gradient.
    wanted = [x for x in inputs if x.requires_grad_(x.shape[-1] % 32 == 0).requires_grad]
    out = layer(Layers(weights, 1e-3, compiled=compiled, threads=threads), *inputs)
    return [out, *torch.autograd.grad(out, [*wanted, *weights.values()], draw(out.shape))]


def assert_agrees(layer, *shapes):
    ours, plain = (outputs_and_gradients(layer, shapes, compiled) for compiled in (True, False))
    for found, expected in zip(ours, plain, strict=True):
        assert found.shape == expected.shape
        assert (found - expected).abs().max() <= 2e-5 * max(1, expected.abs().max())


@pytest.mark.parametrize("lengths", [(1,), (3,), (5,), (8,), (40, 20, 10)])
@pytest.mark.parametrize(
    ("shape", "width"),
    [
        ((1, 1, 32), 32),
        ((3, 2, 64), 64),
        ((5, 33, 32), 96),
        ((2, 301, 160), 32),
        ((3, 20, 1), 32),
        ((2, 17, 45), 64),
    ],
)
def test_padded_convolution(lengths, shape, width):
    assert_agrees(lambda layers, x: layers.convolve("c", x, lengths, width), shape)


@pytest.mark.parametrize("length", [3, 5, 8])
@pytest.mark.parametrize("shape", [(2, 8, 64), (7, 50, 32), (3, 19, 4)])
def test_unpadded_convolution(length, shape):
    assert_agrees(lambda layers, x: layers.convolve("c", x, (length,), 64, padded=False), shape)


def test_threads_change_no_bit_of_a_batch_in_several_pieces(monkeypatch):
    monkeypatch.setattr(convolution, "THREADED_PRODUCTS", 0)

    def layer(layers, x):
        return layers.convolve("c", x, (3,), 32)

    shape = (11, 700, 32)
    assert len(tiles.Tiles(11, 700, (3, 32, 32), True).pieces(11)) > 2
    assert_agrees(layer, shape)
    one, two = (outputs_and_gradients(layer, [shape], True, threads) for threads in (1, 2))
    assert all(map(torch.equal, one, two))


@pytest.mark.parametrize(
    "tiling",
    [
        tilings.toom_cook(3, 7),
        tilings.toom_cook(5, 12),
        tilings.fourier(8, 9, 16),
        tilings.fourier(4, 6, 9),
    ],
)
def test_a_tiling_pairs_each_output_and_tap_with_one_input(tiling):
    pairing = np.einsum("pi,pj,po->ijo", *tiling)
    inputs, taps, outputs = np.indices(pairing.shape)
    np.testing.assert_allclose(pairing, inputs == taps + outputs, atol=1e-5)


@pytest.mark.parametrize("compiled", [True, False])
def test_an_even_kernel_reaches_further_ahead(compiled):
    kernel = torch.zeros(4, 32, 32)
    kernel[:, 0, 0] = torch.tensor([1000.0, 100, 10, 1])
    x = torch.zeros(1, 5, 32)
    x[0, :, 0] = torch.arange(1.0, 6)
    out = Layers({"c.kernel4": kernel}, 0, compiled=compiled).convolve("c", x, (4,), 32)
    np.testing.assert_allclose(out[0, :, 0], [123, 1234, 2345, 3450, 4500], atol=0.05)


@pytest.mark.parametrize("slope", [RELU, 0.01, LINEAR])
@pytest.mark.parametrize("shape", [(1, 1, 32), (3, 23, 64), (2, 16, 128)])
def test_normalisation(slope, shape):
    assert_agrees(lambda layers, x: layers.normalise("n", x, slope), shape)
    assert_agrees(lambda layers, x, other: layers.normalise("n", x, slope, other), shape, shape)


def test_normalisation_by_another_batchs_statistics():
    def layer(layers, x, other):
        layers.statistics["n"] = layers.moments(other)
        return layers.normalise("n", x, 0.01)

    assert_agrees(layer, (3, 23, 64), (2, 40, 64))


def test_moments_keep_their_digits_far_from_zero():
    x = np.random.default_rng(0).normal(1000, 0.1, (50, 400, 32)).astype(np.float32)
    found = Layers({}, 0, compiled=True).moments(torch.from_numpy(x))
    expected = [x.mean((0, 1), dtype=float), x.var((0, 1), dtype=float)]
    np.testing.assert_allclose(found, expected, rtol=1e-5)


@pytest.mark.parametrize("length", [1, 2, 3, 30])
def test_max_pooling_with_and_without_ties(length):
    assert_agrees(lambda layers, x: layers.max_pool(x), (3, length, 64))
    assert_agrees(
        lambda layers, x: layers.max_pool(x.clamp(0, 1).detach() + (x - x.detach())),
        (3, length, 32),
    )
