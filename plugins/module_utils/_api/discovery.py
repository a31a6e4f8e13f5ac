"""Which kinds a cluster serves, and where. Two requests in all from Kubernetes 1.27, and none until asked."""

from __future__ import annotations

import threading
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote

from .._k8s.errors import BadInput, NotFound, Unavailable
from .._k8s.kinds import KUEUE_GROUP
from .transport import JSON, Transport

_AGGREGATED = ",".join(f"{JSON};g=apidiscovery.k8s.io;v={v};as=APIGroupDiscoveryList" for v in ("v2", "v2beta1"))


class Resource(NamedTuple):
    group: str
    version: str
    kind: str
    plural: str
    namespaced: bool

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    def path(self, namespace: str = "", name: str | None = None) -> str:
        """Like the API server with a body, this ignores a namespace on a kind that has none."""
        if name in ("", ".", ".."):  # would address the whole collection, which a delete would empty
            raise BadInput(f"{name!r} is not a name for a {self.kind}", "Give its name.")
        scope = f"/namespaces/{quote(namespace, safe='')}" if namespace and self.namespaced else ""
        tail = f"/{quote(name, safe=':')}" if name else ""
        return f"/{'apis' if self.group else 'api'}/{self.api_version}{scope}/{self.plural}{tail}"

    def describe(self, namespace: str, name: str) -> str:
        return "/".join(filter(None, (self.kind, namespace if self.namespaced else "", name)))


# By version, best first; None where the version's kinds have yet to be asked for.
_Versions = dict[str, list[Resource] | None]  # pylint: disable=unsupported-binary-operation


class Discovery:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._lock = threading.Lock()
        self._roots: dict[str, dict[str, _Versions]] = {}

    def forget(self) -> None:
        self._roots = {}

    def find(self, group: str, kind: str, version: str | None) -> Resource | None:
        with self._lock:
            root, roots = "/apis" if group else "/api", self._roots
            if root not in roots:
                roots[root] = self._read_root(root)
            versions = roots[root].get(group, {})
            # Where both are served, v1beta1 passes through a webhook and fails while Kueue is down.
            for candidate in sorted(versions, key=lambda name: (group, name) != (KUEUE_GROUP, "v1beta2")):
                if version in (None, candidate):
                    if versions[candidate] is None:
                        versions[candidate] = self._read_version(root, group, candidate)
                    for resource in versions[candidate] or ():
                        if resource.kind == kind:
                            return resource
            return None

    def _read_root(self, root: str) -> dict[str, _Versions]:
        answer = None
        with suppress(NotFound):
            answer = self._transport.request("GET", root, "list the cluster's APIs", accept=f"{_AGGREGATED},{JSON}")
        kind = answer.get("kind") if isinstance(answer, dict) else None
        if answer and kind == "APIGroupDiscoveryList":
            groups = {item.get("metadata", {}).get("name", ""): item for item in answer.get("items") or ()}
            return {group: _aggregated_versions(group, item) for group, item in groups.items()}
        if answer and kind == "APIGroupList":
            return {
                group["name"]: dict.fromkeys(entry["version"] for entry in group["versions"])
                for group in answer["groups"]
            }
        if answer and kind == "APIVersions":
            return {"": dict.fromkeys(answer["versions"])}
        raise Unavailable(
            f"{self._transport.connection.server} does not answer like a Kubernetes API server",
            "Use the address that `oc whoami --show-server` prints.",
        )

    def _read_version(self, root: str, group: str, version: str) -> list[Resource]:
        api_version = f"{group}/{version}".lstrip("/")
        try:
            answer = self._transport.request("GET", f"{root}/{api_version}", f"list the kinds of {api_version}")
        except NotFound:
            return []
        return [
            Resource(group, version, entry["kind"], entry["name"], entry["namespaced"])
            for entry in answer.get("resources") or ()
            if "/" not in entry["name"]
        ]


def _aggregated_versions(group: str, item: dict[str, Any]) -> _Versions:
    """A stale version's server is down. Asking it directly later keeps that apart from "not installed"."""
    return {
        version["version"]: None
        if version.get("freshness") == "Stale"
        else [
            Resource(group, version["version"], kind, entry["resource"], entry["scope"] == "Namespaced")
            for entry in version.get("resources") or ()
            if (kind := (entry.get("responseKind") or {}).get("kind"))
        ]
        for version in item.get("versions") or ()
    }
