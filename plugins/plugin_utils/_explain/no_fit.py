"""Words for a request that does not fit however much running work ends."""

from __future__ import annotations

from ...module_utils._k8s.quantity import format_amount
from ...module_utils._kueue import maintenance
from .._scheduler.reasons.values import Excess, NoFlavor, NotCovered, PodSetsExceedTogether
from .explanation import Explanation, never, some_of

_TOPOLOGY_MISMATCHES = {
    "NoTopology": (
        "it asks for a topology, and flavor {flavor} has no topologyName",
        "Take the topology annotations off the job, or add a flavor that has a topology.",
    ),
    "NoSuchLevel": (
        "the Topology of flavor {flavor} lacks the level {levels}",
        "Name one of the Topology's levels in the job's annotation.",
    ),
    "NotRequested": (
        "flavor {flavor} has a topology, which a job must ask for in a queue that also has flavors without one",
        'Give its pod template the annotation kueue.x-k8s.io/podset-unconstrained-topology: "true".',
    ),
}


def not_covered(reason: NotCovered, queue: str) -> Explanation:
    if names := some_of(reason.resources):
        cause = f"does not cover {names}"
        remedy = f"Add {names} to the queue's coveredResources, with a quota in each flavor."
    else:
        cause = "has no resourceGroups, so it covers no resource"
        remedy = "Give the queue a resource group for what the job requests."
    return never("ResourceNotCovered", f"ClusterQueue {queue} {cause}. Freeing quota will not help.", remedy)


def exceed_together(reason: PodSetsExceedTogether, queue: str) -> Explanation:
    causes = some_of([_above_maximum(excess) for excess in reason.excesses], separator="; ")
    cause = f"its pod sets do not fit ClusterQueue {queue} together: {causes}."
    return never("ExceedsMaximumQuota", cause, "Ask for less, or raise the queue's quota.")


def no_flavor(reason: NoFlavor, queue: str) -> Explanation:
    causes, remedies = [], {}
    for excess in reason.excesses:
        causes.append(_above_maximum(excess))
        capped = " or borrowingLimit" if excess.at_borrowing_limit else ""
        remedies["quota"] = f"Ask for less, or raise the queue's nominalQuota{capped} of {excess.key[1]}."
        if lenders := some_of(excess.limited_lenders):
            remedies["lend"] = f"Raise the lendingLimit of {lenders}, which keeps quota from the cohort."
        if unlisted := excess.unlisted_flavor:
            remedies["list"] = (
                f"A queue borrows only flavors that it lists: add flavor {unlisted} to it with a nominalQuota of 0."
            )
    for flavor, taint, topology, levels in reason.mismatches:
        if topology:
            cause, remedies["topology"] = _TOPOLOGY_MISMATCHES[topology]
            causes.append(cause.format(flavor=flavor, levels=" and ".join(filter(None, levels)) or "that it names"))
        elif taint and taint.key == maintenance.KEY:
            causes.append(f"flavor {flavor} is under maintenance")
            remedies["maintenance"] = "Wait until the maintenance ends, or give the queue another flavor."
        elif taint:
            causes.append(f"it does not tolerate {taint} in the nodeTaints of flavor {flavor}")
            remedies["taint"] = (
                "Give the flavor or the job a toleration: Kueue adds a flavor's tolerations to pods, "
                "but never makes one from nodeTaints. If all work may run there, move the entry to its tolerations."
            )
        else:
            causes.append(f"its node selector or affinity does not match the nodeLabels of flavor {flavor}")
            remedies["label"] = "Change the job's node selector or affinity, or add a flavor that matches it."
    who = "it" if reason.pod_set is None else f"pod set {reason.pod_set}"
    cause = f"ClusterQueue {queue} has no flavor for {who}: {some_of(causes, separator='; ')}."
    if "list" in remedies:
        cause += " Its cohort has enough in a flavor that the queue does not list."
    topics = ("maintenance", "list", "taint", "topology", "lend", "quota", "label")
    remedy = " ".join(remedies[topic] for topic in topics if topic in remedies)
    return never("ExceedsMaximumQuota" if reason.excesses else "NoMatchingFlavor", cause, remedy)


def _above_maximum(excess: Excess) -> str:
    flavor, resource = excess.key
    requested, most = (format_amount(resource, amount) for amount in (excess.requested, excess.potential_available))
    return f"it needs {requested} {resource} against a maximum of {most} in flavor {flavor}"
