"""The option `period`: whole days of the calendar, in the user's time zone."""

from __future__ import annotations

import re
from datetime import date, datetime, timedelta, tzinfo
from typing import NamedTuple

from ....module_utils._kueue.validation.problems import INVALID, InputError, quoted
from .records import SECOND

ALL = "all"
_MONTH_OR_DAY = re.compile(r"([0-9]{4})-([0-9]{1,2})(?:-([0-9]{1,2}))?")
_LAST_DAYS = re.compile(r"([1-9][0-9]{0,3}) ?d(?:ays?)?")
_FORMS = (
    "Write a month (2026-03), days (2026-03-02..2026-03-08), the last whole days (7d), last_month, this_month or all."
)


class Period(NamedTuple):
    start: int
    end: int  # the first moment after it


def period_of(text: str, zone: tzinfo, now: int) -> Period | None:
    """None for all that the history has. `now` is in seconds. Raises InputError."""
    words, today = text.strip().lower().replace("_", " "), datetime.fromtimestamp(now, zone).date()
    if words == ALL:
        return None
    if words == "this month":
        first, after = _days_of(f"{today:%Y-%m}", text)
    elif words == "last month":
        first, after = _days_of(f"{today.replace(day=1) - timedelta(days=1):%Y-%m}", text)
    elif days := _LAST_DAYS.fullmatch(words):
        first, after = today - timedelta(days=int(days[1])), today
    else:
        ends = re.split(r" *(?:\.\.|/| to ) *", words, maxsplit=1)
        first, after = _days_of(ends[0], text)[0], _days_of(ends[-1], text)[1]
    if after <= first:
        raise InputError(f"{quoted(text)} ends before it begins.", "Put the earlier date first.", code=INVALID)
    return Period(midnight(first, zone), midnight(after, zone))


def midnight(day: date, zone: tzinfo) -> int:
    return round(datetime(day.year, day.month, day.day, tzinfo=zone).timestamp()) * SECOND


def _days_of(word: str, text: str) -> tuple[date, date]:
    """The first day of a month or a day, and the first day after it."""
    match = _MONTH_OR_DAY.fullmatch(word)
    if match is None or not 1970 < int(match[1]) < 2200:
        raise InputError(f"{quoted(text)} is not a period.", _FORMS, code=INVALID)
    try:
        first = date(int(match[1]), int(match[2]), int(match[3] or 1))
    except ValueError as error:
        raise InputError(f"{quoted(word)} is not in the calendar.", _FORMS, code=INVALID) from error
    return first, first + timedelta(days=1) if match[3] else (first + timedelta(days=31)).replace(day=1)
