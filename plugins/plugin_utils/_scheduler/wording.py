"""Small pieces of the sentences that explain a wait."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from ...module_utils._k8s.quantity import format_amount
from ...module_utils._kueue.specs import Slot

MOST_NAMED = 3
MOST_BLOCKERS = 10


class Wait(NamedTuple):
    reason: str
    message: str
    remedy: str
    permanent: bool = False  # it can never be admitted as things stand
    blockers: tuple[str, ...] = ()  # at most MOST_BLOCKERS keys


def never(reason: str, cause: str, remedy: str, blockers: tuple[str, ...] = ()) -> Wait:
    return Wait(reason, f"Can never be admitted as things stand: {cause}", remedy, True, blockers)


def some_of(names: Sequence[str], total: int | None = None, separator: str = ", ") -> str:
    hidden = (len(names) if total is None else total) - min(len(names), MOST_NAMED)
    return separator.join(names[:MOST_NAMED]) + (f" and {hidden} more" if hidden > 0 else "")


def with_nearest(name: str, known: Iterable[str]) -> str:
    nearest = get_close_matches(name, sorted(known), n=1, cutoff=0.5)
    return f'"{name}" (the closest is "{nearest[0]}")' if nearest else f'"{name}"'


def amount_in(slot: Slot, amount: int) -> str:
    return f"{format_amount(slot[1], amount)} {slot[1]}"
