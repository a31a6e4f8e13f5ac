"""Waiting for a condition, with a timeout that says what was last seen."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TypeVar

from .._k8s.errors import TimedOut, Unavailable
from .._k8s.kinds import Obj, group_of, ref_of
from .._k8s.readiness import NotYet
from .._k8s.wording import listing
from .client import Client

T = TypeVar("T")


def wait_until(
    what: str,
    probe: Callable[[], T | NotYet],
    timeout: float,
    remedy: str = "",
    pause: float = 2,
    deadline: float | None = None,
) -> T:
    """The first answer of `probe` that is not a NotYet. It is asked at least once, then ever less often.

    `what` completes "waiting for ...". A probe raises where waiting cannot help; an outage is waited out.
    Waits that share one timeout give its end, by time.monotonic, as `deadline`.
    """
    deadline, interval = deadline or time.monotonic() + timeout, 0.05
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


def wait_until_gone(client: Client, objects: list[Obj], timeout: float) -> None:
    """`objects` are as they were read. A new object under an old name does not count."""

    def lingering(obj: Obj) -> str:
        ref, resource = ref_of(obj), client.find(group_of(obj), obj["kind"])
        live = client.get(resource, ref.name, ref.namespace) if resource else None
        if live is None or live["metadata"]["uid"] != obj["metadata"]["uid"]:
            return ""
        return f"{ref} (finalizers: {listing(live['metadata'].get('finalizers') or ['none'], 10)})"

    def probe() -> NotYet | None:
        left = list(filter(None, map(lingering, objects)))
        return NotYet(listing(left, 10)) if left else None

    remedy = "A finalizer's controller removes it once nothing uses the object. Check both, and run again."
    wait_until("deleted objects to go", probe, timeout, remedy)
