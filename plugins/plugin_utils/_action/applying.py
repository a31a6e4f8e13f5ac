"""Makes a plan's writes through the objects module."""

from __future__ import annotations

import json
from collections.abc import Callable

from ...module_utils._k8s.kinds import Obj
from .._plan.plan import Plan
from .base import ClusterAction, failure_of
from .results import diff_of


def apply_plan(action: ClusterAction, plan: Plan, plan_afresh: Callable[[], Plan], options: Obj) -> Obj:
    """For a plan that has passed the gate. `plan_afresh` reads the cluster again, and prints and saves nothing."""
    result: Obj = {"diff": diff_of(plan.changes)} if action.diff_mode and plan.changes else {}
    verify = [str(ref) for ref in plan.verify] if options["wait"] else []
    if action.check_mode or not (plan.writes or verify):
        return result | {"changed": bool(plan.writes), "written": [], "unverified": len(verify)}
    done = action.call("objects", writes=json.dumps(plan.writes), verify=verify, wait_timeout=options["wait_timeout"])
    written = json.loads(done.get("written") or "[]")
    failure = {"failed": True, "msg": failure_of(done)} if done.get("failed") else {}
    return result | {"changed": bool(written), "written": written} | failure
