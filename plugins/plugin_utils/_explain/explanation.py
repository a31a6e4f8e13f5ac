"""A cause and a remedy, and small pieces of their sentences."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.wording import nearest

MOST_NAMED = 3
MOST_BLOCKERS = 10


class Contributor(NamedTuple):
    """Something that bears on a wait, and that the job's owner would not think of."""

    reason: str
    subject: str  # Kind/namespace/name of the object to look at
    cause: str  # whole sentences
    remedy: str

    def as_data(self) -> Obj:
        return {"reason": self.reason, "subject": self.subject, "message": self.cause, "remedy": self.remedy}


class Explanation(NamedTuple):
    reason: str
    cause: str
    remedy: str
    blockers: tuple[str, ...] = ()  # at most MOST_BLOCKERS keys
    lead: str = "Waits for now: "
    permanent: bool = False  # it can never be admitted as things stand
    contributors: tuple[Contributor, ...] = ()  # their words are in `cause` and `remedy` too

    @property
    def message(self) -> str:
        return self.lead + self.cause

    def as_data(self) -> Obj:
        words = {"reason": self.reason, "message": self.message, "remedy": self.remedy}
        more = {"contributors": [one.as_data() for one in self.contributors]} if self.contributors else {}
        return {**words, "permanent": self.permanent, "blockers": list(self.blockers), **more}

    def with_contributors(self, contributors: Sequence[Contributor]) -> Explanation:
        cause = " ".join((self.cause, *(one.cause for one in contributors)))
        remedy = " ".join(filter(None, dict.fromkeys((self.remedy, *(one.remedy for one in contributors)))))
        return self._replace(cause=cause, remedy=remedy, contributors=(*self.contributors, *contributors))


def never(reason: str, cause: str, remedy: str, blockers: tuple[str, ...] = ()) -> Explanation:
    return Explanation(reason, cause, remedy, blockers, "Can never be admitted as things stand: ", permanent=True)


def some_of(names: Sequence[str], total: int | None = None, separator: str = ", ") -> str:
    hidden = (len(names) if total is None else total) - min(len(names), MOST_NAMED)
    return separator.join(names[:MOST_NAMED]) + (f" and {hidden} more" if hidden > 0 else "")


def with_nearest(name: str, known: Iterable[str]) -> str:
    close = nearest(name, known)
    return f'"{name}" (the closest is "{close}")' if close else f'"{name}"'
