"""What work stands to lose, in GPUs and in the GPU-hours that it has run."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from ...module_utils._k8s.capacity import GPU_RESOURCES
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj, Ref, condition_of, dig
from ...module_utils._kueue.workload_objects import seconds_of
from .._scheduler.simulation import Eviction
from .work import has_gpus, requests_of
from .world import World

HOUR = 3600


class Loss(NamedTuple):
    workloads: int
    gpus: int
    gpu_seconds: int

    def as_data(self) -> Obj:
        return {"gpus": self.gpus, "gpu_hours": round(self.gpu_seconds / HOUR, 1)}


@dataclass(frozen=True)
class Meter:
    start: World  # as it was read: only there is the time of an admission a real one
    now: int
    # A job with a pod on every node is in the risk of each.
    _losses_of_pods: dict[str, Loss] = field(default_factory=dict, init=False, compare=False)

    def loss(self, keys: Iterable[str], *worlds: World) -> Loss:
        """`worlds` have the workloads that came after the snapshot, the one in which they run first."""
        each = [self._loss(key, worlds) for key in set(keys)]
        return Loss(len(each), sum(one.gpus for one in each), sum(one.gpu_seconds for one in each))

    def described(self, eviction: Eviction, *worlds: World) -> Obj:
        return eviction._asdict() | self.loss([eviction.victim], *worlds).as_data()

    def by_queue(self, findings: Collection[Finding], world: World) -> Obj:
        """Of all that the plan says may be evicted, by Kueue or by a taint."""
        victims: dict[str, set[str]] = {}
        for key in (key for one in findings if one.code == "evicts-running-work" for key in one.workloads):
            if (workload := world.workloads.get(key)) and workload.admission:
                victims.setdefault(workload.admission.cluster_queue, set()).add(key)
        return {
            queue: {"evictions": len(keys), **self.loss(keys, world).as_data()}
            for queue, keys in sorted(victims.items())
        }

    def _loss(self, key: str, worlds: tuple[World, ...]) -> Loss:
        read = self.start.workloads.get(key)
        workload = next(filter(None, (world.workloads.get(key) for world in worlds)), read)
        if workload is None:
            if key not in self._losses_of_pods:
                self._losses_of_pods[key] = self._of_pods(key)
            return self._losses_of_pods[key]
        # A transformation may charge a GPU as something else, and a device that is claimed is only in the charge.
        per_pod = {one.name: max(_gpus_in(one.requests), _gpus_in(one.on_node)) for one in workload.pod_sets}
        if workload.admission is None:
            return Loss(1, sum(one.count * per_pod[one.name] for one in workload.pod_sets), 0)
        admission = workload.admission
        gpus = sum(_gpus_in(one.usage.items()) or one.count * per_pod.get(one.name, 0) for one in admission.pod_sets)
        # The model gives a time to work that has none, and to what it admits, but only to put it in order.
        reserved = condition_of(self.start.work.workloads.get(key) or {}, "QuotaReserved") or {}
        since = seconds_of(reserved.get("lastTransitionTime")) if read and read.admission == admission else 0
        return Loss(1, gpus, gpus * max(self.now - since, 0) if since else 0)

    def _of_pods(self, key: str) -> Loss:
        """Of work that has no Workload."""
        parts = key.split("/")
        pods = self.start.work.pods.get(Ref(*parts), ()) if len(parts) == len(Ref._fields) else ()
        held = [(_gpus_of(pod), pod) for pod in pods if dig(pod, "spec", "nodeName")]
        ages = (gpus * max(self.now - (_made_at(pod) or self.now), 0) for gpus, pod in held if gpus)
        return Loss(1, sum(gpus for gpus, _pod in held), sum(ages))


def _gpus_of(pod: Obj) -> int:
    return _gpus_in(requests_of(pod).items()) if has_gpus(pod) else 0


def _gpus_in(amounts: Iterable[tuple[str, int]]) -> int:
    return sum(amount for name, amount in amounts if _is_gpu(name))


def _made_at(pod: Obj) -> int:
    return seconds_of(pod["metadata"].get("creationTimestamp"))


@cache
def _is_gpu(resource: str) -> bool:
    """A slice counts as a whole one, or an approval would not bound how many are lost."""
    return resource in (*GPU_RESOURCES, "nvidia.com/gpu.shared") or resource.startswith("nvidia.com/mig-")
