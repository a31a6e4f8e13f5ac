"""Objects on an API server, as plain JSON."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import urlencode

from .._k8s.errors import AlreadyExists, BadInput, ClusterError, Expired, NotFound, NotInstalled
from .._k8s.kinds import Obj, group_of
from .discovery import Discovery, Resource
from .kubeconfig import Connection
from .parallel import in_parallel
from .transport import JSON, Patience, Transport

FIELD_MANAGER = "gpuops.kueue"
PAGE_SIZE = 2000

_WRITE_QUERY = f"?fieldManager={FIELD_MANAGER}&fieldValidation=Strict"
_DRY_RUN = "&dryRun=All"
_METADATA_ONLY = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{JSON}"
_LIST_RESTARTS = 3

Objects = list[Obj]

compact_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Client:
    """Safe to share between threads. Every write is validated strictly: an unknown field is an error."""

    def __init__(self, connection: Connection, read_only: bool = False, patience: Patience | None = None) -> None:
        self.server = connection.server
        self.read_only = read_only
        self.page_size = PAGE_SIZE
        self.transport = Transport(connection, patience or Patience())
        self._discovery = Discovery(self.transport)

    def find(self, group: str, kind: str, version: str | None = None) -> Resource | None:
        """The kind in this version or the best one served; None if it is not installed. The core group is ""."""
        return self._discovery.find(group, kind, version)

    def resource(self, group: str, kind: str, version: str | None = None) -> Resource:
        found = self.find(group, kind, version)
        if found is None:
            api = "/".join(filter(None, (group, version))) or "the core API"
            raise NotInstalled(f"The cluster does not serve {kind} in {api}", "Install what provides it first.")
        return found

    def resource_of(self, obj: Obj) -> Resource:
        return self.resource(group_of(obj), obj["kind"], obj["apiVersion"].rpartition("/")[2])

    def rediscover(self) -> None:
        """Call this after CRDs may have come or gone."""
        self._discovery.forget()

    def get(self, resource: Resource, name: str, namespace: str = "") -> Obj | None:
        try:
            found: Obj = self.transport.request(
                "GET", _object_path(resource, namespace, name), f"read {resource.describe(namespace, name)}"
            )
        except NotFound:
            return None
        return found

    def list(
        self,
        resource: Resource,
        namespace: str = "",
        labels: str = "",
        fields: str = "",
        trim: Callable[[Obj], Any] | None = None,
        metadata_only: bool = False,
    ) -> Objects:
        """All objects that match the selectors, each with apiVersion and kind, as of one moment.

        `trim` is applied page by page, so only what it returns is kept; None drops the object.
        """
        query = {"limit": self.page_size, "labelSelector": labels, "fieldSelector": fields}
        accept = _METADATA_ONLY if metadata_only else JSON
        api_version = resource.api_version

        def page_at(token: str) -> Any:
            parameters = urlencode({key: value for key, value in (query | {"continue": token}).items() if value})
            path = f"{resource.path(namespace)}?{parameters}"
            return self.transport.request("GET", path, f"list {resource.plural}", accept=accept)

        def keep(page: Obj) -> Objects:
            items = page.pop("items", None) or []
            for obj in items:
                obj["apiVersion"], obj["kind"] = api_version, resource.kind
            return [kept for kept in map(trim, items) if kept is not None] if trim else items

        # After an expiry the list starts again: the server's offer to go on would mix two moments.
        for _attempt in range(1 + _LIST_RESTARTS):
            with suppress(Expired):
                kept: Objects = []
                page = page_at("")
                while token := page["metadata"].get("continue"):
                    # The server prepares the next page while this one is trimmed.
                    page, more = in_parallel(lambda step: step(), [partial(page_at, token), partial(keep, page)])
                    kept += more
                return kept + keep(page)
        raise Expired(f"Cannot list {resource.plural}: the list expired on every try", "Run again later.")

    def get_if_served(self, group: str, kind: str, name: str, namespace: str = "") -> Obj | None:
        resource = self.find(group, kind)
        return self.get(resource, name, namespace) if resource else None

    def list_if_served(self, group: str, kind: str, **selectors: Any) -> Objects:
        resource = self.find(group, kind)
        try:
            return self.list(resource, **selectors) if resource else []
        except NotFound:  # discovery lags behind the deletion of a CRD
            return []

    def create(self, obj: Obj, dry_run: bool = False) -> Obj:
        resource, name, namespace = self._address(obj)
        doing = f"create {resource.describe(namespace, name)}"
        try:
            return self._write("POST", resource.path(namespace), doing, obj, query=_DRY_RUN * dry_run)
        except AlreadyExists as error:
            # After a lost reply, the retry meets the object that the first try made.
            if error.uncertain and (live := self.get(resource, name, namespace)) and contains(live, obj):
                return live
            raise

    def replace(self, obj: Obj, dry_run: bool = False) -> Obj:
        """Raises Conflict unless the object's resourceVersion is the current one."""
        resource, name, namespace = self._address(obj)
        doing = f"update {resource.describe(namespace, name)}"
        return self._write("PUT", _object_path(resource, namespace, name), doing, obj, query=_DRY_RUN * dry_run)

    def patch(self, resource: Resource, name: str, patch: Obj, namespace: str = "") -> Obj:
        """A JSON merge patch. With metadata.resourceVersion in it, it raises Conflict if that is out of date."""
        doing = f"patch {resource.describe(namespace, name)}"
        return self._write("PATCH", _object_path(resource, namespace, name), doing, patch, "merge-patch+json")

    def apply(self, obj: Obj) -> Obj:
        """Server-side apply, taking over the fields that the object names."""
        resource, name, namespace = self._address(obj)
        doing = f"apply {resource.describe(namespace, name)}"
        path = _object_path(resource, namespace, name)
        return self._write("PATCH", path, doing, obj, "apply-patch+yaml", "&force=true")

    def delete(self, resource: Resource, name: str, namespace: str = "", **preconditions: str) -> bool:
        """Whether it was there. It may linger while it has finalizers. Preconditions: uid, resourceVersion."""
        doing = f"delete {resource.describe(namespace, name)}"
        options = {"propagationPolicy": "Background", "preconditions": preconditions}
        self._refuse_if_read_only(doing)
        try:
            self.transport.request("DELETE", _object_path(resource, namespace, name), doing, options)
        except NotFound as error:
            return error.uncertain
        return True

    def _address(self, obj: Obj) -> tuple[Resource, str, str]:
        return self.resource_of(obj), obj["metadata"].get("name", ""), obj["metadata"].get("namespace") or ""

    def _write(self, method: str, path: str, doing: str, body: Obj, media: str = "json", query: str = "") -> Obj:
        self._refuse_if_read_only(doing)
        written: Obj = self.transport.request(
            method, path + _WRITE_QUERY + query, doing, body, content_type=f"application/{media}"
        )
        return written

    def _refuse_if_read_only(self, doing: str) -> None:
        if self.read_only:
            raise ClusterError(f"Refused to {doing} in check mode", "This is a bug in gpuops.kueue: please report it.")


def contains(live: Any, wanted: Any) -> bool:
    """Whether everything in `wanted` is in `live`, which may have more keys, such as the server's defaults."""
    if isinstance(wanted, dict) and isinstance(live, dict):
        return all(contains(live.get(key), value) for key, value in wanted.items())
    if isinstance(wanted, list) and isinstance(live, list):
        return len(live) == len(wanted) and all(map(contains, live, wanted))
    return bool(live == wanted) or (live is None and wanted in ({}, []))


def _object_path(resource: Resource, namespace: str, name: str) -> str:
    if resource.namespaced and not namespace:
        raise BadInput(f"{resource.kind}/{name} has no namespace", "Name its namespace.")
    return resource.path(namespace, name)
