import numpy as np
import pytest

from mtsc_host.kit.scaling import Scaling, znormalise

X = np.random.default_rng(0).normal(size=(5, 3, 70)) * np.array([1, 2, 6])[:, None]


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-90, 0), (1e90, 0), (1, 1e9)])
def test_any_unit_gives_numpys_values(scale, shift):
    moved = X * scale + shift
    per_case = (X - X.mean(axis=2, keepdims=True)) / X.std(axis=2, keepdims=True)
    np.testing.assert_allclose(znormalise(moved), per_case, atol=1e-6)
    np.testing.assert_allclose(znormalise(list(moved)), per_case, atol=1e-6)
    centred = X - X.mean(axis=(0, 2))[:, None]
    per_channel = centred / X.std(axis=(0, 2))[:, None]
    np.testing.assert_allclose(Scaling.fit(moved).apply(moved), per_channel, atol=1e-6)
    shared = Scaling.fit(list(moved), per_channel=False).apply(list(moved))
    np.testing.assert_allclose(shared, centred / centred.std(), atol=1e-6)


def test_rounding_error_is_not_a_signal():
    flat = np.array([[[0.3, 0.1 + 0.2, 0.3, 0.3]]])
    assert not znormalise(flat).any()
    assert not Scaling.fit(flat).apply(flat + 1).any()
