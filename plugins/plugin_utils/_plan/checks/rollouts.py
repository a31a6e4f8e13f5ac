"""A rolling update needs quota for extra pods. They may evict other work, or wait for ever."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from ....module_utils._jobs.jobs import submit
from ....module_utils._jobs.kinds import job_kind_of
from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import Obj, Ref, dig, ref_of
from ....module_utils._k8s.wording import counted, listing
from ....module_utils._kueue.specs import NEVER
from ....module_utils._kueue.workload import Workload
from ..._scheduler.simulation import Eviction
from ..job_edits import JOB_EDITED
from ..template_edits import edits_its_pods, may_edit_its_pods, shows_its_pods
from ..update_strategy import most_unavailable, surge_of
from ..world import Transition, World, usage_of
from .waiting import queue_subject

OWNERS_REMEDY = (
    "Set the Deployment's maxSurge to 0 and its maxUnavailable to 1, or use the strategy Recreate. "
    "An old pod then stops before a new one starts."
)
OWNERS_REMEDY_FOR_GROUPS = "Set the LeaderWorkerSet's maxSurge to 0 and its maxUnavailable to 1."
REMEDY = f"{OWNERS_REMEDY} Or leave quota for one more pod."
_REMEDIES = {"Deployment": OWNERS_REMEDY, "LeaderWorkerSet": OWNERS_REMEDY_FOR_GROUPS}


class RolloutHarm(NamedTuple):
    findings: list[Finding]
    evictions: list[Eviction]  # by the updates that are certain; no world has them, since the extra pods go again


class _Rollout(NamedTuple):
    job: Obj
    old: list[str]  # the keys of its admitted replicas
    new: tuple[Workload, ...]  # one for each replica
    is_certain: bool  # that its pods change
    surge: int  # how many replicas it starts beside the old ones


def harm_of_rollouts(jobs: Iterable[Obj], transition: Transition, applied: Iterable[Obj] = ()) -> RolloutHarm:
    """Of the Deployments and LeaderWorkerSets among these manifests that run already.

    `applied` are the manifests that came before, in order. A world keeps only those that changed a Workload.
    """
    latest = {ref_of(job): job for job in applied if _can_surge(job)}
    rollouts = [one for job in filter(_can_surge, jobs) if (one := _rollout_of(job, transition, latest))]
    harm = RolloutHarm([], [])
    for rollout, others, evictions in _evictions(rollouts, transition):
        harm.findings.extend(_evicting(rollout, others, evictions, transition.after))
        harm.evictions.extend(evictions if rollout.is_certain else ())
    world = transition.after if transition.changes else transition.before
    servers = cache(partial(_servers, world))
    for rollout in rollouts:
        if _needs_one_more_pod(rollout) and all(_is_admitted(key, world) for key in rollout.old):
            harm.findings.extend(_stuck(rollout, world, servers()))
    return harm


def _can_surge(job: Obj) -> bool:
    """A StatefulSet replaces its pods in place, within its one Workload."""
    return bool(job["kind"] in _REMEDIES and job_kind_of(job) and dig(job, "metadata", "name"))


def _rollout_of(job: Obj, transition: Transition, latest: Mapping[Ref, Obj]) -> _Rollout | None:
    ref, before, after = ref_of(job), transition.before, transition.after
    earlier = latest.get(ref) or before.snapshot.get(ref)
    if not earlier or dig(job, "spec", "paused") is True:
        return None
    was, new = (submit(one, after.snapshot, after.installation).workloads for one in (earlier, job))
    numbered = (f"{ref}/{index}" for index in range(max(len(was), len(new))))
    old = [key for key in dict.fromkeys((*numbered, *_keys_of_pods(before, ref))) if _is_admitted(key, before)]
    if not (surge := min(surge_of(job, len(new)), len(old), len(new))):
        return None
    # Webhooks may have added to its pods, so the manifest is compared with the stored job and not with those.
    asks_otherwise = any(_demand(one) != _demand(new[0]) for one in was[:1])
    is_certain = asks_otherwise or (shows_its_pods(earlier) and edits_its_pods(earlier, job))
    is_possible = is_certain or not shows_its_pods(earlier) or may_edit_its_pods(earlier, job)
    return _Rollout(job, old, new, is_certain, surge) if is_possible else None


def _demand(workload: Workload) -> object:
    return workload.priority_class, [pod_set.on_node for pod_set in workload.pod_sets]


def _is_admitted(key: str, world: World) -> bool:
    return key in world.workloads and bool(world.workloads[key].admission)


def _evictions(
    rollouts: list[_Rollout], transition: Transition
) -> Iterator[tuple[_Rollout, list[Ref], list[Eviction]]]:
    """The updates run at the same time. Each comes with those of its cohort whose extra pods hold quota already."""
    world = transition.after
    unplayed = [one for one in rollouts if not _is_played(one, transition)]
    if not any(_may_preempt(one, world) for one in unplayed):
        return
    simulation, gone = world.simulation.with_prompt_pods(), set(world.victims)
    started: dict[Ref | None, list[Ref]] = {}
    for rollout in sorted(unplayed, key=lambda one: not one.is_certain):
        ref = ref_of(rollout.job)
        keys = [f"{ref}/next-{index}" for index in range(rollout.surge)]
        for key in keys:
            simulation.submit(replace(rollout.new[0], key=key))
        evictions = []
        for one in simulation.settle().evictions:
            if one.victim not in gone and one.victim not in rollout.old and _is_admitted(one.victim, transition.before):
                gone.add(one.victim)
                evictions.append(one._replace(preemptor=str(ref)) if one.preemptor in keys else one)
        others = started.setdefault(transition.before.tree_of_workload(rollout.old[0]), [])
        yield rollout, list(others), evictions
        waiting = [key for key in keys if not simulation.workload(key).admission]
        others += [ref] * (waiting != keys)
        for key in waiting:  # at the head of a StrictFIFO queue, it would hide what the next update does
            simulation.remove(key)


def _is_played(rollout: _Rollout, transition: Transition) -> bool:
    """The plan itself submits pods that ask for something else."""
    first, after = rollout.new[0].key, transition.after
    is_edited = any(one.victim == first and one.reason == JOB_EDITED for one in after.evictions)
    return is_edited or (first in after.workloads and first not in transition.before.workloads)


def _may_preempt(rollout: _Rollout, world: World) -> bool:
    queue = world.local_queues.get(rollout.new[0].local_queue_ref)
    spec = world.queue_specs.get(queue.cluster_queue) if queue else None
    return spec is not None and not spec.within_cluster_queue == spec.reclaim_within_cohort == NEVER


def _evicting(rollout: _Rollout, others: list[Ref], evictions: list[Eviction], world: World) -> Iterator[Finding]:
    ref, by_queue = ref_of(rollout.job), dict[str, list[str]]()
    for one in evictions:
        by_queue.setdefault(queue_subject(world, world.workloads[one.victim]), []).append(one.victim)
    part = "pod" if ref.kind == "Deployment" else "group"
    remedy = f"{_REMEDIES[ref.kind]} Or leave quota for {counted(rollout.surge, f'more {part}')}."
    starts = f"{_lead(rollout)} starts {counted(rollout.surge, f'new {part}')} beside the old ones."
    meanwhile = f" while {listing(others, 3)} {'are' if others[1:] else 'is'} updated too" if others else ""
    for subject, keys in by_queue.items():
        message = f"{starts} Kueue then evicts {listing(keys)}{meanwhile}."
        if rollout.is_certain:
            yield Finding("evicts-running-work", "risk", subject, message, remedy).naming(keys)
        else:
            doubt = f"the snapshot does not show whether the pods of {ref} change"
            yield Finding("job-edited", "warning", str(ref), message, remedy, doubt=doubt).naming(keys)


def _stuck(rollout: _Rollout, world: World, servers: set[str]) -> Iterator[Finding]:
    ref, tree = ref_of(rollout.job), world.tree_of_workload(rollout.old[0])
    own = {*rollout.old, *(one.key for one in rollout.new)}
    others = sorted(key for key in servers - own if world.tree_of_workload(key) == tree)
    if not _never_has_room(world, rollout, others):
        return
    message = (
        f"{_lead(rollout)} cannot finish. Its new pod waits for quota that "
        f"{listing(rollout.old, 3)} will keep until the new one is ready."
    )
    if others and not _never_has_room(world, rollout, []):
        message += f" The rest is held by work that never ends by itself: {listing(others, 3)}."
    yield Finding("rollout-stuck", "warning", str(ref), message, REMEDY).naming(rollout.old)


def _lead(rollout: _Rollout) -> str:
    start = "The" if rollout.is_certain else "If this manifest changes its pods, the"
    return f"{start} rolling update of {ref_of(rollout.job)}"


def _servers(world: World) -> set[str]:
    """The admitted work that runs until somebody stops it."""
    return {one.key for one in world.reserving if world.never_ends(one.key)}


def _keys_of_pods(world: World, job: Ref) -> list[str]:
    return [key for pod in world.work.pods.get(job, ()) if (key := world.work.workload_of(pod))]


def _needs_one_more_pod(rollout: _Rollout) -> bool:
    """Before it may stop an old one. How far a LeaderWorkerSet gets without an extra group depends on its release."""
    job, replicas = rollout.job, len(rollout.new)
    return job["kind"] == "Deployment" and len(rollout.old) <= replicas and not most_unavailable(job, replicas)


def _never_has_room(world: World, rollout: _Rollout, others: list[str]) -> bool:
    """For one pod more than its replicas, even once all work but the old pods and those others has ended."""
    staying, more = [*rollout.old, *others], rollout.new[len(rollout.old) - 1 :]
    status = world.queues.get(world.simulation.queue_of(rollout.old[0]) or "")
    own, usage = (usage_of(world.workloads[key] for key in keys) for keys in (rollout.old, staying))
    asked, most = dict(more[0].pod_sets[0].requests), status.potential_available if status else {}
    if own and all(usage[key] + len(more) * asked.get(key[1], 1) <= most.get(key, 0) for key in own):
        return False  # the usual case, which needs no simulation
    simulation, tree = world.simulation.with_prompt_pods(), world.tree_of_workload(rollout.old[0])
    for key in sorted(world.workloads.keys() - staying):
        if world.tree_of_workload(key) == tree:
            simulation.remove(key)
    for pod in more:
        simulation.submit(replace(pod, key=f"{pod.key}/next"))
    simulation.settle()
    keys = (f"{pod.key}/next" for pod in more)
    return any(not (simulation.workload(key).admission or simulation.never_admissible(key)) for key in keys)
