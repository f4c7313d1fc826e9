"""Palette indices to colours, as ale-py shows them."""

import csv
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]


@cache
def colours(television: str) -> Bytes:
    """The RGB of the 128 colours, shape (128, 3). A pixel's colour is its byte halved."""
    lines = Path(__file__).with_name("palettes.csv").read_text(encoding="utf-8").splitlines()
    packed = bytes.fromhex("".join(row[television] for row in csv.DictReader(lines)))
    return np.frombuffer(packed, np.uint8).reshape(128, 3)


def _greys(television: str) -> Bytes:
    red, green, blue = colours(television).T.astype(float)
    return np.floor(0.2989 * red + 0.587 * green + 0.114 * blue + 0.5).astype(np.uint8)


@cache
def rgb_table(television: str) -> Bytes:
    """The RGB of every byte, shape (256, 3). An odd byte is the grey of the even one below."""
    table = np.repeat(colours(television), 2, axis=0)
    table[1::2] = _greys(television)[:, None]
    return table


@cache
def grey_table(television: str) -> Bytes:
    """The grey level of every byte. For an odd byte ale-py gives the next colour's blue."""
    table = np.repeat(_greys(television), 2)
    table[1::2] = np.append(colours(television)[1:, 2], 0)
    return table
