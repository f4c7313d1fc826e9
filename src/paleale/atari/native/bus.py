"""The address bus. RAM and plain ROM are reached in line, and devices through one call each way.

A12 = 1                     cartridge
A12 = 0, A7 = 0             TIA
A12 = 0, A7 = 1, A9 = 0     RAM
A12 = 0, A7 = 1, A9 = 1     RIOT ports and timer
"""

from paleale.atari.native.cartridge import image_index, read_cartridge, write_cartridge
from paleale.atari.native.machine import REGISTERS
from paleale.atari.native.riot import read_riot, write_riot
from paleale.atari.native.tia import NO_REGISTER, WRITES, WSYNC, read_tia
from paleale.kernels.bits import rarely, signed
from paleale.kernels.compiler import Record, inline
from paleale.kernels.dispatch import outlined, switch
from paleale.kernels.records import stack_record

new_registers = stack_record(REGISTERS)
_write_tia = switch(WRITES)


@inline
def read(cpu: Record, c: Record, address: int) -> int:
    if address & 0x1000:
        value = signed(c.data[image_index(c, address)])
    else:
        value = signed(c.ram[address & 0x7F]) if address & 0x280 == 0x80 else -1
    if rarely(value < 0):
        c.cycle, c.left = cpu.cycle, cpu.left
        value = _read_device(c, address, cpu.bus) & 0xFF
        cpu.left = c.left
    cpu.bus = value
    return value


@outlined
def _read_device(c: Record, address: int, bus: int) -> int:
    if address & 0x1000:
        return read_cartridge(c, address)
    return read_riot(c, address) if address & 0x80 else read_tia(c, address & 15) | bus & 0x3F


@inline
def write(cpu: Record, c: Record, address: int, value: int, after_write: bool) -> None:
    if rarely(address & 0x1280 != 0x80):
        c.cycle, c.left = cpu.cycle, cpu.left
        _write_device(c, address, value, after_write)
        cpu.cycle, cpu.left = c.cycle, c.left
    else:
        c.ram[address & 0x7F] = value
    cpu.bus = value


@outlined
def _write_device(c: Record, address: int, value: int, after_write: bool) -> None:
    if address & 0x1000:
        write_cartridge(c, address, value)
    elif address & 0x80:
        write_riot(c, address, value)
    else:
        cpu, register = new_registers(), min(address & 0x3F, NO_REGISTER)
        cpu.cycle, cpu.left = c.cycle, c.left
        # The CPU ignores a halt that comes between two writes.
        _write_tia(NO_REGISTER if after_write and register == WSYNC else register, cpu, c, value & 0xFF)
        c.cycle, c.left = cpu.cycle, cpu.left
