"""What a job's owner can do about a wait, and what only an administrator can. The model tries the owner's options."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

from ....module_utils._k8s.kinds import PLACEHOLDER_QUEUE, PRIORITY_CLASS_LABEL, QUEUE_LABEL
from ....module_utils._k8s.quantity import format_amount
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.workload import Workload
from ..._explain.explanation import Explanation
from ..._explain.moves import GRADUAL_MOVE
from ..._explain.shortage import RAISE_PRIORITY, in_the_way
from ..._scheduler.reasons.values import InsufficientQuota
from .answer import one_of
from .inquiry import Inquiry

WAIT = "Wait. It stays in the queue."
_CORRECT_CLAIM = "Correct the job's device claims."
# By reason. Any other is for an administrator alone.
OF_OWNER = {
    "ExceedsMaximumQuota": "Submit it again with a smaller request.",
    "ExceedsTopology": "Submit it again with fewer pods, or with a wider topology level.",
    "NoMatchingFlavor": "Submit it again with a node selector, tolerations and topology that suit one of the flavors.",
    "ResourceNotCovered": "Submit it again without that resource, if it can do without.",
    "InvalidResources": "Correct the job's requests and limits, and submit it again.",
    "LocalQueueNotFound": f"Correct the job's label {QUEUE_LABEL}.",
    "BackingOff": WAIT,
    **dict.fromkeys(("ClaimTemplateNotFound", "ClaimNotSupported", "SharedClaim"), _CORRECT_CLAIM),
}
# Where the model's remedy is, or begins with, something for the owner.
OF_ADMINISTRATOR = {
    "InsufficientQuota": "Raise the quota. advise.yml finds the move of quota that does least harm.",
    "ExceedsMaximumQuota": "Raise the queue's quota, or let it borrow more.",
    "ExceedsTopology": "Add nodes to the topology.",
    "LocalQueueNotFound": "Create that LocalQueue.",
    **dict.fromkeys(("InvalidResources", "BackingOff", "ClaimNotSupported", "SharedClaim"), ""),
}
_MOST_TRIALS = 6


def of_owner(inquiry: Inquiry, key: str, wait: Explanation) -> tuple[str, ...]:
    usual = OF_OWNER.get(wait.reason, "" if wait.permanent else WAIT)
    own = [one for one in wait.blockers if inquiry.world.workloads[one].namespace == inquiry.namespace]
    ask = f"Ask your team whether {one_of(own, 3)} can end." if own and wait.reason != GRADUAL_MOVE else ""
    options = (*_other_queue(inquiry, key), *_higher_priority(inquiry, key), *_what_is_free(inquiry, key))
    specific = _of_contributors(wait)
    return tuple(
        filter(None, (*specific, "" if specific and wait.reason == "InvalidResources" else usual, *options, ask))
    )


def of_administrator(inquiry: Inquiry, key: str, wait: Explanation) -> tuple[str, ...]:
    remedies = [OF_ADMINISTRATOR.get(wait.reason, reduce(_without, _of_contributors(wait), wait.remedy))]
    if wait.reason != GRADUAL_MOVE and (shortage := shortage_of(inquiry, key)):
        blockers = [(alike, one.key[1]) for one in shortage.shortages for alike in one.blockers]
        spec = inquiry.world.queue_specs[inquiry.world.simulation.queue_of(key) or ""]
        remedies += [one for one in in_the_way(blockers, shortage.priority, spec)[1] if one != RAISE_PRIORITY]
    return tuple(filter(None, remedies))


def _of_contributors(wait: Explanation) -> list[str]:
    """Those that lie in the job's own manifest. Behind a head, they are the head's."""
    is_own = not wait.reason.startswith("Behind")
    return [one.remedy for one in wait.contributors if one.remedy and is_own and one.reason != "HeadOfAnotherQueue"]


def _without(remedies: str, one: str) -> str:
    return " ".join(remedies.replace(one, "").split())


def shortage_of(inquiry: Inquiry, key: str) -> InsufficientQuota | None:
    reason = inquiry.case.settled.present.reason_of(key)
    return reason if isinstance(reason, InsufficientQuota) else None


def _other_queue(inquiry: Inquiry, key: str) -> Iterator[str]:
    workload, names = inquiry.world.workloads[key], inquiry.case.snapshot.local_queue_names.get(inquiry.namespace, ())
    for name in [one for one in names if one not in (workload.local_queue, PLACEHOLDER_QUEUE)][:_MOST_TRIALS]:
        if outcome := _if_submitted(inquiry, replace(workload, local_queue=name)):
            yield f"Submit it again with the label {QUEUE_LABEL}={name}. {outcome}"
            return


def _higher_priority(inquiry: Inquiry, key: str) -> Iterator[str]:
    workload, classes = inquiry.world.workloads[key], inquiry.case.snapshot.named("WorkloadPriorityClass")
    values = sorted((int(obj.get("value") or 0), name) for name, obj in classes.items())
    for value, name in [one for one in values if one[0] > workload.priority][:_MOST_TRIALS]:
        if outcome := _if_submitted(inquiry, replace(workload, priority=value, priority_class=name)):
            yield f"If it is that urgent, submit it again with the label {PRIORITY_CLASS_LABEL}={name}. {outcome}"
            return


def _if_submitted(inquiry: Inquiry, workload: Workload) -> str:
    """Empty unless it would be admitted at once."""
    simulation = inquiry.case.settled.present.fork()
    simulation.submit(replace(workload, backing_off=False))
    victims = [one.victim for one in simulation.settle().evictions]
    if not simulation.workload(workload.key).admission:
        return ""
    return "It would be admitted now" + f", and evict {listing(victims, 3)}" * bool(victims) + "."


def _what_is_free(inquiry: Inquiry, key: str) -> Iterator[str]:
    shortages = shortage.shortages if (shortage := shortage_of(inquiry, key)) else ()
    empty = {one.key[0] for one in shortages if one.available <= 0}
    free = [
        f"{format_amount(one.key[1], one.available)} {one.key[1]} in flavor {one.key[0]}"
        for one in shortages
        if one.key[0] not in empty
    ]
    if free:
        yield f"Ask for less. The quota that is free now is {listing(free, 3)}."
