"""The option `fail_on`: which verdicts fail a task that only plans."""

from __future__ import annotations

from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.wording import listing, option_text
from .._plan.plan import Plan


def risks_fail(options: Obj) -> bool:
    return bool(options["apply"] or options["fail_on"] != "invalid")


def failure_of_estimate(plan: Plan, options: Obj) -> Obj:
    """Of a plan that nothing else fails. To accept a risk is not to accept the doubts that its verdict then hides."""
    if options["apply"] or not _is_unwanted_estimate(plan, options):
        return {}
    verdict = plan.data["verdict"]
    doubts = "" if verdict["status"] == "unverified" else f" This is an estimate: {listing(sorted(plan.doubts))}."
    remedy = (
        f"The task fails because of {option_text('fail_on', 'unverified')}. With "
        f"{option_text('fail_on', 'refused')}, an estimate passes."
    )
    return {"failed": True, "msg": f"{verdict['summary']}{doubts} {remedy}"}


def warnings_of(plan: Plan, options: Obj) -> list[str]:
    if options["apply"] and plan.changes and _is_unwanted_estimate(plan, options):
        return [
            f"The plan is an estimate, and {option_text('fail_on')} does not stop a run that writes. Plan first to "
            "have it fail."
        ]
    return []


def _is_unwanted_estimate(plan: Plan, options: Obj) -> bool:
    return options["fail_on"] == "unverified" and bool(plan.doubts)
