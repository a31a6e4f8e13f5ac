"""The admitted workloads whose pods a ResourceQuota refuses."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...module_utils._k8s.kinds import POD_SET_LABEL, Obj, Ref, condition_of, dig, is_true, labels_of
from ...module_utils._kueue.pod_sets import PodRules
from ...module_utils._kueue.priorities import default_priority_class
from ...module_utils._kueue.resource_quotas import Charge, Limit, ResourceQuotas
from ...module_utils._kueue.workload import Workload
from ...module_utils._kueue.workload_objects import is_finished, key_of
from ...module_utils._kueue.workload_reading import WorkloadReader
from .world import World


class Refusal(NamedTuple):
    workload: Workload
    limit: Limit
    missing: int  # pods
    needed: int  # by the first of them; 0 if it does not state what the quota limits
    left: int
    hard: int

    @property
    def quota(self) -> Ref:
        return Ref("ResourceQuota", self.workload.namespace, self.limit.quota)


def refusals(world: World) -> dict[str, Refusal]:
    """By the workload's key."""
    snapshot = world.snapshot
    namespaces: dict[str, _Namespace] = {}
    quotas: dict[str, list[Obj]] = defaultdict(list)
    for ref, quota in sorted(snapshot.of("ResourceQuota").items()):
        quotas[ref.namespace].append(quota)
    if not quotas:
        return {}
    rules, priority_class = PodRules.of(snapshot, world.installation), default_priority_class(snapshot)
    reader = WorkloadReader(snapshot, rules)
    for workload in sorted(world.reserving, key=_order_of_admission):
        name = workload.namespace
        if name in quotas and workload.admission and workload.admission.checks_passed:
            if name not in namespaces:
                namespaces[name] = _Namespace(ResourceQuotas(name, quotas[name], rules, priority_class))
            namespaces[name].admitted.append(workload)
            if workload.key not in world.touched:
                namespaces[name].earlier[workload.key] = workload
    for ref, obj in snapshot.of("Workload").items():
        if (namespace := namespaces.get(ref.namespace)) and dig(obj, "status", "admission") and not is_finished(obj):
            key = key_of(obj)
            if key not in namespace.earlier:
                namespace.earlier[key] = reader.read(obj, key)
            if is_true(condition_of(obj, "PodsReady")):
                namespace.ready.add(key)
    for job, pods in world.work.pods.items():
        if namespace := namespaces.get(job.namespace):
            for pod in pods:  # the Workload may be of a job in between, as of a Notebook's StatefulSet
                key = world.work.workload_of(pod) or str(job)
                namespace.pods.setdefault(str(job) if is_made_from_pods(key) else key, []).append(pod)
    sees_pods = snapshot.lists_pods
    return {refusal.workload.key: refusal for each in namespaces.values() for refusal in each.refusals(sees_pods)}


class _Namespace:
    def __init__(self, quotas: ResourceQuotas) -> None:
        self.admitted: list[Workload] = []  # in the world that is judged, in their order
        self.earlier: dict[str, Workload] = {}  # those that were admitted when the snapshot was taken
        self.ready: set[str] = set()  # those of them that are known to have all their pods
        self.pods: dict[str, list[Obj]] = {}  # by job
        self._quotas = quotas

    def refusals(self, sees_pods: bool) -> Iterator[Refusal]:
        """Pods that exist keep their share. The others are created in the order of admission."""
        reported = self._quotas.used
        gone = self.earlier.keys() - {workload.key for workload in self.admitted}
        # An evicted StatefulSet makes its pods again at once. They are gated, and charged all the same.
        gone = {key for key in gone if not key.startswith("StatefulSet/")}
        if sees_pods:
            jobs = gone & self.pods.keys() if reported.keys() == self._quotas.hard.keys() else self.pods.keys()
            held = {job: self._sum((pod.get("spec") or {}, 1) for pod in self.pods[job]) for job in jobs}
        else:
            held = self._presumably_held()
            self.ready |= held.keys()
        used: Counter[Limit] = Counter()
        for amounts in held.values():
            used.update(amounts)
        used |= Counter(reported)
        for key in gone:
            used -= held.get(key, Counter())
        for workload in self.admitted:
            if workload.key in self.ready or is_made_from_pods(workload.key):
                continue
            # Where some pods run, those that would fit and are not there are not wanted.
            if refusal := self._create(workload, used.copy() if workload.key in self.pods else used):
                yield refusal

    def _presumably_held(self) -> dict[str, Counter[Limit]]:
        """Without the pods, a workload is taken to have them if the reported usage, or else the limit, covers them."""
        room, held = self._quotas.hard | self._quotas.used, {}
        for workload in sorted(self.earlier.values(), key=_order_of_admission):
            wanted = self._missing_pods(workload)
            amounts = self._sum(wanted)
            is_valid = self._quotas.used or not any(self._quotas.charge(spec).unstated for spec, _count in wanted)
            if workload.key in self.ready or (is_valid and all(room[each] >= amounts[each] for each in amounts)):
                held[workload.key] = amounts
                room = {limit: left - amounts[limit] for limit, left in room.items()}
        return held

    def _create(self, workload: Workload, used: Counter[Limit]) -> Refusal | None:
        first, missing = None, 0
        for spec, count in self._missing_pods(workload):
            charge = self._quotas.charge(spec)
            limit, fitting = self._tightest(charge, used, count)
            used.update({each: amount * fitting for each, amount in charge.amounts.items()})
            if limit:
                missing += count - fitting
                hard, needed = self._quotas.hard[limit], 0 if charge.unstated else charge.amounts[limit]
                first = first or Refusal(workload, limit, 0, needed, max(hard - used[limit], 0), hard)
        return first and first._replace(missing=missing)

    def _tightest(self, charge: Charge, used: Counter[Limit], count: int) -> tuple[Limit | None, int]:
        """The limit that lets the fewest of these pods in, if any keeps one out, and how many get in."""
        if charge.unstated:
            return charge.unstated, 0
        room = {
            limit: max(self._quotas.hard[limit] - used[limit], 0) // amount for limit, amount in charge.amounts.items()
        }
        limit = min(room, key=room.__getitem__, default=None)
        return (limit, room[limit]) if limit and room[limit] < count else (None, count)

    def _missing_pods(self, workload: Workload) -> list[tuple[Obj, int]]:
        """Each pod set's spec and number. Older releases do not label a pod with its pod set."""
        counts = {each.name: each.count for each in (workload.admission.pod_sets if workload.admission else ())}
        there = Counter(labels_of(pod).get(POD_SET_LABEL) for pod in self.pods.get(workload.key, ()))
        unlabelled = sum(number for name, number in there.items() if name not in counts)
        missing = []
        for pod_set in workload.pod_sets:
            count = max(counts.get(pod_set.name, pod_set.count) - there[pod_set.name], 0)
            count, unlabelled = max(count - unlabelled, 0), max(unlabelled - count, 0)
            if count:
                missing.append((pod_set.pod_spec, count))
        return missing

    def _sum(self, pods: Iterable[tuple[Obj, int]]) -> Counter[Limit]:
        total: Counter[Limit] = Counter()
        for spec, count in pods:
            total.update({limit: amount * count for limit, amount in self._quotas.charge(spec).amounts.items()})
        return total


def _order_of_admission(workload: Workload) -> tuple[int, str]:
    return workload.admission.reserved_at if workload.admission else 0, workload.key


def is_made_from_pods(key: str) -> bool:
    """Then they exist before it is admitted, behind a gate, and are charged already."""
    return key.partition("/")[0] in ("Pod", "Deployment", "LeaderWorkerSet")
