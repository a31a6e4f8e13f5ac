"""Which kinds a cluster serves, and where, by the DynamicClient. Two requests in all from Kubernetes 1.27."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import quote

from .._k8s.errors import BadInput, NotFound, Unavailable
from .._k8s.kinds import KUEUE_GROUP, Obj
from .transport import JSON, Transport

_AGGREGATED = ",".join(f"{JSON};g=apidiscovery.k8s.io;v={v};as=APIGroupDiscoveryList" for v in ("v2", "v2beta1"))
# No file can have this path. The default is in the shared temporary folder, and outlives the CRDs that it lists.
_NO_CACHE_FILE = os.path.join(os.devnull, "none")


@cache
def dynamic_package() -> Any:
    """openshift.dynamic, or else kubernetes.dynamic, which it extends."""
    from kubernetes import dynamic

    with suppress(Exception):  # it is missing, or does not fit this version of kubernetes
        from openshift import dynamic as extended

        if issubclass(extended.DynamicClient, dynamic.DynamicClient):  # not so before 0.13
            return extended
    return dynamic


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
        address = dynamic_package().Resource(
            _prefix_of(self.group), self.group, self.version, self.kind, self.namespaced, name=self.plural
        )
        return str(address.path(name=quote(name or "", safe=":"), namespace=quote(namespace, safe="")))

    def describe(self, namespace: str, name: str) -> str:
        return "/".join(filter(None, (self.kind, namespace if self.namespaced else "", name)))


def find_resource(discoverer: Any, group: str, kind: str, version: str | None) -> Resource | None:
    prefix = _prefix_of(group)
    versions = discoverer.parse_api_groups()[prefix].get(group, {})
    # Where both are served, v1beta1 passes through a webhook and fails while Kueue is down.
    for candidate in sorted(versions, key=lambda name: (group, name) != (KUEUE_GROUP, "v1beta2")):
        if version in (None, candidate):
            for found in discoverer.search(prefix=prefix, group=group, api_version=candidate, kind=kind):
                # It also makes up a list kind for each real one, and takes "*" for any kind.
                # pylint: disable-next=unidiomatic-typecheck
                if type(found) is dynamic_package().Resource and found.kind == kind:
                    return Resource(group, candidate, kind, found.name, found.namespaced)
    return None


def _prefix_of(group: str) -> str:
    return "apis" if group else "api"


def new_discoverer(transport: Transport) -> Any:
    from kubernetes.dynamic import ResourceInstance  # openshift's own cannot be instantiated

    dynamic, answers = dynamic_package(), _read_groups(transport)

    class Discoverer(dynamic.LazyDiscoverer):  # type: ignore[misc, name-defined]
        version: Any = {}  # noqa: RUF012

        def _load_server_info(self) -> None:
            """The server's version would take two requests, and matters only for OpenShift 3."""

        def invalidate_cache(self) -> None:
            """The package would start again after each kind that is not installed."""

    class DynamicClient(dynamic.DynamicClient):  # type: ignore[misc, name-defined]
        def request(self, method: str, path: str) -> Any:
            """With retries, and with errors that the package cannot take for "not installed", as it does a 503."""
            path = path.lstrip("/")
            return ResourceInstance(self, answers.get(path) or _read_kinds(transport, path))

    # Of an ApiClient, it now needs only `configuration`.
    return DynamicClient(transport, _NO_CACHE_FILE, Discoverer).resources


def _read_groups(transport: Transport) -> dict[str, Obj]:
    """Answers by path. The package does not know aggregated discovery, and would ask for each group's kinds in turn."""
    with suppress(NotFound):
        answer = transport.request("GET", "/apis", "list the cluster's APIs", accept=f"{_AGGREGATED},{JSON}")
        kind = answer.get("kind") if isinstance(answer, dict) else None
        if kind == "APIGroupList":
            return {"apis": answer}
        if kind == "APIGroupDiscoveryList":
            return _separate_answers(answer.get("items") or [])
    raise Unavailable(
        f"{transport.connection.server} does not answer like a Kubernetes API server",
        "Use the address that `oc whoami --show-server` prints.",
    )


def _separate_answers(groups: list[Obj]) -> dict[str, Obj]:
    answers: dict[str, Obj] = {"apis": {"kind": "APIGroupList", "groups": []}}
    for group in groups:
        name, versions = group["metadata"]["name"], group.get("versions") or []
        listed = [{"version": version["version"]} for version in versions]
        answers["apis"]["groups"].append({"name": name, "versions": listed, "preferredVersion": next(iter(listed), {})})
        for version in versions:
            resources = [
                {"kind": kind, "name": entry["resource"], "namespaced": entry["scope"] == "Namespaced"}
                for entry in version.get("resources") or ()
                if (kind := (entry.get("responseKind") or {}).get("kind"))
            ]
            # A stale version's server is down. Asking it directly later keeps that apart from "not installed".
            if version.get("freshness") != "Stale":
                answers[f"apis/{name}/{version['version']}"] = {"kind": "APIResourceList", "resources": resources}
    return answers


def _read_kinds(transport: Transport, path: str) -> Any:
    try:
        return transport.request("GET", f"/{path}", f"list the kinds of {path.partition('/')[2]}")
    except NotFound:  # its last CRD has just gone
        return {"kind": "APIResourceList"}
