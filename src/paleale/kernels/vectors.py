"""A short vector type for kernels, which LLVM maps onto whatever SIMD the CPU has.

Numba vectorises long loops well and short ones badly, and a row of pixels or of action values
is short. Every operation here works lane by lane, so results are the same on every CPU.
Offsets count elements of a contiguous array, whatever its shape, and are never checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from paleale.kernels.bits import call_llvm

Vector = Any
_I32 = ir.IntType(32)


class VectorType(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        # From one basic block to the next, LLVM carries a vector lane by lane unless its length
        # is a power of two. That made a sum over 20 lanes three times slower than one over 16.
        self.padded_lanes = 1 << (lanes - 1).bit_length()
        super().__init__(name=f"Vector({dtype}, {lanes})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.padded_lanes))


def _llvm_type(context: Any, vector: VectorType) -> Any:
    return ir.VectorType(context.get_value_type(vector.dtype), vector.lanes)


def _resized(builder: Any, value: Any, lanes: int) -> Any:
    """Cut short, or padded with lanes that are undefined and so cost nothing."""
    if lanes == value.type.count:
        return value
    picks = ir.VectorType(_I32, lanes)([_I32(min(lane, value.type.count)) for lane in range(lanes)])
    return builder.shuffle_vector(value, value.type(ir.Undefined), picks)


def _unpadded(build: Callable[..., Any]) -> Callable[..., Any]:
    """Let an operation take and give vectors of their true length."""

    def build_padded(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        exact = [
            _resized(builder, value, kind.lanes) if isinstance(kind, VectorType) else value
            for value, kind in zip(args, signature.args, strict=True)
        ]
        result, kind = build(context, builder, signature, exact), signature.return_type
        return _resized(builder, result, kind.padded_lanes) if isinstance(kind, VectorType) else result

    return build_padded


def _pointer(context: Any, builder: Any, array: Any, value: Any, offset: Any, vector: Any) -> Any:
    first = builder.gep(context.make_array(array)(context, builder, value).data, [offset])
    return builder.bitcast(first, _llvm_type(context, vector).as_pointer())


def _broadcast(context: Any, builder: Any, value: Any, source: Any, vector: VectorType) -> Any:
    if isinstance(source, VectorType):
        return value
    empty = _llvm_type(context, vector)(ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, source, vector.dtype), _I32(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_I32, vector.lanes)(None))


def _lane_flags(builder: Any, bits: Any, lanes: int) -> Any:
    return builder.bitcast(builder.trunc(bits, ir.IntType(lanes)), ir.VectorType(ir.IntType(1), lanes))


def _compare(builder: Any, relation: str, vector: VectorType, left: Any, right: Any) -> Any:
    floating = isinstance(vector.dtype, types.Float)
    flags = (builder.fcmp_ordered if floating else builder.icmp_signed)(relation, left, right)
    return builder.zext(builder.bitcast(flags, ir.IntType(vector.lanes)), ir.IntType(64))


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """The `lanes` elements from `offset` on. `lanes` is a constant, or a vector as long."""
    if not isinstance(lanes, types.IntegerLiteral | VectorType):
        return None
    length = lanes.lanes if isinstance(lanes, VectorType) else lanes.literal_value
    vector = VectorType(array.dtype, length)

    @_unpadded
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, array, args[0], args[1], vector), align=1)

    return vector(array, types.int64, lanes), build


@intrinsic
def whole(typing: Any, field: Any) -> Any:
    """An array field of a record, as one vector."""
    vector = VectorType(field.dtype, field.nitems)

    @_unpadded
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, field, args[0], _I32(0), vector), align=1)

    return vector(field), build


@intrinsic
def store(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    @_unpadded
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _pointer(context, builder, array, args[0], args[1], vector), align=1)
        return context.get_dummy_value()

    return (types.none(array, types.int64, vector), build) if array.dtype == vector.dtype else None


@intrinsic
def load_where(typing: Any, array: Any, offset: Any, bits: Any, otherwise: Any) -> Any:
    """Read only the float32 lanes whose bit is set, and take the rest from `otherwise`."""

    @_unpadded
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = _pointer(context, builder, array, args[0], args[1], otherwise)
        operands = [pointer, _I32(4), _lane_flags(builder, args[2], otherwise.lanes), args[3]]
        return call_llvm(builder, f"llvm.masked.load.v{otherwise.lanes}f32.p0", args[3].type, operands)

    return otherwise(array, types.int64, types.int64, otherwise), build


@intrinsic
def store_where(typing: Any, array: Any, offset: Any, bits: Any, vector: Any) -> Any:
    """Write only the float32 lanes whose bit is set."""

    @_unpadded
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = _pointer(context, builder, array, args[0], args[1], vector)
        operands = [args[3], pointer, _I32(4), _lane_flags(builder, args[2], vector.lanes)]
        call_llvm(builder, f"llvm.masked.store.v{vector.lanes}f32.p0", ir.VoidType(), operands)
        return context.get_dummy_value()

    return types.none(array, types.int64, types.int64, vector), build


@intrinsic
def filled(typing: Any, like: Any, value: Any) -> Any:
    """A vector of the same type as `like`, with `value` in every lane."""

    @_unpadded
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _broadcast(context, builder, args[1], value, like)

    return like(like, value), build


@intrinsic
def lane(typing: Any, vector: Any, index: Any) -> Any:
    @_unpadded
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(*args)

    return vector.dtype(vector, types.int64), build


@intrinsic
def widened(typing: Any, vector: Any) -> Any:
    """float32 lanes as float64."""
    wide = VectorType(types.float64, vector.lanes)

    @_unpadded
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fpext(args[0], _llvm_type(context, wide))

    return wide(vector), build


@intrinsic
def select(typing: Any, bits: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen` (a vector or a number) in the lanes whose bit is set, and `otherwise` elsewhere."""

    @_unpadded
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = _broadcast(context, builder, args[1], chosen, otherwise)
        return builder.select(_lane_flags(builder, args[0], otherwise.lanes), first, args[2])

    return otherwise(types.int64, chosen, otherwise), build


