"""Why a plan in which no risk was found is still not safe."""

from __future__ import annotations

from collections.abc import Collection

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj
from .world import Transition


def doubts_of(transition: Transition, findings: Collection[Finding], plan: Obj) -> list[str]:
    snapshot = transition.before.snapshot
    has_work = snapshot.of("Workload") or plan["impact"]["workloads"]
    doubts = [f"{feature} is not modelled" for feature in plan["impact"]["unmodelled"] if has_work]
    doubts += [f"{kind} objects could not be read" for kind in snapshot.unreadable]
    doubts += ["Kueue's settings are assumed" for finding in findings if finding.code == "settings-assumed"]
    return doubts + list(dict.fromkeys(finding.doubt for finding in findings if finding.doubt))
