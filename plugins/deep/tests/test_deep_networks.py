"""The architectures, and that every way of taking a step takes the same one."""

import contextlib

import numpy as np
import pytest
import torch
from torch.nn import functional

from mtsc_deep import steps, tapnet
from mtsc_deep.inception import Inception
from mtsc_deep.resnet import ResNet
from mtsc_deep.runtime import CPU, settled
from mtsc_deep.training import Recipe, Training

GROUPS = np.array([[0, 1], [2, 0], [1, 2]])
NETWORKS = {
    "resnet": ResNet(3, 2),
    "inception": Inception(3, 2),
    "tapnet": tapnet.TapNet(3, 2, GROUPS),
}
every_network = pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)
X = torch.from_numpy(np.random.default_rng(0).normal(size=(7, 21, 3)).astype(np.float32))
Y = torch.tensor([0, 1, 1, 0, 1, 0, 0])


@pytest.fixture(autouse=True)
def _one_thread():
    with settled(CPU, gradients=True):
        yield


def initial(network):
    return network.initial_weights(np.random.default_rng(1))


@pytest.mark.parametrize(("d", "c"), [(1, 2), (6, 4), (64, 39)])
def test_parameter_counts(d, c):
    assert len(initial(ResNet(d, c))) == 503_424 + 576 * d + 129 * c
    assert len(initial(Inception(d, c))) == (489_472 + 192 * d if d > 1 else 420_192) + 129 * c

    nn, size = torch.nn, max(1, 2 * d // 3)
    with torch.device("meta"):
        parts = [nn.Conv1d(size, 256, 8) for _ in range(3)]
        parts += [nn.Conv1d(256, 256, 5), nn.Conv1d(256, 128, 3), nn.LSTM(d, 128)]
        parts += [nn.BatchNorm1d(width) for width in (256, 256, 128, 500)]
        parts += [nn.Linear(512, 500), nn.Linear(500, 300)]
        parts += [nn.Linear(*sizes) for sizes in c * [(300, 128), (128, 1)]]
    expected = sum(weight.numel() for weight in nn.ModuleList(parts).parameters())
    assert len(initial(tapnet.TapNet(d, c, np.tile(np.arange(size), (3, 1))))) == expected


@pytest.mark.parametrize(
    ("network", "name", "bound"),
    [
        ("resnet", "block1.conv8.kernel8", np.sqrt(6 / (8 * 64 + 8 * 128))),
        ("resnet", "block1.conv8.bias", 0),
        ("inception", "block0.module1.kernel20", np.sqrt(6 / (20 * 32 + 20 * 32))),
        ("tapnet", "conv2.kernel3", 1 / np.sqrt(3 * 256)),
        ("tapnet", "hidden.bias", 1 / np.sqrt(512)),
        ("tapnet", "lstm.input_kernel", 1 / np.sqrt(128)),
    ],
)
def test_initial_weights_fill_the_published_range(network, name, bound):
    values = dict(NETWORKS[network].named(initial(NETWORKS[network])))[name]
    assert (values.min(), values.max()) == pytest.approx((-bound, bound), rel=0.03)


def loss_and_gradient(network, dtype=torch.float32, device=CPU, **settings):
    flat = torch.from_numpy(initial(network)).to(device, dtype).requires_grad_()
    layers = network.layers(dict(network.named(flat)), device, **settings)
    x, y = X.to(device, dtype), Y.to(device)
    # Labels that the prototypes were not made from, or TapNet's loss would start at zero.
    loss = functional.cross_entropy(network.logits(layers, x, y), 1 - y)
    return loss.detach(), torch.autograd.grad(loss, flat)[0]


def assert_close(found, expected, tolerance):
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours - theirs).norm() <= tolerance * theirs.norm()


@every_network
def test_compiled_gradient_equals_torchs_and_recomputing_changes_no_bit(network):
    found = loss_and_gradient(network)
    assert_close(found, loss_and_gradient(network, torch.float64, compiled=False), 2e-3)
    assert all(map(torch.equal, found, loss_and_gradient(network, recomputes=True)))


