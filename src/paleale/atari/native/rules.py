"""The games' rules for reward, game over and lives, compiled from rules.toml to one small machine.

A rule program is a list of (operation, a, b, c). Step i leaves its result in value i, and a, b and
c name earlier values, except in the first three operations, where a is a number. Nothing in an
expression has effects, so both sides of a condition are simply worked out.
"""

import ast
import tomllib
from functools import cache, reduce
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paleale.kernels.bits import natural, signed
from paleale.kernels.compiler import Boxed, Record, kernel, subroutine

Code = NDArray[np.int32]

# The first places in the rules' memory. Named values that a rule remembers follow.
OVER, REWARD, LIVES, SCORE = range(4)
_RESULTS = ("over", "reward", "lives", "score")

(_NUMBER, _BYTE, _RECALL, _REMEMBER, _DECIMAL, _CHOOSE, _ADD, _SUBTRACT) = range(8)
(_MULTIPLY, _AND, _SHIFT, _EQUAL, _UNEQUAL, _LESS, _AT_MOST) = range(8, 15)
_OPERATORS = {
    ast.Add: _ADD,
    ast.Sub: _SUBTRACT,
    ast.Mult: _MULTIPLY,
    ast.BitAnd: _AND,
    ast.RShift: _SHIFT,
    ast.Eq: _EQUAL,
    ast.NotEq: _UNEQUAL,
    ast.Lt: _LESS,
    ast.LtE: _AT_MOST,
}
_MIRRORED = {ast.Gt: _LESS, ast.GtE: _AT_MOST}

# The functions that rules may call, where an expression defines them.
_FUNCTIONS = {
    "blank": "0 if m == 10 else m",
    "s8": "((m + 128) & 255) - 128",
    "min": "m if m < n else n",
    "max": "m if m > n else n",
}


@cache
def rules_of(game: str) -> dict[str, Any]:
    return _all_rules()[game]


@cache
def _all_rules() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("rules.toml").read_text(encoding="utf-8"))


class _Compiler:
    def __init__(self, digit: str = "b", ram_before: bytes = b"") -> None:
        self.steps: dict[tuple[int, ...], int] = {}  # Each distinct step once, with its number.
        self.memory = list(_RESULTS)
        self._digit, self._ram_before = digit, ram_before

    def code(self) -> Code:
        return np.array(list(self.steps), np.int32)

    def emit(self, operation: int, a: int, b: int = 0, c: int = 0) -> int:
        return self.steps.setdefault((operation, a, b, c), len(self.steps))

    def expression(self, text: str, names: dict[str, int]) -> int:
        return self._node(ast.parse(text, mode="eval").body, names)

    def _node(self, node: ast.expr, names: dict[str, int]) -> int:
        def value(child: ast.expr) -> int:
            return self._node(child, names)

        match node:
            case ast.Constant(int(number)):
                return self.emit(_NUMBER, number)
            case ast.Name(name):
                return names[name]
            case ast.Attribute(ast.Name("old"), name):
                self.memory += [name] * (name not in self.memory)
                return self.emit(_RECALL, self.memory.index(name))
            case ast.Subscript(ast.Name("r"), ast.Constant(int(address))):
                return self.emit(_BYTE, address)
            case ast.Subscript(ast.Name("was"), ast.Constant(int(address))):
                return self.emit(_NUMBER, self._ram_before[address & 0x7F])
            case ast.UnaryOp(ast.USub(), operand):
                return self.emit(_SUBTRACT, self.emit(_NUMBER, 0), value(operand))
            case ast.UnaryOp(ast.Not(), operand):
                return self.emit(_EQUAL, self.emit(_NUMBER, 0), value(operand))
            case ast.Compare(left, [ast.In()], [ast.Tuple(members)]):
                return self._sum([self.emit(_EQUAL, value(left), value(member)) for member in members])
            case ast.Compare(left, [ast.Gt() | ast.GtE() as relation], [right]):
                return self.emit(_MIRRORED[type(relation)], value(right), value(left))
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                return self.emit(_OPERATORS[type(operator)], value(left), value(right))
            case ast.BoolOp(ast.And(), operands):
                return reduce(lambda a, b: self.emit(_CHOOSE, a, b, a), map(value, operands))
            case ast.BoolOp(ast.Or(), operands):
                return reduce(lambda a, b: self.emit(_CHOOSE, a, a, b), map(value, operands))
            case ast.IfExp(condition, then, otherwise):
                return self.emit(_CHOOSE, value(condition), value(then), value(otherwise))
            case ast.Call(ast.Name(name), arguments) if name in _FUNCTIONS:
                return self.expression(_FUNCTIONS[name], dict(zip("mn", map(value, arguments), strict=False)))
            case ast.Call(ast.Name("total"), [term, *bounds]):
                return self._sum([self._node(term, names | {"b": byte}) for byte in self._ranges(bounds)])
            case ast.Call(ast.Name("same"), bounds):
                first, *rest = self._ranges(bounds)
                differences = self._sum([self.emit(_UNEQUAL, first, byte) for byte in rest])
                return self.emit(_EQUAL, differences, self.emit(_NUMBER, 0))
            case ast.Call(ast.Name("bcd"), addresses):
                return self._places([self.emit(_DECIMAL, byte) for byte in self._bytes(addresses)], 100)
            case ast.Call(ast.Name("digits"), addresses):
                return self._places(
                    [self.expression(self._digit, {"b": b}) for b in self._bytes(addresses)], 10
                )
        raise ValueError(f"a rule cannot contain {ast.unparse(node)}")

    def _bytes(self, addresses: list[ast.expr]) -> list[int]:
        return [self.emit(_BYTE, ast.literal_eval(address)) for address in addresses]

    def _ranges(self, bounds: list[ast.expr]) -> list[int]:
        ends = [ast.literal_eval(bound) for bound in bounds]
        pairs = zip(ends[::2], ends[1::2], strict=True)
        return [self.emit(_BYTE, address) for first, last in pairs for address in range(first, last + 1)]

    def _sum(self, terms: list[int]) -> int:
        return reduce(lambda a, b: self.emit(_ADD, a, b), terms)

    def _places(self, places: list[int], base: int) -> int:
        def append(number: int, place: int) -> int:
            return self.emit(_ADD, self.emit(_MULTIPLY, number, self.emit(_NUMBER, base)), place)

        return reduce(append, places)


