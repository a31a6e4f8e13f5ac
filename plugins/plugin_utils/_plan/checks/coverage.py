"""Queues that do not cover what pods will request."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.capacity import is_any_accelerator
from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import DEFAULT_LOCAL_QUEUE, Ref
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.pod_sets import PodRules, pod_set_of
from ....module_utils._kueue.specs import ClusterQueueSpec
from ..rehearsal import Rehearsal
from ..world import Transition, World, queue_ref
from .waiting import never_starting

_ORDINARY_POD = {"containers": [{"resources": {"requests": {"cpu": "1", "memory": "1Gi"}}}]}


def queues_of_only_gpus(world: World) -> Iterator[Finding]:
    """Not where the queue's own work shows that its users request nothing else."""
    devices = world.installation.derived_resources
    suspects = {name: covered for name, spec in world.queue_specs.items() if (covered := _only_gpus(spec, devices))}
    if not suspects or "QuotaCheckStrategy" in world.installation.unmodelled:
        return
    rules = PodRules.of(world.snapshot, world.installation, namespace="")
    charged = [name for name, _amount in pod_set_of("", 1, _ORDINARY_POD, rules).requests]
    requested = _requested_by_queue(world)
    for name, covered in suspects.items():
        uncovered = [resource for resource in charged if resource not in covered]
        if not uncovered or (name in requested and requested[name] <= covered):
            continue
        lacks = f"neither {' nor '.join(uncovered)}" if len(uncovered) > 1 else f"no {uncovered[0]}"
        message = (
            f"ClusterQueue {name} covers {listing(sorted(covered))}, but {lacks}. Nearly every job requests those "
            "too, and a job that requests a resource which its queue does not cover can never be admitted."
        )
        if defaults := _default_queues(world, name):
            message += (
                f' A LocalQueue named "default" takes every new job in its namespace that has no queue label, and '
                f"{listing(defaults)} sends those here too."
            )
        remedy = f"Give each flavor of the queue a quota of {listing(uncovered)}. A large one sets no real limit."
        extent = dict.fromkeys((*uncovered, *defaults), 1)
        yield Finding("covers-only-gpus", "warning", str(queue_ref(name)), message, remedy, extent=extent)


def _only_gpus(spec: ClusterQueueSpec, devices: set[str]) -> set[str]:
    """What it covers, if that is GPUs without cpu and memory. A queue that only lends takes no jobs."""
    covered = {resource for group in spec.resource_groups for resource in group.resources}
    if spec.namespace_selector is None or spec.terminating or not covered.isdisjoint(("cpu", "memory")):
        return set()
    is_gpu = (is_any_accelerator(one) or one in devices for one in covered)
    return covered if any(is_gpu) else set()  # other names may be counters, for work that has no pods


def _requested_by_queue(world: World) -> dict[str, set[str]]:
    """By the work that is really there."""
    requested: dict[str, set[str]] = {}
    for key, workload in world.workloads.items():
        if key not in world.simulated_keys:
            names = requested.setdefault(world.simulation.queue_of(key) or "", set())
            names.update(name for pod_set in workload.pod_sets for name, amount in pod_set.requests if amount)
    return requested


def _default_queues(world: World, name: str) -> list[str]:
    sources = world.named_by.get(queue_ref(name), ()) if world.installation.features.local_queue_defaulting else ()
    return [
        str(ref) for ref in sources if ref.name == DEFAULT_LOCAL_QUEUE and world.manages(ref.namespace) is not False
    ]


def uncovered_defaults(world: World) -> Iterator[Finding]:
    """A LimitRange gives every pod of its namespace a request, which the queue must then cover."""
    rules = PodRules.of(world.snapshot, world.installation)
    defaults = {namespace: _defaults_in(namespace, rules) for namespace, of in rules.bounds if of == "Container"}
    for ref, local in world.local_queues.items() if defaults else ():
        name = local.cluster_queue
        if name not in world.queues or world.manages(ref.namespace) is False:
            continue
        covered = {resource for _flavor, resource in world.queues[name].nominal}
        uncovered = {one: source for one, source in defaults.get(ref.namespace, {}).items() if one not in covered}
        if uncovered:
            names = sorted({source.name for sources in uncovered.values() for source in sources})
            ranges = listing(f"LimitRange {one}" for one in names)
            yield Finding(
                "uncovered-resource",
                "warning",
                str(ref),
                f"Because of {ranges}, every pod in namespace {ref.namespace} requests {listing(uncovered)}, which "
                f"ClusterQueue {name} does not cover. So nothing submitted to {ref} can be admitted.",
                f"Add that resource to the queue, or take the default out of {ranges}.",
                extent=dict.fromkeys(uncovered, 1),
            )


def _defaults_in(namespace: str, rules: PodRules) -> dict[str, list[Ref]]:
    """What Kueue charges a pod that requests nothing, with the LimitRanges to blame. Its settings may rename that."""
    pod_set = pod_set_of("", 1, {"containers": [{}]}, rules, namespace)
    sources = {one.resource: one.source for one in pod_set.added if one.source}
    return {name: [sources[name]] if name in sources else list(sources.values()) for name, _amount in pod_set.requests}


def stranded_by_limit_ranges(transition: Transition) -> Iterator[Finding]:
    """Of those in the manifests, which whoever applies the manifests will write."""
    before, after = transition.before, transition.after
    if transition.owner is None or before.snapshot.of("LimitRange") == after.snapshot.of("LimitRange"):
        return
    rehearsal = Rehearsal(after)
    rehearsal.follow_limit_ranges(before.snapshot)
    world = rehearsal.world()
    stuck = (one for one in world.pending if world.simulation.never_admissible(one.key))
    new = (one for one in stuck if not after.simulation.never_admissible(one.key))
    yield from never_starting(world, new, "strands-pending-work", "risk")
