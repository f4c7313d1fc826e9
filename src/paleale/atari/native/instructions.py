"""The 6502's instruction set: for each opcode its length, its cost and its steps."""

from typing import NamedTuple

from paleale.atari.native import operations as op
from paleale.atari.native.addressing import NONE, absolute, indirect, zero_page
from paleale.atari.native.bus import read
from paleale.atari.native.machine import A, S, X, Y
from paleale.kernels.dispatch import Program

# Row and column are the opcode's high and low digit. Undocumented instructions are in lower case.
_OPCODES = """
BRK    ORA:ix jam    slo:ix nop:z  ORA:z  ASL:z  slo:z  PHP ORA:#  ASL anc:#  nop:a  ORA:a  ASL:a  slo:a
BPL:#  ORA:iy jam    slo:iy nop:zx ORA:zx ASL:zx slo:zx CLC ORA:ay nop slo:ay nop:ax ORA:ax ASL:ax slo:ax
JSR:#  AND:ix jam    rla:ix BIT:z  AND:z  ROL:z  rla:z  PLP AND:#  ROL anc:#  BIT:a  AND:a  ROL:a  rla:a
BMI:#  AND:iy jam    rla:iy nop:zx AND:zx ROL:zx rla:zx SEC AND:ay nop rla:ay nop:ax AND:ax ROL:ax rla:ax
RTI    EOR:ix jam    sre:ix nop:z  EOR:z  LSR:z  sre:z  PHA EOR:#  LSR alr:#  JMP:a  EOR:a  LSR:a  sre:a
BVC:#  EOR:iy jam    sre:iy nop:zx EOR:zx LSR:zx sre:zx CLI EOR:ay nop sre:ay nop:ax EOR:ax LSR:ax sre:ax
RTS    ADC:ix jam    rra:ix nop:z  ADC:z  ROR:z  rra:z  PLA ADC:#  ROR arr:#  JMI:a  ADC:a  ROR:a  rra:a
BVS:#  ADC:iy jam    rra:iy nop:zx ADC:zx ROR:zx rra:zx SEI ADC:ay nop rra:ay nop:ax ADC:ax ROR:ax rra:ax
nop:#  STA:ix nop:#  sax:ix STY:z  STA:z  STX:z  sax:z  DEY nop:#  TXA ane:#  STY:a  STA:a  STX:a  sax:a
BCC:#  STA:iy jam    sha:iy STY:zx STA:zx STX:zy sax:zy TYA STA:ay TXS tas:ay shy:ax STA:ax shx:ay sha:ay
LDY:#  LDA:ix LDX:#  lax:ix LDY:z  LDA:z  LDX:z  lax:z  TAY LDA:#  TAX lxa:#  LDY:a  LDA:a  LDX:a  lax:a
BCS:#  LDA:iy jam    lax:iy LDY:zx LDA:zx LDX:zy lax:zy CLV LDA:ay TSX las:ay LDY:ax LDA:ax LDX:ay lax:ay
CPY:#  CMP:ix nop:#  dcp:ix CPY:z  CMP:z  DEC:z  dcp:z  INY CMP:#  DEX sbx:#  CPY:a  CMP:a  DEC:a  dcp:a
BNE:#  CMP:iy jam    dcp:iy nop:zx CMP:zx DEC:zx dcp:zx CLD CMP:ay nop dcp:ay nop:ax CMP:ax DEC:ax dcp:ax
CPX:#  SBC:ix nop:#  isc:ix CPX:z  SBC:z  INC:z  isc:z  INX SBC:#  NOP sbc:#  CPX:a  SBC:a  INC:a  isc:a
BEQ:#  SBC:iy jam    isc:iy nop:zx SBC:zx INC:zx isc:zx SED SBC:ay nop isc:ay nop:ax SBC:ax INC:ax isc:ax
"""


class Instruction(NamedTuple):
    name: str
    mode: str
    length: int
    cycles: int
    steps: Program  # From the operand on.


# By mode: the instruction's length, and the cycles of a read that stays in its page.
_MODES = {
    "": (1, 2),
    "#": (2, 2),
    "z": (2, 3),
    "zx": (2, 4),
    "zy": (2, 4),
    "a": (3, 4),
    "ax": (3, 4),
    "ay": (3, 4),
    "ix": (2, 6),
    "iy": (2, 5),
}
_MAY_CROSS = ("ax", "ay", "iy")

_TO_A, _TO_X, _TO_Y, _TO_S = ((op.put, register) for register in (A, X, Y, S))
_A, _X, _Y, _S = ((op.get, register) for register in (A, X, Y, S))
_AND_A, _AND_X = (op.and_with, A), (op.and_with, X)

