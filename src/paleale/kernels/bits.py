"""Single machine instructions that Numba does not expose. Bit masks are int64 throughout.

Numba turns any sum of a signed and an unsigned 64-bit number into a float, so unsigned types are
best kept out of kernels.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from paleale.kernels.compiler import inline

_I32 = ir.IntType(32)

# Casts. Numba's `int` keeps a byte unsigned; an unsigned index is spared the test for a negative one.
signed: Any = np.int64
unsigned: Any = np.uint64


@intrinsic
def lowest_bit(typing: Any, mask: Any) -> Any:
    """The position of the lowest set bit; 64 if there is none."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.int64), build


@intrinsic
def count_bits(typing: Any, mask: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), build


@intrinsic
def shift_down(typing: Any, mask: Any, places: Any) -> Any:
    """`mask >> places`, filling with zeros. `places` is 0 to 63."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.lshr(*args)

    return types.int64(types.int64, types.int64), build


@intrinsic
def shift_up(typing: Any, high: Any, low: Any, places: Any) -> Any:
    """`high << places`, filling with the top bits of `low`. `places` is taken mod 64."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call_llvm(builder, "llvm.fshl.i64", args[0].type, args)

    return types.int64(types.int64, types.int64, types.int64), build


@intrinsic
def natural(typing: Any, number: Any) -> Any:
    """Promise that a number is not negative, which spares an index or a division its sign test."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.assume(builder.icmp_signed(">=", args[0], args[0].type(0)))
        return args[0]

    return types.int64(types.int64), build


@intrinsic
def rarely(typing: Any, condition: Any) -> Any:
    """`condition`, with a hint to lay the code out for its being false."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call_llvm(builder, "llvm.expect.i1", args[0].type, [args[0], cgutils.false_bit])

    return types.boolean(types.boolean), build


@intrinsic
def prefetch(typing: Any, array: Any, index: Any, byte: Any) -> Any:
    """Start loading the memory `byte` bytes into an element. Any index is harmless."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        address = builder.gep(builder.bitcast(element, cgutils.voidptr_t), [args[2]])
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), [address, _I32(0), _I32(3), _I32(1)])
        return context.get_dummy_value()

    return types.none(array, types.int64, types.int64), build


def call_llvm(builder: Any, name: str, result: Any, args: Any) -> Any:
    """Emit a call of one of LLVM's intrinsic functions."""
    signature = ir.FunctionType(result, [argument.type for argument in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


@inline
def next_bit(words: Any, start: int, end: int) -> int:
    """The first set bit at or after `start` in a string of words; `end` or more if none is below."""
    while start < end:
        rest = shift_down(words[natural(start >> 6)], start & 63)
        if rest:
            return start + lowest_bit(rest)
        start = (start | 63) + 1
    return start


@inline
def set_bit(words: Any, position: int) -> None:
    words[natural(position >> 6)] |= 1 << (position & 63)