def bytes_kept(network, **settings):
    sizes = {}

    def note(tensor):
        if tensor.dim() == 3 and len(tensor) in (len(X), 2, 1) and tensor.shape[1] < 32:
            sizes[tensor.data_ptr()] = tensor.nbytes
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        loss_and_gradient(network, **settings)
    return sum(sizes.values())


@every_network
def test_recomputing_keeps_far_less(network):
    assert bytes_kept(network, recomputes=True) < bytes_kept(network) / 3


def test_tapnet_in_chunks_is_still_one_batch(monkeypatch):
    network = NETWORKS["tapnet"]
    exact = loss_and_gradient(network, torch.float64, compiled=False)
    monkeypatch.setattr(tapnet, "MOST_POINTS", 0)
    monkeypatch.setattr(tapnet, "CHUNK_POINTS", 2 * X.shape[1])
    monkeypatch.setattr(tapnet, "LSTM_POINTS", 3 * X.shape[1])
    chunked = loss_and_gradient(network, torch.float64, compiled=False, recomputes=True)
    assert_close(chunked, exact, 1e-9)
    assert_close(loss_and_gradient(network, recomputes=True), exact, 2e-3)


def test_tapnets_prototype_is_made_only_of_its_own_class():
    network = NETWORKS["tapnet"]
    layers = network.layers(dict(network.named(torch.from_numpy(initial(network)))), CPU)
    logits = network.logits(layers, X, (torch.arange(len(X)) == 4).long())
    assert logits[4, 1] == 0
    assert (logits < 0).sum() == logits.numel() - 1


@every_network
def test_a_gpus_step_never_reads_a_value_on_the_host(network):
    """The meta device has no values, and refuses to mix with the CPU."""
    _, gradient = loss_and_gradient(network, device=torch.device("meta"))
    assert gradient.shape == initial(network).shape


class Stream:
    def wait_stream(self, other):
        pass


@pytest.fixture
def _streams(monkeypatch):
    fakes = {"Stream": Stream, "current_stream": Stream, "stream": contextlib.nullcontext}
    for name, fake in fakes.items():
        monkeypatch.setattr(torch.cuda, name, fake)


@pytest.mark.usefixtures("_streams")
def test_members_on_streams_step_as_they_do_one_by_one():
    network, results = NETWORKS["inception"], []
    cases = torch.tensor([[0, 1, 2, 3], [6, 4, 2, 1]])
    for on_streams in (True, False):
        state = Training(network, X, Y, Recipe(2, 1, 4, 1e-3, 0, 1e-7), 0, 1).adam
        state.rates[1] /= 4
        before, stepper = state.weights.clone(), steps.Stepper(network, X, Y, state, 1e-7, 0)
        losses = (stepper.on_streams() if on_streams else stepper.one_by_one(1, False))(cases)
        results.append([losses, *state.means])
        # Adam's first step moves a weight by the rate.
        moves = (state.weights - before).abs().median(dim=1).values
        np.testing.assert_allclose(moves, [1e-3, 2.5e-4], rtol=0.02)
    assert_close(*results, 0)


@pytest.mark.usefixtures("_streams")
def test_a_captured_step_runs_once_for_each_call_with_that_calls_cases(monkeypatch):
    graphs, capturing, seen = [], [], []

    class Graph:
        """Like CUDA's: capturing runs nothing, and a replay reuses the captured memory."""

        def replay(self):
            self.work()

    @contextlib.contextmanager
    def capture(graph, stream):
        graphs.append(graph)
        capturing.append(graph)
        yield
        capturing.pop()

    def step(cases):
        out = torch.zeros(1)

        def work():
            seen.append(cases.tolist())
            out.copy_(cases.sum())

        if capturing:
            capturing[0].work = work
        else:
            work()
        return out

    monkeypatch.setattr(torch.cuda, "CUDAGraph", Graph)
    monkeypatch.setattr(torch.cuda, "graph", capture)
    captured = steps.Captured(step)
    batches = [[list(range(call, call + (2 if call % 3 else 1)))] for call in range(20)]
    assert [captured(torch.tensor(b)).item() for b in batches] == [sum(b[0]) for b in batches]
    assert seen == batches
    assert len(graphs) == 2
