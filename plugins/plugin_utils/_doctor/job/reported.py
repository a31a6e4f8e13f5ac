"""A wait as a team's member can see it: by the LocalQueue's status and Kueue's last message, with no model."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import NamedTuple

from ....module_utils._k8s.kinds import condition_of, dig, is_true
from ....module_utils._k8s.quantity import amount_of
from ....module_utils._kueue.specs import FlavorResource
from ....module_utils._kueue.workload import Workload
from ....module_utils._kueue.workload_objects import why_no_quota
from ..._plan.checks.rollouts import OWNERS_REMEDY
from ..._plan.world import charged_to
from .answer import Answer, State, capitalised
from .inquiry import Inquiry
from .lookup import Job
from .place import in_queue_order
from .remedies import OF_ADMINISTRATOR, OF_OWNER, WAIT

_SHORT = re.compile(
    r"insufficient unused quota for (\S+) in flavor ([^\s,]+)(?:, (\d[\d.]*[a-zA-Z]{0,2}) more needed)?"
)
_TOO_SMALL = re.compile(r"insufficient quota for \S+ in flavor ([^\s,]+)")
_ASK = "Run explain.yml for it with the right to read the cluster, which gives the whole cause."
_UNSEEN_CAUSES = (
    " The real cause may be other teams' work, or a gradual move of quota. Neither could be seen, so only work in its "
    "own LocalQueue can be listed as in the way."
)


class _Meaning(NamedTuple):
    sign: str
    state: State
    reason: str
    clause: str


# A message has a part for each flavor. One flavor that it only waits for is enough, so those come first.
_MEANINGS = (
    _Meaning("Pending the preemption", "waiting", "Preempting", "it was evicting other work to make room for this job"),
    _Meaning(_SHORT.pattern, "waiting", "InsufficientQuota", "the quota that the job needs was in use"),
    _Meaning(
        "PodsReady condition", "waiting", "WaitingForPodsReady", "it was waiting for other work's pods to be ready"
    ),
    _Meaning("allows? to fit", "waiting", "NoRoom", "the nodes of the topology had no room for the job"),
    _Meaning(
        "maximum capacity", "blocked", "ExceedsMaximumQuota", "the job asked for more than its queue can ever get"
    ),
    _Meaning(
        "unavailable in ClusterQueue",
        "blocked",
        "ResourceNotCovered",
        "the queue had no quota of a resource that the job asks for",
    ),
    _Meaning(
        "untolerated taint|match node affinity", "blocked", "NoMatchingFlavor", "no flavor of the queue suited the job"
    ),
    _Meaning(
        "match ClusterQueue selector",
        "blocked",
        "NamespaceNotSelected",
        "the ClusterQueue did not accept this namespace",
    ),
)


def by_kueues_reports(inquiry: Inquiry, job: Job, key: str) -> Answer:
    workload = inquiry.world.workloads[key]
    if answer := _by_local_queue(inquiry, workload):
        return answer
    if workload.backing_off:
        cause = f"It was evicted, and Kueue queues it again only after a delay.{end_of_delay(inquiry, key)}"
        return Answer("waiting", "BackingOff", cause, (WAIT,), source="kueue")
    answer = _by_message(inquiry, workload)._replace(source="kueue", certain=False)
    if answer.reason == "InsufficientQuota" and _may_roll_out(inquiry, job, key):
        cause = f"{answer.cause} Older pods of this Deployment hold some of it, so a rolling update may be stuck."
        answer = answer._replace(cause=cause, owner=(OWNERS_REMEDY,))
    if answer.blockers or answer.reason in ("InsufficientQuota", "NoRoom"):
        return answer._replace(cause=answer.cause + _UNSEEN_CAUSES)
    return answer


def end_of_delay(inquiry: Inquiry, key: str) -> str:
    at = dig(inquiry.case.workload_objects.get(key), "status", "requeueState", "requeueAt")
    return f" That delay ends at {at}." if at else ""


def message_for(inquiry: Inquiry, workload: Workload) -> tuple[str, str]:
    """Kueue's message, and whose it is. Kueue does not try a workload that equals one which did not fit."""
    objects = inquiry.case.workload_objects
    alike = (one for one in inquiry.world.pending if _demand(one) == _demand(workload))
    for key in (workload.key, *(one.key for one in alike)):
        obj = objects.get(key, {})
        # After an eviction Kueue repeats the message of that, until it has tried again.
        if (message := why_no_quota(obj)) and message != dig(condition_of(obj, "Evicted"), "message"):
            return message, key
    return "", ""


