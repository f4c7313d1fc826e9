"""What the 6502's instructions do, as steps `(cpu, console, value)`.

A step that returns nothing passes its value on, so `lda` and `ldx` in a row are LAX.
"""

import numpy as np

from paleale.atari.native.bus import read, write
from paleale.atari.native.cartridge import image_index
from paleale.atari.native.machine import A, S, X
from paleale.atari.native.tia import halt
from paleale.kernels.bits import natural, rarely
from paleale.kernels.compiler import Record, inline

NEGATIVE, OVERFLOW, CARRY, ZERO, DECIMAL, INTERRUPT = 0x80, 0x40, 0x01, 0x02, 0x08, 0x04
_ALWAYS_PUSHED = 0x30

# Moving values


@inline
def get(cpu: Record, c: Record, value: int, register: int) -> int:
    return c.registers[natural(register)] & 0xFF


@inline
def put(cpu: Record, c: Record, value: int, register: int) -> None:
    """Set a register, and except for the stack pointer the N and Z flags."""
    c.registers[register] = value
    if register != S:
        c.nz = value


@inline
def aim(cpu: Record, c: Record, address: int) -> None:
    """Note where `store` is to write."""
    cpu.address = address


@inline
def store(cpu: Record, c: Record, value: int) -> None:
    write(cpu, c, cpu.address, value, False)


# Arithmetic and logic


@inline
def and_with(cpu: Record, c: Record, value: int, register: int) -> int:
    return value & get(cpu, c, value, register)


@inline
def or_with_a(cpu: Record, c: Record, value: int) -> int:
    return value | c.registers[A]


@inline
def xor_with_a(cpu: Record, c: Record, value: int) -> int:
    return value ^ c.registers[A]


@inline
def bit(cpu: Record, c: Record, value: int) -> None:
    c.nz, c.overflow = (value & 0x80) << 8 | (value & c.registers[A] != 0), value >> 6 & 1


@inline
def compare(cpu: Record, c: Record, value: int, register: int) -> None:
    difference = get(cpu, c, value, register) - value
    c.nz, c.carry = difference & 0xFF, difference >= 0


@inline
def count(cpu: Record, c: Record, value: int, step: int) -> int:
    c.nz = result = value + step & 0xFF
    return result


@inline
def shift_left(cpu: Record, c: Record, value: int, rotate: int) -> int:
    result = (value << 1 | c.carry & rotate) & 0xFF
    c.nz, c.carry = result, value >> 7
    return result


@inline
def shift_right(cpu: Record, c: Record, value: int, rotate: int) -> int:
    result = value >> 1 | (c.carry & rotate) << 7
    c.nz, c.carry = result, value & 1
    return result


@inline
def _from_decimal(byte: int) -> int:
    return 10 * (byte >> 4) + (byte & 15)


@inline
def _to_decimal(number: int) -> int:
    return natural(number) % 100 // 10 << 4 | natural(number) % 10


@inline
def add(cpu: Record, c: Record, value: int) -> int:
    if rarely(c.decimal != 0):
        total = _from_decimal(c.registers[A]) + _from_decimal(value) + c.carry
        result, c.carry = _to_decimal(total & 0xFF), total > 99
    else:
        total = c.registers[A] + value + c.carry
        result, c.carry = total & 0xFF, total >> 8
    c.overflow = ((c.registers[A] ^ result) & (value ^ result)) >> 7
    return result


@inline
def subtract(cpu: Record, c: Record, value: int) -> int:
    borrow = 1 - c.carry
    if rarely(c.decimal != 0):
        difference = _from_decimal(c.registers[A]) - _from_decimal(value) - borrow
        difference += 100 * (difference < 0)
        result = _to_decimal(difference) if difference >= 0 else _from_decimal(difference + 256)
        c.overflow = (
            (c.registers[A] ^ result) & (value ^ result)
        ) >> 7  # ale-py tests it as for an addition.
    else:
        result = c.registers[A] - value - borrow & 0xFF
        c.overflow = ((c.registers[A] ^ result) & (c.registers[A] ^ value)) >> 7
    c.carry = c.registers[A] >= value + borrow
    return result


# Flags


@inline
def status(cpu: Record, c: Record, value: int) -> int:
    tested = NEGATIVE * (c.nz & 0x8080 != 0) | ZERO * (c.nz & 0xFF == 0)
    kept = OVERFLOW * c.overflow | DECIMAL * c.decimal | INTERRUPT * c.interrupt | c.carry
    return tested | kept | _ALWAYS_PUSHED


