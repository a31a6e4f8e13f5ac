"""What a job is doing, why, and who can do something about it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from ....module_utils._k8s.kinds import Obj

State = Literal[
    "waiting",
    "blocked",
    "deactivated",
    "stuck",
    "stopping",
    "admitted",
    "running",
    "finished",
    "no_workload",
    "outside_kueue",
    "idle",
    "unknown",
]
Source = Literal["model", "kueue", "objects"]


class Answer(NamedTuple):
    state: State
    reason: str
    cause: str
    owner: tuple[str, ...] = ()  # what the job's owner can do
    administrator: tuple[str, ...] = ()  # what only an administrator can do
    source: Source = "objects"
    certain: bool = True
    blockers: tuple[str, ...] = ()
    not_preempted: tuple[str, ...] = ()  # why those are not evicted for it
    not_seen: tuple[str, ...] = ()  # what would have made this answer better

    def cause_as_data(self) -> Obj:
        return {"reason": self.reason, "message": self.cause, "source": self.source, "certain": self.certain}


def capitalised(clause: str) -> str:
    """The model's causes follow a colon. One that starts with a name keeps that as it is."""
    first = clause.partition(" ")[0]
    return clause[:1].upper() + clause[1:] if first.isalpha() and first.islower() else clause


def one_of(items: Iterable[object], most: int = 5) -> str:
    """Like a listing, with "or"."""
    names = [str(item) for item in items]
    names[most:] = [f"{len(names) - most} more"] * (len(names) > most)
    return " or ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