def shortfalls_in(message: str) -> dict[FlavorResource, int]:
    """How much more Kueue needed, or 0 if it does not say."""
    shortfalls: dict[FlavorResource, int] = {}
    for resource, flavor, more in _SHORT.findall(_without_vain_waits(message)):
        with suppress(ValueError):
            shortfalls[flavor, resource] = max(shortfalls.get((flavor, resource), 0), amount_of(resource, more or 0))
    return shortfalls


def _without_vain_waits(message: str) -> str:
    """Waiting for one resource of a flavor is in vain if the job can never get enough of another."""
    too_small = _TOO_SMALL.findall(message)
    return _SHORT.sub(lambda short: "" if short[2] in too_small else short[0], message)


def _demand(workload: Workload) -> object:
    return workload.namespace, workload.local_queue, workload.priority, workload.pod_sets


def _by_local_queue(inquiry: Inquiry, workload: Workload) -> Answer | None:
    ref = workload.local_queue_ref
    queue = inquiry.objects.get(ref)
    if queue is None and "LocalQueue" not in inquiry.hidden:
        wait = inquiry.world.explainer.explain(workload.key)
        return Answer(
            "blocked", wait.reason, capitalised(wait.cause), (OF_OWNER[wait.reason],), (OF_ADMINISTRATOR[wait.reason],)
        )
    active = condition_of(queue or {}, "Active")
    if active is None or is_true(active):
        return None
    cause = f"{ref} admits nothing. Kueue reports {active.get('reason')}: {str(active.get('message')).rstrip('.')}."
    remedy = "Run doctor.yml, which says why the queue is inactive."
    return Answer("blocked", str(active.get("reason")), cause, (), (remedy,), source="kueue")


def _by_message(inquiry: Inquiry, workload: Workload) -> Answer:
    message, _whose = message_for(inquiry, workload)
    meaning = next((one for one in _MEANINGS if re.search(one.sign, _without_vain_waits(message))), None)
    if meaning is None:
        cause = "The cause could not be checked. Kueue's message is all that can be seen of it."
        if not message:
            cause = (
                "Kueue has given no reason. It gives none for a job behind the first of a StrictFIFO queue, or for "
                "one that asks for the same as another that did not fit."
            ) + _of_first_ahead(inquiry, workload)
        return Answer("waiting", "Unknown", cause, (), (_ASK,))
    owner = OF_OWNER.get(meaning.reason, WAIT if meaning.state == "waiting" else "")
    short = set(shortfalls_in(message))
    holders = (one for one in inquiry.world.reserving if one.namespace == workload.namespace)
    blockers = tuple(one.key for one in holders if one.local_queue == workload.local_queue and short & charged_to(one))
    cause = f"When Kueue last tried, {meaning.clause}. That could not be checked, and may have changed."
    return Answer(meaning.state, meaning.reason, cause, (owner,) * bool(owner), (_ASK,), blockers=blockers)


def _of_first_ahead(inquiry: Inquiry, workload: Workload) -> str:
    queue, turn = (workload.namespace, workload.local_queue), in_queue_order(workload)
    beside = (one for one in inquiry.world.pending if (one.namespace, one.local_queue) == queue)
    first = min(beside, key=in_queue_order)
    message = message_for(inquiry, first)[0] if in_queue_order(first) < turn else ""
    return f" Of {first.key}, which is ahead of it, Kueue says: {message.rstrip('.')}." if message else ""


def _may_roll_out(inquiry: Inquiry, job: Job, key: str) -> bool:
    """The name of a Deployment's pod holds the hash of its template."""
    admitted = {one.rpartition("-")[0] for one in job.keys if inquiry.world.workloads[one].admission}
    return job.ref.kind == "Deployment" and bool(admitted - {key.rpartition("-")[0]})
