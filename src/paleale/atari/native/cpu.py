"""The CPU's loop, which runs instructions that were decoded when the ROM was loaded.

Each opcode has a program. Decoding picks a faster one where it can see more in advance: a store
to a TIA register, a loop that waits for the timer, or a common run of instructions. Where a fetch
could have effects or could change, as in RAM, the instruction is fetched through the bus each time.
"""

import numpy as np

from paleale.atari.native import operations as op
from paleale.atari.native.bus import new_registers, read
from paleale.atari.native.instructions import INSTRUCTIONS, OPCODE_OF
from paleale.atari.native.machine import MAX_IMAGE, PAGE
from paleale.atari.native.phrases import PHRASES
from paleale.atari.native.riot import UNTIL_FLAG, UNTIL_NEGATIVE, UNTIL_POSITIVE, UNTIL_ZERO, skip_timer_wait
from paleale.atari.native.tia import NO_REGISTER, REGISTER_NAMES, WRITES
from paleale.kernels.bits import natural, signed, unsigned
from paleale.kernels.compiler import Record, inline, kernel
from paleale.kernels.dispatch import NUMBER_BITS, Program, interpreter

_LENGTHS = np.array([instruction.length for instruction in INSTRUCTIONS], np.uint8)
_CYCLES = np.array([instruction.cycles for instruction in INSTRUCTIONS], np.uint8)
_STORES = [OPCODE_OF[name] for name in ("STA:z", "STX:z", "STY:z")]  # In the registers' order.

# (load, whether it reads TIMINT and not INTIM, branch): what the loop waits for.
_TIMER_LOOPS = {
    **{(load, 0, "BNE"): UNTIL_ZERO for load in ("LDA", "LDX", "LDY")},
    **{(load, 0, "BPL"): UNTIL_NEGATIVE for load in ("LDA", "LDX", "LDY", "BIT")},
    **{(load, 1, "BPL"): UNTIL_FLAG for load in ("LDA", "BIT")},
    ("LDA", 0, "BMI"): UNTIL_POSITIVE,
    ("LDA", 1, "BEQ"): UNTIL_FLAG,
}
_FIRST_TIA_STORE = len(INSTRUCTIONS)
_FIRST_TIMER_LOOP = _FIRST_TIA_STORE + len(WRITES)
_FETCH = _FIRST_TIMER_LOOP + len(_TIMER_LOOPS)
_STOP = -1

_NUMBER_OF = OPCODE_OF | {name: _FIRST_TIA_STORE + address for address, name in enumerate(REGISTER_NAMES)}
_PHRASES = [[_NUMBER_OF[name] for name in phrase] for phrase in PHRASES]


def decode(console: Record) -> None:
    """Fill in `code` from `data`."""
    data = np.append(console["data"], [-1] * 4).astype(np.int64)
    opcode, low, high, fourth, fifth = (data[ahead : ahead + MAX_IMAGE] for ahead in range(5))
    room, length = PAGE - np.arange(MAX_IMAGE) % PAGE, _LENGTHS[opcode]
    operand = np.select([length == 2, length == 3], [low, low | high << 8])

    program = opcode.copy()
    for register, store in enumerate(_STORES):
        to_tia = (opcode == store) & (low >= 0) & (low < 0x80)
        program[to_tia], operand[to_tia] = (
            _FIRST_TIA_STORE + np.minimum(low[to_tia] % 64, NO_REGISTER),
            register,
        )
    at_timer = np.flatnonzero((operand & 0x1284 == 0x284) & (fifth == 0xFB) & (room > 5))
    for number, (load_name, flag, branch) in enumerate(_TIMER_LOOPS, _FIRST_TIMER_LOOP):
        loop = (opcode[at_timer] == OPCODE_OF[f"{load_name}:a"]) & (low[at_timer] & 1 == flag)
        program[at_timer[loop & (fourth[at_timer] == OPCODE_OF[f"{branch}:#"])]] = number

    plain = (opcode >= 0) & (operand >= 0) & (room > length)
    single = np.append(np.where(plain, program, _FETCH), [_FETCH] * 3)
    program = single[:MAX_IMAGE].copy()
    for number, (first, *rest) in enumerate(_PHRASES, _FETCH + 1):
        starts = reached = np.flatnonzero(single == first)
        for following in rest:
            reached = reached + length[reached]
            matches = single[reached] == following
            starts, reached = starts[matches], reached[matches]
        program[starts] = number
    console["code"] = program | np.where(plain, operand, 0) << NUMBER_BITS


@inline
def _begin(cpu: Record, c: Record, operand: int, length: int, cycles: int, opcode: int) -> int:
    cpu.pc += length
    cpu.index += length
    cpu.cycle += cycles
    cpu.left -= 1
    operand &= 0xFFFF if length == 3 else 0xFF
    cpu.bus = opcode if length == 1 else operand if length == 2 else operand >> 8
    return operand


@inline
def _stored_register(cpu: Record, c: Record, operand: int) -> int:
    cpu.bus = value = op.get(cpu, c, 0, operand)
    return value


@inline
def _next(cpu: Record, c: Record, value: int) -> int:
    return signed(c.code[unsigned(cpu.index)]) if cpu.left > 0 else _STOP


@inline
def _next_operand(cpu: Record, c: Record, value: int) -> int:
    return _next(cpu, c, value) >> NUMBER_BITS


@inline
def _fetch(cpu: Record, c: Record, value: int) -> int:
    word = opcode = natural(read(cpu, c, cpu.pc))
    length, cycles = signed(_LENGTHS[opcode]), signed(_CYCLES[opcode])
    cpu.cycle += cycles  # Operands are read at the instruction's end.
    for byte in range(1, length):
        word |= read(cpu, c, cpu.pc + byte & 0xFFFF) << NUMBER_BITS + 8 * (byte - 1)
    cpu.cycle -= cycles
    op.jump(cpu, c, cpu.pc + length & 0xFFFF)  # The next instruction may be in another page.
    cpu.pc -= length
    cpu.index -= length
    return word


def _program(opcode: int, steps: Program | None = None) -> Program:
    instruction = INSTRUCTIONS[opcode]
    return (_begin, instruction.length, instruction.cycles, opcode), *(steps or instruction.steps)


def _phrase(programs: list[Program]) -> list[Program]:
    return [*((*program, _next_operand) for program in programs[:-1]), (*programs[-1], _next)]


_PROGRAMS = [
    *map(_program, range(len(INSTRUCTIONS))),
    *(_program(_STORES[0], (_stored_register, *steps)) for steps in WRITES),
    *(
        ((skip_timer_wait, until), *_program(OPCODE_OF[f"{loop[0]}:a"]))
        for loop, until in _TIMER_LOOPS.items()
    ),
]
_interpret = interpreter(
    [
        *(_phrase([program]) for program in _PROGRAMS),
        [(_fetch,)],
        *(_phrase([_PROGRAMS[number] for number in phrase]) for phrase in _PHRASES),
    ]
)


@kernel
def run_cpu(c: Record) -> None:
    """Run `c.left` instructions, or until something halts the CPU. Leave the rest in `c.left`."""
    cpu = new_registers()
    cpu.pc, cpu.cycle, cpu.left, cpu.bus = c.pc, c.cycle, c.left, c.bus
    c.halted = c.jammed
    while cpu.left > 0 and not c.halted:
        c.unused = 0
        op.jump(cpu, c, cpu.pc)
        _interpret(_next(cpu, c, 0), cpu, c)
        cpu.left += c.unused
    c.pc, c.cycle, c.left, c.bus = cpu.pc, cpu.cycle, cpu.left, cpu.bus
