"""Words for a broken way to a ClusterQueue, and for one that is inactive."""

from __future__ import annotations

from collections.abc import Collection

from ...module_utils._k8s.kinds import NAMESPACE_NAME_LABEL
from .._scheduler.configuration import ClusterConfiguration
from .._scheduler.reasons.values import InactiveQueue, NoRoute
from .explanation import MOST_NAMED, Explanation, never, some_of, with_nearest


def no_route(reason: NoRoute, configuration: ClusterConfiguration) -> Explanation:
    code, (namespace, name) = reason
    if code == "LocalQueueNotFound":
        siblings = [each for space, each in configuration.local_queues if space == namespace]
        there = f" It has {some_of(sorted(siblings))}." if siblings else ""
        cause = f"namespace {namespace} has no LocalQueue {with_nearest(name, siblings)}.{there}"
        return never(code, cause, "Create that LocalQueue, or correct the job's queue-name label.")
    local, subject = configuration.local_queues[namespace, name], f"LocalQueue {namespace}/{name}"
    if code == "LocalQueueStopped":
        cause = f"{subject} is stopped (stopPolicy {local.stop_policy})."
        return never(code, cause, "Set the LocalQueue's stopPolicy to None.")
    if code == "ClusterQueueNotFound":
        cause = f"{subject} names the missing ClusterQueue {with_nearest(local.cluster_queue, configuration.queues)}."
        return never(code, cause, "Create that ClusterQueue, or replace the LocalQueue with one that names another.")
    selector, labels = configuration.queues[local.cluster_queue].namespace_selector, configuration.labels(namespace)
    if selector is None:
        cause = "has no namespaceSelector, and a missing selector matches no namespace, though the queue reports Active"
        remedy = f"Set namespaceSelector to {{}} for all namespaces, or select {NAMESPACE_NAME_LABEL}={namespace}."
    else:
        unmet = [
            f"{one.key} {one.operator} {some_of(one.values)}".strip() for one in selector if not one.matches(labels)
        ]
        cause = f"does not select namespace {namespace}: its namespaceSelector asks for {some_of(unmet)}"
        remedy = "Label the namespace, or widen the queue's namespaceSelector."
    return never(code, f"ClusterQueue {local.cluster_queue} {cause}.", remedy)


def inactive_queue(reason: InactiveQueue, queue: str, configuration: ClusterConfiguration) -> Explanation:
    (code, names), reserving = reason
    subject, spec = f"ClusterQueue {queue}", configuration.queues[queue]
    if code == "Terminating":
        held = f" A finalizer holds it while {some_of(reserving)} runs." if reserving else ""
        cause = f"{subject} is being deleted, and admits nothing more.{held}"
        return never("ClusterQueueTerminating", cause, "Submit to another queue.", reserving[:MOST_NAMED])
    if code == "Stopped":
        cause = f"{subject} is stopped (stopPolicy {spec.stop_policy})."
        return never("ClusterQueueStopped", cause, "Set the ClusterQueue's stopPolicy to None.")
    if code == "CohortCycle":
        cause = (
            f"the cohorts above {subject} ({some_of(names)}) form a cycle, which stops admission in their whole tree."
        )
        return never(code, cause, "Remove or change the parentName of one of those Cohorts.")
    not_found: dict[str, tuple[str, Collection[str]]] = {
        "FlavorNotFound": ("flavor", configuration.flavors),
        "AdmissionCheckNotFound": ("AdmissionCheck", configuration.checks),
        "TopologyNotFound": ("Topology", configuration.topologies),
    }
    if code in not_found:
        kind, known = not_found[code]
        missing = f"{kind} {some_of([with_nearest(name, known) for name in names[:MOST_NAMED]], len(names))}"
        others = [name for name in spec.flavors if name in known] if kind == "flavor" else []
        spared = f", not even on flavor {some_of(others)}" if others else ""
        cause = f"{subject} names the missing {missing}, so the whole queue is inactive and admits nothing{spared}."
        return never(code, cause, f"Create the {kind}, or correct its name.")
    cause = f"{subject} is inactive ({code}) because of the AdmissionCheck {some_of(names)}."
    return never(code, cause, "Repair that check, or take it out of the queue's admissionChecksStrategy.")
