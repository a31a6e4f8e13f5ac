"""A run that writes in several steps. It shows its first plan, and plans again before each later step."""

from __future__ import annotations

from collections.abc import Collection

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.wording import counted, listing
from ...module_utils._parts.steps import steps_from
from .._plan.digests import Approval
from .._plan.plan import Plan
from .base import ActionError
from .parts import Parts


def handed_on(plan: Plan, parts: Parts, result: Obj, options: Obj) -> Obj:
    """For the roles, and not part of the public interface."""
    steps = parts.steps(has_queues_to_apply=bool(plan.changes or result.get("unverified")))
    first = options["_first_plan"] or {
        "digest": plan.data["digest"],
        "released_digests": plan.released_digests,
        "steps": steps,
        "show": options["show"],
        "plans_queues": parts.plans_queues,
        "closing": closing_line(plan) if options["show"] else "",
    }
    return {"_first_plan": first, "_steps": steps} | ({"_parts": parts.answers} if parts.answers else {})


def closing_line(plan: Plan) -> str:
    """For the end of a run that has written all of this plan. Empty if it has no change."""
    count = len(plan.data["changes"]) + len(plan.data["installation_changes"])
    return f"Applied: {counted(count, 'change')}." if count else ""


def is_news(plan: Plan, obstacles: Collection[Finding], options: Obj) -> bool:
    """A later plan is shown and saved only if it stops the run, or has writes or harm that the first did not."""
    first = options["_first_plan"] and Approval.parse(options["_first_plan"]["digest"])
    return bool(not first or obstacles or plan.terms.differences(first) or plan.terms.greater_harm(first))


def require_listed_deletions(plan: Plan, options: Obj) -> None:
    """What has come to be prunable since site.yml printed its plan may be the work of a run with newer input."""
    first = options["_parts"] and options["_first_plan"] and Approval.parse(options["_first_plan"]["digest"])
    if first and (unlisted := plan.terms.unlisted_deletions(first)):
        raise ActionError(
            f"The plan that this run began with did not delete {listing((one.ref for one in unlisted), 10)}, and it "
            f"now would. Check that the input is still what you want, and run again.{written_so_far(options)}"
        )


def shows(options: Obj) -> bool:
    return bool((options["_first_plan"] or options)["show"])


def written_so_far(options: Obj) -> str:
    """The end of a refusal."""
    to_come = steps_from(options["_step"])
    done = [step for step in (options["_first_plan"] or {}).get("steps", ()) if step not in to_come]
    if not done:
        return " Nothing was written by this task."
    return f" The run stops before the step {to_come[0]}. What these steps wrote stays: {listing(done, len(done))}."
