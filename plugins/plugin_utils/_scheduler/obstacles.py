"""What keeps a workload out however long it waits: a broken way to its queue, or a request that cannot fit."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._k8s.kinds import NAMESPACE_NAME_LABEL
from ...module_utils._k8s.quantity import format_amount
from ...module_utils._kueue.specs import Slot
from ...module_utils._kueue.workload import PodSet
from .configuration import Address, Configuration, Fault
from .demand import Choice, Demand, Part, barring_taints, labels_suit
from .state import State
from .tree import Cell, Queue
from .wording import MOST_NAMED, Wait, amount_in, never, some_of, with_nearest

# Beyond this many combinations of flavors, a workload is taken to fit one of them.
_MOST_COMBINATIONS = 4096


def obstacle_on_route(state: State, address: Address) -> Wait | None:
    configuration = state.configuration
    namespace, name = address
    local = configuration.local_queues.get(address)
    if local is None:
        siblings = [each for space, each in configuration.local_queues if space == namespace]
        there = f" It has {some_of(sorted(siblings))}." if siblings else ""
        return never(
            "LocalQueueNotFound",
            f"namespace {namespace} has no LocalQueue {with_nearest(name, siblings)}.{there}",
            "Create that LocalQueue, or correct the job's queue-name label.",
        )
    if local.stop_policy:
        return never(
            "LocalQueueStopped",
            f"LocalQueue {namespace}/{name} is stopped (stopPolicy {local.stop_policy}).",
            "Set the LocalQueue's stopPolicy to None.",
        )
    queue = state.queues.get(local.cluster_queue)
    if queue is None:
        return never(
            "ClusterQueueNotFound",
            f"LocalQueue {namespace}/{name} names the missing ClusterQueue "
            f"{with_nearest(local.cluster_queue, state.queues)}.",
            "Create that ClusterQueue, or replace the LocalQueue with one that names another.",
        )
    if queue.fault:
        return _inactive(queue, queue.fault, configuration)
    if address in state.routes:
        return None
    if queue.spec.selector is None:
        cause = "has no namespaceSelector, and a missing selector matches no namespace, though the queue reports Active"
        remedy = f"Set namespaceSelector to {{}} for all namespaces, or select {NAMESPACE_NAME_LABEL}={namespace}."
    else:
        labels = configuration.labels(namespace)
        unmet = [
            f"{each.key} {each.operator} {some_of(each.values)}".strip()
            for each in queue.spec.selector
            if not each.matches(labels)
        ]
        cause = f"does not select namespace {namespace}: its namespaceSelector asks for {some_of(unmet)}"
        remedy = "Label the namespace, or widen the queue's namespaceSelector."
    return never("NamespaceNotSelected", f"ClusterQueue {queue.name} {cause}.", remedy)


def _inactive(queue: Queue, fault: Fault, configuration: Configuration) -> Wait:
    subject, names = f"ClusterQueue {queue.name}", some_of(fault.names)
    if fault.reason == "Terminating":
        keys = [holder.key for holder in queue.holders]
        held = f" A finalizer holds it while {some_of(keys)} runs." if keys else ""
        cause = f"{subject} is being deleted, and admits nothing more.{held}"
        return never("ClusterQueueTerminating", cause, "Submit to another queue.", tuple(keys[:MOST_NAMED]))
    if fault.reason == "Stopped":
        cause = f"{subject} is stopped (stopPolicy {queue.spec.stop_policy})."
        return never("ClusterQueueStopped", cause, "Set the ClusterQueue's stopPolicy to None.")
    if fault.reason == "CohortCycle":
        cause = f"the cohorts above {subject} ({names}) form a cycle, which stops admission in their whole tree."
        return never(fault.reason, cause, "Remove or change the parentName of one of those Cohorts.")
    missing: dict[str, tuple[str, Sequence[str]]] = {
        "FlavorNotFound": ("flavor", list(configuration.flavors)),
        "AdmissionCheckNotFound": ("AdmissionCheck", list(configuration.checks)),
        "TopologyNotFound": ("Topology", list(configuration.topologies)),
    }
    if fault.reason in missing:
        kind, known = missing[fault.reason]
        names = some_of([with_nearest(name, known) for name in fault.names[:MOST_NAMED]], len(fault.names))
        others = [name for name in queue.spec.flavors if name in known] if kind == "flavor" else []
        spared = f", not even on flavor {some_of(others)}" if others else ""
        cause = (
            f"{subject} names the missing {kind} {names}, so the whole queue is inactive and admits nothing{spared}."
        )
        return never(fault.reason, cause, f"Create the {kind}, or correct its name.")
    cause = f"{subject} is inactive ({fault.reason}) because of the AdmissionCheck {names}."
    return never(fault.reason, cause, "Repair that check, or take it out of the queue's admissionChecksStrategy.")


def fits_idle_tree(demand: Demand) -> bool:
    """Whether some choice of flavors is within the queue's reach."""
    if not demand.parts or any(part.uncovered for part in demand.parts):
        return False
    choices = [choice for part in demand.parts for choice in part.choices]
    if not all(any(_within_reach(option.amounts) for option in choice.options) for choice in choices):
        return False
    if len(demand.parts) == 1:
        return True
    stack: list[tuple[int, dict[Cell, int]]] = [(0, {})]
    for _attempt in range(_MOST_COMBINATIONS):
        if not stack or stack[-1][0] == len(choices):
            break
        depth, used = stack.pop()
        for option in choices[depth].options:
            more = {cell: used.get(cell, 0) + amount for cell, amount in option.amounts}
            if _within_reach(tuple(more.items())):
                stack.append((depth + 1, {**used, **more}))
    return bool(stack)


