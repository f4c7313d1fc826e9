"""Records in kernels: on the stack, copied as bytes, and passed to separately compiled code."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def stack_record(dtype: np.dtype[np.void]) -> Any:
    """A function that makes a record with undefined contents.

    LLVM keeps its fields in registers, provided that only inlined functions see it.
    """
    record_type = numba.from_dtype(dtype)

    @intrinsic
    def make(typing: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            words = cgutils.alloca_once(builder, ir.ArrayType(ir.IntType(64), -(-dtype.itemsize // 8)))
            return builder.bitcast(words, context.get_value_type(record_type))

        return record_type(), build

    return make


@intrinsic
def copy_bytes(typing: Any, target: Any, source: Any, size: Any) -> Any:
    """Copy the first `size` bytes between records and contiguous arrays, unchecked."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def start(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                value = context.make_array(kind)(context, builder, value).data
            return builder.bitcast(value, cgutils.voidptr_t)

        cgutils.raw_memcpy(builder, start(target, args[0]), start(source, args[1]), args[2], 1)
        return context.get_dummy_value()

    return types.none(target, source, types.int64), build


def address_of(kernel: Any, dtype: np.dtype[np.void]) -> int:
    """Compile a kernel that takes one record and returns nothing, and locate it for `call_at`.

    Numba optimises a callee anew in every caller, which takes seconds for a large one.
    """
    arguments = (numba.from_dtype(dtype),)
    kernel.compile(arguments)
    compiled = kernel.overloads[arguments]
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


@intrinsic
def call_at(typing: Any, address: Any, record: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        convention = context.call_conv
        function = builder.inttoptr(args[0], convention.get_function_type(types.none, [record]).as_pointer())
        result, error = (
            cgutils.alloca_once(builder, kind.pointee) for kind in function.type.pointee.args[:2]
        )
        builder.call(function, [result, error, args[1]])
        return context.get_dummy_value()

    return types.none(types.int64, record), build
