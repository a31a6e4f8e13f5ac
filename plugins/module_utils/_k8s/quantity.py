"""Kubernetes quantities: their value, their canonical text, and the integers that Kueue counts in."""

from __future__ import annotations

import math
import re
from fractions import Fraction
from functools import lru_cache

Quantity = str | int | float  # pylint: disable=unsupported-binary-operation

_BINARY = {"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40, "Pi": 1 << 50, "Ei": 1 << 60}
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_DECIMAL_SUFFIX = {exponent: suffix for suffix, exponent in _DECIMAL.items()}
_SYNTAX = re.compile(
    r"([+-]?(?:[0-9]{1,40}(?:\.[0-9]{0,40})?|\.[0-9]{1,40}))([KMGTPE]i|[numkMGTPE]?|[eE][+-]?[0-9]{1,2})"
)
_NANO = 10**9


class QuantityError(ValueError):
    """The text is not a Kubernetes quantity."""


@lru_cache(maxsize=8192, typed=True)
def _parse(quantity: Quantity) -> tuple[Fraction, str]:
    match = _SYNTAX.fullmatch(str(quantity))
    if match is None:
        raise QuantityError(f"{quantity!r} is not a quantity")
    number, suffix = Fraction(match[1]), match[2]
    if suffix in _BINARY:
        number *= _BINARY[suffix]
    else:
        number *= Fraction(10) ** (_DECIMAL[suffix] if suffix in _DECIMAL else int(suffix[1:]))
    # Kubernetes keeps nine decimal places and rounds away from zero.
    nanos = math.ceil(abs(number) * _NANO)
    return Fraction(-nanos if number < 0 else nanos, _NANO), suffix


def value_of(quantity: Quantity) -> Fraction:
    return _parse(quantity)[0]


@lru_cache(maxsize=8192, typed=True)
def canonical(quantity: Quantity) -> str:
    """The text that Kueue would rewrite the quantity to: 6000m is 6, 2048Mi is 2Gi."""
    value, suffix = _parse(quantity)
    if suffix in _BINARY and value.denominator == 1 and abs(value) >= _BINARY["Ki"]:
        return _binary_text(int(value))
    return _decimal_text(value, scientific=suffix not in _BINARY and suffix not in _DECIMAL)


@lru_cache(maxsize=8192, typed=True)
def amount_of(resource: str, quantity: Quantity) -> int:
    """The integer that Kueue counts: millicores for cpu, whole units rounded up for all else."""
    return math.ceil(value_of(quantity) * (1000 if resource == "cpu" else 1))


@lru_cache(maxsize=8192, typed=True)
def format_amount(resource: str, amount: int) -> str:
    """An amount as a quantity that people can read, and that amount_of turns back."""
    if resource == "cpu":
        return f"{amount}m" if amount % 1000 else str(amount // 1000)
    if is_bytes(resource):
        return min(_binary_text(amount), _decimal_text(Fraction(amount)), key=len)
    return str(amount)


def is_bytes(resource: str) -> bool:
    return resource in ("memory", "ephemeral-storage") or resource.startswith("hugepages-")


def _binary_text(value: int) -> str:
    for suffix, unit in reversed(_BINARY.items()):
        if value and value % unit == 0:
            return f"{value // unit}{suffix}"
    return str(value)


def _decimal_text(value: Fraction, scientific: bool = False) -> str:
    if not value:
        return "0"
    digits, exponent = int(value * _NANO), -9
    while digits % 1000 == 0 and exponent < _DECIMAL["E"]:
        digits, exponent = digits // 1000, exponent + 3
    return f"{digits}e{exponent}" if scientific and exponent else f"{digits}{_DECIMAL_SUFFIX[exponent]}"