@cache
def compile_rules(game: str) -> tuple[Code, list[int]]:
    """The program to run after each frame, and its memory at the start of a game."""
    rules = rules_of(game)
    compiler = _Compiler(rules.get("digit", "b"))
    names: dict[str, int] = {}
    definitions = {
        **rules.get("let", {}),
        "score": rules.get("score", "0"),
        "delta": "score - old.score",
        "over": rules["over"],
        "reward": rules.get("reward", "delta"),
        "lives": rules.get("lives", "1"),
    }
    for name, text in definitions.items():
        names[name] = compiler.expression(text, names)
    for place, name in enumerate(compiler.memory):
        compiler.emit(_REMEMBER, place, names[name])
    return compiler.code(), [rules.get("init", {}).get(name, 0) for name in compiler.memory]


def recalled_places(game: str) -> list[int]:
    """The places in the rules' memory on which later frames depend."""
    code, _ = compile_rules(game)
    return [OVER, *code[code[:, 0] == _RECALL, 1].tolist()]


def compile_condition(text: str, ram_before: bytes) -> Code:
    """A program whose last value is that of `text`."""
    compiler = _Compiler(ram_before=ram_before)
    compiler.emit(_REMEMBER, -1, compiler.expression(text, {}))
    return compiler.code()


@kernel
def holds(box: Boxed, condition: Code) -> bool:
    return run_rules(box[0], condition, len(condition)) != 0


@subroutine
def run_rules(c: Record, code: Code, length: int) -> int:
    """Run a program, and return its last value."""
    values, result = c.rule_values, 0
    for step in range(length):
        operation, first = code[step, 0], code[step, 1]
        if operation == _NUMBER:
            result = first
        elif operation == _BYTE:
            result = signed(c.cartridge_ram[first & 0x7F] if first & 0x1000 else c.ram[first & 0x7F])
        elif operation == _RECALL:
            result = c.memory[natural(first)]
        elif operation == _REMEMBER:
            result = values[natural(code[step, 2])]
            if first >= 0:
                c.memory[first] = result
        else:
            a, b = values[natural(first)], values[natural(code[step, 2])]
            if operation == _DECIMAL:
                result = 10 * (a >> 4) + (a & 15)
            elif operation == _CHOOSE:
                result = b if a else values[natural(code[step, 3])]
            elif operation == _ADD:
                result = a + b
            elif operation == _SUBTRACT:
                result = a - b
            elif operation == _MULTIPLY:
                result = a * b
            elif operation == _AND:
                result = a & b
            elif operation == _SHIFT:
                result = a >> b
            elif operation == _EQUAL:
                result = a == b
            elif operation == _UNEQUAL:
                result = a != b
            elif operation == _LESS:
                result = a < b
            else:
                result = a <= b
        values[step] = result
    return result
