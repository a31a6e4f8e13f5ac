"""Pieces of sentences."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, timezone
from difflib import get_close_matches


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that a mistyped one most likely meant."""
    return next(iter(get_close_matches(name, sorted(known), n=1, cutoff=0.5)), None)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """To follow a name that is not among those known. Empty if none is near it."""
    return f" (did you mean {guess}?)" if (guess := nearest(name, known)) else ""


def listing(items: Iterable[object], most: int = 5) -> str:
    """Names for a sentence, which stays short however many there are."""
    names = [str(item) for item in items]
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def moment_text(seconds: int) -> str:
    """Of a time since the epoch, as the API server writes it."""
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def duration_text(seconds: float | None) -> str:
    """To two units, of which the smaller is rounded."""
    if seconds is None:
        return "-"
    if seconds < 59.5:
        return f"{seconds:.2g}s" if 0 < seconds < 10 else f"{seconds:.0f}s"
    for large, small, size, per in (("m", "s", 1, 60), ("h", "m", 60, 60), ("d", "h", 3600, 24)):
        whole, rest = divmod(round(seconds / size), per)
        if whole < (48 if large == "h" else 60) or large == "d":
            return f"{whole}{large} {rest}{small}" if rest else f"{whole}{large}"
    return ""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {plural(count, noun)}"


def plural(count: int, noun: str) -> str:
    return noun if count == 1 else f"{noun}s"


def grant_listing(kind: str) -> str:
    """The remedy where a kind could not be read."""
    return f"Give this account the right to list {kind} objects in the whole cluster."


def option_text(name: str, value: str = "", role: str = "") -> str:
    """An option as a task has it, and then as a playbook does. `role` is that whose variable it is, less its prefix."""
    variable = "_".join(filter(None, ("kueue", role, name)))
    return f"`{name}: {value}` (-e {variable}={value})" if value else f"`{name}` ({variable})"
