"""Read values as people type them, the same way from flags, TOML and Python."""

import re
from collections.abc import Collection
from decimal import Decimal
from numbers import Integral

from paleale.errors import UsageError, unknown

_COUNT = re.compile(
    r"(?P<number>(?:\d{1,3}(?:,\d{3})+|\d+(?:_\d+)*)(?:\.\d+)?(?:e[+-]?\d{1,2})?)\s*(?P<unit>[kmbg]?)"
)
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9, "g": 10**9}
_SWITCHES = {"true": True, "yes": True, "on": True, "1": True}
_SWITCHES |= {"false": False, "no": False, "off": False, "0": False}


def bare(name: object) -> str:
    """A name without its case and punctuation, so that `B_PROST` matches `b-prost`."""
    return re.sub(r"[\W_]", "", str(name).lower())


def choice(kind: str, value: object, known: Collection[str]) -> str:
    """The member of `known` that `value` spells."""
    for name in known:
        if bare(name) == bare(value):
            return name
    raise unknown(kind, value, known)


def count(name: str, value: object, least: int = 0, most: int = 10**12) -> int:
    """A whole number, also when written `200M`, `10k`, `1e6`, `200_000` or `1,000,000`."""
    text = str(value).strip().lower()
    match = _COUNT.fullmatch(text.removeprefix("-"))
    # In much of the world 10.000 is ten thousand, so reading it as ten would be a guess.
    ambiguous = not isinstance(value, Integral | float) and re.fullmatch(r"\d+\.\d{3}", text)
    number = Decimal(match["number"].replace(",", "")) * _UNITS[match["unit"]] if match else None
    if number is None or ambiguous or number != number.to_integral_value():
        examples = " such as 500, 10k, 2M or 1e6" if most >= 10**6 else ""
        raise UsageError(f"{name} must be a whole number{examples}, not {value!r}.")
    whole = -int(number) if text.startswith("-") else int(number)
    if not least <= whole <= most:
        raise UsageError(f"{name} must be between {least:,} and {most:,}, not {value!r}.")
    return whole


def real(name: str, value: object, least: float = 0.0, most: float = 1.0) -> float:
    """A number between `least` and `most`."""
    try:
        number = float(str(value))
    except ValueError:
        raise UsageError(f"{name} must be a number such as 0.25, not {value!r}.") from None
    if not least <= number <= most:
        raise UsageError(f"{name} must be between {least:g} and {most:g}, not {value!r}.")
    return number


def switch(name: str, value: object) -> bool:
    """True or false."""
    if (text := str(value).strip().lower()) not in _SWITCHES:
        raise UsageError(f"{name} must be true or false, not {value!r}.")
    return _SWITCHES[text]


def short(number: float, digits: int = 3) -> str:
    """1234567 as 1.23M, which `count` reads back."""
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= max(0.9995 * size, 10_000):
            return f"{number / size:.{digits}g}{suffix}"
    return f"{number:,.0f}"


def counted(number: int, noun: str) -> str:
    """`1 episode`, or `1,200 episodes`."""
    return f"{number:,} {noun}{'s' * (number != 1)}"
