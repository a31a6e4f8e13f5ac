"""What Kueue may do to running work because of a feature or a release that the model lacks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ....module_utils._jobs.status import RAY_KINDS
from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import ref_of
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.controller import controller_in, detect_version
from ....module_utils._kueue.releases import RELEASE_OF, is_newer, version_text
from ....module_utils._kueue.specs import ANY, LOWER_OR_NEWER, NEVER, ClusterQueueSpec, FlavorResource
from ....module_utils._kueue.workload import Workload
from ..._scheduler.requests import selects_labels
from ..._scheduler.simulation import CUT_SHORT, is_about_topology
from ..doubts import may_have_work
from ..estimates import touched_queues
from ..recounting import counts_otherwise
from ..world import Transition, World, charged_to, queue_ref, usage_of

# They only delay a workload, so Kueue preempts no more than the model does.
_NEVER_PREEMPT = {"AdmissionChecks", "MultiKueue", "AdmissionGates", CUT_SHORT}


class _Preemptor(NamedTuple):
    workload: Workload
    features: frozenset[str]
    flavors: frozenset[str]  # on which it may look for victims
    in_cohort: bool  # it may take from other queues


class _Load(NamedTuple):
    """What runs in a queue."""

    usage: Counter[FlavorResource]
    lowest: Workload | None  # in priority

    @classmethod
    def of(cls, workloads: list[Workload]) -> _Load:
        return cls(usage_of(workloads), min(workloads, key=lambda one: one.priority, default=None))


def unmodelled_preemptions(transition: Transition) -> Iterator[Finding]:
    before, after = transition.before, transition.after
    if transition.owner is None or not before.running or not after.simulation.unmodelled():
        return
    queues = touched_queues(transition)
    # What the model admits may still be waiting, as for a rack with room.
    running = {one.key for one in before.reserving} - before.touched
    preemptors = _preemptors(after, queues, running)
    for queue in sorted(queues & after.running.keys()) if preemptors else ():
        threats: dict[str, _Preemptor] = {}
        known: dict[tuple[object, ...], _Preemptor | None] = {}
        for victim in after.running[queue]:
            exposure = after.exposures.get(victim.key)
            if exposure and victim.key in running:
                case = (exposure.by, victim.priority, frozenset(charged_to(victim)))
                if case not in known:
                    known[case] = _threat(after, queue, victim, exposure.by, preemptors)
                if threat := known[case]:
                    threats[victim.key] = threat
        if threats:
            yield _finding(queue, threats)


def unmodelled_release(transition: Transition) -> Iterator[Finding]:
    for message, remedy, doubt in _unknowns_of_an_upgrade(transition):
        if may_have_work(transition.before):
            yield Finding("not-judged", "warning", "Kueue/cluster", message, remedy, doubt=doubt)


def _unknowns_of_an_upgrade(transition: Transition) -> Iterator[tuple[str, str, str]]:
    before, snapshot = transition.before, transition.before.snapshot
    was, version = before.installation.version, transition.after.installation.version
    release, update = RELEASE_OF.get(version[:2]), "Update this collection first, or read that release's notes."
    if was != version and is_newer(version):
        message = f"Kueue moves to {version_text(version)} under work, and the model does not know what that changes."
        yield message, update, "the new Kueue is not modelled"
    elif was[:2] != version[:2] and release and release.red_hat and not release.red_hat_is_out and snapshot.of("Kueue"):
        message = (
            f"Red Hat build of Kueue {version_text(release.red_hat)} is modelled as Kueue {version_text(version)}, "
            "from its source before it was released. It may hold a later Kueue."
        )
        yield message, update, "the new Kueue may not be the one that is modelled"
    if _replaces_the_controller(transition) and not detect_version(snapshot)[1]:
        message = "Kueue is replaced under work, and the one that runs does not state its version."
        remedy = "Give its Deployment the label app.kubernetes.io/version, and plan again."
        yield message, remedy, "the Kueue that runs is not known"
    unseen = [kind for kind in RAY_KINDS if snapshot.lacks(kind)] if counts_otherwise(was, version) else []
    if keys := [one.key for one in before.reserving if one.key.partition("/")[0] in unseen] if unseen else []:
        message = (
            "The new Kueue stops a Ray job that has fault tolerance or a submitter in SidecarMode, and queues it "
            f"anew. The plan cannot see whether that is true of {listing(keys)}."
        )
        remedy = "Plan against the cluster or a new snapshot, with the right to list its jobs."
        yield message, remedy, "the jobs of the Workloads could not be seen"


def _replaces_the_controller(transition: Transition) -> bool:
    changes = [change for change in transition.installation_changes if change.step in ("release", "operator")]
    controller = controller_in(transition.before.snapshot) if changes else None
    return controller is not None and any(
        change.ref == ref_of(controller) or (change.action, change.ref.kind) == ("create", "Subscription")
        for change in changes
    )


def _preemptors(world: World, queues: set[str], running: set[str]) -> dict[str, list[_Preemptor]]:
    """By ClusterQueue, the waiting workload of the highest priority among those that could take the same victims."""
    everywhere = {name for name in world.installation.unmodelled if not is_about_topology(name)}
    of_topology = frozenset(filter(is_about_topology, world.simulation.unmodelled()))
    loads = {name: _Load.of([one for one in world.running.get(name, ()) if one.key in running]) for name in queues}
    found: dict[str, dict[tuple[object, ...], _Preemptor]] = {}
    seen = set()
    for workload in sorted(world.workloads.values(), key=lambda one: -one.priority):
        name = world.simulation.queue_of(workload.key) or ""
        if workload.key in running or not workload.active or name not in queues or name not in world.queues:
            continue
        case = (name, workload.namespace, workload.local_queue, workload.pod_sets, workload.unmodelled)
        if case in seen:
            continue
        seen.add(case)
        spec = world.queue_specs[name]
        features = frozenset(
            {*everywhere, *world.simulation.unmodelled_in(name), *workload.unmodelled} - _NEVER_PREEMPT
        )
        if features:
            preemptor = _Preemptor(workload, features, frozenset(spec.flavors), in_cohort=True)
            found.setdefault(name, {}).setdefault(preemptor[1:], preemptor)
        for preemptor in _for_a_domain(world, name, workload, loads[name], of_topology) if of_topology else ():
            found.setdefault(name, {}).setdefault(preemptor[1:], preemptor)
    return {name: list(alike.values()) for name, alike in found.items()}


def _for_a_domain(
    world: World, queue: str, workload: Workload, load: _Load, features: frozenset[str]
) -> Iterator[_Preemptor]:
    """Kueue preempts to free a domain of a topology, or on the next flavor, but only where the quota would let it."""
    spec = world.queue_specs[queue]
    with_topology = {name for name in spec.flavors if name in world.flavors and world.flavors[name].topology}
    flavors = with_topology if any(one.topology for one in workload.pod_sets) or not with_topology else spec.flavors
    requests = {name: asked for name in sorted(flavors) if (asked := _requests(world, spec, workload, name))}
    if with_topology.isdisjoint(requests) or world.simulation.never_admissible(workload.key):
        return
    is_nested = bool(world.cohort_parents.get(spec.parent))
    preempts_to_borrow = world.installation.fair_sharing or spec.borrow_within_cohort or is_nested
    # Victims in its own queue would make room under the nominal quota too.
    policy = spec.within_cluster_queue
    makes_room = policy != NEVER and load.lowest is not None and _outranks(workload, load.lowest, policy)
    held = Counter[FlavorResource]() if makes_room else load.usage
    for name, asked in requests.items():
        is_within = all(held[key] + amount <= spec.quotas[key].nominal for key, amount in asked.items())
        yield _Preemptor(workload, features, frozenset({name}), preempts_to_borrow or is_within)


def _requests(world: World, spec: ClusterQueueSpec, workload: Workload, flavor: str) -> Counter[FlavorResource]:
    """The least that it would ask of that flavor. Pod sets may take different flavors, so the smallest counts."""
    labels, asked = world.flavors[flavor].labels if flavor in world.flavors else {}, Counter[FlavorResource]()
    for pod_set in workload.pod_sets:
        for resource, amount in pod_set.requests if selects_labels(pod_set, labels, labels) else ():
            if (flavor, resource) in spec.quotas and (total := amount * (pod_set.min_count or pod_set.count)):
                asked[flavor, resource] = min(total, asked[flavor, resource] or total)
    return asked


def _threat(
    world: World, queue: str, victim: Workload, exposed_to: tuple[str, ...], preemptors: dict[str, list[_Preemptor]]
) -> _Preemptor | None:
    flavors = {flavor for flavor, _resource in charged_to(victim)}
    for name in exposed_to:
        spec = world.queue_specs[name]
        policy = spec.within_cluster_queue if name == queue else spec.reclaim_within_cohort
        for one in preemptors.get(name, ()):
            if (name == queue or one.in_cohort) and flavors & one.flavors and _outranks(one.workload, victim, policy):
                return one
    return None


def _outranks(preemptor: Workload, victim: Workload, policy: str) -> bool:
    is_equal = policy == LOWER_OR_NEWER and victim.priority == preemptor.priority
    return policy == ANY or victim.priority < preemptor.priority or is_equal


def _finding(queue: str, threats: dict[str, _Preemptor]) -> Finding:
    waiting = sorted({one.workload.key for one in threats.values()})
    features = sorted({feature for one in threats.values() for feature in one.features})
    return Finding(
        "evicts-running-work",
        "risk",
        str(queue_ref(queue)),
        f"Kueue may evict running work of ClusterQueue {queue} ({listing(threats)}) for the waiting "
        f"{listing(waiting)}. Their policies allow it, and whether it happens depends on {listing(features)}, "
        "which the plan can only estimate here.",
        "Make the change when that work no longer waits, or deactivate it first.",
    ).naming(threats, also=waiting)
