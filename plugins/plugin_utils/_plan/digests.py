"""The digest by which a plan is approved. It says which writes may be made, and how much harm they may do.

It is the SHA-256 of the changes, followed by what a later plan is held to if it is not quite the same:

    sha256:<changes>.<a risk's mark and amount>...<the two goals, and a mark for each write>.<objects to create>
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

# In characters of base 64. A goal fixes all that is written; marks only tell which part of it was still to do.
GOAL_LENGTH, MARK_LENGTH, RISK_LENGTH = 22, 4, 6
_FORM = re.compile(
    rf"sha256:([0-9a-f]{{64}})((?:\.[\w-]{{{RISK_LENGTH}}}[0-9]{{1,30}})*)"
    rf"\.([\w-]{{{GOAL_LENGTH}}})([\w-]{{{GOAL_LENGTH}}})((?:[\w-]{{{MARK_LENGTH}}})*)\.([0-9]{{1,9}})",
    re.ASCII,
)
QUEUES, INSTALLATION = "the queues or the risks", "the operators, settings, nodes or add-ons"


class Goal(NamedTuple):
    """What the input asks for, which stays the same while it is being written."""

    queues: object
    installation: object = None  # None in a plan of the queues alone


@dataclass(frozen=True)
class Approval:
    """What a digest says."""

    changes: str
    goal: Goal
    marks: frozenset[str]
    creations: int
    amounts: Mapping[str, int]

    @classmethod
    def parse(cls, digest: str) -> Approval | None:
        if not (found := _FORM.fullmatch(digest)):
            return None
        changes, amounts, queues, installation, marks, creations = found.groups()
        return cls(
            changes,
            Goal(queues, installation),
            frozenset(marks[at : at + MARK_LENGTH] for at in range(0, len(marks), MARK_LENGTH)),
            int(creations),
            {entry[:RISK_LENGTH]: int(entry[RISK_LENGTH:]) for entry in amounts.split(".")[1:]},
        )

    def __str__(self) -> str:
        amounts = "".join(f".{mark}{amount}" for mark, amount in sorted(self.amounts.items()))
        writes = f"{self.goal.queues}{self.goal.installation}{''.join(sorted(self.marks))}"
        return f"sha256:{self.changes}{amounts}.{writes}.{self.creations}"


def is_released(digest: str) -> bool:
    """Whether it has the form of release 1.0."""
    return re.fullmatch("sha256:[0-9a-f]{64}", digest) is not None
