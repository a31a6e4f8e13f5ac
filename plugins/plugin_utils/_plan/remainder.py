"""Whether an apply that has waited may go on, given a fresh plan."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...module_utils._k8s.content import same_content
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj, annotations_of, labels_of, ref_of
from .gate import acceptance, further_risks
from .plan import Plan


def continuation(left: Sequence[Obj], fresh: Sequence[Obj]) -> tuple[list[Obj], list[Obj]]:
    """The fresh plan's writes: those that were still to be made, and those that were not."""
    candidates: dict[object, list[Obj]] = {}
    for write in left:
        candidates.setdefault(ref_of(write["object"]), []).append(write)
    planned, unplanned = [], []
    for write in fresh:
        earlier = next((one for one in candidates.get(ref_of(write["object"]), ()) if _continues(one, write)), None)
        if earlier is None:
            unplanned.append(write)
        else:
            # The rest of a replacement needs the old object, for the labels that others gave it.
            planned.append(write if write["seen"] else earlier | {"stage": write["stage"]})
    return planned, unplanned


def obstacles_after_wait(first: Plan, fresh: Plan, allow: Sequence[str]) -> list[Finding]:
    """A bare code in `allow` accepts the risks that the printed plan had. One that has come up since needs its name."""
    accepted = {*allow, *(acceptance(finding) for finding in first.findings if finding.allowed)}
    unseen = [finding for finding in fresh.findings if finding.allowed and acceptance(finding) not in accepted]
    return fresh.obstacles(applying=True) + [replace(finding, allowed=False) for finding in unseen]


def further_harm(first: Plan, fresh: Plan) -> list[Finding]:
    """The accepted risks that the first plan did not have, or that have new victims."""
    return [finding for finding in further_risks(fresh.findings, first.findings) if finding.allowed]


def _continues(earlier: Obj, write: Obj) -> bool:
    if (earlier["action"], write["action"]) != ("replace", "create"):
        if any(earlier[key] != write[key] for key in ("action", "when_empty")):
            return False
        if write["seen"] and not same_content(earlier["seen"], write["seen"]):
            return False
    old, new = earlier["object"], write["object"]
    same_marks = all(marks_of(old) == marks_of(new) for marks_of in (labels_of, annotations_of))
    return write["action"] == "delete" or (same_marks and same_content(old, new))
