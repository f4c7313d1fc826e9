"""Jump tables built from data, where Numba offers only chains of `if`.

A *program* is a sequence of steps. A step is a compiled function `(a, b, value) -> value`, or a
tuple of such a function and whole numbers to pass after those. Each step gets the last one's result.
"""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

Program = Sequence[Any]

_I64 = ir.IntType(64)
NUMBER_BITS = 16


def _emit(context: Any, builder: Any, program: Program, kinds: Any, shared: Any, value: Any) -> Any:
    for step in program:
        function, *constants = step if isinstance(step, tuple) else (step,)
        arguments = (*kinds, *[types.int64] * (1 + len(constants)))
        signature = types.Dispatcher(function).get_call_type(context.typing_context, arguments, {})
        call = context.get_function(types.Dispatcher(function), signature)
        result = call(builder, [*shared, value, *map(_I64, constants)])
        if signature.return_type != types.none:
            value = context.cast(builder, result, signature.return_type, types.int64)
    return value


def switch(programs: Sequence[Program]) -> Any:
    """A function `(number, a, b, value)` that runs that program. The number is not checked."""

    @intrinsic
    def run(typing: Any, number: Any, first: Any, second: Any, value: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            nowhere, after = builder.append_basic_block(), builder.append_basic_block()
            jump = builder.switch(args[0], nowhere)
            for case, program in enumerate(programs):
                builder.position_at_end(builder.append_basic_block())
                jump.add_case(case, builder.block)
                _emit(context, builder, program, (first, second), args[1:3], args[3])
                builder.branch(after)
            builder.position_at_end(nowhere)
            builder.unreachable()
            builder.position_at_end(after)
            return context.get_dummy_value()

        return types.none(types.int64, first, second, types.int64), build

    return run


def interpreter(programs: Sequence[Program]) -> Any:
    """A function `(word, a, b)` that runs one program after another, until an empty one.

    A word is a program's number in its low 16 bits and the value to start it with above those.
    Each program's result is the next word.
    """

    @intrinsic
    def run(typing: Any, word: Any, first: Any, second: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            word = cgutils.alloca_once_value(builder, args[0])
            choose, after = builder.append_basic_block(), builder.append_basic_block()
            arms = [builder.append_basic_block() for _ in programs]
            addresses = [ir.BlockAddress(builder.function, arm) for arm in arms]
            table = cgutils.global_constant(
                builder, "arms", ir.Constant(ir.ArrayType(addresses[0].type, len(arms)), addresses)
            )
            builder.branch(choose)

            # LLVM copies an indirect branch into every arm, which it does not do for a switch.
            builder.position_at_end(choose)
            number = builder.and_(builder.load(word), _I64((1 << NUMBER_BITS) - 1))
            jump = builder.branch_indirect(builder.load(builder.gep(table, [_I64(0), number])))
            for arm, program in zip(arms, programs, strict=True):
                jump.add_destination(arm)
                builder.position_at_end(arm)
                value = builder.lshr(builder.load(word), _I64(NUMBER_BITS))
                builder.store(
                    _emit(context, builder, program, (first, second), args[1:], value), word
                )
                builder.branch(choose if program else after)
            builder.position_at_end(after)
            return context.get_dummy_value()

        return types.none(types.int64, first, second), build

    return run


@intrinsic
def stay_out_of_line(typing: Any) -> Any:
    """Keep the function that calls this from being inlined, so that its callers stay small."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.function.attributes.add("noinline")
        return context.get_dummy_value()

    return types.none(), build
