import numpy as np
import pytest
from numba import njit
from numba.core.errors import TypingError

from mtsc_host.kit import vector as v
from mtsc_host.kit.vector import aligned_zeros, load, splat, store

LANES = 16


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float_operations_equal_numpy(dtype):
    @njit
    def kernel(values, out):
        x, y = load(values, 1, LANES), load(values, 20, LANES)
        running = splat(values[0], LANES)
        running += x
        running *= 2
        results = (
            *(x + y, x - 1, 2.5 * x, 1 / y, -x, abs(x), v.sqrt(abs(x)), v.floor(x), running),
            *(v.fma(x, 3, y), v.minimum(x, y), v.maximum(x, 0), v.where((x > y) & ~(x < 0), x, 7)),
        )
        for row in range(len(results)):
            store(out, row * LANES, results[row])
        low, high = v.halves(x)
        return v.total(x), v.least(x), v.greatest(x), v.lane(low, 3), v.lane(high, 3)

    values = np.random.default_rng(0).normal(size=40).astype(dtype)
    x, y, out = values[1:17], values[20:36], np.zeros((13, LANES), dtype)
    scalars = kernel(values, out)
    expected = [x + y, x - 1, 2.5 * x, 1 / y, -x, abs(x), np.sqrt(abs(x)), np.floor(x)]
    expected += [(values[0] + x) * 2, x * 3 + y, np.minimum(x, y), np.maximum(x, 0)]
    expected += [np.where((x > y) & (x >= 0), x, 7)]
    np.testing.assert_allclose(out, expected, rtol=1e-5)
    np.testing.assert_allclose(scalars, [x.sum(), x.min(), x.max(), x[3], x[11]], rtol=1e-5)


@pytest.mark.parametrize("dtype", [np.int32, np.uint8])
def test_integer_operations_equal_numpy(dtype):
    @njit
    def kernel(values, out):
        x, y = load(values, 0, LANES), load(values, LANES, LANES)
        results = (x + y, x * 3, (x << 1) | 1, x >> 2, x ^ y, x & y, v.maximum(x, y))
        for row in range(len(results)):
            store(out, row * LANES, v.cast(results[row], np.float64))
        return v.bits(x >= y), v.any_of(x == y), v.all_of(x != y), v.total(v.cast(x <= y, np.int32))

    values = np.random.default_rng(1).integers(-120, 120, (2, LANES)).astype(dtype)
    (x, y), out = values, np.zeros((7, LANES))
    scalars = kernel(values, out)
    expected = [x + y, x * 3, (x << 1) | 1, x >> 2, x ^ y, x & y, np.maximum(x, y)]
    np.testing.assert_array_equal(out, expected)
    mask = sum(1 << int(i) for i in np.flatnonzero(x >= y))
    assert scalars == (mask, (x == y).any(), (x != y).all(), (x <= y).sum())


@pytest.mark.parametrize(
    ("values", "body"),
    [
        (np.zeros(64)[::2], lambda a: v.total(load(a, 0, 4))),
        (np.zeros(64), lambda a: store(a, 0, splat(np.float32(1), 4))),
        (np.zeros(64), lambda a: v.total(load(a, 0, 4) + load(a, 0, 8))),
        (np.zeros(64, np.int32), lambda a: v.total(load(a, 0, 4) * 0.5)),
    ],
    ids=["strided", "another type", "another width", "truncated scalar"],
)
def test_mistakes_do_not_compile(values, body):
    with pytest.raises(TypingError):
        njit(body)(values)


def test_aligned_zeros():
    for shape in [1, (3, 5), (2, 0)]:
        array = aligned_zeros(shape, np.float64)
        assert array.size == 0 or array.ctypes.data % 64 == 0
        np.testing.assert_array_equal(array, np.zeros(shape))


def test_registers_hold_what_is_stored():
    @njit
    def kernel(values, out):
        sums = v.registers(np.float32, 32)
        for half in range(2):
            store(sums, half * LANES, load(values, half * LANES, LANES) * 2)
        store(out, 0, load(sums, 0, LANES) - load(sums, LANES, LANES))
        return len(sums), sums[31]

    values, out = np.arange(32, dtype=np.float32) ** 2, np.zeros(LANES, np.float32)
    assert kernel(values, out) == (32, 2 * 31**2)
    np.testing.assert_array_equal(out, 2 * (values[:LANES] - values[LANES:]))


def test_reinterpret_keeps_the_bits():
    @njit
    def kernel(values, out):
        store(out, 0, v.reinterpret(load(values, 0, LANES), np.int32))

    values, out = np.linspace(-3, 3, LANES, dtype=np.float32), np.zeros(LANES, np.int32)
    kernel(values, out)
    np.testing.assert_array_equal(out, values.view(np.int32))


def test_permute_looks_up_lanes():
    @njit
    def kernel(values, indices, out):
        store(out, 0, v.permute(load(values, 0, LANES), load(indices, 0, LANES)))

    values, out = np.linspace(-3, 3, LANES, dtype=np.float32), np.zeros(LANES, np.float32)
    indices = np.random.default_rng(0).integers(LANES, size=LANES, dtype=np.int32)
    kernel(values, indices, out)
    np.testing.assert_array_equal(out, values[indices])


def test_prefetch_is_only_a_hint_even_outside_the_array():
    @njit
    def kernel(values, offset):
        v.prefetch(values, offset)
        return values[0]

    assert kernel(np.ones(4, np.float32), 2**40) == 1
    assert "llvm.prefetch" in kernel.inspect_llvm(kernel.signatures[0])
