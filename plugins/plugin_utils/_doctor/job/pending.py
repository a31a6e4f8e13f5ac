"""Why a Workload has no quota: by what it says itself, by the model, or else by what Kueue has reported."""

from __future__ import annotations

from ....module_utils._k8s.kinds import Obj, condition_of, dig
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.specs import ClusterQueueSpec
from ..._explain.explanation import Explanation
from ..._explain.moves import GRADUAL_MOVE
from ..._explain.shortage import protection_of, what_is_short
from ..._scheduler.reasons.values import InsufficientQuota, Protection
from ..rollouts import stall_of
from ..workloads import OF_REQUEST, Lacking, is_scaled_to_zero, wait_of
from .answer import Answer, State, capitalised
from .inquiry import Inquiry
from .lookup import Job
from .remedies import of_administrator, of_owner, shortage_of
from .reported import by_kueues_reports, end_of_delay

# By the end of the reason for its eviction.
_DEACTIVATIONS = {
    "MaximumExecutionTimeExceeded": (
        "It ran longer than its maximum execution time, so Kueue deactivated it.",
        "Submit it again, with a larger value in the label kueue.x-k8s.io/max-exec-time-seconds.",
    ),
    "RequeuingLimitExceeded": (
        "Its pods were not ready in time after each of several admissions, so Kueue deactivated it.",
        "Find out why its pods did not start, and submit it again.",
    ),
    "AdmissionCheck": (
        "An admission check rejected it, so Kueue deactivated it.",
        "Correct what the check objects to, and submit it again.",
    ),
}
_BY_HAND = ("Its Workload has spec.active set to false, so Kueue does not queue it.", "Submit it again.")


def without_quota(inquiry: Inquiry, job: Job, key: str) -> Answer:
    workload, obj = inquiry.world.workloads[key], inquiry.case.workload_objects.get(key, {})
    if not workload.active:
        return _inactive(obj)
    if not inquiry.is_modelled:
        return by_kueues_reports(inquiry, job, key)
    wait = wait_of(inquiry.case, key)
    answer = _by_rollout(inquiry, job) or _by_model(inquiry, key, wait)
    if lacking := Lacking(inquiry.case).of(key) if wait.reason in OF_REQUEST or not wait.permanent else ():
        not_seen = (f"The cause is an estimate, because the model lacks {listing(lacking)}.",)
        answer = answer._replace(certain=False, not_seen=not_seen)
    return answer._replace(source="model")


def _inactive(obj: Obj) -> Answer:
    if is_scaled_to_zero(obj):
        return Answer(
            "idle", "ScaledToZero", "It is scaled to zero, which keeps it out of the queue.", ("Scale it up.",)
        )
    reason = str(dig(condition_of(obj, "Evicted"), "reason"))
    why = next((why for why in _DEACTIVATIONS if reason.startswith("Deactivated") and reason.endswith(why)), "")
    cause, remedy = _DEACTIVATIONS.get(why, _BY_HAND)
    if why == "AdmissionCheck" and (said := dig(condition_of(obj, "Evicted"), "message")):
        cause += f" Kueue says: {said.rstrip('.')}."
    return Answer("deactivated", why or "Deactivated", cause, (remedy,), ("Set the Workload's spec.active to true.",))


def _by_rollout(inquiry: Inquiry, job: Job) -> Answer | None:
    stalls = (stall_of(inquiry.case, ref) for ref in job.parts)
    if (stall := next(filter(None, stalls), None)) is None:
        return None
    state: State = "blocked" if stall.is_final else "waiting"
    remedies = (stall.owners_remedy,), (f"Raise the quota by one {stall.part}.",)
    return Answer(state, "RolloutStuck", stall.message, *remedies, certain=stall.is_sure, blockers=stall.old)


def _by_model(inquiry: Inquiry, key: str, wait: Explanation) -> Answer:
    if wait.reason == "Admissible":
        return _admissible(inquiry, key, wait)
    # The lead of a wait behind a blocked head is the start of its sentence.
    cause = f"It waits {wait.cause}" if wait.reason == "BehindBlockedHead" else capitalised(wait.cause)
    if wait.reason == "BackingOff":
        cause += end_of_delay(inquiry, key)
    owner, administrator = of_owner(inquiry, key, wait), of_administrator(inquiry, key, wait)
    state: State = "blocked" if wait.permanent else "waiting"
    answer = Answer(state, wait.reason, cause, owner, administrator, blockers=wait.blockers)
    # Who is in the way has a place of its own.
    if wait.reason != GRADUAL_MOVE and (shortage := shortage_of(inquiry, key)):
        queue = inquiry.world.simulation.queue_of(key) or ""
        cause = " ".join([what_is_short(shortage, queue), *(one.cause for one in wait.contributors)])
        return answer._replace(cause=cause, not_preempted=_not_preempted(shortage, inquiry.world.queue_specs[queue]))
    return answer


def _not_preempted(reason: InsufficientQuota, spec: ClusterQueueSpec) -> tuple[str, ...]:
    """One example of each rule that protects running work."""
    sentences: dict[Protection, str] = {}
    for shortage in reason.shortages:
        for alike in shortage.blockers:
            why = protection_of(alike, shortage.key[1], reason.priority, spec)[0]
            sentences.setdefault(alike.protection, f"It cannot evict {alike.keys[0]}: {why}.")
    return tuple(sentences.values())


def _admissible(inquiry: Inquiry, key: str, wait: Explanation) -> Answer:
    tree_of = inquiry.world.tree_of_workload
    stopping = (one.key for one in inquiry.world.reserving if one.evicted and tree_of(one.key) == tree_of(key))
    victims = (*stopping, *(one.victim for one in inquiry.case.settled.evictions if one.preemptor == key))
    cause = "The model finds room for it, and Kueue has not admitted it yet."
    if victims := tuple(dict.fromkeys(victims)):
        cause = f"The model finds room for it after the eviction of {listing(victims, 3)}, whose pods must stop first."
    owner = ("Wait a moment, and ask again.",)
    return Answer("waiting", wait.reason, cause, owner, (wait.remedy,), certain=False, blockers=victims)
