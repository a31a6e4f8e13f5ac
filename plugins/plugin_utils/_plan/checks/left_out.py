"""Files that hold part of a cluster would pass for a quieter one. What they do hold shows what they leave out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import (
    PRIORITY_CLASS_LABEL,
    QUEUE_LABEL,
    Obj,
    Ref,
    condition_of,
    dig,
    is_true,
    labels_of,
)
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.priorities import POD_PRIORITY_CLASS, WORKLOAD_PRIORITY_CLASS
from ....module_utils._kueue.specs import FlavorResource
from ....module_utils._kueue.workload import job_of_key
from ..maintenance import closed_by_quota
from ..world import Transition, World

ADD_THEM = "Add them from `oc get -A -o yaml`, or save a snapshot with playbooks/snapshot.yml."


class _Gap(NamedTuple):
    kind: str
    sign: str  # what shows it, as a sentence without its end
    certain: bool = True  # a cluster cannot be like that, or not for long


def gaps_of(world: World) -> list[_Gap]:
    snapshot = world.snapshot
    if snapshot.served is None:
        return [gap for find in _SIGNS for gap in find(world)]
    if "Pod" not in snapshot.served:  # format 1 does not count its items, so a whole kind may have been cut out
        return [gap for find in _SIGNS for gap in find(world) if gap.certain and not snapshot.of(gap.kind)]
    return []


def objects_left_out(transition: Transition) -> Iterator[Finding]:
    snapshot = transition.before.snapshot
    gaps = [*gaps_of(transition.before), *(_nodes_taken_for_new(transition) if snapshot.served is None else ())]
    said = set(snapshot.unreadable)
    for kind, sign, certain in sorted(gaps, key=lambda gap: not gap.certain):
        if kind in said:
            continue
        said.add(kind)
        if certain:
            yield Finding("incomplete-snapshot", "risk", kind, f"{sign}, so harm cannot be ruled out.", ADD_THEM)
        elif transition.changes:
            doubt = f"the snapshot may lack {kind} objects"
            message = f"{sign}. If the cluster has any, the plan may miss harm."
            yield Finding("incomplete-snapshot", "warning", kind, message, ADD_THEM, doubt=doubt)


def _workloads(world: World) -> Iterator[_Gap]:
    there = Counter(map(world.simulation.queue_of, world.workloads))
    queues = sorted(world.snapshot.named("ClusterQueue").items())
    if short := [name for name, queue in queues if there[name] < _count(queue)]:
        yield _Gap(
            "Workload", f"The status of ClusterQueue {listing(short)} counts more workloads than the snapshot has"
        )


def _namespaces(world: World) -> Iterator[_Gap]:
    """Without its namespace a job counts as ignored, and a workload as one that no queue selects."""
    with_queues = {ref.namespace for ref in world.local_queues}
    used = {workload.namespace for workload in world.workloads.values()}
    for job in (each.manifests[0] for each in world.jobs.values()):
        namespace = job["metadata"].get("namespace")
        if namespace and (namespace in with_queues or QUEUE_LABEL in labels_of(job)):
            used.add(namespace)
    if missing := sorted(used - world.snapshot.named("Namespace").keys()):
        yield _Gap("Namespace", f"The snapshot has work in namespace {listing(missing)}, but no such Namespace")


def _queues_and_flavors(world: World) -> Iterator[_Gap]:
    snapshot = world.snapshot
    for kind in ("ClusterQueue", "LocalQueue", "ResourceFlavor") if world.workloads else ():
        if not snapshot.of(kind):
            if snapshot.served is not None:
                certain = bool(world.running)  # the others may wait for the first queue
            else:
                jobs = (snapshot.get(job_of_key(key)) for key in world.workloads)
                certain = bool(snapshot.of("Workload")) or any(job and _runs(job) for job in jobs)
            yield _Gap(kind, f"The snapshot has queued work but no {kind}", certain)
    if missing := sorted(world.running.keys() - snapshot.named("ClusterQueue").keys()):
        yield _Gap("ClusterQueue", f"Work runs in ClusterQueue {listing(missing)}, which the snapshot lacks")


def _named_objects(world: World) -> Iterator[_Gap]:
    """A queue that names a missing object is inactive, so nothing would be seen to happen in it."""
    for target, sources in world.named_by.items() if world.workloads else ():
        if target.kind != "Cohort" and world.snapshot.get(target) is None:
            states = {source: _reported_active(world, source) for source in sources}
            if active := [source for source, state in states.items() if state]:
                yield _Gap(target.kind, f"Kueue reports {active[0]} as active, but the snapshot lacks {target}")
            elif not world.snapshot.of(target.kind) and False not in states.values():
                yield _Gap(target.kind, f"{sources[0]} names {target}, and the snapshot has no {target.kind}", False)


def _cohorts(world: World) -> Iterator[_Gap]:
    """Only a Cohort, or a cut of quota, explains why the queues of a cohort use more than they have between them."""
    spare: dict[str, Counter[FlavorResource]] = {}
    paused = closed_by_quota(world)
    for name, status in () if world.snapshot.of("Cohort") else world.queues.items():
        root = world.tree_of_queue(name)
        if root and root.kind == "Cohort":
            spare.setdefault(root.name, Counter()).update(status.nominal)
            spare[root.name].subtract({key: used for key, used in status.usage.items() if key[0] not in paused})
    if over := sorted(name for name, amounts in spare.items() if min(amounts.values(), default=0) < 0):
        sign = f"The queues of cohort {listing(over)} use more than all their quota, and the snapshot has no Cohort"
        yield _Gap("Cohort", sign, certain=False)


def _priority_classes(world: World) -> Iterator[_Gap]:
    """A job whose class is missing has no Workload, and so cannot be running."""
    for key, job in sorted(world.jobs.items()):
        if job.submission.refused and job.submission.refused[0] == "PriorityClassNotFound":
            by_label = PRIORITY_CLASS_LABEL in labels_of(job.manifests[0])
            kind, runs = WORKLOAD_PRIORITY_CLASS if by_label else POD_PRIORITY_CLASS, _runs(job.manifests[0])
            if not world.snapshot.of(kind):
                yield _Gap(kind, f"{key} names a priority class, and the snapshot has no {kind}", runs)
    if not world.snapshot.of(WORKLOAD_PRIORITY_CLASS):
        for workload in (each for each in world.workloads.values() if each.priority_class):
            sign = f"{workload.key} has the priority class {workload.priority_class}, and the snapshot has none"
            yield _Gap(WORKLOAD_PRIORITY_CLASS, sign, certain=world.snapshot.served is None)
            return


def _nodes(world: World) -> Iterator[_Gap]:
    if not world.snapshot.of("Node") and any(dig(pod, "spec", "nodeName") for pod in world.snapshot.of("Pod").values()):
        yield _Gap("Node", "The snapshot has pods that run on nodes, but no Node")


def _nodes_taken_for_new(transition: Transition) -> Iterator[_Gap]:
    before, after = (world.snapshot.named("Node").keys() for world in (transition.before, transition.after))
    pods = transition.before.snapshot.of("Pod").values() if after - before else ()
    if busy := sorted((after - before) & {dig(pod, "spec", "nodeName") for pod in pods}):
        yield _Gap("Node", f"Pods run on {listing(busy)}, which the input has and the snapshot lacks")


_SIGNS = (_workloads, _namespaces, _queues_and_flavors, _named_objects, _cohorts, _priority_classes, _nodes)


def _runs(job: Obj) -> bool:
    return not (dig(job, "spec", "suspend") or dig(job, "spec", "runPolicy", "suspend"))


def _reported_active(world: World, ref: Ref) -> bool | None:
    """None if Kueue has not said. A flavor has no status, so the queues that use it speak for it."""
    if ref.kind == "ResourceFlavor":
        states = {_reported_active(world, queue) for queue in world.named_by.get(ref, ())} - {None}
        return any(states) if states else None
    obj = world.snapshot.get(ref) or {}
    active, generation = condition_of(obj, "Active"), dig(obj, "metadata", "generation")
    return is_true(active) if active and active.get("observedGeneration", generation) == generation else None


def _count(queue: Obj) -> int:
    status = queue.get("status") or {}
    reserving: int = status.get("reservingWorkloads") or status.get("admittedWorkloads") or 0
    return reserving + int(status.get("pendingWorkloads") or 0)
