"""Words for a wait for quota: what is short, who holds it, and why they are not preempted."""

from __future__ import annotations

from functools import partial
from itertools import islice

from ...module_utils._k8s.quantity import format_amount
from ...module_utils._k8s.wording import counted
from ...module_utils._kueue.specs import ClusterQueueSpec
from .._scheduler.reasons.values import Blockers, InsufficientQuota, Protection, Shortage
from .explanation import MOST_BLOCKERS, MOST_NAMED, Explanation

_ONLY_ORDERS = "preemption.withinClusterQueue is Never (the default), so priority only orders waiting work"
RAISE_PRIORITY = "Give it a higher priority."
# The cause and the remedy. protection_of fills in the fields.
_PROTECTIONS = {
    Protection.NEVER_WITHIN_QUEUE: (
        _ONLY_ORDERS,
        "With withinClusterQueue: LowerPriority it could evict the queue's work of lower priority.",
    ),
    Protection.NEVER_WITHIN_QUEUE_NOR_OUTRANKED: (_ONLY_ORDERS, ""),
    Protection.PRIORITY_WITHIN_QUEUE: (
        "preemption.withinClusterQueue is {spec.within_cluster_queue}, "
        "and the job's priority of {priority} is not higher",
        RAISE_PRIORITY,
    ),
    Protection.REQUEST_ABOVE_NOMINAL: (
        "a request above the queue's nominal quota preempts nothing while preemption.borrowWithinCohort is Never",
        "With borrowWithinCohort.policy: LowerPriority it could preempt while it borrows.",
    ),
    Protection.NOT_BORROWING: (
        "ClusterQueue {blockers.queue} uses {usage} of its nominal {nominal} {resource}. Only a queue "
        "that is borrowing can lose work to another, whatever the priorities",
        "",
    ),
    Protection.INACTIVE_QUEUE: (
        "ClusterQueue {blockers.queue} is inactive ({blockers.inactive.reason}), and nothing in it is preempted",
        "",
    ),
    Protection.NEVER_RECLAIMED: (
        "that quota is borrowed, but preemption.reclaimWithinCohort is Never (the default)",
        "With reclaimWithinCohort: Any the queue could take back the quota that it lends.",
    ),
    Protection.PRIORITY_IN_RECLAIM: (
        "preemption.reclaimWithinCohort is {spec.reclaim_within_cohort}, "
        "and the job's priority of {priority} is not higher",
        RAISE_PRIORITY,
    ),
    Protection.COHORT_NOT_BORROWING: (
        "ClusterQueue {blockers.queue} borrows only inside Cohort {blockers.cohort}, which is within its quota",
        "",
    ),
    Protection.FAIR_SHARE: (
        "it would borrow too, and fair sharing takes only from a higher share than its queue's would then be",
        "A higher fairSharing.weight gives the queue more of what is shared.",
    ),
    Protection.NEVER_WHILE_BORROWING: (
        "it would have to borrow too, and preemption.borrowWithinCohort is Never (the default)",
        "With borrowWithinCohort.policy: LowerPriority it could evict borrowers of lower priority.",
    ),
    Protection.PRIORITY_WHILE_BORROWING: (
        "preemption.borrowWithinCohort is LowerPriority, and the job's priority of {priority} is not higher",
        RAISE_PRIORITY,
    ),
    Protection.ABOVE_THRESHOLD: (
        "it would have to borrow too, and borrowWithinCohort.maxPriorityThreshold ({spec.max_priority_threshold}) "
        "protects work of higher priority",
        "Raise maxPriorityThreshold.",
    ),
    Protection.TOO_FEW_CANDIDATES: ("evicting all that it may preempt would not make enough room", ""),
    Protection.OTHER_COHORT: (
        "ClusterQueue {blockers.queue} shares the nodes but no cohort, so it is not preempted",
        "",
    ),
    Protection.OTHER_FLAVOR: ("that work is in another flavor of the same nodes, so it is not preempted", ""),
}


def insufficient_quota(reason: InsufficientQuota, queue: str, spec: ClusterQueueSpec) -> Explanation:
    shortages, sentences = reason.shortages[:MOST_NAMED], [what_is_short(reason, queue)]
    blockers = [(alike, shortage.key[1]) for shortage in shortages for alike in shortage.blockers]
    causes, remedies, keys = in_the_way(blockers, reason.priority, spec)
    remedy = " ".join(["Wait for running work to end, or raise the quota.", *remedies])
    return Explanation("InsufficientQuota", " ".join(sentences + causes), remedy, keys)


def what_is_short(reason: InsufficientQuota, queue: str) -> str:
    amounts = " The queue is also ".join(f"{short_of(shortage)}." for shortage in reason.shortages[:MOST_NAMED])
    more = len(reason.shortages) - MOST_NAMED
    rest = f" The queue has {counted(more, 'more shortage')}." if more > 0 else ""
    return f"ClusterQueue {queue} is {amounts}{rest}"


def in_the_way(
    blockers: list[tuple[Blockers, str]], priority: int, spec: ClusterQueueSpec
) -> tuple[list[str], list[str], tuple[str, ...]]:
    """Sentences, remedies and keys. Each of the blockers comes with the resource that it holds."""
    protected: dict[tuple[str, str], dict[str, None]] = {}
    for alike, resource in blockers:
        protected.setdefault(protection_of(alike, resource, priority, spec), {}).update(dict.fromkeys(alike.keys))
    sentences, remedies = list[str](), list[str]()
    for (cause, remedy), keys in islice(protected.items(), MOST_NAMED + 1):
        *names, last = [*islice(keys, MOST_NAMED), *["others"] * (len(keys) > MOST_NAMED)]
        who = f"{', '.join(names)} or {last}" if names else last
        sentences.append(f"{'Nor can it' if sentences else 'The job cannot'} evict {who}: {cause}.")
        if remedy and remedy not in remedies:
            remedies.append(remedy)
    named = dict.fromkeys(key for keys in protected.values() for key in keys)
    return sentences, remedies, tuple(islice(named, MOST_BLOCKERS))


def short_of(shortage: Shortage, who: str = "The job") -> str:
    flavor, resource = shortage.key
    text = partial(format_amount, resource)
    standing = f"the queue uses {text(shortage.usage)} of a nominal {text(shortage.nominal)}"
    if shortage.usage > shortage.potential_available:
        standing += f", {text(shortage.usage - shortage.nominal)} over its quota"
    elif shortage.borrowing_limit is not None:
        standing += f", with a borrowingLimit of {text(shortage.borrowing_limit)}"
    missing = text(shortage.requested - max(0, shortage.available))
    return f"{missing} {resource} short in flavor {flavor}. {who} needs {text(shortage.requested)}, and {standing}"


def protection_of(blockers: Blockers, resource: str, priority: int, spec: ClusterQueueSpec) -> tuple[str, str]:
    cause, remedy = _PROTECTIONS[blockers.protection]
    usage, nominal = format_amount(resource, blockers.usage), format_amount(resource, blockers.nominal)
    cause = cause.format(
        blockers=blockers, spec=spec, priority=priority, resource=resource, usage=usage, nominal=nominal
    )
    return cause, remedy
