"""The option `fail_on`: which verdicts fail a task that only plans."""

from __future__ import annotations

from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.wording import listing
from .._plan.plan import Plan


def risks_fail(options: Obj) -> bool:
    return bool(options["apply"] or options["fail_on"] != "invalid")


def failure_of_estimate(plan: Plan, options: Obj) -> Obj:
    """Of a plan that nothing else fails. To accept a risk is not to accept the doubts that its verdict then hides."""
    if options["apply"] or not _is_unwanted_estimate(plan, options):
        return {}
    verdict = plan.data["verdict"]
    doubts = "" if verdict["status"] == "unverified" else f" This is an estimate: {listing(sorted(plan.doubts))}."
    remedy = "The task fails because `fail_on` is unverified. With `fail_on: refused`, an estimate passes."
    return {"failed": True, "msg": f"{verdict['summary']}{doubts} {remedy}"}


def warnings_of(plan: Plan, options: Obj) -> list[str]:
    if options["apply"] and plan.changes and _is_unwanted_estimate(plan, options):
        return ["The plan is an estimate, and `fail_on` does not stop a run that writes. Plan first to have it fail."]
    return []


def _is_unwanted_estimate(plan: Plan, options: Obj) -> bool:
    return options["fail_on"] == "unverified" and bool(plan.doubts)
