"""Reading a snapshot: each kind is listed once, side by side, and turned into text page by page."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from .._api.client import Client, compact_json
from .._api.discovery import Resource
from .._api.parallel import in_parallel
from .._jobs.status import deadline_of
from .._k8s.errors import Expired, Forbidden, NotFound, Rejected, Unavailable
from .._k8s.kinds import FOR_SOME_PLANS, WRITTEN_KINDS, Obj, Ref, group_and_kind, name_of, ref_of
from .._kueue.controller import CONFIG_MAP, CSV_PREFIX, find_controller, is_controller, mounted_config_maps
from .._kueue.workload_objects import is_finished, trim_workload
from . import trimming
from .controller import controller_candidates, in_service, read_config_map
from .ties import trim_volume
from .work import UNFINISHED_PODS, WORK_TRIMS, Owner, as_owner, jobs_of

SNAPSHOT_HEADER = {"apiVersion": "gpuops.kueue/v1", "kind": "Snapshot", "format": 2}


def _unfinished(workload: Obj) -> Obj | None:
    return None if is_finished(workload) else trim_workload(workload)


# Workloads come first because they take longest.
TRIMS: dict[str, Callable[[Obj], Obj | None]] = {
    "Workload": _unfinished,
    **dict.fromkeys(WRITTEN_KINDS, trimming.trim_configuration),
    "RoleBinding": trimming.trim_role_binding,
    "LocalQueue": trimming.trim_local_queue,
    "Node": trimming.trim_node,
    "PriorityClass": trimming.trim_priority_class,
    "LimitRange": trimming.trim_limit_range,
    "ResourceQuota": trimming.trim_resource_quota,
    "PersistentVolume": trim_volume,
    "RuntimeClass": trimming.trim_runtime_class,
    "ResourceClaimTemplate": trimming.trim_claim_template,
    "DeviceClass": trimming.trim_device_class,
    "DaemonSet": trimming.trim_daemon_set,
    "ClusterPolicy": trimming.trim_cluster_policy,
    "Kueue": trimming.trim_configuration,
    "ConfigMap": trimming.trim_controller_config,
    "Deployment": WORK_TRIMS["Deployment"],
    "ClusterServiceVersion": trimming.trim_operator,
    "DataScienceCluster": trimming.trim_data_science_cluster,
}
_INESSENTIAL = ("DataScienceCluster",)  # an outage of its API is only noted, like a missing right

_Entry = tuple[str, tuple[Owner, ...]]


class Reading(NamedTuple):
    text: str  # the snapshot: JSON with one object a line, the same bytes for the same state
    summary: Obj


def read_snapshot(client: Client, finished: bool = False, despite_outages: bool = False, work: bool = True) -> Reading:
    """Without `work` it is as format 1 was, with no pods, jobs, volumes, devices or ResourceQuotas."""
    reader = _Reader(client, finished, despite_outages, work)
    kinds = [kind for kind in TRIMS | WORK_TRIMS if work or kind not in FOR_SOME_PLANS]
    client.resource("", "ConfigMap")  # without a connection, this is what fails the task
    in_parallel(reader.read, [kind for kind in kinds if kind != "ConfigMap"])
    reader.read("ConfigMap")  # the controller says which
    lines = {kind: reader.lines_of(kind) for kind in kinds if kind in reader.found}
    facts = {
        "cluster": reader.cluster,
        "served": {kind: reader.served[kind] for kind in kinds if kind in reader.served},
        "unreadable": dict(sorted(reader.unreadable.items())),
        "unseen": dict(sorted(reader.unseen.items())),
        "counts": {kind: len(of_kind) for kind, of_kind in lines.items()},
    }
    items = ",\n".join(line for of_kind in lines.values() for line in of_kind)
    deadlines = {"deadlines": dict(sorted(reader.deadlines.items()))} if reader.deadlines else {}
    text = f'{compact_json(SNAPSHOT_HEADER | facts | deadlines)[:-1]},"items":[\n{items}\n]}}\n'
    return Reading(text, facts)


class _Reader:
    def __init__(self, client: Client, finished: bool, despite_outages: bool, work: bool) -> None:
        self.cluster = {"id": "", "server": client.server}
        self.served: dict[str, str] = {}
        self.unreadable: dict[str, str] = {}
        self.unseen: dict[str, str] = {}
        self.deadlines: dict[str, Obj] = {}
        self.found: dict[str, list[Any]] = {}  # for each object, its line of text and what a Workload would call it
        self._client = client
        self._despite_outages, self._work = despite_outages, work
        self._trims = TRIMS | WORK_TRIMS | ({"Workload": trim_workload} if finished else {})
        self._controllers: list[Obj] = []
        self._queued: set[Owner] = set()

    def read(self, kind: str) -> None:
        try:
            self._read_if_served(kind)
        except (Forbidden, NotFound, Unavailable, Expired, Rejected) as error:
            if kind in FOR_SOME_PLANS:
                self.unseen[kind] = error.message
            elif isinstance(error, Forbidden) or kind in _INESSENTIAL or self._despite_outages:
                self.unreadable[kind] = error.message
            else:
                raise

    def lines_of(self, kind: str) -> list[str]:
        return [line for line, names in self.found[kind] if self._queued.isdisjoint(names)]

    def _read_if_served(self, kind: str) -> None:
        if resource := self._client.find(*group_and_kind(kind)):
            self.served[kind] = resource.api_version
            try:
                self.found[kind] = self._list(resource)
            except NotFound:
                self._client.rediscover()
                if self._client.find(resource.group, kind):
                    raise
                del self.served[kind]  # removed since discovery

    def _list(self, resource: Resource) -> list[Any]:
        client, kind = self._client, resource.kind
        if kind == "Deployment":
            return self._deployments(resource)
        if kind == "ConfigMap":
            return list(map(self._entry, _config_maps(client, resource, find_controller(self._controllers))))
        if kind == "ClusterServiceVersion":
            return list(filter(None, map(self._entry, _operator_csvs(client, resource))))
        return client.list(resource, fields=UNFINISHED_PODS if kind == "Pod" else "", trim=self._entry)

    def _deployments(self, resource: Resource) -> list[Any]:
        """Kueue's controller, then those that are work. What only bears the controller's name is left out."""
        candidates: dict[Ref, Obj] = {}

        def entry_of(obj: Obj) -> _Entry | None:
            if not is_controller(obj):
                return self._entry(obj)
            candidates[ref_of(obj)] = obj
            return None

        others = None
        try:
            others = self._client.list(resource, trim=entry_of) if self._work else None
        except Forbidden as error:  # an account may list the controller's name alone
            self.unseen[resource.kind] = error.message
        if others is None:
            self._controllers = controller_candidates(self._client)
        else:
            self._controllers = in_service(self._client, list(candidates.values()))
        return [(compact_json(trimming.trim_controller(each)), ()) for each in self._controllers] + (others or [])

    def _entry(self, obj: Obj) -> _Entry | None:
        kind = obj["kind"]
        if kind == "Namespace" and name_of(obj) == "kube-system":
            self.cluster["id"] = obj["metadata"]["uid"]
        elif kind == "Workload":
            self._queued.update(jobs_of(obj))
        trimmed = self._trims[kind](obj)
        if trimmed and kind in WORK_TRIMS and kind != "Pod" and (deadline := deadline_of(obj)):
            self.deadlines[str(ref_of(obj))] = deadline
        return None if trimmed is None else (compact_json(trimmed), as_owner(obj))


def _config_maps(client: Client, resource: Resource, controller: Obj | None) -> list[Obj]:
    found = client.list(resource, fields=f"metadata.name={CONFIG_MAP}")
    if controller and CONFIG_MAP not in mounted_config_maps(controller):
        with suppress(Forbidden):  # an account may read the usual name alone, and the settings are then assumed
            found += filter(None, [read_config_map(client, controller)])
    return found


def _operator_csvs(client: Client, resource: Resource) -> list[Obj]:
    """These are large, and OLM copies them into every namespace."""
    originals = map(ref_of, client.list(resource, labels="!olm.copiedFrom", metadata_only=True))
    return [
        csv
        for ref in originals
        if ref.name.startswith(CSV_PREFIX)
        for csv in client.list(resource, ref.namespace, fields=f"metadata.name={ref.name}")
    ]
