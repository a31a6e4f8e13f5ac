"""Rolling updates that cannot finish: a Deployment's new pod waits for the quota that its old pods hold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ....module_utils._jobs.jobs import submit
from ....module_utils._jobs.kinds import job_kind_of
from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import Obj, dig, pick, ref_of
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.workload import Workload
from ..world import Transition, World, queue_ref, usage_of

OWNERS_REMEDY = (
    "Set the Deployment's maxSurge to 0 and its maxUnavailable to 1, or use the strategy Recreate. "
    "An old pod then stops before a new one starts."
)
REMEDY = f"{OWNERS_REMEDY} Or leave quota for one more pod."
_UNDEFAULTED = ("name", "image", "command", "args")  # a server stores these fields of a container as they were given


def rollouts_without_room(jobs: Iterable[Obj], transition: Transition) -> Iterator[Finding]:
    """Of the Deployments among these manifests that run already."""
    before = transition.before
    world = transition.after if transition.changes else before
    for job in jobs:
        if job["kind"] != "Deployment" or not job_kind_of(job) or not dig(job, "metadata", "name"):
            continue
        ref = ref_of(job)
        earlier = before.jobs[str(ref)].manifests[0] if str(ref) in before.jobs else before.snapshot.get(ref)
        wanted = submit(job, world.snapshot, world.installation).workloads if earlier else ()
        if not (earlier and wanted) or _may_stop_a_pod(job, len(wanted)):
            continue
        replicas = [*(f"{ref}/{index}" for index in range(len(wanted) + 1)), *_keys_of_pods(before, job)]
        old = [key for key in replicas if key in before.workloads and before.workloads[key].admission]
        if len(old) != len(wanted) or not all(key in world.workloads and world.workloads[key].admission for key in old):
            continue
        differs = _pods_differ(earlier, job) or _requests(before.workloads[old[0]]) != _requests(wanted[0])
        if (differs or not _shows_its_pods(earlier)) and _never_has_room(world, wanted[0], old):
            lead = "The" if differs else "If this manifest changes its pods, the"
            message = (
                f"{lead} rolling update of {ref} cannot finish. Its new pod waits for quota that "
                f"{listing(old, 3)} will keep until the new one is ready."
            )
            yield Finding("rollout-stuck", "warning", str(ref), message, REMEDY).naming(old)


def _keys_of_pods(world: World, job: Obj) -> list[str]:
    return [key for pod in world.work.pods.get(ref_of(job), ()) if (key := world.work.workload_of(pod))]


def _may_stop_a_pod(job: Obj, replicas: int) -> bool:
    """Before a new one is ready. Kubernetes rounds a percentage down, and takes 1 where there is no surge."""
    surge, unavailable = (
        str(dig(job, "spec", "strategy", "rollingUpdate", name)) for name in ("maxSurge", "maxUnavailable")
    )
    if dig(job, "spec", "strategy", "type") == "Recreate" or surge in ("0", "0%"):
        return True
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
    def stated(one: Obj) -> object:
        containers = [(pick(each, *_UNDEFAULTED), _variables(each)) for each in _containers(one)]
        return containers, dig(one, "spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt")

    return _shows_its_pods(earlier) and stated(earlier) != stated(job)


def _variables(container: Obj) -> list[Obj]:
    entries = container.get("env")
    return [pick(one, "name", "value") for one in entries if isinstance(one, dict)] if isinstance(entries, list) else []


def _requests(workload: Workload) -> object:
    return [pod_set.on_node for pod_set in workload.pod_sets]


def _never_has_room(world: World, pod: Workload, old: list[str]) -> bool:
    """Beside the old pods, even once all other work has ended."""
    status = world.queues.get(world.simulation.queue_of(old[0]) or "")
    usage, asked = usage_of(world.workloads[key] for key in old), dict(pod.pod_sets[0].requests)
    most = status.potential_available if status else {}
    if usage and all(used + asked.get(key[1], 1) <= most.get(key, 0) for key, used in usage.items()):
        return False  # the usual case, which needs no simulation
    simulation, new = world.simulation.with_prompt_pods(), replace(pod, key=f"{pod.key}/next")
    tree = world.trees.get(queue_ref(world.simulation.queue_of(old[0]) or ""))
    for key in sorted(world.workloads.keys() - old):
        if world.trees.get(queue_ref(world.simulation.queue_of(key) or "")) == tree:
            simulation.remove(key)
    simulation.submit(new)
    simulation.settle()
    return not (simulation.workload(new.key).admission or simulation.never_admissible(new.key))
