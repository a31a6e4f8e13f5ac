"""A snapshot's pods, by the job that each belongs to, whether Kueue manages it or not."""

from __future__ import annotations

from functools import cached_property

from ...module_utils._k8s.capacity import is_accelerator
from ...module_utils._k8s.kinds import KUEUE_GROUP, Obj, Ref, annotations_of, controlling_owner, labels_of, ref_of
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._kueue.pod_sets import pod_set_of
from ...module_utils._kueue.workload_objects import is_finished, unique_keys

_TEMPLATE_HASH = "pod-template-hash"
_NAMING_A_WORKLOAD = tuple(f"{KUEUE_GROUP}/{name}" for name in ("workload", "prebuilt-workload-name", "pod-group-name"))


class Work:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._owners: dict[int, tuple[Obj, list[Ref]]] = {}  # by identity, which holds while the object is kept

    @cached_property
    def pods(self) -> dict[Ref, list[Obj]]:
        """By the last of `owners`."""
        by_job: dict[Ref, list[Obj]] = {}
        for _ref, pod in sorted(self._snapshot.of("Pod").items()):
            by_job.setdefault(self.owners(pod)[-1], []).append(pod)
        return by_job

    @cached_property
    def workloads(self) -> dict[str, Obj]:
        """The unfinished Workload objects, by their keys."""
        unfinished = [obj for obj in self._snapshot.of("Workload").values() if not is_finished(obj)]
        return dict(zip(unique_keys(unfinished), unfinished, strict=True))

    def workload_of(self, pod: Obj) -> str | None:
        """The key of the Workload that the pod is charged to."""
        owners, marks = self.owners(pod), annotations_of(pod) | labels_of(pod)
        named = (Ref("Workload", owners[0].namespace, marks[mark]) for mark in _NAMING_A_WORKLOAD if mark in marks)
        keys = [*(self._keys[ref] for ref in named if ref in self._keys), *map(str, owners)]
        return next((key for key in keys if key in self.workloads), None)

    @cached_property
    def _keys(self) -> dict[Ref, str]:
        return {ref_of(obj): key for key, obj in self.workloads.items()}

    def owners(self, obj: Obj) -> list[Ref]:
        """The object, what made it, and so on. A CronJob's runs are jobs in their own right."""
        if known := self._owners.get(id(obj)):
            return known[1]
        chain = [ref_of(obj)]
        self._owners[id(obj)] = obj, chain
        made: Obj | None = obj
        while made and (owner := controlling_owner(made)) and owner.get("kind") != "CronJob":
            ref = Ref(str(owner.get("kind")), chain[0].namespace, str(owner.get("name")))
            suffix = f"-{labels_of(made).get(_TEMPLATE_HASH)}"
            if ref.kind == "ReplicaSet" and ref.name.endswith(suffix):
                ref = Ref("Deployment", ref.namespace, ref.name.removesuffix(suffix))
            if ref in chain:
                break
            chain.append(ref)
            made = self._snapshot.get(ref)
        return chain


def requests_of(pod: Obj) -> dict[str, int]:
    """What it takes of its node, with its sidecars and init containers."""
    return {name: amount for name, amount in pod_set_of("", 1, pod.get("spec") or {}).requests if amount}


def has_gpus(pod: Obj) -> bool:
    for section in ("containers", "initContainers"):
        for container in pod["spec"].get(section) or ():
            resources = container.get("resources") or {}
            if any(map(is_accelerator, (*(resources.get("limits") or ()), *(resources.get("requests") or ())))):
                return True
    return False
