"""All that is known when one job is asked about, and how far that can be trusted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ....module_utils._jobs.status import has_ended
from ....module_utils._k8s.kinds import WORK_GROUPS, Obj, Ref, name_of, ref_of
from ....module_utils._k8s.snapshot import Snapshot
from ....module_utils._kueue.api_versions import to_internal
from ....module_utils._kueue.installation import Installation
from ....module_utils._kueue.workload_objects import seconds_of
from ..._inputs.history.records import Work
from ..._plan.refused_pods import Refusal, refusals
from ..._plan.world import World
from ..case import Case
from ..diagnosis import CHECKS

_GRACE_PERIOD = 60  # seconds in which a job that has no pods or no Workload is only new


@dataclass(frozen=True)
class Inquiry:
    case: Case
    namespace: str
    objects: Mapping[Ref, Obj]  # of that namespace, also what has ended
    hidden: frozenset[str]  # the kinds that cannot be seen even there
    unread: tuple[str, ...]  # the kinds that the model needs from the whole cluster, and lacks
    is_live: bool
    history: Sequence[Work] | None = None  # from a file

    @property
    def is_modelled(self) -> bool:
        """Otherwise the world holds a part of the cluster, and the model's reasons would be wrong."""
        return not self.unread

    @property
    def world(self) -> World:
        return self.case.world

    @property
    def now(self) -> int:
        return int(self.case.evidence["now"])

    def is_new(self, obj: Obj) -> bool:
        return self.case.is_recent(seconds_of(obj["metadata"].get("creationTimestamp")))

    @cached_property
    def sees_pods(self) -> bool:
        return "Pod" not in self.hidden if self.is_live else self.case.snapshot.lists_pods

    @cached_property
    def refusals(self) -> dict[str, Refusal]:
        return refusals(self.world)

    def troubles_of(self, pods: Sequence[Obj]) -> list[Obj]:
        """Of those that find no node or no image, the oldest first."""
        names = {f"{self.namespace}/{name_of(pod)}" for pod in pods}
        troubled = (one for one in self.case.evidence["pods"] if one["name"] in names and one["trouble"])
        return sorted(troubled, key=lambda one: (one["since"], one["name"]))

    def events_of(self, refs: Sequence[Ref]) -> list[Obj]:
        """The latest first."""
        about = {(ref.kind, ref.name) for ref in refs}
        events = [one for one in self.case.evidence["events"] if (one.get("kind"), one.get("name")) in about]
        return sorted(events, key=lambda event: event["at"], reverse=True)


def inquiry_of_cluster(snapshot: Snapshot, installation: Installation, namespace: str, evidence: Obj) -> Inquiry:
    """`evidence` is from _health/job_reading.py. It was read later than the snapshot, and takes its place."""
    listed, unread = evidence["objects"], _unread(snapshot)
    objects = [obj if kind == "Workload" else to_internal(obj) for kind, found in listed.items() for obj in found]
    stale = [ref for kind in listed for ref in snapshot.of(kind) if ref.namespace == namespace]
    # Kueue's own Deployment is kept in another form.
    stale = [ref for ref in stale if ref.kind != "Deployment"]
    current = [obj for obj in objects if not (obj["kind"] in WORK_GROUPS and has_ended(obj))]
    snapshot = snapshot.changed(removed=stale)
    snapshot = snapshot.changed(put=[obj for obj in current if not snapshot.get(ref_of(obj))])
    if unread:  # nothing but this namespace is judged then
        unreadable, unseen = (
            {kind: why for kind, why in part.items() if kind not in listed}
            for part in (snapshot.unreadable, snapshot.unseen)
        )
        snapshot = replace(snapshot, unreadable=unreadable, unseen=unseen)
    case = Case(snapshot, installation, evidence, _GRACE_PERIOD)
    by_ref = {ref_of(obj): obj for obj in objects}
    return Inquiry(case, namespace, by_ref, frozenset(evidence["unreadable"]), unread, is_live=True)


def inquiry_of_snapshot(snapshot: Snapshot, installation: Installation, namespace: str, now: int) -> Inquiry:
    objects = {ref: obj for kind in snapshot.objects for ref, obj in snapshot.of(kind).items()}
    of_namespace = {ref: obj for ref, obj in objects.items() if ref.namespace == namespace}
    hidden = {*snapshot.unreadable, *filter(snapshot.lacks, WORK_GROUPS)}
    case = Case(snapshot, installation, {"now": now, "pods": [], "events": [], "places": {}}, _GRACE_PERIOD)
    return Inquiry(case, namespace, of_namespace, frozenset(hidden), _unread(snapshot), is_live=False)


def _unread(snapshot: Snapshot) -> tuple[str, ...]:
    return tuple(kind for kind in CHECKS["workloads"].needs if kind in snapshot.unreadable)
