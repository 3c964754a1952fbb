from functools import partial
from itertools import combinations, groupby

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import RidgeClassifierCV

import mtsc_rocket
from mtsc_host import MtscError, load_problem, make_classifier
from mtsc_host.testing import check_classifier, easy_problem
from mtsc_rocket import base
from mtsc_rocket.competition import compete_block, draw_groups
from mtsc_rocket.fixed_kernels import fit_kernels, spread_dilations
from mtsc_rocket.pooling import count_biases, pool_block

TRIPLES = list(combinations(range(9), 3))
SMALL = [
    "minirocket(n_kernels=500)",
    "multirocket(n_kernels=168)",
    "hydra(n_groups=8)",
    "multirocket-hydra(n_kernels=84,n_groups=4,normalise=True)",
]
blocks = given(
    lengths=st.lists(st.integers(9, 70), min_size=1, max_size=16),
    n_channels=st.integers(1, 12),
    fitted_length=st.integers(9, 70),
    seed=st.integers(0, 1000),
)


def whole_numbers(lengths, n_channels, generator):
    """Their sums are exact in float32, and often tie with a bias."""
    return [generator.integers(-9, 10, (n_channels, length)).astype(float) for length in lengths]


def padded_output(values, weights, dilation):
    padded = np.pad(values, 4 * dilation)
    return sum(w * padded[tap * dilation :][: len(values)] for tap, w in enumerate(weights))


def fixed_output(case, dilated, k):
    channels = dilated.channels[dilated.channel_bounds[k] : dilated.channel_bounds[k + 1]]
    weights = [2 if tap in TRIPLES[k] else -1 for tap in range(9)]
    return padded_output(case[channels].sum(axis=0), weights, dilated.dilation)


def naive_pooling(case, kernels):
    for index, dilated in enumerate(kernels):
        for k, biases in enumerate(dilated.biases):
            output, margin = fixed_output(case, dilated, k), 4 * dilated.dilation
            if (index + k) % 2 and len(output) > 2 * margin:
                output = output[margin:-margin]
            for bias in biases:
                above = output > bias
                if not above.any():
                    yield 0, 0, 0, -1
                    continue
                run = max(len(list(part)) for is_above, part in groupby(above) if is_above)
                yield above.mean(), run, output[above].mean() - bias, np.flatnonzero(above).mean()


@settings(max_examples=15)
@blocks
def test_pooling_equals_its_naive_twin(lengths, n_channels, fitted_length, seed):
    generator = np.random.default_rng(seed)
    cases = whole_numbers(lengths, n_channels, generator)
    kernels = fit_kernels(cases, fitted_length, 4 * 84, generator)
    one, four = (np.empty((count_biases(kernels), size, 16), np.float32) for size in (1, 4))
    pool_block(cases, kernels, one)
    pool_block(cases, kernels, four)
    np.testing.assert_array_equal(one[:, 0], four[:, 0])
    for lane in {0, len(cases) - 1}:
        expected = list(naive_pooling(cases[lane], kernels))
        np.testing.assert_allclose(four[..., lane], expected, atol=1e-4)


def test_biases_are_golden_ratio_quantiles_of_an_example():
    generator = np.random.default_rng(0)
    cases = whole_numbers([50, 37], 3, generator)
    number, used = 0, set()
    for dilated in fit_kernels(cases, 50, 5 * 84, generator):
        for k, biases in enumerate(dilated.biases):
            levels = (number + 1 + np.arange(len(biases))) * (1 + 5**0.5) / 2 % 1
            number += len(biases)
            options = [np.quantile(fixed_output(case, dilated, k), levels) for case in cases]
            matches = [np.allclose(biases, option, atol=1e-4) for option in options]
            assert any(matches)
            used.add(matches.index(True))
    assert (number, used) == (5 * 84, {0, 1})


def test_dilations_share_out_every_bias():
    dilations, shares = spread_dilations(33, 119)
    assert (dilations.tolist(), shares.tolist()) == ([1, 2, 3, 4], [60, 34, 22, 3])
    assert [part.tolist() for part in spread_dilations(9, 119)] == [[1], [119]]


