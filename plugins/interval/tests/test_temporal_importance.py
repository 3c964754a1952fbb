import numpy as np
import pytest
from matplotlib.figure import Figure

from mtsc_host import make_classifier
from mtsc_interval import TemporalImportance

PLANTED = slice(8, 18)


def planted(n_channels, channel):
    """Noise, in which one class is raised over a stretch away from the middle of one channel."""
    X, y = np.random.default_rng(0).normal(size=(48, n_channels, 64)), np.arange(48) % 2
    X[y == 1, channel, PLANTED] += 1.5
    return X, y


def fitted(spec, n_channels, channel):
    return make_classifier(spec, random_state=0).fit(*planted(n_channels, channel))


def assert_planted_first(importance, channel):
    assert importance.channels.argmax() == channel
    assert importance.curves.shape == (len(importance.feature_names), len(importance.channels), 64)
    best_channel, time = divmod(importance.by_channel.argmax(), 64)
    assert best_channel == channel
    assert PLANTED.start <= time < PLANTED.stop


@pytest.mark.parametrize(("n_channels", "channel"), [(3, 1), (300, 217)])
@pytest.mark.parametrize(
    "spec", ["cif(n_trees=200)", "drcif(n_trees=200)", "quant", "tsf(n_trees=30,weighting=equal)"]
)
def test_the_planted_place_ranks_first(spec, n_channels, channel):
    model = fitted(spec, n_channels, channel)
    assert_planted_first(model.temporal_importance(), channel)
    if spec.startswith("cif"):
        assert_planted_first(model.temporal_importance("gain"), channel)
        assert_planted_first(model.temporal_importance().per_interval(), channel)


def test_rise_finds_the_channel_and_the_right_end():
    importance = fitted("rise(n_trees=100)", 3, 1).temporal_importance().per_interval()
    assert importance.channels.argmax() == 1
    curve = importance.by_channel[1]
    assert curve[PLANTED].min() > curve[::-1][PLANTED].max()


def test_each_split_adds_its_gain_to_its_interval():
    offered = np.array([[0, 0, 2], [1, 1, 3], [1, 3, 1]])
    importance = TemporalImportance.of_splits(
        ("a", "b"), (2, 4), offered, offered[[1, 1, 0]], np.array([0, 1, 1]), np.array([1, 2, 1.0])
    )
    assert importance.by_feature.tolist() == [[0, 1, 1, 1], [1, 3, 2, 2]]
    assert importance.by_channel.tolist() == [[1, 1, 0, 0], [0, 3, 3, 3]]
    assert importance.channels.tolist() == [0.25, 0.75]
    assert importance.per_interval().by_channel.tolist() == [[1, 1, 0, 0], [0, 3, 3, 1.5]]


def test_the_plots_show_the_arrays():
    X, y = planted(3, 1)
    model = make_classifier("cif(n_trees=40)", random_state=0).fit(X, y)
    importance, figure = model.temporal_importance(), Figure()
    features, channels, bars, explained = figure.subplots(4)
    names = ["x", r"_$\oops$", "z"]
    importance.plot_features(features)
    importance.plot_channels(channels, names=names)
    importance.plot_channel_shares(bars, names=names)
    model.explain(X).draw(explained)
    figure.draw_without_rendering()
    assert features.lines[0].get_ydata().max() == importance.by_feature.max()
    assert "oops" in channels.get_legend().get_texts()[0].get_text()
    assert bars.patches[-1].get_width() == importance.channels[1]
    np.testing.assert_array_equal(explained.lines[0].get_ydata(), importance.by_channel[1])
