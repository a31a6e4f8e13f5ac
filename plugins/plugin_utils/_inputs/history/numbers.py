"""Numbers, quantities and durations as people and spreadsheets write them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from fractions import Fraction

from ....module_utils._k8s.quantity import is_bytes
from ....module_utils._k8s.wording import option_text
from ....module_utils._kueue.validation.problems import AMBIGUOUS, INVALID
from .records import DAY, HOUR, MINUTE, SECOND

MARKS = {"point": ".", "comma": ","}
TIME_UNITS = {
    word: size
    for words, size in (
        ("ms millisecond milliseconds", 1),
        ("s sec secs second seconds", SECOND),
        ("m min mins minute minutes", MINUTE),
        ("h hr hrs hour hours", HOUR),
        ("d day days", DAY),
    )
    for word in words.split()
}
_LONGEST = 3650 * DAY
_BYTE_UNITS = {"b": 1, "bytes": 1} | {
    f"{letter}{ending}": base ** (power + 1)
    for power, letter in enumerate("kmgtp")
    for ending, base in (("", 1000), ("i", 1024), ("ib", 1024))
}
_CPU_UNITS = {"": 1000, "core": 1000, "cores": 1000, "m": 1, "millicores": 1}

_DIGITS = r"[.,]?[0-9](?:[0-9.,]|[ '\u2019](?=[0-9]{3}))*"
_NUMBER = re.compile(rf"([-+]?)({_DIGITS})(?:e([-+]?[0-9]{{1,2}}))?", re.IGNORECASE)
_WITH_UNIT = re.compile(rf"([-+]?{_DIGITS}(?:e[-+]?[0-9]{{1,2}})?) ?([a-z]*)", re.IGNORECASE)
_READINGS = {
    mark: re.compile(rf"([0-9]*|[1-9][0-9]{{0,2}}(?:[{other} '\u2019][0-9]{{3}})+)(?:[{mark}]([0-9]*))?")
    for mark, other in (".,", ",.")
}
_CLOCK = re.compile(r"(?:([0-9]+)(?:-| ?(?:d|days?),? ?))?([0-9]+):([0-5][0-9])(?::([0-5][0-9](?:[.,][0-9]+)?))?")
_PART = re.compile(rf"({_DIGITS}?) ?([a-z]+),? ?")
_ISO_DURATION = re.compile(r"p([0-9]+d)?(?:t([0-9.,hms]+))?")


class CellError(Exception):
    """The cause continues a sentence that starts with the column and the value."""

    def __init__(self, cause: str, remedy: str, code: str = INVALID) -> None:
        super().__init__(cause)
        self.cause, self.remedy, self.code = cause, remedy, code


def proven_mark(cells: Iterable[str]) -> str:
    """The decimal mark that these cells leave no doubt about, if any."""
    marks: set[str] = set()
    for cell in cells:
        if ("." in cell or "," in cell) and (match := _WITH_UNIT.fullmatch(cell)):
            readings = _readings(match[1])
            marks.update(readings if len(readings) == 1 else ())
    return marks.pop() if len(marks) == 1 else ""


def _readings(text: str) -> dict[str, Fraction]:
    """Its value under each decimal mark that makes sense of it."""
    readings = {}
    if number := _NUMBER.fullmatch(text):
        for mark, pattern in _READINGS.items():
            match = pattern.fullmatch(number[2])
            if match and not (number[3] and not (match[1] or "0").isdigit()):
                whole = re.sub("[^0-9]", "", match[1])
                readings[mark] = Fraction(f"{number[1]}0{whole}.{match[2] or 0}e{number[3] or 0}")
    return readings


def number_of(text: str, mark: str) -> Fraction:
    readings = _readings(text)
    if not readings:
        raise CellError("which is not a number", "Write digits, such as 4 or 0.5.")
    if mark and mark not in readings:
        name = "comma" if mark == "," else "point"
        raise CellError(f"but `decimal_mark` is {name}", "Correct the number, or the option.")
    if not mark and len(set(readings.values())) > 1:
        small, large = sorted(readings.values())
        remedy = f"Set {option_text('decimal_mark')} to point or comma."
        raise CellError(f"which can be {float(small):g} or {float(large):g}", remedy, AMBIGUOUS)
    return readings[mark] if mark else next(iter(readings.values()))


def whole_number(text: str, mark: str, least: int) -> int:
    number = number_of(text, mark)
    if number.denominator != 1 or not least <= number < 2**31:
        raise CellError(f"which is not a whole number from {least} to {2**31 - 1}", "Correct it.")
    return int(number)


def amount(text: str, resource: str, column_unit: str, mark: str) -> int:
    """In the units that Kueue counts in."""
    match = _WITH_UNIT.fullmatch(text)
    if match is None:
        raise CellError(
            "which is not a quantity", "Write a number such as 4, 500m or 24Gi, or leave it empty for none."
        )
    number, written = number_of(match[1], mark), match[2] or column_unit
    unit = written.lower()
    if number < 0:
        raise CellError("which is negative", "Correct it.")
    if not number:
        return 0
    if is_bytes(resource):
        if not unit:
            remedy = f'Write it as {text}Gi, or name the column "{resource} (Gi)" or "{resource} (bytes)".'
            raise CellError("which has no unit", remedy, AMBIGUOUS)
        if written == "m" or re.fullmatch("[kmgtp]b", unit):
            letter = unit[0].upper()
            remedy = f"Write {letter}i for powers of 1024, or {letter} for powers of 1000."
            raise CellError(f"whose unit {written} can be read in two ways", remedy, AMBIGUOUS)
    units = _BYTE_UNITS if is_bytes(resource) else _CPU_UNITS if resource == "cpu" else {"": 1, "count": 1}
    if unit not in units:
        raise CellError(f"and {written} is no unit of {resource}", "Write a quantity such as 4, 500m or 24Gi.")
    if "/" in resource and number.denominator != 1:
        raise CellError("but devices come whole", "Write the number that each pod requests.")
    return math.ceil(number * units[unit])


def time_unit(word: str) -> int:
    if word.lower() not in TIME_UNITS:
        raise CellError(f"and {word} is no unit of time", "Use ms, s, min, h or d.")
    return TIME_UNITS[word.lower()]


def duration(text: str, unit: str, mark: str) -> int:
    """`unit` is that of a bare number, and of the first part of a time such as 1:30."""
    length = _duration(text.lower(), unit, mark)
    if not 0 <= length <= _LONGEST:
        raise CellError("which is not between nothing and ten years", "Correct it, or its unit.")
    return round(length)


def _duration(text: str, unit: str, mark: str) -> Fraction:
    if _NUMBER.fullmatch(text):
        if not unit:
            remedy = f'Set {option_text("duration_unit")}, or put the unit in the header, as in "duration (min)".'
            raise CellError("which has no unit", remedy, AMBIGUOUS)
        return number_of(text, mark) * time_unit(unit)
    if clock := _CLOCK.fullmatch(text):
        days, first, second, third = clock.groups()
        leading = HOUR if days or third else TIME_UNITS.get(unit.lower())
        if leading not in (HOUR, MINUTE):
            remedy = (
                f"Set {option_text('duration_unit')} to hours or minutes, for the first part, or write all three parts."
            )
            raise CellError("which can be hours and minutes, or minutes and seconds", remedy, AMBIGUOUS)
        seconds = Fraction((third or "0").replace(",", "."))
        return int(days or 0) * DAY + int(first) * leading + int(second) * (leading // 60) + seconds * SECOND
    if iso := _ISO_DURATION.fullmatch(text):
        text = "".join(iso.groups(""))
    parts = _PART.findall(text)
    if not parts or _PART.sub("", text):
        raise CellError("which is not a duration", "Write it as 2:30:00, 2h30m or 150 min.")
    return sum((number_of(number, mark) * time_unit(word) for number, word in parts), Fraction())
