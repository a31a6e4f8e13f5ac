"""The queues that OpenShift AI's operator makes, and how they are kept from bypassing the teams' quotas.

Before 3.5 the operator cannot be told to make none. It makes a ClusterQueue that holds the whole cluster and a
LocalQueue in every opted-in namespace, but only where their names are free, and the names can be chosen. So it is
given a name whose ClusterQueue already exists and admits nothing. That leaves the name `default`, which takes
unlabelled workloads, to the teams.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from .._k8s.change import Change, delete, edit
from .._k8s.errors import ClusterError
from .._k8s.kinds import PLACEHOLDER_QUEUE, Obj, annotations_of, dig, name_of, ref_of
from .._k8s.wording import listing, option_text
from .._kueue.api_versions import INTERNAL_VERSION
from .._kueue.specs import stop_policy_of
from .default_queues import CLOSED_MARK, DEFAULT_NAME, is_operators, operator_made


@dataclass(frozen=True)
class Queues:
    """In the API version that is served; the fields read here are the same in each."""

    api_version: str = INTERNAL_VERSION
    cluster_queues: list[Obj] = field(default_factory=list)
    local_queues: list[Obj] = field(default_factory=list)
    workloads: list[Obj] = field(default_factory=list)  # unfinished

    def leading_to(self, cluster_queue: str) -> list[Obj]:
        return [queue for queue in self.local_queues if dig(queue, "spec", "clusterQueue") == cluster_queue]


@dataclass
class QueueChanges:
    before_switch: list[Change] = field(default_factory=list)
    # The operator makes again whatever is deleted before it has seen its new settings.
    after_switch: list[Change] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def self_managed_changes(queues: Queues, component: Obj, can_opt_out: bool, existing: str) -> QueueChanges:
    changes = QueueChanges()
    if not can_opt_out and PLACEHOLDER_QUEUE not in map(name_of, queues.cluster_queues):
        changes.before_switch.append(Change.create(_placeholder(queues.api_version)))
    made = operator_made(queues.cluster_queues, component)
    teams = {*map(name_of, queues.cluster_queues)} - {*map(name_of, made), PLACEHOLDER_QUEUE}
    for queue in made:
        name = name_of(queue)
        if not stop_policy_of(queue) and existing == "keep":
            changes.warnings.append(f"ClusterQueue {name} is kept open, so work sent to it bypasses the teams' quotas.")
        elif not stop_policy_of(queue) and existing == "close_if_idle" and not teams:
            changes.warnings.append(
                f"ClusterQueue {name}, which holds the whole cluster, stays open while there is no other queue. "
                "Run again once the teams have theirs."
            )
        elif existing != "keep":
            _close(queue, queues, component, existing == "close", changes)
    return changes


def operator_managed_changes(queues: Queues, component: Obj, cluster_queue: str) -> QueueChanges:
    changes = QueueChanges()
    for queue in queues.cluster_queues:
        if name_of(queue) == cluster_queue and CLOSED_MARK in annotations_of(queue):
            reopened = {"metadata": {"annotations": {CLOSED_MARK: None}}, "spec": {"stopPolicy": "None"}}
            changes.before_switch += edit(queue, reopened)
        elif name_of(queue) == PLACEHOLDER_QUEUE and stop_policy_of(queue):
            unused = [each for each in queues.leading_to(PLACEHOLDER_QUEUE) if name_of(each) == PLACEHOLDER_QUEUE]
            changes.after_switch += delete(*unused, queue)
    names = set(map(name_of, queues.cluster_queues))
    whole = cluster_queue not in names or cluster_queue in map(name_of, operator_made(queues.cluster_queues, component))
    if whole and (others := sorted(names - {cluster_queue, PLACEHOLDER_QUEUE})):
        changes.warnings.append(
            f"The operator's ClusterQueue {cluster_queue} holds the whole cluster and serves every opted-in "
            f"namespace, so it bypasses the quotas of {listing(others)}. Self-managed queues prevent that."
        )
    return changes


def _close(queue: Obj, queues: Queues, component: Obj, even_in_use: bool, changes: QueueChanges) -> None:
    name, entries = name_of(queue), queues.leading_to(name_of(queue))
    operators = (DEFAULT_NAME, component.get("defaultLocalQueueName"))
    made = [entry for entry in entries if is_operators(entry, operators)]
    places = {(ref_of(entry).namespace, name_of(entry)) for entry in entries}
    work = [
        workload
        for workload in queues.workloads
        if dig(workload, "status", "admission", "clusterQueue") == name
        or (ref_of(workload).namespace, dig(workload, "spec", "queueName")) in places
    ]
    users = [str(ref_of(each)) for each in (*work, *(each for each in entries if not is_operators(each, operators)))]
    if not stop_policy_of(queue):
        if users and not even_in_use:
            raise ClusterError(
                f"OpenShift AI's ClusterQueue {name} bypasses the teams' quotas, but is in use by {listing(users)}.",
                f"Set {option_text('existing_default_queue', role='openshift_ai')} to keep while that moves to "
                "the teams' queues, or to close: "
                "what runs then goes on, and nothing more is admitted, not even a pod that replaces a running one.",
            )
        closed = {"metadata": {"annotations": {CLOSED_MARK: "true"}}, "spec": {"stopPolicy": "Hold"}}
        changes.before_switch += edit(queue, closed)
    if users:
        changes.warnings.append(
            f"ClusterQueue {name} admits nothing more, and {listing(users)} still use it. Move them to a team's queue "
            "and run again. Until then, unlabelled workloads in their namespaces may wait in it."
        )
    # A LocalQueue named default would go on taking unlabelled workloads, which would wait for ever.
    busy = {ref_of(workload).namespace for workload in work}
    idle = [entry for entry in made if name_of(entry) != PLACEHOLDER_QUEUE and ref_of(entry).namespace not in busy]
    if deletions := delete(*idle):
        changes.after_switch += deletions
        changes.warnings.append(
            f"The operator's idle LocalQueues go: {listing(change.ref for change in deletions)}. "
            "A stopped workbench or a hardware profile that names one needs a team's queue instead."
        )


def _placeholder(api_version: str) -> Obj:
    why = "Admits nothing. While it exists, OpenShift AI makes no ClusterQueue that holds the whole cluster."
    return {
        "apiVersion": api_version,
        "kind": "ClusterQueue",
        "metadata": {"name": PLACEHOLDER_QUEUE, "annotations": {"kubernetes.io/description": why}},
        "spec": {"stopPolicy": "Hold"},
    }
