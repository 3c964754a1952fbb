import numpy as np
import pytest

from mtsc_host.kit.vector import aligned_zeros
from mtsc_shapelet import RotationForestClassifier
from mtsc_shapelet.rotation import draw_sample, principal_axes, rotate


def test_axes_equal_numpys_eigenvectors_of_the_correlations():
    generator = np.random.default_rng(0)
    values = np.einsum("jkl,kil->jil", generator.random((3, 3, 16)), generator.random((3, 40, 16)))
    sample = generator.random((40, 16)) < 0.6
    axes = aligned_zeros((3, 3, 16))
    principal_axes(values.astype(np.float32, order="C"), sample.astype(np.float32), axes)
    for lane in range(16):
        columns = values[:, sample[:, lane], lane]
        expected = np.linalg.eigh(np.corrcoef(columns))[1]
        cosines = np.abs(axes[..., lane] * columns.std(axis=1) @ expected)
        np.testing.assert_allclose(np.sort(cosines), [[0, 0, 1]] * 3, atol=1e-3)
        assert sorted(cosines.argmax(axis=1)) == [0, 1, 2]


def test_a_flat_column_passes_through_and_a_repeated_one_adds_no_noise():
    values = np.repeat(np.random.default_rng(0).random((1, 20, 16), np.float32), 3, axis=0)
    values[1] = 0.3
    axes = aligned_zeros((3, 3, 16))
    principal_axes(values, np.ones((20, 16), np.float32), axes)
    np.testing.assert_array_equal(axes[1, :, 0], [0, 1, 0])
    assert (axes.any(axis=1).sum(axis=0) == 2).all()


def test_samples_are_half_of_some_classes():
    y, draws = np.repeat([0, 1, 2], [2, 7, 10]), []
    included, sample = aligned_zeros((3, 16)), aligned_zeros((19, 16))
    for seed in range(300):
        draw_sample(y, np.bincount(y), seed, 0, included, sample)
        eligible = included[y].sum(axis=0)
        assert (sample <= included[y]).all()
        assert (sample.sum(axis=0) == np.maximum(np.ceil(eligible / 2), 2)).all()
        draws.append(np.vstack([included, sample]))
    shares = np.hstack(draws).mean(axis=1)
    assert shares[:3] == pytest.approx(1 / 2 + 1 / 24, abs=0.03)
    assert shares[-10:] == pytest.approx(shares[-10:].mean(), abs=0.03)


@pytest.mark.parametrize("n_columns", [1, 47, 100])
def test_each_rotation_uses_every_column_and_its_terms_give_its_table(n_columns):
    generator = np.random.default_rng(0)
    columns = generator.random((n_columns, 30), np.float32)
    rotations = rotate(columns, np.arange(30) % 2, 2, generator)
    for tree, (first, stop) in enumerate(rotations.blocks):
        table = rotations.table[first:stop].transpose(0, 2, 1).reshape(-1, 30)
        used = np.flatnonzero(table.any(axis=1))
        sources, weights = rotations.terms(np.full(len(used), tree), used)
        assert n_columns <= len(used) < n_columns + 3
        assert set(sources.ravel()) == set(range(n_columns))
        expected = np.einsum("fk,fki->fi", weights, columns[sources])
        np.testing.assert_allclose(table[used], expected, atol=1e-4)


def test_it_finds_a_slanted_boundary_beside_a_constant_column():
    generator = np.random.default_rng(0)
    along, across = generator.normal(0, 10, 400), generator.normal(0, 0.3, 400)
    table, y = np.column_stack([along + across, np.ones(400), along - across]), across > 0
    model = RotationForestClassifier(20, random_state=0).fit(table[:60], y[:60])
    assert model.score(table[60:], y[60:]) > 0.93


def test_held_out_estimates_keep_groups_together():
    generator = np.random.default_rng(0)
    groups = np.arange(300) % 60
    table = generator.normal(size=(60, 6))[groups] + generator.normal(0, 0.01, (300, 6))
    model, y = RotationForestClassifier(25, random_state=0), groups % 2
    apart, together = (
        np.mean(model.fit_held_out(table, y, given).argmax(axis=1) == y) for given in (None, groups)
    )
    assert together < 0.7 < 0.9 < apart
