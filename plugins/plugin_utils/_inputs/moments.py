"""Times that a user states, which must say their zone."""

from __future__ import annotations

import re
from datetime import datetime
from typing import Any

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj
from ...module_utils._kueue.validation.problems import AMBIGUOUS, KeyPath, quoted
from ...module_utils._kueue.validation.scalars import text_of
from ...module_utils._kueue.validation.shapes import Reading, Shape
from .files.documents import Document

_DAY, _TIME = r"[0-9]{4}-[0-9]{2}-[0-9]{2}", r"[0-9]{2}:[0-9]{2}(?::[0-9]{2})?"
_MOMENT = re.compile(rf"({_DAY})(?:[Tt ]({_TIME})(?:\.[0-9]+)? ?(?:([Zz]|UTC)|([-+][0-9]{{2}})(?::?([0-5][0-9]))?)?)?")
_EXAMPLE = "a time such as 2027-01-11T08:00:00Z"


class _Moment(Shape):
    """Read as seconds since the epoch."""

    def read(self, value: Any, path: KeyPath, reading: Reading) -> int | None:
        match = _MOMENT.fullmatch((text_of(value) or "").strip())
        if match is None:
            reading.wrong_type(path, value, _EXAMPLE)
            return None
        day, time, utc, hours, minutes = match.groups()
        if not (utc or hours):
            meant = f"{day}T{time or '00:00:00'}"
            remedy = f"Write {meant}Z for UTC, or add the offset, as in {meant}+01:00."
            reading.fault(path, f"is {quoted(match[0])}, which names no time zone", remedy, AMBIGUOUS)
            return None
        try:
            moment = datetime.fromisoformat(f"{day}T{time}{hours or '+00'}:{minutes or '00'}")
            if 1970 < moment.year < 9999:
                return int(moment.timestamp())
        except ValueError:
            pass
        reading.fault(path, f"is {quoted(match[0])}, which is not in the calendar", f"Write {_EXAMPLE}.")
        return None

    def schema(self) -> Obj:
        return {"type": "string", "format": "date-time"}


MOMENT = _Moment()


def read_at(at: Any, now: int) -> tuple[int, list[Finding]]:
    """The option `at`, or else `now`."""
    reading = Reading()
    moment = None if at is None else MOMENT.read(at, ("at",), reading)
    return moment or now, Document(at, lambda path: "at").findings(reading.problems, "at")
