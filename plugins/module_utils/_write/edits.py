"""The former interface, for the callers that have yet to move to Writer."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from .._k8s.kinds import Obj
from .._k8s.merge_patch import merged as merged
from .results import summary_of
from .writer import Writer


@dataclass(frozen=True)
class Edit:
    action: Literal["create", "patch", "delete"]
    obj: Obj
    patch: Obj = field(default_factory=dict)


@dataclass
class Outline:
    edits: list[Edit] = field(default_factory=list)


class Editor(Writer):
    def __enter__(self) -> Editor:
        return self

    @property
    def done(self) -> list[Any]:
        return self.written

    def result(self, diff: bool) -> Obj:
        return summary_of(self.written, diff)
