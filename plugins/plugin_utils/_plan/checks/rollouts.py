"""A Deployment's rolling update needs quota for one more pod. That pod may evict other work, or wait for ever."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from ....module_utils._jobs.jobs import submit
from ....module_utils._jobs.kinds import job_kind_of
from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import Obj, Ref, dig, pick, ref_of
from ....module_utils._k8s.merge_patch import patched
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.specs import NEVER
from ....module_utils._kueue.workload import Workload
from ..world import Transition, World, usage_of
from .waiting import queue_subject

OWNERS_REMEDY = (
    "Set the Deployment's maxSurge to 0 and its maxUnavailable to 1, or use the strategy Recreate. "
    "An old pod then stops before a new one starts."
)
REMEDY = f"{OWNERS_REMEDY} Or leave quota for one more pod."
_UNDEFAULTED = ("name", "image", "command", "args")  # a server stores these fields of a container as they were given


class _Rollout(NamedTuple):
    job: Obj
    old: list[str]  # the keys of its admitted pods
    new: tuple[Workload, ...]  # one for each replica
    is_certain: bool  # that its pods change
    resizes: bool


def harm_of_rollouts(jobs: Iterable[Obj], transition: Transition) -> Iterator[Finding]:
    """Of the Deployments among these manifests that run already."""
    world = transition.after if transition.changes else transition.before
    servers = cache(partial(_servers, world))
    for rollout in filter(None, (_rollout_of(job, transition.before, world) for job in jobs)):
        if not _has_surge(rollout.job):
            continue
        if not rollout.resizes:  # the plan itself submits pods of another size
            yield from _evictions(rollout, transition.after)
        if not _may_stop_a_pod(rollout.job, len(rollout.new)):
            yield from _stuck(rollout, world, servers())


def _rollout_of(job: Obj, before: World, world: World) -> _Rollout | None:
    if job["kind"] != "Deployment" or not job_kind_of(job) or not dig(job, "metadata", "name"):
        return None
    ref = ref_of(job)
    earlier = before.jobs[str(ref)].manifests[0] if str(ref) in before.jobs else before.snapshot.get(ref)
    new = submit(job, world.snapshot, world.installation).workloads if earlier else ()
    replicas = [*(f"{ref}/{index}" for index in range(len(new) + 1)), *_keys_of_pods(before, ref)]
    old = [key for key in replicas if _is_admitted(key, before)]
    if not (earlier and 0 < len(old) <= len(new) and all(_is_admitted(key, world) for key in old)):
        return None
    resizes = _requests(before.workloads[old[0]]) != _requests(new[0])
    is_certain = resizes or _pods_differ(earlier, job)
    return _Rollout(job, old, new, is_certain, resizes) if is_certain or not _shows_its_pods(earlier) else None


def _is_admitted(key: str, world: World) -> bool:
    return key in world.workloads and bool(world.workloads[key].admission)


def _evictions(rollout: _Rollout, world: World) -> Iterator[Finding]:
    """By the first pod that starts beside the old ones."""
    queue = world.simulation.queue_of(rollout.old[0]) if rollout.old[0] in world.workloads else None
    spec, ref = world.queue_specs.get(queue or ""), ref_of(rollout.job)
    if not spec or spec.within_cluster_queue == spec.reclaim_within_cohort == NEVER:
        return
    simulation, pod = world.simulation.with_prompt_pods(), replace(rollout.new[0], key=f"{ref}/next")
    simulation.submit(pod)
    victims = [one.victim for one in simulation.settle().evictions if one.preemptor == pod.key]
    by_queue: dict[str, list[str]] = {}
    for key in (key for key in victims if key not in rollout.old and _is_admitted(key, world)):
        by_queue.setdefault(queue_subject(world, world.workloads[key]), []).append(key)
    for subject, keys in by_queue.items():
        message = f"{_lead(rollout)} starts a new pod beside the old ones, and that pod evicts {listing(keys)}."
        if rollout.is_certain:
            yield Finding("evicts-running-work", "risk", subject, message, REMEDY).naming(keys)
        else:
            doubt = f"the snapshot does not show whether the pods of {ref} change"
            yield Finding("job-edited", "warning", str(ref), message, REMEDY, doubt=doubt).naming(keys)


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


def _has_surge(job: Obj) -> bool:
    strategy = dig(job, "spec", "strategy")
    return dig(strategy, "type") != "Recreate" and str(dig(strategy, "rollingUpdate", "maxSurge")) not in ("0", "0%")


def _may_stop_a_pod(job: Obj, replicas: int) -> bool:
    """Before a new one is ready. Kubernetes rounds a percentage down."""
    unavailable = str(dig(job, "spec", "strategy", "rollingUpdate", "maxUnavailable"))
    unavailable = "25%" if unavailable == "None" else unavailable
    if not (number := unavailable.removesuffix("%")).isdecimal() or len(number) > 10:
        return True
    return (int(number) * replicas // 100 if unavailable.endswith("%") else int(number)) > 0


def _containers(job: Obj) -> list[Obj]:
    spec = dig(job, "spec", "template", "spec") or {}
    return [one or {} for key in ("initContainers", "containers") for one in spec.get(key) or ()]


def _shows_its_pods(job: Obj) -> bool:
    """A snapshot of a cluster keeps no image."""
    return any("image" in container for container in _containers(job))


def _pods_differ(earlier: Obj, job: Obj) -> bool:
    """Applying a manifest keeps the labels and annotations that others have added."""

    def stated(one: Obj) -> object:
        return [(pick(each, *_UNDEFAULTED), _variables(each)) for each in _containers(one)]

    def mappings(one: Obj) -> Obj:
        template = dig(one, "spec", "template") or {}
        marks = pick(template.get("metadata") or {}, "labels", "annotations")
        return {name: value for name, value in (marks | pick(template["spec"], "nodeSelector")).items() if value}

    if not _shows_its_pods(earlier):
        return False
    return stated(earlier) != stated(job) or patched(mappings(earlier), mappings(job)) != mappings(earlier)


def _variables(container: Obj) -> list[Obj]:
    entries = container.get("env")
    return [pick(one, "name", "value") for one in entries if isinstance(one, dict)] if isinstance(entries, list) else []


def _requests(workload: Workload) -> object:
    return [pod_set.on_node for pod_set in workload.pod_sets]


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