def _within_reach(amounts: tuple[tuple[Cell, int], ...]) -> bool:
    return all(amount <= cell.reach for cell, amount in amounts)


def obstacle_in_request(queue: Queue, demand: Demand, pod_sets: Sequence[PodSet]) -> Wait:
    """Why a demand does not fit the idle tree."""
    subject = f"ClusterQueue {queue.name}"
    if not queue.spec.groups:
        cause = f"{subject} has no resourceGroups, so it covers no resource. Freeing quota will not help."
        return never("ResourceNotCovered", cause, "Give the queue a resource group for what the job requests.")
    if not demand.parts:
        violation = next((pod_set.violation for pod_set in pod_sets if pod_set.violation), "it has no pods")
        return never("InvalidResources", f"{violation.rstrip('.')}.", "Correct the job's requests and limits.")
    if uncovered := sorted({resource for part in demand.parts for resource in part.uncovered}):
        return never(
            "ResourceNotCovered",
            f"{subject} does not cover {some_of(uncovered)}. Freeing quota will not help.",
            f"Add {some_of(uncovered)} to the queue's coveredResources, with a quota in each flavor.",
        )
    for part in demand.parts:
        for choice in part.choices:
            if not any(_within_reach(option.amounts) for option in choice.options):
                return _no_flavor(queue, part, choice, pod_sets)
    totals: dict[Cell, int] = {}
    for choice in (choice for part in demand.parts for choice in part.choices):
        for cell, amount in next(each for each in choice.options if _within_reach(each.amounts)).amounts:
            totals[cell] = totals.get(cell, 0) + amount
    causes = [_beyond_reach(cell, amount) for cell, amount in totals.items() if amount > cell.reach]
    cause = f"its pod sets do not fit {subject} together: {some_of(causes, separator='; ')}."
    return never("ExceedsMaximumQuota", cause, "Ask for less, or raise the queue's quota.")


def _no_flavor(queue: Queue, part: Part, choice: Choice, pod_sets: Sequence[PodSet]) -> Wait:
    causes, remedies = [], {}
    for option in choice.options:
        cell, amount = next((cell, amount) for cell, amount in option.amounts if amount > cell.reach)
        causes.append(_beyond_reach(cell, amount))
        capped = " or borrowingLimit" if cell.reach == cell.ceiling else ""
        remedies["quota"] = f"Ask for less, or raise the queue's nominalQuota{capped} of {cell.slot[1]}."
        if keepers := _keepers(queue, cell.slot):
            remedies["lend"] = f"Raise the lendingLimit of {some_of(keepers)}, which keeps quota from the cohort."
        if unlisted := _unlisted_flavor(queue, cell.slot, amount):
            remedies["list"] = (
                f"A queue borrows only flavors that it lists: add flavor {unlisted} to it with a nominalQuota of 0."
            )
    for name in choice.group.flavors:
        for pod_set in (pod_sets[index] for index in part.members):
            if taints := barring_taints(queue, name, pod_set):
                causes.append(f"it does not tolerate {taints[0]} in the nodeTaints of flavor {name}")
                remedies["taint"] = (
                    "Give the flavor or the job a toleration: Kueue adds a flavor's tolerations to pods, "
                    "but never makes one from nodeTaints."
                )
            elif not labels_suit(queue, choice.group, name, pod_set):
                causes.append(f"its node selector or affinity does not match the nodeLabels of flavor {name}")
                remedies["label"] = "Change the job's node selector or affinity, or add a flavor that matches it."
    who = f"pod set {pod_sets[part.members[0]].name}" if len(pod_sets) > 1 else "it"
    cause = f"ClusterQueue {queue.name} has no flavor for {who}: {some_of(causes, separator='; ')}."
    if "list" in remedies:
        cause += " Its cohort has enough in a flavor that the queue does not list."
    remedy = " ".join(remedies[topic] for topic in ("list", "taint", "lend", "quota", "label") if topic in remedies)
    return never("ExceedsMaximumQuota" if choice.options else "NoMatchingFlavor", cause, remedy)


def _beyond_reach(cell: Cell, amount: int) -> str:
    flavor, resource = cell.slot
    return (
        f"it needs {amount_in(cell.slot, amount)} against a maximum of "
        f"{format_amount(resource, cell.reach)} in flavor {flavor}"
    )


def _keepers(queue: Queue, slot: Slot) -> list[str]:
    others = (node for node in queue.tree.nodes if node not in queue.path() and slot in node.cells)
    return sorted(node.name for node in others if node.cells[slot].kept)


def _unlisted_flavor(queue: Queue, slot: Slot, amount: int) -> str | None:
    if queue.parent is None:
        return None
    listed = queue.spec.flavors
    return min(
        (
            flavor
            for (flavor, resource), cell in queue.parent.cells.items()
            if resource == slot[1] and flavor not in listed and cell.reach >= amount
        ),
        default=None,
    )
