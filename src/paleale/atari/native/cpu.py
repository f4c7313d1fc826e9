"""The CPU's loop, which runs instructions that were decoded when the ROM was loaded.

Each opcode has a program. Decoding picks a faster one in two cases that it can see in advance: a
store to a TIA register, and a loop that waits for the timer. Where fetching an instruction could
have effects or could change, as in RAM, it is fetched through the bus each time.
"""

import numpy as np

from paleale.atari.native import operations as op
from paleale.atari.native.bus import new_registers, read
from paleale.atari.native.cartridge import image_index
from paleale.atari.native.instructions import INSTRUCTIONS, OPCODE_OF
from paleale.atari.native.machine import MAX_IMAGE, PAGE
from paleale.atari.native.riot import UNTIL_FLAG, UNTIL_NEGATIVE, UNTIL_POSITIVE, UNTIL_ZERO, skip_timer_wait
from paleale.atari.native.tia import WRITES
from paleale.kernels.bits import natural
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
_STOP = _FETCH + 1


def decode(console: Record) -> None:
    """Fill in `code` from `data`."""
    data = np.append(console["data"], [-1] * 4).astype(np.int64)
    opcode, low, high, fourth, fifth = (data[ahead : ahead + MAX_IMAGE] for ahead in range(5))
    room, length = PAGE - np.arange(MAX_IMAGE) % PAGE, _LENGTHS[opcode]
    operand = np.select([length == 2, length == 3], [low, low | high << 8])

    program = opcode.copy()
    for register, store in enumerate(_STORES):
        to_tia = (opcode == store) & (low >= 0) & (low < 0x80)
        program[to_tia], operand[to_tia] = _FIRST_TIA_STORE + low[to_tia] % 64, register
    at_timer = np.flatnonzero((operand & 0x1284 == 0x284) & (fifth == 0xFB) & (room > 5))
    for number, (load_name, flag, branch) in enumerate(_TIMER_LOOPS, _FIRST_TIMER_LOOP):
        loop = (opcode[at_timer] == OPCODE_OF[f"{load_name}:a"]) & (low[at_timer] & 1 == flag)
        program[at_timer[loop & (fourth[at_timer] == OPCODE_OF[f"{branch}:#"])]] = number

    plain = (opcode >= 0) & (operand >= 0) & (room > length)
    console["code"] = np.where(plain, program | operand << NUMBER_BITS, _FETCH).astype(np.uint32)


@inline
def _begin(cpu: Record, c: Record, operand: int, length: int, cycles: int, opcode: int) -> int:
    cpu.pc += length
    cpu.cycle += cycles
    cpu.left -= 1
    cpu.bus = opcode
    return operand & (0xFFFF if length == 3 else 0xFF)


@inline
def _stored_register(cpu: Record, c: Record, operand: int) -> int:
    return op.get(cpu, c, 0, operand)


@inline
def _next(cpu: Record, c: Record, value: int) -> int:
    word = np.int64(c.code[image_index(c, cpu.pc)])
    return word if cpu.left else _STOP


@inline
def _fetch(cpu: Record, c: Record, value: int) -> int:
    cpu.bus = cpu.pc >> 8  # Code runs from the TIA only straight after a jump there.
    word = opcode = natural(read(cpu, c, cpu.pc))
    length, cycles = np.int64(_LENGTHS[opcode]), np.int64(_CYCLES[opcode])
    cpu.cycle += cycles  # Operands are read at the instruction's end.
    for byte in range(1, length):
        word |= read(cpu, c, cpu.pc + byte & 0xFFFF) << NUMBER_BITS + 8 * (byte - 1)
    cpu.cycle -= cycles
    cpu.pc = (cpu.pc + length & 0xFFFF) - length
    return word


def _program(opcode: int, steps: Program | None = None) -> Program:
    instruction = INSTRUCTIONS[opcode]
    return (
        (_begin, instruction.length, instruction.cycles, opcode),
        *(steps or instruction.steps),
        _next,
    )


_interpret = interpreter(
    [
        *map(_program, range(len(INSTRUCTIONS))),
        *(_program(_STORES[0], (_stored_register, *steps)) for steps in WRITES),
        *(
            ((skip_timer_wait, until), *_program(OPCODE_OF[f"{loop[0]}:a"]))
            for loop, until in _TIMER_LOOPS.items()
        ),
        (_fetch,),
        (),
    ]
)


@kernel
def run_cpu(c: Record) -> None:
    """Run `c.left` instructions, or until something halts the CPU. Leave the rest in `c.left`."""
    cpu = new_registers()
    cpu.pc, cpu.cycle, cpu.left = c.pc, c.cycle, 0 if c.jammed else c.left
    c.unused = 0
    _interpret(_next(cpu, c, 0), cpu, c)
    c.pc, c.cycle, c.left = cpu.pc, cpu.cycle, c.unused
