"""Running work that a change evicts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ....module_utils._k8s.finding import MOST_LISTED, Finding
from ....module_utils._k8s.snapshot import Snapshot
from ....module_utils._k8s.wording import listing, plural
from ..._scheduler.node_failures import NODE_FAILURES
from ..._scheduler.simulation import CUT_SHORT, Eviction
from ..job_edits import JOB_EDITED
from ..pods_ready import PODS_READY_TIMEOUT, remedy_for_timeouts
from ..recounting import NO_MATCHING_WORKLOAD
from ..world import Transition, World, queue_ref


def evictions(transition: Transition) -> Iterator[Finding]:
    certain = _by_queue(transition.evictions, transition.before)
    possible = _by_queue(transition.transient_evictions, transition.before)
    raced = _by_queue(transition.raced_evictions, transition.before)
    for queue in sorted(certain.keys() | possible.keys() | raced.keys()):
        sentences = []
        if queue in certain:
            victims = certain[queue]
            evicts = "may evict" if all(one.reason == PODS_READY_TIMEOUT for one in victims) else "evicts"
            sentences.append(f"Kueue {evicts} {_count(victims)} of ClusterQueue {queue}: {_told(victims)}.")
        if queue in possible:
            sentences.append(
                f"If Kueue acts between two of the writes, it evicts {_count(possible[queue])} of ClusterQueue {queue} "
                f"that the finished change would spare: {_told(possible[queue])}."
            )
        if queue in raced:
            sentences.append(
                f"Depending on timing, Kueue may evict {_count(raced[queue])} of ClusterQueue {queue}: "
                f"{_told(raced[queue])}."
            )
        told = [each.get(queue, []) for each in (certain, possible, raced)]
        remedy = _remedy([one for each in told for one in each], transition)
        finding = Finding("evicts-running-work", "risk", str(queue_ref(queue)), " ".join(sentences), remedy)
        yield _about(finding, *told)


def evictions_under_way(transition: Transition) -> Iterator[Finding]:
    world = transition.before
    preemptions = (one for one in world.evictions if one.preemptor and transition.owner is not None)
    for queue, victims in sorted(_by_queue(preemptions, world).items()):
        finding = Finding(
            "eviction-under-way",
            "warning",
            str(queue_ref(queue)),
            f"Even with no change, waiting work can evict {_count(victims)} of ClusterQueue {queue}: {_told(victims)}. "
            "Any write to these queues, or any job that ends in their cohort, may set that off.",
            "If that is not wanted, deactivate the waiting workload or lower its priority.",
        )
        yield _about(finding, victims)


def cut_short(transition: Transition) -> Iterator[Finding]:
    if transition.after is not transition.before and CUT_SHORT in transition.after.simulation.unmodelled(()):
        yield Finding(
            "prediction-cut-short",
            "risk",
            "Kueue/cluster",
            "So many queues compete for the same victims that the model gave up following them, and may miss some.",
            "Make the change in smaller steps.",
        )


def fair_sharing_turned_on(transition: Transition) -> Iterator[Finding]:
    before, after = transition.before, transition.after
    if not (before.reserving and after.installation.fair_sharing) or before.installation.fair_sharing:
        return
    keys = [workload.key for workload in before.reserving]
    if _was_read_whole(before.snapshot):
        keys = [key for key in keys if key in after.victims or after.is_reclaimable(key)]
    work = f"running work ({listing(keys)})" if keys else "running work, none of which another queue could evict now"
    yield Finding(
        "enables-fair-sharing",
        "risk" if keys else "warning",
        "Kueue/cluster",
        f"Fair sharing is turned on under {work}. From then on a queue can lose "
        "borrowed quota to any queue of its cohort that has a smaller share and may reclaim.",
        ("Switch while no queue borrows, or try" if keys else "Try") + " the submissions that you fear as what-ifs.",
    ).naming(keys)


def _was_read_whole(snapshot: Snapshot) -> bool:
    """Plain files, and a snapshot that lacks the pods, may not show all the work that makes a queue borrow."""
    return snapshot.served is not None and not snapshot.lacks("Pod")


def _remedy(found: list[Eviction], transition: Transition) -> str:
    if any(one.reason == PODS_READY_TIMEOUT for one in found):
        return remedy_for_timeouts(transition.before, transition.after.installation)
    if any(one.reason == NO_MATCHING_WORKLOAD for one in found):
        return "The new Kueue counts Ray's helpers otherwise, so it stops that job and queues it anew. Upgrade later."
    if any(one.reason == NODE_FAILURES for one in found):
        return "Kueue finds no node to replace the one that this work loses. Cordon it, and let the work end first."
    if any(one.reason == JOB_EDITED and one.victim.startswith("Pod/") for one in found):
        return "The Deployment stops its old pods first, and the new ones must then wait. Leave quota for them."
    if any(one.reason == JOB_EDITED for one in found):
        return "Kueue stops a running job for this edit, and queues it anew. Edit it when it has finished."
    if waking := sorted({one.preemptor for one in found if one.preemptor and one.victim in transition.woken}):
        return (
            f"This change makes Kueue try {listing(waking)} again, as any job that ends in the cohort would. "
            "Deactivate that workload or lower its priority first, or wait until the running work has finished."
        )
    jobs = transition.after.taken_on.items()
    preemptors = {one.preemptor for one in found}
    if taken := [key for key, job in jobs if any(one.key in preemptors for one in job.submission.workloads)]:
        return (
            f"This change gives {listing(taken)} a Workload. Delete that job or lower its priority first, "
            "or wait until the running work has finished."
        )
    return "Wait until that work has finished, or make the change in smaller steps."


def _by_queue(found: Iterable[Eviction], world: World) -> dict[str, list[Eviction]]:
    by_queue: dict[str, list[Eviction]] = {}
    for eviction in {one.victim: one for one in found}.values():
        victim = world.workloads.get(eviction.victim)
        queue = victim.admission.cluster_queue if victim and victim.admission else None
        by_queue.setdefault(queue or world.simulation.queue_of(eviction.victim) or "", []).append(eviction)
    return by_queue


def _about(finding: Finding, *told: list[Eviction]) -> Finding:
    """A preemptor that the message names may be evicted in its turn."""
    preemptors = (one.preemptor for each in told for one in each[:MOST_LISTED])
    return finding.naming(*([one.victim for one in each] for each in told), also=preemptors)


def _count(found: list[Eviction]) -> str:
    return f"{len(found)} running {plural(len(found), 'workload')}"


def _told(found: list[Eviction]) -> str:
    return listing(f"{one.victim} ({f'by {one.preemptor}, ' if one.preemptor else ''}{one.reason})" for one in found)
