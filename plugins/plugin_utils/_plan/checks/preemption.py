"""Running work that a change evicts, now or at somebody's next submission."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ....module_utils._objects.finding import Finding, listing
from ....module_utils._objects.kinds import Ref, dig
from ....module_utils._objects.quantity import format_amount
from ..._scheduler.simulation import Eviction
from ..quota_table import nominal_of
from ..world import FlavorResource, Transition, World, charged_to, queue_ref


def evictions(transition: Transition) -> Iterator[Finding]:
    certain = _by_queue(transition.evictions, transition.before)
    possible = _by_queue(transition.transient_evictions, transition.before)
    for queue in sorted(certain.keys() | possible.keys()):
        sentences = []
        if queue in certain:
            sentences.append(f"Kueue evicts {_count(certain[queue])} of ClusterQueue {queue}: {_told(certain[queue])}.")
        if queue in possible:
            sentences.append(
                f"If Kueue acts between two of the writes, it evicts {_count(possible[queue])} of ClusterQueue {queue} "
                f"that the finished change would spare: {_told(possible[queue])}."
            )
        yield Finding(
            "evicts-running-work",
            "risk",
            str(queue_ref(queue)),
            " ".join(sentences),
            "Wait until that work has finished, or make the change in smaller steps.",
            workloads=tuple(one.victim for one in (*certain.get(queue, ()), *possible.get(queue, ()))),
        )


def evictions_under_way(transition: Transition) -> Iterator[Finding]:
    world = transition.before
    preemptions = (one for one in world.evictions if one.preemptor and transition.owner is not None)
    for queue, victims in sorted(_by_queue(preemptions, world).items()):
        yield Finding(
            "eviction-under-way",
            "warning",
            str(queue_ref(queue)),
            f"Even with no change, waiting work can evict {_count(victims)} of ClusterQueue {queue}: {_told(victims)}. "
            "Any write to these queues, or any job that ends in their cohort, may set that off.",
            "If that is not wanted, deactivate the waiting workload or lower its priority.",
            workloads=tuple(one.victim for one in victims),
        )


def exposures(transition: Transition) -> Iterator[Finding]:
    """Work that a later submission could evict, where before it could not, or could evict less of it."""
    before, after = transition.before, transition.after
    if not (before.running and after.running) or not _alters_scheduling(transition):
        return
    cuts = _cuts(before, after)
    gains: dict[tuple[int, int, str], frozenset[str]] = {}
    for queue, workloads in after.running.items():
        status = after.queues.get(queue)
        borrowed = {key: amount for key, amount in (status.borrowed.items() if status else ()) if amount}
        squeezed = borrowed.keys() & cuts.get(after.trees.get(queue_ref(queue), queue_ref(queue)), set())
        keys: list[str] = []
        threats: set[frozenset[str]] = set()
        for workload in workloads:
            was, now = before.workloads.get(workload.key), after.exposures.get(workload.key)
            if not (was and was.admission and now):
                continue
            earlier = before.exposures.get(workload.key)
            old_threats = earlier.by if earlier else ()
            # Workloads of a queue share their tuples of threats, which can be as long as the cohort.
            case = (id(old_threats), id(now.by), queue)
            if case not in gains:
                gains[case] = _new_threats(transition, queue, set(old_threats), set(now.by))
            new = gains[case]
            if not new and (workload.priority < was.priority or not squeezed.isdisjoint(charged_to(workload))):
                new = gains.setdefault((0, id(now.by), ""), frozenset(now.by))
            if new:
                keys.append(workload.key)
                threats.add(new)
        if keys:
            yield _exposed(queue, keys, sorted(frozenset().union(*threats)), borrowed)


def fair_sharing_turned_on(transition: Transition) -> Iterator[Finding]:
    before, after = transition.before, transition.after
    keys = [workload.key for workloads in before.running.values() for workload in workloads]
    if keys and after.installation.fair_sharing and not before.installation.fair_sharing:
        yield Finding(
            "enables-fair-sharing",
            "risk",
            "Kueue/cluster",
            f"Fair sharing is turned on under running work ({listing(keys)}). From then on a queue can lose "
            "borrowed quota to any queue of its cohort that has a smaller share and may reclaim.",
            "Switch while the cluster is idle, or try the submissions that you fear as what-ifs.",
            workloads=tuple(keys),
        )


def _alters_scheduling(transition: Transition) -> bool:
    changed = any(change.alters_content or change.ref.kind == "Namespace" for change in transition.changes)
    return changed or transition.before.installation != transition.after.installation


def _new_threats(transition: Transition, queue: str, old: set[str], now: set[str]) -> frozenset[str]:
    new = now - old
    if old - {queue} and not transition.after.installation.fair_sharing:
        # A new queue that can only take back the quota that it brings adds nothing to what could be lost already.
        for name in new - transition.before.queues.keys():
            spec = dig(transition.after.snapshot.get(queue_ref(name)), "spec")
            if (dig(spec, "preemption", "borrowWithinCohort", "policy") or "Never") == "Never":
                new.remove(name)
    return frozenset(new)


def _cuts(before: World, after: World) -> dict[Ref, set[FlavorResource]]:
    """For each cohort tree after the change, the quotas of which one of its members, past or present, has less."""
    cuts: dict[Ref, set[FlavorResource]] = {}
    for ref, root in before.trees.items():
        was, now = before.snapshot.get(ref), after.snapshot.get(ref)
        if was is now or was is None:
            continue
        old, new = nominal_of(was), nominal_of(now) if now else {}
        stopped = ref.name in after.queues and ref.kind == "ClusterQueue" and not after.queues[ref.name].active
        moved = after.trees.get(ref) != root or any(
            dig(was, "spec", field) != dig(now, "spec", field) for field in ("cohortName", "parentName")
        )
        lost = {key for key, amount in old.items() if stopped or moved or new.get(key, 0) < amount}
        for tree in {root, after.trees.get(ref, root)}:
            cuts.setdefault(tree, set()).update(lost)
    return cuts


def _exposed(queue: str, keys: list[str], threats: list[str], borrowed: dict[FlavorResource, int]) -> Finding:
    others = [name for name in threats if name != queue]
    amounts = [
        f"{format_amount(resource, amount)} {resource} of {flavor}" for (flavor, resource), amount in borrowed.items()
    ]
    culprits = [f"ClusterQueue {listing(others)}"] if others else []
    culprits += [f"{queue} itself"] if queue in threats else []
    cause = f" The queue then borrows {listing(amounts)}, which can be taken back." if others and amounts else ""
    return Finding(
        "exposes-running-work",
        "risk",
        str(queue_ref(queue)),
        f"After this change, a submission to {' or to '.join(culprits)} can evict running work of ClusterQueue "
        f"{queue} that was safer before: {listing(keys)}.{cause}",
        "Wait until that work has finished, or leave the queue the quota and the policies that protect it until then.",
        workloads=tuple(keys),
    )


def _by_queue(found: Iterable[Eviction], world: World) -> dict[str, list[Eviction]]:
    by_queue: dict[str, list[Eviction]] = {}
    for eviction in {one.victim: one for one in found}.values():
        victim = world.workloads.get(eviction.victim)
        queue = victim.admission.cluster_queue if victim and victim.admission else None
        by_queue.setdefault(queue or world.simulation.queue_of(eviction.victim) or "", []).append(eviction)
    return by_queue


def _count(found: list[Eviction]) -> str:
    return f"{len(found)} running workload{'s' if len(found) > 1 else ''}"


def _told(found: list[Eviction]) -> str:
    return listing(f"{one.victim} ({f'by {one.preemptor}, ' if one.preemptor else ''}{one.reason})" for one in found)