# What is done with the value read.
_READS: dict[str, Program] = {
    "LDA": (_TO_A,),
    "LDX": (_TO_X,),
    "LDY": (_TO_Y,),
    "AND": (_AND_A, _TO_A),
    "ORA": (op.or_with_a, _TO_A),
    "EOR": (op.xor_with_a, _TO_A),
    "ADC": (op.add, _TO_A),
    "SBC": (op.subtract, _TO_A),
    "CMP": ((op.compare, A),),
    "CPX": ((op.compare, X),),
    "CPY": ((op.compare, Y),),
    "BIT": (op.bit,),
    "NOP": (),
    "LAX": (_TO_A, _TO_X),
    "LAS": ((op.and_with, S), _TO_A, _TO_X, _TO_S),
    "ANC": (_AND_A, _TO_A, op.carry_sign),
    "ALR": (_AND_A, (op.shift_right, 0), _TO_A),
    "ARR": (_AND_A, op.rotate_as_arr),
    "ANE": (op.unstable_a, _AND_X, _TO_A),
    "LXA": (op.unstable_a, _TO_A, _TO_X),
    "SBX": (op.subtract_from_a_and_x, _TO_X),
}
# Where the value to write comes from.
_WRITES: dict[str, Program] = {
    "STA": (_A,),
    "STX": (_X,),
    "STY": (_Y,),
    "SAX": (_A, _AND_X),
    "SHA": (_A, _AND_X, op.and_with_next_page),
    "SHX": (_X, op.and_with_next_page),
    "SHY": (_Y, op.and_with_next_page),
    "TAS": (_A, _AND_X, _TO_S, op.and_with_next_page),
}
# How the value is changed, in memory or in A.
_CHANGES = {
    "ASL": (op.shift_left, 0),
    "ROL": (op.shift_left, 1),
    "LSR": (op.shift_right, 0),
    "ROR": (op.shift_right, 1),
    "INC": (op.count, 1),
    "DEC": (op.count, -1),
}
# A change in memory, and then a read of the result.
_COMBINED = {
    "SLO": ("ASL", "ORA"),
    "RLA": ("ROL", "AND"),
    "SRE": ("LSR", "EOR"),
    "RRA": ("ROR", "ADC"),
    "DCP": ("DEC", "CMP"),
    "ISC": ("INC", "SBC"),
}
# Cycles and steps. JMI is JMP (address), and JSR reads its third byte itself.
_OTHERS: dict[str, tuple[int, Program]] = {
    "TAX": (2, (_A, _TO_X)),
    "TAY": (2, (_A, _TO_Y)),
    "TXA": (2, (_X, _TO_A)),
    "TYA": (2, (_Y, _TO_A)),
    "TSX": (2, (_S, _TO_X)),
    "TXS": (2, (_X, _TO_S)),
    "INX": (2, (_X, _CHANGES["INC"], _TO_X)),
    "INY": (2, (_Y, _CHANGES["INC"], _TO_Y)),
    "DEX": (2, (_X, _CHANGES["DEC"], _TO_X)),
    "DEY": (2, (_Y, _CHANGES["DEC"], _TO_Y)),
    "PHA": (3, (_A, op.push)),
    "PHP": (3, (op.status, op.push)),
    "PLA": (4, (op.peek_stack, op.pull, _TO_A)),
    "PLP": (4, (op.peek_stack, op.pull, op.set_status)),
    "JMP": (3, (op.jump,)),
    "JMI": (5, ((absolute, NONE, 0), op.read_vector, op.jump)),
    "JSR": (6, (op.call,)),
    "RTS": (6, (op.peek_stack, op.pull_address, op.resume_after)),
    "RTI": (6, (op.peek_stack, op.pull, op.set_status, op.pull_address, op.jump)),
    "BRK": (7, (op.interrupt, op.read_vector, op.jump)),
    "JAM": (2, (op.jam,)),
}
for _flag, _names in {
    op.CARRY: "CLC SEC",
    op.DECIMAL: "CLD SED",
    op.INTERRUPT: "CLI SEI",
    op.OVERFLOW: "CLV",
}.items():
    _OTHERS |= {name: (2, ((op.set_flag, _flag, state),)) for state, name in enumerate(_names.split())}
for _flag, _names in {
    op.NEGATIVE: "BPL BMI",
    op.OVERFLOW: "BVC BVS",
    op.CARRY: "BCC BCS",
    op.ZERO: "BNE BEQ",
}.items():
    _OTHERS |= {name: (2, ((op.branch, _flag, state),)) for state, name in enumerate(_names.split())}


def _addressing(mode: str, crossing_cost: int) -> Program:
    register = {"x": X, "y": Y}.get(mode[-1], NONE)
    if mode[0] == "z":
        return ((zero_page, register),)
    if mode[0] == "a":
        return ((absolute, register, crossing_cost),)
    if mode == "ix":
        return (zero_page, X), (indirect, NONE, 0)
    return (zero_page, NONE), (indirect, Y, crossing_cost)


def _instruction(entry: str) -> Instruction:
    name, _, mode = entry.partition(":")
    name, (length, cycles) = name.upper(), _MODES[mode]
    in_memory = mode not in ("", "#")
    steps: Program
    if name in _OTHERS:
        cycles, steps = _OTHERS[name]
    elif name in _READS:
        steps = (*_addressing(mode, 1), read, *_READS[name]) if in_memory else _READS[name]
        cycles += (name, mode) == ("LAX", "z")  # As in ale-py; the chip takes 3.
    elif name in _WRITES:
        steps = *_addressing(mode, 0), op.aim, *_WRITES[name], op.store
        cycles += mode in _MAY_CROSS
    elif in_memory:
        change, then = _COMBINED.get(name, (name, "NOP"))
        steps = *_addressing(mode, 0), op.aim, read, _CHANGES[change], op.store, *_READS[then]
        cycles += 2 + (mode in _MAY_CROSS)
    else:
        steps = _A, _CHANGES[name], _TO_A
    return Instruction(name, mode, length, cycles, steps)


INSTRUCTIONS = tuple(map(_instruction, _OPCODES.split()))
OPCODE_OF = {entry: opcode for opcode, entry in enumerate(_OPCODES.split())}
