"""Jump tables built from data, where Numba offers only chains of `if`.

A *program* is a sequence of steps. A step is a compiled function `(a, b, value) -> value`, or a
tuple of such a function and whole numbers to pass after those. Each step gets the last one's result.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from llvmlite.binding import get_process_triple
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from paleale.kernels.bits import call_llvm
from paleale.kernels.compiler import inline

Program = Sequence[Any]

_I64 = ir.IntType(64)
NUMBER_BITS = 16


# Where LLVM offers it, an outlined function saves the registers that it uses, so its callers need not.
_CONVENTION = "preserve_mostcc" if get_process_triple().startswith(("x86_64", "aarch64", "arm64")) else ""


def _call(context: Any, builder: Any, function: Any, kinds: Sequence[Any], values: Sequence[Any]) -> Any:
    """Emit a call with values of `kinds` and then int64s. Return its int64 result, if it has one."""
    arguments = (*kinds, *[types.int64] * (len(values) - len(kinds)))
    function.compile(arguments)
    compiled = function.overloads[arguments]
    context.add_linking_libs([compiled.library])
    _, result = context.call_internal_no_propagate(builder, compiled.fndesc, compiled.signature, values)
    returned = compiled.signature.return_type
    return None if returned == types.none else context.cast(builder, result, returned, types.int64)


def _emit(context: Any, builder: Any, program: Program, kinds: Any, shared: Any, value: Any) -> Any:
    for step in program:
        function, *constants = step if isinstance(step, tuple) else (step,)
        result = _call(context, builder, function, kinds, [*shared, value, *map(_I64, constants)])
        value = value if result is None else result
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


def interpreter(phrases: Sequence[Sequence[Program]]) -> Any:
    """A function `(word, a, b)` that runs phrases of programs until a program's result is negative.

    A word is a phrase's number in its low 16 bits and the value to start it with above those.
    Within a phrase each program starts with the result of the one before, and the last one's
    result is the next word.
    """

    @intrinsic
    def run(typing: Any, word: Any, first: Any, second: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            word = cgutils.alloca_once_value(builder, args[0])
            choose, after = builder.append_basic_block(), builder.append_basic_block()
            arms = [builder.append_basic_block() for _ in phrases]
            addresses = [ir.BlockAddress(builder.function, arm) for arm in arms]
            table = cgutils.global_constant(
                builder, "arms", ir.Constant(ir.ArrayType(addresses[0].type, len(arms)), addresses)
            )
            builder.branch(choose)

            # LLVM copies an indirect branch into every arm, which it does not do for a switch.
            builder.position_at_end(choose)
            number = builder.and_(builder.load(word), _I64((1 << NUMBER_BITS) - 1))
            jump = builder.branch_indirect(builder.load(builder.gep(table, [_I64(0), number])))
            for number, (arm, phrase) in enumerate(zip(arms, phrases, strict=True)):
                jump.add_destination(arm)
                builder.position_at_end(arm)
                # Disguise the pointer, or LLVM computes all its fields' addresses before the loop.
                second_again = call_llvm(builder, "llvm.launder.invariant.group.p0", args[2].type, args[2:])
                value = builder.lshr(builder.load(word), _I64(NUMBER_BITS))
                for program in phrase:
                    value = _emit(context, builder, program, (first, second), (args[1], second_again), value)
                    with builder.if_then(builder.icmp_signed("<", value, _I64(0)), likely=False):
                        builder.branch(after)
                builder.store(value, word)
                # An empty instruction of its own keeps an arm from jumping into another's equal ending.
                builder.asm(ir.FunctionType(ir.VoidType(), [_I64]), "", "i", [_I64(number)], True)
                builder.branch(choose)
            builder.position_at_end(after)
            return context.get_dummy_value()

        return types.none(types.int64, first, second), build

    return run


def outlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function of a record and whole numbers that stays out of its callers' code.

    The call is a bare one, without the error status and result slot of Numba's own convention.
    """
    body = inline(function)

    @intrinsic
    def call(typing: Any, record: Any, *numbers: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            values = [args[0], *cgutils.unpack_tuple(builder, args[1])]
            shape = ir.FunctionType(_I64, [value.type for value in values])
            name = f"{function.__module__}.{function.__name__}"
            callee = cgutils.get_or_insert_function(builder.module, shape, name)
            if callee.is_declaration:
                callee.linkage, callee.calling_convention = "linkonce_odr", _CONVENTION
                callee.attributes.add("noinline")
                inner = ir.IRBuilder(callee.append_basic_block())
                result = _call(context, inner, body, [record], callee.args)
                inner.ret(_I64(0) if result is None else result)
            return builder.call(callee, values)

        return types.int64(record, types.StarArgTuple.from_types([types.int64] * len(numbers))), build

    return call
