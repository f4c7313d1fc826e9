"""An Atari 2600 in Numba, bit for bit as ale-py 0.12.1 emulates it, even where hardware differs."""
