"""Reading a snapshot: each kind is listed once, side by side, and turned into text page by page."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from .._api.client import Client, compact_json
from .._api.discovery import Resource
from .._api.parallel import in_parallel
from .._k8s.errors import Forbidden, NotFound, Unavailable
from .._k8s.kinds import WRITTEN_KINDS, Obj, group_and_kind, ref_of
from .._kueue.controller import CONFIG_MAP, CSV_PREFIX, find_controller, mounted_config_maps
from .._kueue.workload_objects import is_finished, trim_workload
from . import trimming
from .controller import controller_candidates, read_config_map

SNAPSHOT_HEADER = {"apiVersion": "gpuops.kueue/v1", "kind": "Snapshot", "format": 1}


def _unfinished(workload: Obj) -> Obj | None:
    return None if is_finished(workload) else trim_workload(workload)


# Workloads come first because they take longest.
TRIMS: dict[str, Callable[[Obj], Obj | None]] = {
    "Workload": _unfinished,
    **dict.fromkeys(WRITTEN_KINDS, trimming.trim_configuration),
    "RoleBinding": trimming.trim_role_binding,
    "Node": trimming.trim_node,
    "PriorityClass": trimming.trim_priority_class,
    "LimitRange": trimming.trim_limit_range,
    "RuntimeClass": trimming.trim_runtime_class,
    "DaemonSet": trimming.trim_daemon_set,
    "ClusterPolicy": trimming.trim_cluster_policy,
    "Kueue": trimming.trim_configuration,
    "ConfigMap": trimming.trim_controller_config,
    "Deployment": trimming.trim_controller,
    "ClusterServiceVersion": trimming.trim_operator,
    "DataScienceCluster": trimming.trim_data_science_cluster,
}
_INESSENTIAL = ("DataScienceCluster",)  # an outage of its API is only noted, like a missing right


class Reading(NamedTuple):
    text: str  # the snapshot: JSON with one object a line, the same bytes for the same state
    summary: Obj


def read_snapshot(client: Client, finished: bool = False) -> Reading:
    trims = TRIMS | {"Workload": trim_workload} if finished else TRIMS
    resources = {kind: found for kind in trims if (found := client.find(*group_and_kind(kind)))}
    cluster = {"id": "", "server": client.server}
    lines: dict[str, list[Any]] = {}
    unreadable: dict[str, str] = {}
    controllers: list[Obj] = []

    def read(kind: str) -> None:
        trim, resource = trims[kind], resources[kind]

        def line_of(obj: Obj) -> str | None:
            if kind == "Namespace" and obj["metadata"]["name"] == "kube-system":
                cluster["id"] = obj["metadata"]["uid"]
            trimmed = trim(obj)
            return None if trimmed is None else compact_json(trimmed)

        try:
            if kind == "Deployment":
                controllers.extend(controller_candidates(client))
                lines[kind] = list(map(line_of, controllers))
            elif kind == "ConfigMap":
                lines[kind] = list(map(line_of, _config_maps(client, resource, find_controller(controllers))))
            elif kind == "ClusterServiceVersion":
                lines[kind] = list(filter(None, map(line_of, _operator_csvs(client, resource))))
            else:
                lines[kind] = client.list(resource, trim=line_of)
        except Forbidden as error:
            unreadable[kind] = error.message
        except (NotFound, Unavailable) as error:
            if isinstance(error, NotFound):
                client.rediscover()
                if client.find(resource.group, kind) is None:  # removed since discovery
                    return
            if kind not in _INESSENTIAL:
                raise
            unreadable[kind] = error.message

    in_parallel(read, [kind for kind in resources if kind != "ConfigMap"])
    read("ConfigMap")  # the controller says which
    facts = {
        "cluster": cluster,
        "served": {kind: found.api_version for kind, found in resources.items() if kind in lines or kind in unreadable},
        "unreadable": dict(sorted(unreadable.items())),
    }
    kinds = [kind for kind in resources if kind in lines]
    items = ",\n".join(line for kind in kinds for line in lines[kind])
    text = f'{compact_json(SNAPSHOT_HEADER | facts)[:-1]},"items":[\n{items}\n]}}\n'
    return Reading(text, facts | {"counts": {kind: len(lines[kind]) for kind in kinds}})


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