@intrinsic
def any_set(typing: Any, vector: Any) -> Any:
    """Whether any lane of an integer vector is not zero."""

    @_unpadded
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element = args[0].type.element
        name = f"llvm.vector.reduce.or.v{vector.lanes}{element}"
        return builder.icmp_unsigned("!=", call_llvm(builder, name, element, args), element(0))

    return types.boolean(vector), build


def _comparison(relation: str) -> Any:
    @intrinsic
    def compare(typing: Any, vector: Any, other: Any) -> Any:
        @_unpadded
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            right = _broadcast(context, builder, args[1], other, vector)
            return _compare(builder, relation, vector, args[0], right)

        return types.int64(vector, other), build

    return compare


# Each gives one bit per lane, for up to 64 lanes, and compares with a vector or a number.
equal_bits = _comparison("==")
unequal_bits = _comparison("!=")
at_least_bits = _comparison(">=")


def _define(symbol: Callable[..., Any], for_integers: str, for_floats: str = "") -> None:
    """Make `vector <symbol> vector` and `vector <symbol> number` work."""

    @intrinsic
    def apply(typing: Any, vector: Any, other: Any) -> Any:
        @_unpadded
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            name = for_floats if isinstance(vector.dtype, types.Float) else for_integers
            return getattr(builder, name)(args[0], _broadcast(context, builder, args[1], other, vector))

        return vector(vector, other), build

    def implement(vector: Any, other: Any) -> Any:
        def operate(vector: Any, other: Any) -> Any:
            return apply(vector, other)

        return operate if isinstance(vector, VectorType) else None

    overload(symbol, jit_options={"forceinline": True, "_nrt": False})(implement)


_define(operator.add, "add", "fadd")
_define(operator.sub, "sub", "fsub")
_define(operator.mul, "mul", "fmul")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.lshift, "shl")
_define(operator.rshift, "lshr")
