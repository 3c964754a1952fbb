"""A vector type for numba kernels, so that they use the vector units and read as arithmetic.

A vector is a fixed number of lanes of one type, and LLVM spreads it over whatever registers the CPU
has. Operators work lane by lane, a scalar operand is converted to the vector's type and repeated,
and comparisons give a mask. Lane counts must be constants. Nothing checks bounds.

    total = splat(np.float32(0), LANES)
    for t in range(length):
        x = load(block, t * LANES, LANES)
        total += where(x > 0, x * x, 0)
    store(out, 0, total)
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model
from numba.np.arrayobj import populate_array
from numpy.typing import DTypeLike

from mtsc_host.arrays import Array

#: For annotating kernels. A vector exists only inside compiled code.
Vector: TypeAlias = Any

_CACHE_LINE = 64


def aligned_zeros(shape: int | tuple[int, ...], dtype: DTypeLike = np.float32) -> Array:
    """Zeros that start on a cache line, because a load that straddles two costs double."""
    size = math.prod(shape if isinstance(shape, tuple) else (shape,)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = types.unliteral(dtype), lanes
        super().__init__(name=f"Vector({self.dtype}x{lanes})")

    @property
    def kind(self) -> str:
        """As in numpy: float, signed, unsigned or boolean."""
        return np.dtype(str(self.dtype)).kind

    def of(self, dtype: Any) -> "VectorType":
        return VectorType(dtype, self.lanes)


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: VectorType) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


# ---- Helpers for emitting LLVM


def _operation(definition: Callable[..., Any]) -> Any:
    """`definition` maps argument types to a signature and the function that emits the code."""
    return intrinsic(prefer_literal=True)(definition)


def _positions(indices: Any) -> Any:
    return ir.Constant(ir.VectorType(cgutils.int32_t, len(indices)), list(indices))


def _broadcast(context: Any, builder: Any, value: Any, given: Any, vector: VectorType) -> Any:
    if given == vector:
        return value
    scalar = context.cast(builder, value, given, vector.dtype)
    blank = ir.Constant(context.get_value_type(vector), ir.Undefined)
    first = builder.insert_element(blank, scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, blank, _positions([0] * vector.lanes))


def _common(*operands: Any) -> VectorType | None:
    """The one vector type among operands that are otherwise scalars."""
    others = {item for item in operands if not isinstance(item, types.Number | types.Boolean)}
    vector = others.pop() if len(others) == 1 else None
    if not isinstance(vector, VectorType):
        return None
    truncates = vector.kind != "f" and any(isinstance(item, types.Float) for item in operands)
    return None if truncates else vector


def _operands(context: Any, builder: Any, given: Any, values: Any) -> list[Any]:
    vector = _common(*given)
    assert vector is not None
    return [_broadcast(context, builder, *pair, vector) for pair in zip(values, given, strict=True)]


def _llvm(builder: Any, name: str, returns: Any, *args: Any) -> Any:
    """Call an LLVM intrinsic that is overloaded on the type of its last argument."""
    vector = args[-1].type
    function = cgutils.get_or_insert_function(
        builder.module,
        ir.FunctionType(returns, [arg.type for arg in args]),
        f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}",
    )
    return builder.call(function, args)


def _compare(builder: Any, kind: str, symbol: str, x: Any, y: Any) -> Any:
    if kind == "f":
        return (builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered)(symbol, x, y)
    return (builder.icmp_signed if kind == "i" else builder.icmp_unsigned)(symbol, x, y)


def _holds_lanes(array: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C" and array.dtype != types.boolean


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), vector.as_pointer())


# ---- Into and out of vectors


@_operation
def load(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """`lanes` values of a C-contiguous array, from `offset` in its flattened form."""
    if not (_holds_lanes(array) and isinstance(lanes, types.IntegerLiteral)):
        return None
    vector = VectorType(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        llvm = context.get_value_type(vector)
        return builder.load(_address(context, builder, signature, args, llvm), align=1)

    return vector(array, types.intp, lanes), emit


@_operation
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write the lanes to a C-contiguous array of their type, from `offset` as in `load`."""
    if not (_holds_lanes(array) and array.mutable and array.dtype == vector.dtype):
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args, args[2].type), align=1)
        return context.get_dummy_value()

    return types.void(array, types.intp, vector), emit


@_operation
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Ask for the cache line at `offset`, as in `load`. It may lie outside the array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args, cgutils.int8_t)
        # For reading, into the second-level cache, as data.
        operands = [address, *map(cgutils.int32_t, (0, 2, 1))]
        kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, operands)
        return context.get_dummy_value()

    return (types.void(array, types.intp), emit) if _holds_lanes(array) else None


