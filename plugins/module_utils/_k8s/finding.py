"""One thing that a plan or a diagnosis has to say."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from .kinds import Obj

Severity = Literal["error", "risk", "warning"]

MOST_LISTED = 5  # as many names as wording.listing shows


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    subject: str
    message: str
    remedy: str
    place: str = ""  # file and line, or option and path, of the input at fault
    workloads: tuple[str, ...] = ()
    named_workloads: tuple[str, ...] = ()  # those of them that the message names
    # How bad each part of it is, to tell an old finding from one that got worse.
    extent: Mapping[str, int] = field(default_factory=dict, compare=False)
    doubt: str = ""  # what could not be judged, as a clause; the verdict is then not safe
    old: bool = False  # the unchanged cluster has it too, and no less of it
    allowed: bool = False  # a risk that was accepted

    def naming(self, *listed: Iterable[str], also: Iterable[str | None] = ()) -> Finding:
        """The finding with the workloads that its message gives by `listing`, one argument for each such list.

        `also` are the workloads that it names in other ways, which may be among them.
        """
        lists = [tuple(keys) for keys in listed]
        workloads = tuple(key for keys in lists for key in keys)
        named = {*also, *(key for keys in lists for key in keys[:MOST_LISTED])}
        return replace(self, workloads=workloads, named_workloads=tuple(key for key in workloads if key in named))

    def as_data(self) -> Obj:
        data: Obj = {
            "code": self.code,
            "severity": self.severity,
            "subject": self.subject,
            "message": self.message,
            "remedy": self.remedy,
        }
        if self.place:
            data["place"] = self.place
        data |= {key: list(keys) for key in ("workloads", "named_workloads") if (keys := getattr(self, key))}
        return data | {mark: True for mark in ("old", "allowed") if getattr(self, mark)}


def errors_in(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == "error"]
