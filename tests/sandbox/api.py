"""A small JSON client for tests. It shares no code with the collection's client, so it can judge that one."""

import json
from typing import NamedTuple
from urllib.parse import urlencode

import urllib3

DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
# Kinds whose name is in two groups. The other one is reached as Kind.group.
USUAL_GROUP = {"Kueue": "kueue.openshift.io", "HardwareProfile": "infrastructure.opendatahub.io", "Event": ""}


class ApiError(Exception):
    def __init__(self, status, message):
        super().__init__(f"{status}: {message}")
        self.status = status


class Resource(NamedTuple):
    group: str
    version: str
    kind: str
    plural: str
    namespaced: bool

    @property
    def api_version(self):
        return f"{self.group}/{self.version}".lstrip("/")

    def path(self, namespace=None, name=None, subresource=None):
        scope = f"namespaces/{namespace}" if namespace and self.namespaced else None
        parts = ["/apis" if self.group else "/api", self.api_version, scope, self.plural, name, subresource]
        return "/".join(part for part in parts if part)


class Api:
    """A kind is named as "ClusterQueue" or "Kind.group", and is read in the newest version that is served."""

    def __init__(self, url, authorization=None, resources=None, **tls):
        self.url = url
        self.resources = [] if resources is None else resources
        self._headers = {"Authorization": authorization} if authorization else {}
        self._pool = urllib3.PoolManager(maxsize=16, timeout=120, retries=False, **tls)

    def request(self, method, path, body=None, accept="application/json"):
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {**self._headers, "Content-Type": content_type, "Accept": accept}
        data = None if body is None else json.dumps(body)
        response = self._pool.request(method, self.url + path, body=data, headers=headers)
        reply = json.loads(response.data) if response.data[:1] == b"{" else {"message": response.data.decode()}
        if response.status >= 300:
            raise ApiError(response.status, f"{method} {path}: {reply.get('message')}")
        return reply

    def discover(self):
        self.resources[:] = [
            Resource(
                group["metadata"].get("name", ""),
                version["version"],
                resource["responseKind"]["kind"],
                resource["resource"],
                resource["scope"] == "Namespaced",
            )
            for root in ("/api", "/apis")
            for group in self.request("GET", root, accept=DISCOVERY)["items"]
            for version in group["versions"]
            for resource in version.get("resources", [])
        ]
        return self.resources

    def resource(self, kind, api_version=None):
        name, dot, group = kind.partition(".")
        group = group if dot else USUAL_GROUP.get(name)

        def fits(resource):
            in_group = resource.api_version == api_version if api_version else group in (None, resource.group)
            return resource.kind == name and in_group

        found = next(filter(fits, self.resources), None) or next(filter(fits, self.discover()), None)
        if found is None:
            raise ApiError(404, f"the server has no kind {kind} {api_version or ''}")
        return found

    def get(self, kind, name, namespace=None):
        """The object, or None if it or its kind is absent."""
        try:
            return self.request("GET", self.resource(kind).path(namespace, name))
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def list(self, kind, namespace=None, labels=None):
        resource = self.resource(kind)
        query = "?" + urlencode({"labelSelector": labels}) if labels else ""
        items = self.request("GET", resource.path(namespace) + query)["items"]
        return [{"apiVersion": resource.api_version, "kind": resource.kind, **item} for item in items]

    def watch(self, kind, labels, version, seconds):
        """The events after that resourceVersion, in all namespaces, until the server ends the watch."""
        query = urlencode({"watch": 1, "labelSelector": labels, "resourceVersion": version, "timeoutSeconds": seconds})
        url = f"{self.url}{self.resource(kind).path()}?{query}"
        with self._pool.request("GET", url, headers=self._headers, preload_content=False) as response:
            if response.status >= 300:
                raise ApiError(response.status, f"GET {url}: {response.data.decode()}")
            yield from map(json.loads, response)

    def create(self, obj):
        """Also writes the object's status, where it has one that the server would drop."""
        resource, namespace = self._locate(obj)
        created = self.request("POST", resource.path(namespace), {**obj, "apiVersion": resource.api_version})
        if obj.get("status") and created.get("status") != obj["status"]:
            path = resource.path(namespace, created["metadata"]["name"], "status")
            return self.request("PATCH", path, {"status": obj["status"]})
        return created

    def apply(self, *objects):
        """Creates each object, or replaces it whole but for its finalizers. Returns the last."""
        result = None
        for obj in objects:
            try:
                result = self.create(obj)
            except ApiError as error:
                if error.status != 409:
                    raise
                result = self._replace(obj)
        return result

    def _replace(self, obj):
        resource, namespace = self._locate(obj)
        path = resource.path(namespace, obj["metadata"]["name"])
        while True:
            current = self.request("GET", path)["metadata"]
            metadata = {"finalizers": current.get("finalizers"), **obj["metadata"]}
            metadata["resourceVersion"] = current["resourceVersion"]
            try:
                result = self.request("PUT", path, {**obj, "apiVersion": resource.api_version, "metadata": metadata})
            except ApiError as error:
                if error.status != 409:
                    raise
            else:
                status = obj.get("status")
                return self.request("PATCH", f"{path}/status", {"status": status}) if status else result

    def patch(self, kind, name, patch, namespace=None):
        return self.request("PATCH", self.resource(kind).path(namespace, name), patch)

    def patch_status(self, kind, name, status, namespace=None):
        return self.request("PATCH", self.resource(kind).path(namespace, name, "status"), {"status": status})

    def delete(self, kind, name, namespace=None, grace=None):
        options = {"propagationPolicy": "Background", "gracePeriodSeconds": grace}
        try:
            self.request("DELETE", self.resource(kind).path(namespace, name), options)
        except ApiError as error:
            if error.status != 404:
                raise

    def _locate(self, obj):
        return self.resource(obj["kind"], obj.get("apiVersion")), obj["metadata"].get("namespace")
