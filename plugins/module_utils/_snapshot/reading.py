"""Reading a snapshot: each kind is listed once, side by side, and turned into text page by page."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from .._api.client import Client, compact_json
from .._api.discovery import Resource
from .._api.parallel import in_parallel
from .._k8s.errors import Forbidden, NotFound, Unavailable
from .._k8s.kinds import KUEUE_GROUP, WRITTEN_KINDS, Obj
from .._kueue.workload_objects import is_finished, trim_workload
from . import trimming

SNAPSHOT_HEADER = {"apiVersion": "gpuops.kueue/v1", "kind": "Snapshot", "format": 1}

_OPERATOR_PREFIX = "kueue-operator."


class Source(NamedTuple):
    group: str
    trim: Callable[[Obj], Obj | None]
    name: str = ""  # the only name that matters, in whichever namespace
    essential: bool = True  # otherwise an outage of its API is noted, like a missing right


def _unfinished(workload: Obj) -> Obj | None:
    return None if is_finished(workload) else trim_workload(workload)


# Workloads come first because they take longest.
SOURCES = {
    "Workload": Source(KUEUE_GROUP, _unfinished),
    **{kind: Source(known.group, trimming.trim_configuration) for kind, known in WRITTEN_KINDS.items()},
    "RoleBinding": Source(WRITTEN_KINDS["RoleBinding"].group, trimming.trim_role_binding),
    "Node": Source("", trimming.trim_node),
    "PriorityClass": Source("scheduling.k8s.io", trimming.trim_priority_class),
    "LimitRange": Source("", trimming.trim_limit_range),
    "RuntimeClass": Source("node.k8s.io", trimming.trim_runtime_class),
    "DaemonSet": Source("apps", trimming.trim_daemon_set),
    "ClusterPolicy": Source("nvidia.com", trimming.trim_cluster_policy),
    "Kueue": Source("kueue.openshift.io", trimming.trim_configuration),
    "ConfigMap": Source("", trimming.trim_controller_config, "kueue-manager-config"),
    "Deployment": Source("apps", trimming.trim_controller, "kueue-controller-manager"),
    "ClusterServiceVersion": Source("operators.coreos.com", trimming.trim_operator),
    "DataScienceCluster": Source(
        "datasciencecluster.opendatahub.io", trimming.trim_data_science_cluster, essential=False
    ),
}


class Reading(NamedTuple):
    text: str  # the snapshot: JSON with one object a line, the same bytes for the same state
    summary: Obj


def read_snapshot(client: Client, finished: bool = False) -> Reading:
    sources = SOURCES | {"Workload": Source(KUEUE_GROUP, trim_workload)} if finished else SOURCES
    resources = {kind: found for kind, source in sources.items() if (found := client.find(source.group, kind))}
    cluster = {"id": "", "server": client.server}
    lines: dict[str, list[Any]] = {}
    unreadable: dict[str, str] = {}

    def read(kind: str) -> None:
        source, resource = sources[kind], resources[kind]

        def line_of(obj: Obj) -> str | None:
            if kind == "Namespace" and obj["metadata"]["name"] == "kube-system":
                cluster["id"] = obj["metadata"]["uid"]
            kept = source.trim(obj)
            return None if kept is None else compact_json(kept)

        try:
            lines[kind] = [
                line
                for namespace, name in _places(client, resource, source)
                for line in client.list(resource, namespace, fields=name and f"metadata.name={name}", trim=line_of)
            ]
        except Forbidden as error:
            unreadable[kind] = error.message
        except (NotFound, Unavailable) as error:
            if isinstance(error, NotFound):
                client.rediscover()
                if client.find(source.group, kind) is None:  # removed since discovery
                    return
            if source.essential:
                raise
            unreadable[kind] = error.message

    in_parallel(read, resources)
    facts = {
        "cluster": cluster,
        "served": {kind: found.api_version for kind, found in resources.items() if kind in lines or kind in unreadable},
        "unreadable": dict(sorted(unreadable.items())),
    }
    kinds = [kind for kind in resources if kind in lines]
    items = ",\n".join(line for kind in kinds for line in lines[kind])
    text = f'{compact_json(SNAPSHOT_HEADER | facts)[:-1]},"items":[\n{items}\n]}}\n'
    return Reading(text, facts | {"counts": {kind: len(lines[kind]) for kind in kinds}})


def _places(client: Client, resource: Resource, source: Source) -> list[tuple[str, str]]:
    """The namespaces and names to list; empty text stands for all."""
    if resource.kind != "ClusterServiceVersion":
        return [("", source.name)]
    # These are large, and OLM copies them into every namespace.
    originals = (obj["metadata"] for obj in client.list(resource, labels="!olm.copiedFrom", metadata_only=True))
    return [(each["namespace"], each["name"]) for each in originals if each["name"].startswith(_OPERATOR_PREFIX)]