@_operation
def registers(_: Any, dtype: Any, size: Any) -> Any:
    """An unset array that lasts until the kernel returns. `size` must be a constant.

    It lives in registers if every offset into it is constant once short loops are unrolled.
    """
    if not isinstance(size, types.IntegerLiteral):
        return None
    result = types.Array(dtype.instance_type, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element = context.get_data_type(result.dtype)
        memory = cgutils.alloca_once(builder, ir.ArrayType(element, size.literal_value))
        array, step = context.make_array(result)(context, builder), context.get_abi_sizeof(element)
        data = builder.bitcast(memory, element.as_pointer())
        shape, strides = [cgutils.intp_t(size.literal_value)], [cgutils.intp_t(step)]
        populate_array(array, data, shape, strides, step, meminfo=None)
        return array._getvalue()

    return result(dtype, size), emit


@_operation
def splat(_: Any, scalar: Any, lanes: Any) -> Any:
    """`lanes` copies of a scalar, in the scalar's own type."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = VectorType(scalar, lanes.literal_value)
    return vector(vector.dtype, lanes), lambda c, b, s, a: _broadcast(c, b, a[0], s.args[0], vector)


@_operation
def lane(_: Any, vector: Any, index: Any) -> Any:
    """One lane's value."""
    return vector.dtype(vector, types.int32), lambda c, b, s, a: b.extract_element(*a)


@_operation
def halves(_: Any, vector: Any) -> Any:
    """The first and the second half of the lanes."""
    half = vector.lanes // 2
    pair = types.UniTuple(VectorType(vector.dtype, half), 2)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        ranges = (_positions(range(start, start + half)) for start in (0, half))
        parts = [builder.shuffle_vector(args[0], args[0], indices) for indices in ranges]
        return context.make_tuple(builder, pair, parts)

    return pair(vector), emit


@_operation
def cast(_: Any, vector: Any, dtype: Any) -> Any:
    """Convert each lane, as `astype` would. A mask becomes zeros and ones."""
    target = vector.of(dtype.instance_type)
    source_bits = 1 if vector.kind == "b" else vector.dtype.bitwidth
    widens, signed = target.dtype.bitwidth > source_bits, vector.kind == "i"
    if vector.kind == "f":
        to_float = "fpext" if widens else "fptrunc"
        instruction = {"f": to_float, "i": "fptosi", "u": "fptoui"}[target.kind]
    elif target.kind == "f":
        instruction = "sitofp" if signed else "uitofp"
    else:
        instruction = ("sext" if signed else "zext") if widens else "trunc"

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(args[0], context.get_value_type(target))

    return target(vector, dtype), emit


@_operation
def reinterpret(_: Any, vector: Any, dtype: Any) -> Any:
    """The same bits as another type of the same size, as an array's `view` would give."""
    target = vector.of(dtype.instance_type)
    if vector.kind == "b" or vector.dtype.bitwidth != target.dtype.bitwidth:
        return None
    return target(vector, dtype), lambda c, b, s, a: b.bitcast(a[0], c.get_value_type(target))


# ---- Lane by lane


def _lanewise(emit: Callable[..., Any], *given: Any, kinds: str = "fiu") -> Any:
    vector = _common(*given)
    if vector is None or vector.kind not in kinds:
        return None
    return vector(*given), lambda c, b, s, a: emit(b, vector.kind, *_operands(c, b, s.args, a))


@_operation
def fma(_: Any, x: Any, y: Any, z: Any) -> Any:
    """x * y + z, in one instruction where the CPU has one."""
    return _lanewise(lambda b, _, *v: _llvm(b, "fmuladd", v[0].type, *v), x, y, z, kinds="f")


@_operation
def minimum(_: Any, x: Any, y: Any) -> Any:
    """The smaller of each pair, or `y` where either is NaN."""
    return _lanewise(lambda b, kind, *v: b.select(_compare(b, kind, "<", *v), *v), x, y)


@_operation
def maximum(_: Any, x: Any, y: Any) -> Any:
    """The larger of each pair, or `y` where either is NaN."""
    return _lanewise(lambda b, kind, *v: b.select(_compare(b, kind, ">", *v), *v), x, y)


@_operation
def sqrt(_: Any, x: Any) -> Any:
    return _lanewise(lambda b, _, v: _llvm(b, "sqrt", v.type, v), x, kinds="f")


@_operation
def floor(_: Any, x: Any) -> Any:
    return _lanewise(lambda b, _, v: _llvm(b, "floor", v.type, v), x, kinds="f")


@_operation
def where(_: Any, mask: Any, x: Any, y: Any) -> Any:
    """`x` where the mask is set and `y` elsewhere. One of the two may be a scalar."""
    vector = _common(x, y)
    if vector is None or mask != vector.of(types.boolean):
        return None
    return vector(mask, x, y), lambda c, b, s, a: b.select(
        a[0], *_operands(c, b, s.args[1:], a[1:])
    )


# ---- Across the lanes


@_operation
def permute(_: Any, vector: Any, indices: Any) -> Any:
    """`vector[indices]`: a look-up in a table as small as a vector, in one instruction if any."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = args[0]
        for position in map(cgutils.int32_t, range(vector.lanes)):
            value = builder.extract_element(args[0], builder.extract_element(args[1], position))
            result = builder.insert_element(result, value, position)
        return result

    fits = indices.kind in "iu" and indices.lanes == vector.lanes
    return (vector(vector, indices), emit) if fits else None


def _reduction(vector: Any, names: dict[str, str]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = f"vector.reduce.{names[vector.kind]}"
        return _llvm(builder, name, args[0].type.element, args[0])

    return (vector.dtype(vector), emit) if vector.kind in names else None


@_operation
def least(_: Any, vector: Any) -> Any:
    return _reduction(vector, {"f": "fmin", "i": "smin", "u": "umin"})


@_operation
def greatest(_: Any, vector: Any) -> Any:
    return _reduction(vector, {"f": "fmax", "i": "smax", "u": "umax"})


@_operation
def any_of(_: Any, mask: Any) -> Any:
    return _reduction(mask, {"b": "or"})


@_operation
def all_of(_: Any, mask: Any) -> Any:
    return _reduction(mask, {"b": "and"})


@_operation
def total(_: Any, vector: Any) -> Any:
    """The sum of a power-of-two number of lanes, added half to half so that every CPU agrees."""
    if vector.kind == "b" or vector.lanes.bit_count() != 1:
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        add, rest = builder.fadd if vector.kind == "f" else builder.add, args[0]
        while half := rest.type.count // 2:
            ranges = (_positions(range(start, start + half)) for start in (0, half))
            rest = add(*(builder.shuffle_vector(rest, rest, indices) for indices in ranges))
        return builder.extract_element(rest, cgutils.int32_t(0))

    return vector.dtype(vector), emit


@_operation
def bits(_: Any, mask: Any) -> Any:
    """A mask of up to 64 lanes as a uint64, with lane 0 in the lowest bit."""
    if mask.kind != "b" or mask.lanes > 64:
        return None
    return types.uint64(mask), lambda c, b, s, a: b.zext(
        b.bitcast(a[0], ir.IntType(mask.lanes)), ir.IntType(64)
    )


# ---- Operators


def _define(function: Any, emit: Callable[..., Any], kinds: str, gives_mask: bool = False) -> None:
    # Typed and lowered directly: `overload` would compile a small function at every use.
    class Template(AbstractTemplate):  # type: ignore[misc]
        def generic(self, given: Any, keywords: Any) -> Any:
            vector = _common(*given)
            if vector is None or vector.kind not in kinds:
                return None
            return (vector.of(types.boolean) if gives_mask else vector)(*given)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = next(given.kind for given in signature.args if isinstance(given, VectorType))
        return emit(builder, kind, *_operands(context, builder, signature.args, args))

    infer_global(function)(Template)
    for pattern in [(VectorType,), (VectorType, types.Any), (types.Number, VectorType)]:
        lower_builtin(function, *pattern)(lower)


def _define_arithmetic(name: str, **instructions: str) -> None:
    for function in (getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")):
        _define(function, lambda b, k, *v: getattr(b, instructions[k])(*v), "".join(instructions))


def _define_comparison(function: Any, symbol: str) -> None:
    _define(function, lambda b, kind, *v: _compare(b, kind, symbol, *v), "fiub", gives_mask=True)


_define_arithmetic("add", f="fadd", i="add", u="add")
_define_arithmetic("sub", f="fsub", i="sub", u="sub")
_define_arithmetic("mul", f="fmul", i="mul", u="mul")
_define_arithmetic("truediv", f="fdiv")
_define_arithmetic("and", i="and_", u="and_", b="and_")
_define_arithmetic("or", i="or_", u="or_", b="or_")
_define_arithmetic("xor", i="xor", u="xor", b="xor")
_define_arithmetic("lshift", i="shl", u="shl")
_define_arithmetic("rshift", i="ashr", u="lshr")
_define_comparison(operator.lt, "<")
_define_comparison(operator.le, "<=")
_define_comparison(operator.gt, ">")
_define_comparison(operator.ge, ">=")
_define_comparison(operator.eq, "==")
_define_comparison(operator.ne, "!=")
_define(operator.neg, lambda b, kind, v: b.fneg(v) if kind == "f" else b.neg(v), "fi")
_define(operator.invert, lambda b, _, v: b.not_(v), "iub")
_define(abs, lambda b, _, v: _llvm(b, "fabs", v.type, v), "f")
