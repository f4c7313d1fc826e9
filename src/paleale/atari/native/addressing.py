"""The 6502's addressing modes, as steps from an instruction's operand to an address.

ale-py charges an instruction's whole cost before it touches its operands, and makes no dummy
accesses while indexing.
"""

from paleale.atari.native.bus import read
from paleale.kernels.compiler import Record, inline

NONE = -1  # In place of an index register.


@inline
def _index(c: Record, register: int) -> int:
    return 0 if register == NONE else c.registers[register]


@inline
def _indexed(cpu: Record, c: Record, base: int, register: int, crossing_cost: int) -> int:
    address = base + _index(c, register) & 0xFFFF
    cpu.cycle += crossing_cost * ((base ^ address) > 0xFF)
    return address


@inline
def zero_page(cpu: Record, c: Record, operand: int, register: int) -> int:
    return operand + _index(c, register) & 0xFF


@inline
def absolute(cpu: Record, c: Record, operand: int, register: int, crossing_cost: int) -> int:
    return _indexed(cpu, c, operand, register, crossing_cost)


@inline
def indirect(cpu: Record, c: Record, pointer: int, register: int, crossing_cost: int) -> int:
    """Follow a zero-page pointer. One at $FF takes its high byte from $0100, not from $00."""
    low = read(cpu, c, pointer)
    return _indexed(cpu, c, low | read(cpu, c, pointer + 1) << 8, register, crossing_cost)
