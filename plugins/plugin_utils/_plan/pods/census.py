"""All pods that a change of nodes or flavors could touch: those that exist, and those that are still to be made.

A job's template is fixed when Kueue starts it, so its next pod is like its last, whatever the flavor says by then.
Only where Kueue takes the pods one by one, as of a Deployment, does each new one get the flavor of its day.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

from ....module_utils._jobs.status import has_ended
from ....module_utils._k8s.capacity import HOSTNAME_LABEL
from ....module_utils._k8s.kinds import (
    GATED_BY_KUEUE,
    POD_SET_LABEL,
    Obj,
    Ref,
    awaits_admission,
    controlling_owner,
    dig,
    is_terminating,
    labels_of,
    ref_of,
)
from ....module_utils._k8s.selectors import Taint, Toleration
from ....module_utils._kueue.workload import Workload
from ....module_utils._kueue.workload_objects import pod_spec_of
from ..uptake_rules import Rules
from ..world import World, flavor_tolerations
from .node_change import NodeChange
from .node_pools import Shape
from .shapes import Assigned, Patience, PodReader, assigned, flavor_labels, flavor_objects, on_flavors
from .ties import Tie, TieReader

_KINDS_TAKEN_AS_PODS = ("Pod/", "StatefulSet/", "LeaderWorkerSet/")
_NO_PATIENCE = Patience(())


class Place(Enum):
    BOUND = auto()
    WAITING = auto()  # for a node
    UNKNOWN = auto()  # its Workload is admitted, and the snapshot shows none of its pods
    NOWHERE = auto()  # it is still to be made, or is on its way out


class Maker(Enum):
    """What decides the tolerations and the node selector of the next pod."""

    NOTHING = auto()
    TEMPLATE = auto()
    ADMISSION = auto()
    FLAVOR = auto()
    DAEMON_SET = auto()


@dataclass(frozen=True, slots=True, eq=False)
class Pods:
    """Equal pods of one job, in one place."""

    key: str  # of their Workload, or else of their job
    count: int
    place: Place
    maker: Maker
    was: Shape  # of the next pod without the change
    will: Shape  # and with it
    patience: Patience = _NO_PATIENCE
    node: str = ""
    admitted: bool = False
    ties: tuple[Tie, ...] = ()
    has_local_volume: bool = False  # its nodes are part of both shapes


class Census:
    def __init__(self, change: NodeChange, is_step: bool = False) -> None:
        """In a what-if, earlier steps have happened. In a plan, the evictions that are due anyway may not have."""
        self._change, self._before, self._after = change, change.before, change.after
        self._reader = PodReader(change.before.hardware)
        self._ties = TieReader(change.before.snapshot)
        self.used: dict[str, dict[str, int]] = {}  # by node and resource
        self._seen: dict[str, list[tuple[Obj, Shape, Patience]]] = {}
        work = change.before.work
        for job, pods in work.pods.items():
            for pod in pods:
                if not (is_step and change.before.simulation.has_left_its_pods(work.workload_of(pod) or "")):
                    self._see(job, pod)

    @cached_property
    def pods(self) -> list[Pods]:
        found = [pods for key in self._seen for pods in self._existing(key)]
        for workload in self._before.reserving:
            found += self._unseen(workload)
        return [*found, *self._between_runs()]

    def newcomers(self) -> Iterator[Pods]:
        """Of the work that only the change gets admitted."""
        for workload in self._change.newcomers:
            yield from (self._starting(workload, each, self._after) for each in assigned(workload))

    def admitted(self, workload: Workload, each: Assigned, world: World) -> Shape:
        """A pod of it, if Kueue starts it with the flavors of that world."""
        shape = on_flavors(each, world, self._before.hardware)
        return shape.given(tolerations=self.added_tolerations(workload.namespace, shape))

    def added_tolerations(self, namespace: str, shape: Shape) -> list[Toleration]:
        """Those that such a pod is seen to get when it is made, as from the plugin ExtendedResourceToleration."""
        return [_for_resource(name) for name in shape.demand.resources if self._added.get((namespace, name))]

    @cached_property
    def _added(self) -> dict[tuple[str, str], bool]:
        """True where all pods that ask for a resource tolerate its taint, and one has that from nobody else."""
        shown, lacking = set(), set()
        for key, seen in self._seen.items():
            workload = self._before.workloads.get(key)
            for pod, shape, _patience in seen:
                for name in (name for name in shape.demand.resources if "/" in name):
                    where = ref_of(pod).namespace, name
                    if _for_resource(name) not in shape.demand.tolerations:
                        lacking.add(where)
                    elif workload and not dig(pod, "spec", "runtimeClassName") and self._never_gave(workload, name):
                        shown.add(where)
        return dict.fromkeys(shown - lacking, True)

    def _never_gave(self, workload: Workload, resource: str) -> bool:
        flavors = [name for each in assigned(workload) for name in each.flavors]
        own = [one for pod_set in workload.pod_sets for one in pod_set.tolerations]
        stated = [*own, *flavor_tolerations(self._before, flavors)]
        return _for_resource(resource) not in stated and not self._were_edited(flavors)

    def _see(self, job: Ref, pod: Obj) -> None:
        spec = pod.get("spec") or {}
        shape, patience = self._reader.read(spec)
        if node := spec.get("nodeName"):
            used = self.used.setdefault(node, {})
            for resource, amount in shape.requests:
                used[resource] = used.get(resource, 0) + amount
        owner = controlling_owner(pod) or {}
        # A Node owns the mirror of a static pod, which no taint touches. A pod behind the gate is its Workload's.
        if owner.get("kind") != "Node" and not awaits_admission(pod):
            daemon_set = owner.get("kind") == "DaemonSet" and Ref("DaemonSet", job.namespace, owner["name"])
            key = self._before.work.workload_of(pod) or str(daemon_set or job)
            self._seen.setdefault(key, []).append((pod, shape, patience))

    def _existing(self, key: str) -> Iterator[Pods]:
        workload, seen = self._before.workloads.get(key), self._seen[key]
        given = assigned(workload) if workload else []
        staying = [entry for entry in seen if not is_terminating(entry[0])]
        moves = [(each, _moves(workload, self._after.workloads.get(key), each)) for each in given if workload]
        # A pod that is on its way out shows what comes next only if nothing else does.
        for pod, shape, patience in staying or (seen[:1] if workload is None else ()):
            node, maker = dig(pod, "spec", "nodeName") or "", _maker(pod, bool(given))
            place = Place.NOWHERE if not staying else Place.BOUND if node else Place.WAITING
            was = will = shape
            if maker is Maker.FLAVOR and place is Place.WAITING:  # it has passed the gate, and keeps what it got there
                maker = Maker.NOTHING
            elif maker is Maker.FLAVOR and workload:
                own = given if len(given) == 1 else [one for one in given if self._is_of(one, pod, shape)]
                was, will = self._readmitted(workload, own[0]) if own else (was, will)
            pin = dict(will.demand.node_selector).get(HOSTNAME_LABEL, "")
            if hosts := next((one for each, one in moves if pin in one and self._is_of(each, pod, shape)), {}).get(pin):
                will = will.pinned_to(hosts.pop())
            volumes, ties = self._ties.volumes(pod), tuple(self._ties.ties(pod))
            was, will = was.within(*volumes), will.within(*volumes)
            yield Pods(key, 1, place, maker, was, will, patience, node, bool(given), ties, bool(volumes))

    def _unseen(self, workload: Workload) -> Iterator[Pods]:
        """The pod sets of which the snapshot shows no pod."""
        seen = [entry for entry in self._seen.get(workload.key, ()) if not is_terminating(entry[0])]
        given = assigned(workload)
        for each in given if len(given) > 1 or not seen else ():
            if not any(self._is_of(each, pod, shape) for pod, shape, _patience in seen):
                pods = self._of_workload(workload, each, [shape for _pod, shape, _patience in seen])
                yield replace(pods, place=Place.NOWHERE) if seen else pods

    def _of_workload(self, workload: Workload, each: Assigned, siblings: list[Shape]) -> Pods:
        stored = self._before.work.workloads.get(workload.key)
        if workload.admission and not workload.admission.checks_passed:  # it gets its flavor once they have
            return self._starting(workload, each, self._after)
        pods = self._starting(workload, each, self._before)
        if dig(stored, "status", "admission") and self._were_edited(each.flavors):
            worst = self._worst(workload, each, siblings)
            pods = replace(pods, was=worst, will=worst, patience=self._patience(workload, each, []))
        if workload.key.startswith(_KINDS_TAKEN_AS_PODS):
            was, will = self._readmitted(workload, each)
            return replace(pods, maker=Maker.FLAVOR, was=was, will=will)
        return pods

    def _starting(self, workload: Workload, each: Assigned, world: World) -> Pods:
        """As Kueue starts them with the flavors of that world."""
        was, will = self.admitted(workload, each, self._before), self.admitted(workload, each, world)
        patience = self._patience(workload, each, flavor_objects(world, each.flavors))
        return Pods(workload.key, each.count, Place.UNKNOWN, Maker.ADMISSION, was, will, patience, admitted=True)

    def _worst(self, workload: Workload, each: Assigned, siblings: list[Shape]) -> Shape:
        """A flavor may have gained a toleration since the admission. The pods have it only where that shows."""
        shape = Shape.of(each.pod_set, self._before.hardware)
        of_flavors = flavor_tolerations(self._before, each.flavors)
        shown = [one for one in of_flavors if siblings and all(one in other.demand.tolerations for other in siblings)]
        shown += self.added_tolerations(workload.namespace, shape)
        shape = shape.given(flavor_labels(self._before, each.flavors), shown)
        if self._change.lasting[0].holds(shape):
            return shape
        # No node would have taken them unless they tolerate the taints that are there now.
        old = (taint for taint in self._old_taints if any(one.tolerates(taint) for one in of_flavors))
        return shape.given(tolerations=(Toleration(taint.key, "Equal", taint.value, taint.effect) for taint in old))

    @cached_property
    def _old_taints(self) -> list[Taint]:
        return sorted({taint for node in self._before.hardware.nodes.values() for taint in node.taints})

    def _between_runs(self) -> Iterator[Pods]:
        """CronJobs, and Jobs that wait to try again, where Kueue has no say."""
        snapshot, work = self._before.snapshot, self._before.work
        rules = Rules(self._after.snapshot, self._after.installation)
        for ref, job in sorted([*snapshot.of("Job").items(), *snapshot.of("CronJob").items()]):
            made = dig(job, "spec", "jobTemplate") if ref.kind == "CronJob" else job
            keys = list(map(str, work.owners(job)))
            idle = not any(key in self._seen or key in self._before.workloads for key in keys)
            rests = dig(job, "spec", "suspend") or dig(made, "spec", "suspend") or has_ended(job) or is_terminating(job)
            if idle and made and not rests and (ref.kind == "Job" or rules.next_run_of(job).ignored):
                shape, _patience = self._reader.read(dig(made, "spec", "template", "spec") or {})
                shape = shape.given(tolerations=self.added_tolerations(ref.namespace, shape))
                yield Pods(keys[-1], 1, Place.NOWHERE, Maker.TEMPLATE, shape, shape)

    def _readmitted(self, workload: Workload, each: Assigned) -> tuple[Shape, Shape]:
        """Without the change and with it. To delete a flavor that is in use is a risk of its own."""
        world = self._after if all(name in self._after.flavors for name in each.flavors) else self._before
        return self.admitted(workload, each, self._before), self.admitted(workload, each, world)

    def _is_of(self, each: Assigned, pod: Obj, shape: Shape) -> bool:
        if name := labels_of(pod).get(POD_SET_LABEL):
            return name == each.pod_set.name
        own = Shape.of(each.pod_set, self._before.hardware)
        return own.requests == shape.requests and set(own.demand.node_selector) <= set(shape.demand.node_selector)

    def _patience(self, workload: Workload, each: Assigned, flavors: list[Obj]) -> Patience:
        entries = dig(self._before.work.workloads.get(workload.key), "spec", "podSets") or ()
        own = [pod_spec_of(entry) for entry in entries if (entry.get("name") or "main") == each.pod_set.name]
        stated = own or [{"tolerations": [one._asdict() for one in each.pod_set.tolerations]}]
        return Patience.of(*stated, *(flavor.get("spec") for flavor in flavors))

    def _were_edited(self, flavors: Iterable[str]) -> bool:
        return any(one["metadata"].get("generation", 1) != 1 for one in flavor_objects(self._before, flavors))


def _moves(was: Workload, now: Workload | None, each: Assigned) -> dict[str, list[str]]:
    """For the one host that Kueue takes a pod set off, the host of each pod that replaces one there."""
    if now is None or now.admission is was.admission:
        return {}
    old, new = _hosts(was, each), _hosts(now, each)
    return {host: list((new - old).elements()) for host in old - new}


def _hosts(workload: Workload, each: Assigned) -> Counter[str]:
    given = workload.admission.pod_sets if workload.admission else ()
    return Counter({host: n for one in given if one.name == each.pod_set.name for host, n in one.placement or ()})


def _maker(pod: Obj, admitted: bool) -> Maker:
    owner = controlling_owner(pod)
    if owner is None:
        return Maker.NOTHING
    if owner.get("kind") == "DaemonSet":
        return Maker.DAEMON_SET
    if not admitted:
        return Maker.TEMPLATE
    return Maker.FLAVOR if labels_of(pod).get(GATED_BY_KUEUE) == "true" else Maker.ADMISSION


def _for_resource(resource: str) -> Toleration:
    return Toleration(resource, "Exists", "", "NoSchedule")
