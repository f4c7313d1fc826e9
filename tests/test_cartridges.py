"""The native console against ale-py on generated cartridges."""

from dataclasses import replace

import numpy as np
import pytest
from cartridges import FIRST_ADDRESS, TIA, Program, cpu_piece, mixed_piece, tia_piece, timer_piece

from paleale.atari.ale_engine import load_ale
from paleale.atari.games import find_game
from paleale.atari.native.engine import NativeEngine

# ale-py loads any image that has a game's file name, and gives it that game's rules.
GAME = replace(find_game("boxing"), cartridge="4K")


def assert_same_frames(rom, folder, frames=12, screens=True):
    (folder / "boxing.bin").write_bytes(rom)
    ale = load_ale(folder / "boxing.bin")
    # It takes a cartridge with long frames for PAL.
    game = replace(GAME, television="PAL", height=250) if ale.getScreenDims()[0] == 250 else GAME
    drawn, undrawn = NativeEngine(game, rom=rom), NativeEngine(game, rom=rom)
    for frame in range(frames):
        for engine in drawn, undrawn:
            assert engine.ram().tolist() == ale.getRAM().tolist(), f"frame {frame}"
        for engine in (drawn, undrawn)[: screens + screens * (frame % 5 == 4)]:
            assert np.argwhere(engine.screen() != ale.getScreen()).tolist() == [], f"frame {frame}"
        action = 7 * frame % 18
        ale.act(action), drawn.play(bytes([action]), 1), undrawn.play(bytes([action]), 0)


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("piece", [cpu_piece, timer_piece, tia_piece, mixed_piece])
def test_random_code(piece, seed, tmp_path):
    assert_same_frames(Program(seed).rom(piece), tmp_path)


@pytest.mark.parametrize("seed", range(5))
def test_frames_of_any_length_show_stale_pixels(seed, tmp_path):
    p = Program(seed)
    p.emit("INC:z", 0x80), p.emit("LDA:z", 0x80), p.emit("STA:z", TIA["COLUBK"])
    for _ in range(seed + 2):
        p.emit("ASL"), p.emit("ADC:z", 0x80)
    p.emit("ORA:#", 4), p.emit("TAX"), p.emit("STA:z", TIA["WSYNC"]), p.emit("DEX"), p.emit("BNE:#", -5)
    p.poke("VSYNC", 2), p.skip_lines(2), p.poke("VSYNC", 0), p.emit("JMP:a", FIRST_ADDRESS)
    assert_same_frames(bytes(p.code).ljust(4092) + b"\0\xf0\0\xf0", tmp_path, frames=150)


@pytest.mark.parametrize("ending", ["jam", "silence", "early vsync"])
def test_frames_that_do_not_end_as_they_should(ending, tmp_path):
    p = Program(0)
    p.emit("INC:z", 0x80), p.poke("COLUBK"), p.skip_lines(90)
    if ending == "jam":
        p.emit("jam")
    elif ending == "silence":  # 3 × 65,536 instructions without a TIA access.
        p.emit("INC:z", 0x81), p.emit("BNE:#", -4), p.emit("INC:z", 0x82), p.emit("BNE:#", -8)
    else:
        p.poke("VSYNC", 2), p.poke("VSYNC", 0), p.skip_lines(170), p.poke("VSYNC", 0)
    p.emit("JMP:a", FIRST_ADDRESS)
    assert_same_frames(bytes(p.code).ljust(4092) + b"\0\xf0\0\xf0", tmp_path, frames=30)
