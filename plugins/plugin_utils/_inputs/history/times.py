"""Dates and times as people and spreadsheets write them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import datetime, timedelta, timezone, tzinfo

from ....module_utils._k8s.wording import option_text
from ....module_utils._kueue.validation.problems import AMBIGUOUS
from .numbers import CellError
from .records import SECOND

DATE_ORDERS = ("day_first", "month_first", "year_first")

# Not the calendar module's names, which follow the machine's locale.
_MONTHS = "january february march april may june july august september october november december"
_MOMENT = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<first>[0-9]{1,4}|[a-z]{3,9})(?:[-/ ]|\. ?)(?P<second>[0-9]{1,2}|[a-z]{3,9})"
    r"(?:[-/ ]|[.,] ?)(?P<third>[0-9]{1,4})"
    r"(?:(?:t|,? )(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<seconds>[0-9]{2})(?:[.,](?P<fraction>[0-9]+))?)?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|(?P<offset>[-+][0-9]{2})(?::?(?P<offset_minutes>[0-9]{2}))?(?: utc)?)?)?"
)
_SPELLING = "Write it as 2026-01-31 14:30:00, with Z or an offset such as +01:00 if it has a zone."


def proven_order(cells: Iterable[str]) -> str:
    """The order of day and month that these dates leave no doubt about, if any."""
    orders = set()
    for cell in cells:
        match = _MOMENT.fullmatch(cell.lower())
        if match and len(match["third"]) == 4 and match["first"].isdigit() and match["second"].isdigit():
            orders.update(["day_first"] * (int(match["first"]) > 12) + ["month_first"] * (int(match["second"]) > 12))
    return orders.pop() if len(orders) == 1 else ""


def zones_named(cells: Iterable[str]) -> set[bool]:
    """Whether each of these times names its zone."""
    return {bool(match["zone"]) for cell in cells if (match := _MOMENT.fullmatch(cell.lower()))}


def moment(text: str, order: str, zone: tzinfo | None) -> int:
    """Since the epoch. `zone` is that of a time that names none."""
    match = _MOMENT.fullmatch(text.lower())
    if match is None:
        raise CellError("which is not a date and time", _SPELLING)
    try:
        local = datetime(*_date(match["first"], match["second"], match["third"], order), *_time(match))
        if match["zone"]:
            minutes = int((match["offset"] or "+")[0] + (match["offset_minutes"] or "0"))
            zone = timezone(timedelta(hours=int(match["offset"] or 0), minutes=minutes))
    except ValueError as error:
        remedy = f"Correct it, or {option_text('date_order')}." if order else _SPELLING
        raise CellError("which is not in the calendar", remedy) from error
    if not 1970 <= local.year < 2200:
        raise CellError(f"which is in the year {local.year}", "Correct it.")
    if zone is None:
        raise CellError("which names no zone, while other times do", f"Set {option_text('time_zone')}.", AMBIGUOUS)
    if local.replace(tzinfo=zone).utcoffset() != local.replace(tzinfo=zone, fold=1).utcoffset():
        remedy = "Add its offset, such as +01:00."
        raise CellError(f"which the change of clocks in {zone} skips or repeats", remedy, AMBIGUOUS)
    return round((local.replace(tzinfo=zone).timestamp() + float(f"0.{match['fraction'] or 0}")) * SECOND)


def _date(first: str, second: str, third: str, order: str) -> tuple[int, int, int]:
    if first.isalpha():
        order = "month_first"
    elif len(first) == 4:
        order = "year_first"
    elif second.isalpha() and len(third) == 4:
        order = "day_first"
    elif not order and len(third) < 4:
        remedy = f"Set {option_text('date_order')} to day_first, month_first or year_first."
        raise CellError("whose year can be its first or its last part", remedy, AMBIGUOUS)
    elif not order and int(first) != int(second):
        cause = "which can have the day or the month first"
        if max(int(first), int(second)) > 12:
            cause = "and other dates have day and month the other way round"
        raise CellError(cause, f"Set {option_text('date_order')} to day_first or month_first.", AMBIGUOUS)
    year, month, day = {"year_first": (first, second, third), "month_first": (third, first, second)}.get(
        order, (third, second, first)
    )
    if month.isalpha():
        month = next((str(at + 1) for at, name in enumerate(_MONTHS.split()) if name.startswith(month)), month)
    return int(year) + 2000 * (len(year) == 2), int(month), int(day)


def _time(match: re.Match[str]) -> tuple[int, int, int]:
    hour = int(match["hour"] or 0)
    if match["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(hour)
        hour = hour % 12 + 12 * (match["half"] == "pm")
    return hour, int(match["minute"] or 0), int(match["seconds"] or 0)
