"""Random 4K cartridges, which reach the rules of the console that no game does.

Each is straight-line code that loops once a frame. It stirs everything that it reads into RAM,
so that a wrong flag, bus value, collision or cycle shows there.
"""

import numpy as np

from paleale.atari.native.instructions import INSTRUCTIONS, OPCODE_OF
from paleale.atari.native.tia import REGISTER_NAMES

FIRST_ADDRESS = 0xF000
POINTERS = 0xE0  # Instructions may write to RAM below this. Pointers and the stack lie above.
TIA = {name: address for address, name in enumerate(REGISTER_NAMES)}
JUMPS = ("JMP", "JMI", "JSR", "RTS", "RTI", "BRK", "JAM")
BRANCHES = ("BPL", "BMI", "BVC", "BVS", "BCC", "BCS", "BNE", "BEQ")
PICTURE_REGISTERS = [name for name in REGISTER_NAMES[4:] if not name.startswith("AUD")]


class Program:
    def __init__(self, seed):
        self.rng, self.code = np.random.default_rng(seed), bytearray()

    @property
    def here(self):
        return FIRST_ADDRESS + len(self.code)

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def byte(self):
        return int(self.rng.integers(256))

    def emit(self, opcode, operand=0):
        opcode = OPCODE_OF.get(opcode, opcode)
        length = INSTRUCTIONS[opcode].length + (opcode == OPCODE_OF["JSR:#"])
        self.code += bytes([opcode]) + (operand & 0xFFFF).to_bytes(2, "little")[: length - 1]

    def poke(self, register, value=None):
        self.emit("LDA:#", self.byte() if value is None else value)
        self.emit("STA:z", TIA.get(register, register))

    def keep(self):
        """Stir A into RAM."""
        place = 0x80 + int(self.rng.integers(64))
        self.emit("ADC:z", place)
        self.emit("STA:z", place)

    def wait(self, cycles):
        for opcode in ["BIT:z"] * (cycles % 2) + ["NOP"] * (cycles // 2 - cycles % 2):
            self.emit(opcode, 0x80)

    def skip_lines(self, lines):
        self.emit("LDX:#", lines)
        self.emit("STA:z", TIA["WSYNC"])
        self.emit("DEX")
        self.emit("BNE:#", -5)

    def rom(self, piece, short_frames=False):
        self.emit("LDX:#", 0xFF)
        self.emit("TXS")
        self.poke("VBLANK", 0)
        self.skip_lines(self.pick([1, 25, 34, 40]))
        while len(self.code) < 3700:
            piece(self)
        self.skip_lines(1 if short_frames else 200)
        self.poke("VSYNC", 2)
        self.skip_lines(2)
        self.poke("VSYNC", 0)
        self.emit("JMP:a", FIRST_ADDRESS)
        handler = self.here
        self.emit("RTI")
        vectors = FIRST_ADDRESS.to_bytes(2, "little") + handler.to_bytes(2, "little")
        return bytes(self.code) + self.rng.bytes(4092 - len(self.code)) + vectors


def cpu_piece(program):
    """Any instruction, on RAM, ROM, the TIA or the RIOT, and then its results."""
    p = program
    opcode = p.byte()
    name, mode = INSTRUCTIONS[opcode][:2]
    if name in JUMPS:
        jump_piece(p)
        return
    index = p.pick([0, 1, int(p.rng.integers(16))])
    p.emit("LDX:#", index if mode not in ("", "#") else p.byte())
    p.emit("LDY:#", index if mode not in ("", "#") else p.byte())
    ram, read_only = 0xC0 + int(p.rng.integers(16)), 0x30 + int(p.rng.integers(16)) - index
    far = p.pick(
        [ram, 0x100 + ram, 0x0FF0 + 0x1000 * 2 * 7 + 0x100, 0xF0F8, 0x130, 0x280 + int(p.rng.integers(8))]
    )
    operand = {"#": p.byte(), "z": p.pick([ram, read_only]), "a": far}.get(mode[:1], POINTERS)
    if mode[:1] == "i":
        pointer = p.pick([POINTERS, POINTERS, 0xFF])
        p.poke(pointer, far & 0xFF), p.poke(POINTERS + 1, far >> 8)
        operand = pointer - index * (mode == "ix")
        if pointer == 0xFF:  # Its high byte is a TIA read, which repeats the low byte's low bits.
            p.poke(pointer, 0xD0)
    p.emit("LDA:#", p.byte()), p.emit("PHA"), p.emit("LDA:z", 0x80 + int(p.rng.integers(64))), p.emit("PLP")
    p.emit(opcode, 1 if name in BRANCHES else operand)
    if name in BRANCHES:
        p.emit("INY")
    if name in ("TXS", "TAS", "LAS", "PHA", "PHP", "PLA", "PLP"):
        p.emit("STA:z", 0xDF), p.emit("TSX"), p.emit("STX:z", 0xDE), p.emit("LDX:#", 0xFD), p.emit("TXS")
    p.emit("PHP"), p.emit("CLD")
    for fetch in "TXA", "TYA", "PLA":
        p.keep(), p.emit(fetch)
    p.keep()


def jump_piece(p):
    """Calls and interrupts, with the stack in RAM or on the TIA, and code in RAM."""
    kind = p.rng.integers(5)
    if kind == 0:
        p.emit("BRK"), p.emit("NOP")
    elif kind == 1:
        for offset, opcode in enumerate(("INX", "TXA", "RTS")):
            p.poke(POINTERS + 4 + offset, OPCODE_OF[opcode])
        p.emit("JSR:#", POINTERS + 4), p.keep()
    elif kind == 2:
        target = p.here + 11
        p.poke(POINTERS, target & 0xFF), p.poke(POINTERS + 1, target >> 8), p.emit("JMI:a", POINTERS)
    else:
        p.emit("LDX:#", p.pick([2, 3, 0x11, 0x1F])), p.emit("TXS"), p.emit("JSR:#", p.here + 3)
        p.emit("PLA"), p.keep(), p.emit("LDX:#", 0xFD), p.emit("TXS")


def timer_piece(p):
    """Starts, reads and waits, before and after the timer runs out."""
    kind = p.rng.integers(8)
    if kind < 2:
        (
            p.emit("LDA:#", p.pick([0, 1, 2, 3, 130, p.byte()])),
            p.emit("STA:a", 0x294 + p.pick([0, 0, 1, 1, 2, 3])),
        )
    elif kind == 2:
        p.emit("LDA:#", p.pick([3, 9, 135])), p.emit("STA:a", 0x295)
        p.emit(p.pick(["LDA:a", "LDA:a", "LDX:a"]), p.pick([0x284, 0x284, 0x285]))
        p.emit(p.pick(["BPL:#", "BMI:#", "BNE:#"]), -5)
    else:
        p.emit("LDA:a", 0x284 + p.pick([0, 0, 1])), p.keep()
    p.wait(p.pick([2, 3, 4, 7]))


def tia_piece(p):
    """Writes at any moment of a line, and reads of the collisions."""
    kind = p.rng.integers(40)
    if kind < 4:
        p.emit("LDA:z", int(p.rng.integers(16))), p.keep()
    elif kind < 7:
        p.emit("STA:z", TIA["WSYNC"])
    elif kind == 7:
        p.poke("VBLANK", p.pick([0, 0, 0, 2]))
    elif kind == 8:  # Resets and the starfield, at the moments after an HMOVE that are special.
        cycles, start, register = p.pick(
            [(20, 3, "RESM0"), (3, 3, "RESM1"), (21, 3, "HMM0"), (18, 5, "RESBL"), (18, 2, "RESBL")]
            + [(cycles, 3, "RESBL") for cycles in (3, 6, 7)]
        )
        p.poke("HMM0", 0x70), p.emit("LDA:#", 0x60), p.emit("STA:z", TIA["WSYNC"])
        p.wait({2: 75, 3: 0, 5: 2}[start]), p.emit("STA:z", TIA["HMOVE"])
        p.wait(cycles - 3), p.emit("STA:z", TIA[register]), p.skip_lines(p.pick([1, 5]))
    elif kind == 9:  # No object is on.
        for register in "GRP0", "GRP1", "GRP0", "ENAM0", "ENAM1", "ENABL", "GRP1":
            p.poke(register, 0)
        p.poke("CTRLPF", p.pick([6, 7])), p.skip_lines(2)
    elif kind == 10:
        p.emit(p.pick(["INC:z", "ASL:z"]), TIA[p.pick(PICTURE_REGISTERS)])
    else:
        p.poke(p.pick(PICTURE_REGISTERS))
    p.wait(p.pick([0, 0, 2, 3, 5]))


def mixed_piece(p):
    p.pick([tia_piece, tia_piece, tia_piece, timer_piece, cpu_piece])(p)
