"""Words for a workload that the nodes of a topology have no room for, in racks and GPUs."""

from __future__ import annotations

from functools import partial

from ...module_utils._k8s.quantity import format_amount
from ...module_utils._k8s.wording import counted
from ...module_utils._kueue.specs import ClusterQueueSpec
from ...module_utils._kueue.topology import level_word
from .._scheduler.reasons.values import Misfit, NeverPlaced, NoOneTopology, NoRoom, Scarcity
from .explanation import MOST_NAMED, Explanation, never, some_of
from .shortage import in_the_way


def never_placed(reason: NeverPlaced) -> Explanation:
    causes, remedies = zip(*map(_never, reason.misfits[:MOST_NAMED]), strict=True)
    return never("ExceedsTopology", "; ".join(causes) + ".", " ".join(dict.fromkeys(remedies)))


def no_one_topology(reason: NoOneTopology, queue: str) -> Explanation:
    if not reason.flavors:
        cause = f"pod set {reason.pod_set} requests nothing, so ClusterQueue {queue} gives it no flavor to place it in."
        return never("NoMatchingFlavor", cause, "Give its containers a request that the queue covers.")
    cause = (
        f"Kueue places a pod set in the topology of exactly one flavor, and ClusterQueue {queue} gives pod set "
        f"{reason.pod_set} the flavors {some_of(reason.flavors)}."
    )
    return never("NoMatchingFlavor", cause, "Cover all that it requests in one resource group.")


def no_room(reason: NoRoom, spec: ClusterQueueSpec) -> Explanation:
    shown = reason.scarcities[:MOST_NAMED]
    sentences = ["it has quota, but no room: " + "; ".join(map(_scarce, shown)) + "."]
    blockers = [(each, one.misfit.resource) for one in shown for each in one.blockers]
    causes, remedies, keys = in_the_way(blockers, reason.priority, spec)
    if keys:
        remedies.insert(0, "Wait for that work to end.")
    if down := sorted({name for one in shown for name in one.out_of_service}):
        sentences.append(f"Cordoned or not ready: {some_of(down)}.")
        remedies.append("Bring those nodes back.")
    if any(one.held_outside for one in shown):
        remedies.append("Move the pods that Kueue did not place to other nodes.")
    if any(one.misfit.level for one in shown):
        remedies.append("With a preferred topology in place of the required one, it could be spread out.")
    return Explanation("InsufficientRoom", " ".join(sentences + causes), " ".join(remedies or ["Add nodes."]), keys)


def _never(misfit: Misfit) -> tuple[str, str]:
    nodes, closed, unlabelled = misfit.obstacles
    if misfit.is_malformed:
        cause = f"its slices do not nest in the levels of Topology {misfit.topology} as it asks"
        return cause, "Give its slices a level at or below its own, and each a size that divides the one above."
    if not nodes and unlabelled:
        cause = f"no node of flavor {misfit.flavor} has a label for every level of Topology {misfit.topology}"
        return cause, "Label the nodes: Kueue places pods only on those that have all levels."
    if not nodes:
        cause = f"flavor {misfit.flavor} has no node, and Kueue places pods only on nodes that are there"
        return cause, "Add nodes, or give the flavor a provisioning admission check if its pool scales from zero."
    if closed == nodes:
        cause = f"its tolerations, node selector or affinity rule out every node of flavor {misfit.flavor}"
        return cause, "Give the job or the flavor a toleration, or loosen the job's choice of nodes."
    cause = f"{_needs(misfit)}, and {_has(misfit, 'largest', '')}"
    if unlabelled:
        cause += f" ({counted(unlabelled, 'more node')} would count with a label for every level of the topology)"
    wider = " require a wider level, make the topology only preferred," * bool(misfit.level)
    return cause, f"Ask for less,{wider} or add nodes."


def _scarce(scarcity: Scarcity) -> str:
    misfit = scarcity.misfit
    outside = format_amount(misfit.resource, scarcity.held_outside)
    held = f", and pods that Kueue did not place hold {outside} there" if scarcity.held_outside else ""
    return f"{_needs(misfit)}, and {_has(misfit, 'best', ' free')}{held}"


def _needs(misfit: Misfit) -> str:
    who = "it" if misfit.pod_set is None else f"{'the group of ' * misfit.has_leader}pod set {misfit.pod_set}"
    where = f"one {level_word(misfit.level)} of " if misfit.level else ""
    slices = "".join(f", with every {size} pods in one {level_word(level)}" for level, size in misfit.slices)
    amount = format_amount(misfit.resource, misfit.needed)
    return f"{who} needs {amount} {misfit.resource} in {where}flavor {misfit.flavor}{slices}"


def _has(misfit: Misfit, superlative: str, suffix: str) -> str:
    text, may_use = partial(format_amount, misfit.resource), " that it may use" * bool(misfit.obstacles.closed)
    if misfit.domain:
        owner = f"the {superlative} {level_word(misfit.level)}, {misfit.domain}, has"
        words = f"{owner} {text(misfit.free)}{suffix}{may_use}"
    else:
        words = f"the nodes{may_use} have {text(misfit.free)}{suffix}"
    if misfit.free < misfit.needed:
        return words
    if misfit.fitting >= misfit.pods:
        return f"{words}, but no node that takes the leader as well"
    if not misfit.fitting and not misfit.slices:
        return f"{words}, but no node there has the {text(misfit.per_pod)} of one pod"
    return f"{words}, but room for only {misfit.fitting} of its {counted(misfit.pods, 'pod')} of {text(misfit.per_pod)}"