@settings(max_examples=15)
@blocks
def test_competition_equals_its_naive_twin(lengths, n_channels, fitted_length, seed):
    generator = np.random.default_rng(seed)
    cases = whole_numbers(lengths, n_channels, generator)
    groups = draw_groups(4, n_channels, fitted_length, generator)
    assert 8 * 2 ** len(groups.weights) > fitted_length - 1 >= 4 * 2 ** len(groups.weights)
    np.testing.assert_allclose(groups.weights.sum(axis=-1), 0, atol=1e-6)
    np.testing.assert_allclose(np.abs(groups.weights).sum(axis=-1), 1, atol=1e-6)
    groups = groups._replace(weights=np.round(64 * groups.weights))
    features = compete_block(cases, groups).reshape(*groups.channels.shape[:3], 2, 8, 16)
    for lane in {0, len(cases) - 1}:
        for at in np.ndindex(groups.channels.shape[:3]):
            values = np.diff(cases[lane], at[1])[groups.channels[at]].sum(axis=0)
            outputs = np.array([padded_output(values, w, 2 ** at[0]) for w in groups.weights[at]])
            wins = np.bincount(outputs.argmax(axis=0), outputs.max(axis=0), 8)
            lows = np.bincount(outputs.argmin(axis=0), minlength=8)
            np.testing.assert_array_equal(features[at][..., lane], [wins, lows])


@pytest.mark.parametrize(
    ("name", "width"),
    [("MiniRocket", 9996), ("MultiRocket", 49_728), ("Hydra", 3072), ("MultiRocketHydra", 52_800)],
)
def test_a_cases_features_do_not_depend_on_its_block(name, width):
    X = np.random.default_rng(0).normal(size=(19, 2, 50))
    X = [case[:, : 50 - 7 * i % 11] for i, case in enumerate(X)]
    transformer = getattr(mtsc_rocket, f"{name}Transformer")(random_state=0).fit(X)
    alone = np.concatenate([transformer.transform([case]) for case in X])
    assert alone.shape == (19, width)
    np.testing.assert_array_equal(transformer.set_params(n_jobs=3).transform(X), alone)


def test_threads_share_the_kernels_of_a_long_block():
    X = np.random.default_rng(0).normal(size=(2, 2, 600))
    transformer = mtsc_rocket.MultiRocketHydraTransformer(500, 4, random_state=0).fit(X)
    alone = transformer.transform(X)
    np.testing.assert_array_equal(transformer.set_params(n_jobs=2).transform(X), alone)


def test_many_cases_use_landmarks(monkeypatch):
    limited = partial(base.fit_ridge_in_batches, most_exact=50, n_landmarks=30)
    monkeypatch.setattr(base, "fit_ridge_in_batches", limited)
    model = make_classifier(SMALL[-1], random_state=0).fit(*easy_problem(90, seed=0))
    assert model.notes_["landmarks"] == 30
    assert model.score(*easy_problem(30, seed=1)) == 1


def test_multirocket_hydra_scales_each_part_in_its_own_way():
    X, y = easy_problem(30, seed=0)
    X += np.random.default_rng(0).normal(size=X.shape)
    features = mtsc_rocket.MultiRocketHydraTransformer(84, 4, random_state=0).fit_transform(X)
    roots, rest = np.sqrt(features[:, :192].clip(0)), features[:, 192:].astype(float)
    spread = roots.std(axis=0, ddof=1) + np.mean(roots == 0, axis=0) ** 4
    sparse = (roots - roots.mean(axis=0)) * (roots > 0) / spread
    scaled = np.hstack([sparse, (rest - rest.mean(axis=0)) / (rest.std(axis=0) + 1e-12)])
    twin = RidgeClassifierCV(30 * np.logspace(-3, 3, 10)).fit(scaled, y)
    model = mtsc_rocket.MultiRocketHydraClassifier(84, 4, random_state=0).fit(X, y)
    expected = model.ridge_.probabilities(twin.decision_function(scaled))
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-4)


@pytest.mark.parametrize("spec", SMALL)
def test_conformance(spec):
    check_classifier(spec)


def test_an_odd_number_of_groups_is_refused():
    with pytest.raises(MtscError, match="n_groups must be even"):
        mtsc_rocket.HydraClassifier(3).fit(*easy_problem(6, seed=0))


@pytest.mark.parametrize("name", ["minirocket", "multirocket", "hydra", "multirocket-hydra"])
def test_accuracy_on_a_real_problem(name, shared):
    train, test = load_problem("ERing", data_dir=shared / "data/uea").resample(0)
    assert make_classifier(name, random_state=0).fit(train.X, train.y).score(test.X, test.y) > 0.95
