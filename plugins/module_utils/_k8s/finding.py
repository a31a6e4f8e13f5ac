"""One thing that a plan or a diagnosis has to say."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from .kinds import Obj

Severity = Literal["error", "risk", "warning"]


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    subject: str
    message: str
    remedy: str
    place: str = ""  # file and line, or option and path, of the input at fault
    workloads: tuple[str, ...] = ()
    # How bad each part of it is, to tell an old finding from one that got worse.
    extent: Mapping[str, int] = field(default_factory=dict, compare=False)
    old: bool = False  # the unchanged cluster has it too, and no less of it
    allowed: bool = False  # a risk that was accepted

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
        if self.workloads:
            data["workloads"] = list(self.workloads)
        return data | {mark: True for mark in ("old", "allowed") if getattr(self, mark)}
