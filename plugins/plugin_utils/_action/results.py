"""The parts of a task's result: its message, its diff and its plan."""

from __future__ import annotations

import json
import re
from collections.abc import Collection

from ...module_utils._k8s.change import Change
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.wording import option_text
from ...module_utils._write.results import diff_entry
from .._plan.gate import acceptance
from .size import MOST_IN_DIFF, fitted, plan_cuts, room_beside

_MOST_IN_MESSAGE = 40_000  # characters
_MOST_WRITTEN = 3_000  # entries
_LINE_OF_REFUSAL = re.compile(r"- (?:(?P<code>[a-z][a-z0-9-]+) at |and \d+ more; )")
_WAY_OUT = " To accept it, allow "


def conclusion(data: Obj, obstacles: Collection[Finding], consequence: str = "") -> Obj:
    """The verdict of a plan, a forecast or a diagnosis as the task's message. Any obstacle fails the task."""
    summary = data["verdict"]["summary"]
    return {"failed": True, "msg": refusal(obstacles, summary + consequence)} if obstacles else {"msg": summary}


def refusal(obstacles: Collection[Finding], heading: str) -> str:
    """Complete in itself, since AAP and CI logs often show only the message."""
    lines = [heading]
    length = 0
    for finding in obstacles:
        way_out = _WAY_OUT + acceptance(finding) if finding.severity == "risk" else ""
        lines.append(
            f"- {finding.code} at {finding.place or finding.subject}: {finding.message} {finding.remedy}{way_out}"
        )
        length += len(lines[-1])
        if length > _MOST_IN_MESSAGE and len(lines) <= len(obstacles):
            lines.append(f"- and {len(obstacles) - len(lines) + 1} more; a report in JSON has them all.")
            break
    return "\n".join(lines)


def less_findings_in(report: str, message: str) -> str:
    """A refusal less the lines that repeat the report above it. A risk stays unless that says how to accept it."""
    entries = set(re.findall(r"allow:? +(\S.*)", report))

    def is_repeated(line: str) -> bool:
        found = _LINE_OF_REFUSAL.match(line)
        if found and _WAY_OUT in line:
            return not entries.isdisjoint((found["code"], line.rpartition(_WAY_OUT)[2]))
        return bool(report and found and (found["code"] or "") in report)

    return "\n".join(line for line in re.split(r"\n(?=- )", message) if not is_repeated(line))


def how_to_allow(message: str) -> str:
    """A line to follow a refusal that has a risk, or nothing."""
    return f"\nTo accept a risk, give its entry to {option_text('allow')}." if _WAY_OUT in message else ""


def diff_of(changes: Collection[Change]) -> list[Obj]:
    entries: list[Obj] = []
    length = 0
    for change in changes:
        entry = diff_entry(change.ref, _side(change, "before"), _side(change, "after"))
        length += len(json.dumps(entry))
        if length > MOST_IN_DIFF:
            return [*entries, {"prepared": f"... and {len(changes) - len(entries)} more changes\n"}]
        entries.append(entry)
    return entries


def with_plan(result: Obj, plan: Obj) -> Obj:
    """The result with as much of the plan as it has room for."""
    if len(result.get("written", ())) > _MOST_WRITTEN:
        result = {**result, "written": result["written"][-_MOST_WRITTEN:]}
    return {**result, "plan": fitted(plan, plan_cuts, room_beside(result))}


def _side(change: Change, side: str) -> str:
    if not getattr(change, side):
        return ""
    values = ((field.path, getattr(field, side)) for field in change.fields)
    return f"{change.ref}\n" + "".join(
        f"  {path}: {json.dumps(value)}\n" for path, value in values if value is not None
    )
