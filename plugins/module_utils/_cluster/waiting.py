"""Waiting for a condition, with a timeout that says what was last seen."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from .errors import TimedOut, Unavailable

T = TypeVar("T")


@dataclass(frozen=True)
class NotYet:
    """What a probe saw instead of what is waited for, and what to do should it stay so."""

    seen: str
    remedy: str = ""


def wait_until(what: str, probe: Callable[[], T | NotYet], timeout: float, remedy: str = "", pause: float = 2) -> T:
    """The first answer of `probe` that is not a NotYet. It is asked at least once, then ever less often.

    `what` completes "waiting for ...". A probe raises where waiting cannot help; an outage is waited out.
    """
    deadline, interval = time.monotonic() + timeout, 0.05
    while True:
        try:
            answer = probe()
        except Unavailable as error:
            answer = NotYet(error.message, error.remedy)
        if not isinstance(answer, NotYet):
            return answer
        left = deadline - time.monotonic()
        if left <= 0:
            raise TimedOut(
                f"Gave up after {round(timeout)} s of waiting for {what}. Last seen: {answer.seen}",
                answer.remedy or remedy,
            )
        time.sleep(min(interval, left))
        interval = min(interval * 1.5, pause)
