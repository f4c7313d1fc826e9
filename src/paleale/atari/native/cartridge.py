"""Cartridges: which part of the ROM appears where, and the addresses that do more than hold a byte.

A *hot spot* switches banks on any access. A read switches first, and gets its byte from the new bank.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paleale.atari.native import dpc
from paleale.atari.native.dpc import read_dpc, step_random, write_dpc
from paleale.atari.native.machine import MAX_IMAGE, PAGE
from paleale.kernels.bits import signed, unsigned
from paleale.kernels.compiler import Record, inline
from paleale.kernels.vectors import load, store

BANKED, SLICED, WITH_DPC = range(3)
_BANK = 4096
_RAM_SIZE = 128
_NO_CARTRIDGE = MAX_IMAGE // PAGE - 1


class Scheme(NamedTuple):
    first_hot_spot: int = 0
    hot_spots: int = 0
    first_bank: int = 0  # After a reset.
    ram: bool = False  # Written at $000-$07F and read at $080-$0FF.
    kind: int = BANKED


SCHEMES = {
    "2K": Scheme(),
    "4K": Scheme(),
    "FE": Scheme(),  # Address bit 13 picks the bank, so there is no state.
    "F8": Scheme(0xFF8, 2, first_bank=1),
    "F8SC": Scheme(0xFF8, 2, first_bank=1, ram=True),
    "F6": Scheme(0xFF6, 4),
    "F6SC": Scheme(0xFF6, 4, ram=True),
    # Three of the four pages each show one of eight slices. The "bank" is those three octal digits.
    "E0": Scheme(0xFE0, 24, first_bank=0o654, kind=SLICED),
    "DPC": Scheme(0xFF8, 2, first_bank=1, kind=WITH_DPC),
}


def insert_cartridge(console: Record, name: str, rom: bytes) -> None:
    """Fill in the image, which of its bytes are plain, and each bank's map of pages."""
    scheme, image = SCHEMES[name], np.frombuffer(rom, np.uint8)
    if scheme.kind == WITH_DPC:
        image, console["dpc_graphics"] = image[: 2 * _BANK], image[2 * _BANK : 2 * _BANK + 2048]
    image = np.resize(image, max(len(image), _BANK))
    offsets = np.arange(len(image)) % _BANK
    if scheme.kind == SLICED:  # The last slice has hot spots only where it is the fixed last page.
        image = np.append(image, image[-PAGE:])
        offsets = np.append(offsets % PAGE, offsets[-PAGE:])

    active = (offsets >= scheme.first_hot_spot) & (offsets < scheme.first_hot_spot + scheme.hot_spots)
    if scheme.ram:
        active |= offsets // _RAM_SIZE == 1
    if scheme.kind == WITH_DPC:
        active |= (offsets < dpc.REGISTERS_END) | (offsets >= dpc.CLOCKED_FROM)
    console["image"][: len(image)] = image
    console["data"] = -1
    console["data"][: len(image)] = np.where(active, -1, image.astype(np.int16))
    maps = _page_maps(name, len(image))
    console["page_maps"][: len(maps)] = maps
    console["cartridge"], console["has_cartridge_ram"] = scheme.kind, scheme.ram
    console["first_hot_spot"], console["hot_spots"] = scheme.first_hot_spot, scheme.hot_spots


def bank_count(name: str) -> int:
    return 8**3 if SCHEMES[name].kind == SLICED else max(1, SCHEMES[name].hot_spots)


def _page_maps(name: str, size: int) -> NDArray[np.int64]:
    bank, page = np.arange(bank_count(name))[:, None], np.arange(64)
    quarter, in_cartridge, bit_13 = page & 3, page & 4 != 0, page & 8 != 0
    if name == "E0":
        shown = np.where(quarter == 3, size // PAGE - 1, bank >> 3 * quarter & 7)
    else:
        shown = 4 * (bank + (name == "FE") * ~bit_13) + quarter
    return (np.where(in_cartridge, shown, _NO_CARTRIDGE) ^ page) * PAGE


@inline
def image_index(c: Record, address: int) -> int:
    return unsigned(address ^ c.pages[unsigned(address >> 10)])


@inline
def map_bank(c: Record) -> None:
    store(c.pages, 0, load(c.page_maps, 64 * c.bank, 64))


@inline
def _touch(c: Record, offset: int) -> None:
    spot = offset - c.first_hot_spot
    if 0 <= spot < c.hot_spots:
        if c.cartridge == SLICED:
            digit = 3 * (spot >> 3)
            spot = c.bank & ~(7 << digit) | (spot & 7) << digit
        c.bank = spot
        map_bank(c)
        # The CPU must leave its loop for a moment, to find its place in the new bank.
        c.unused += c.left
        c.left = 0


@inline
def read_cartridge(c: Record, address: int) -> int:
    """Read a byte that `data` marks as more than plain."""
    offset = address & 0xFFF
    if c.has_cartridge_ram and offset < 2 * _RAM_SIZE:
        return signed(c.cartridge_ram[offset & _RAM_SIZE - 1])
    if c.cartridge == WITH_DPC:
        step_random(c)
        if offset < dpc.READABLE_END:
            return read_dpc(c, offset)
    _touch(c, offset)
    return signed(c.image[image_index(c, address)])


@inline
def write_cartridge(c: Record, address: int, value: int) -> None:
    offset = address & 0xFFF
    if c.has_cartridge_ram and offset < _RAM_SIZE:
        c.cartridge_ram[offset] = value
    if c.cartridge == WITH_DPC:
        step_random(c)
        write_dpc(c, offset, value)
    _touch(c, offset)