@inline
def set_status(cpu: Record, c: Record, value: int) -> None:
    c.nz = (value & NEGATIVE) << 8 | (value & ZERO == 0)
    c.overflow, c.decimal, c.interrupt, c.carry = (
        value >> 6 & 1,
        value >> 3 & 1,
        value >> 2 & 1,
        value & 1,
    )


@inline
def set_flag(cpu: Record, c: Record, value: int, flag: int, state: int) -> None:
    if flag == CARRY:
        c.carry = state
    elif flag == DECIMAL:
        c.decimal = state
    elif flag == INTERRUPT:
        c.interrupt = state
    else:
        c.overflow = state


# The stack, which may lie on the TIA's registers


@inline
def _push(cpu: Record, c: Record, value: int, after_write: bool) -> None:
    write(cpu, c, 0x100 | c.registers[S] & 0xFF, value, after_write)
    c.registers[S] = c.registers[S] - 1 & 0xFF


@inline
def push(cpu: Record, c: Record, value: int) -> None:
    _push(cpu, c, value, False)


@inline
def peek_stack(cpu: Record, c: Record, value: int) -> int:
    return read(cpu, c, 0x100 | c.registers[S] & 0xFF)


@inline
def pull(cpu: Record, c: Record, value: int) -> int:
    c.registers[S] = c.registers[S] + 1 & 0xFF
    return peek_stack(cpu, c, value)


# Jumps


@inline
def branch(cpu: Record, c: Record, offset: int, flag: int, state: int) -> None:
    if flag == ZERO:
        is_set = c.nz & 0xFF == 0
    elif flag == NEGATIVE:
        is_set = c.nz & 0x8080 != 0
    else:
        is_set = (c.carry if flag == CARRY else c.overflow) != 0
    if is_set == state:
        target = cpu.pc + np.int8(offset) & 0xFFFF
        cpu.cycle += 1 + ((cpu.pc ^ target) > 0xFF)
        jump(cpu, c, target)


@inline
def jump(cpu: Record, c: Record, address: int) -> None:
    cpu.pc, cpu.index = address, image_index(c, address)


@inline
def read_vector(cpu: Record, c: Record, address: int) -> int:
    """The address stored at `address`, which does not carry into the next page."""
    low = read(cpu, c, address)
    return low | read(cpu, c, address & 0xFF00 | address + 1 & 0xFF) << 8


@inline
def _push_pc(cpu: Record, c: Record) -> None:
    _push(cpu, c, cpu.pc >> 8, False)
    _push(cpu, c, cpu.pc & 0xFF, True)


@inline
def call(cpu: Record, c: Record, low: int) -> None:
    """JSR reads its target's high byte only after it has pushed that byte's address."""
    peek_stack(cpu, c, low)
    _push_pc(cpu, c)
    jump(cpu, c, low | read(cpu, c, cpu.pc) << 8)


@inline
def pull_address(cpu: Record, c: Record, value: int) -> int:
    low = pull(cpu, c, value)
    return low | pull(cpu, c, value) << 8


@inline
def resume_after(cpu: Record, c: Record, address: int) -> None:
    read(cpu, c, address)
    jump(cpu, c, address + 1 & 0xFFFF)


@inline
def interrupt(cpu: Record, c: Record, value: int) -> int:
    """BRK, up to the reading of its vector."""
    resume_after(cpu, c, cpu.pc)
    _push_pc(cpu, c)
    _push(cpu, c, status(cpu, c, value), True)
    c.interrupt = 1
    return 0xFFFE


# Only in undocumented instructions


@inline
def carry_sign(cpu: Record, c: Record, value: int) -> None:
    c.carry = value >> 7


@inline
def unstable_a(cpu: Record, c: Record, value: int) -> int:
    return value & (c.registers[A] | 0xEE)


@inline
def and_with_next_page(cpu: Record, c: Record, value: int) -> int:
    return value & (cpu.address >> 8) + 1


@inline
def subtract_from_a_and_x(cpu: Record, c: Record, value: int) -> int:
    difference = (c.registers[A] & c.registers[X]) - value
    c.carry = difference >= 0
    return difference & 0xFF


@inline
def rotate_as_arr(cpu: Record, c: Record, value: int) -> None:
    c.nz = result = value >> 1 | c.carry << 7
    c.overflow, c.carry = (result ^ value) >> 6 & 1, value >> 7
    if c.decimal:
        if (value & 15) + (value & 1) > 5:
            result = result & 0xF0 | result + 6 & 15
        c.carry = (value & 0xF0) + (value & 0x10) > 0x50
        result = result + 0x60 * c.carry & 0xFF
    c.registers[A] = result


@inline
def jam(cpu: Record, c: Record, value: int) -> None:
    c.jammed = 1
    halt(cpu, c)
