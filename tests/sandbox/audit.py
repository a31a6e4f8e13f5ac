"""What the users under test asked of the API server, from its audit log."""

import json
from typing import NamedTuple

WRITE_VERBS = {"create", "update", "patch", "delete", "deletecollection"}


class Request(NamedTuple):
    verb: str
    resource: str
    namespace: str
    name: str
    code: int
    user: str
    uri: str

    def __str__(self):
        return f"{self.verb} " + "/".join(part for part in (self.resource, self.namespace, self.name) if part)


class Audit:
    """The requests since this object was made, in order. The stand-in's and the test's own are not logged."""

    def __init__(self, log):
        self._log = log
        self._offset = log.stat().st_size if log.exists() else 0

    @property
    def requests(self):
        if not self._log.exists():
            return []
        with self._log.open("rb") as log:
            log.seek(self._offset)
            events = [json.loads(line) for line in log if line.startswith(b'{"kind"') and line.endswith(b"\n")]
        # A request is logged before it is served, so none is missed, and again with its outcome.
        received = {event["auditID"]: event for event in events if event["stage"] == "RequestReceived"}
        received.update((event["auditID"], event) for event in events if event["auditID"] in received)
        return [_request_of(event) for event in received.values()]

    @property
    def writes(self):
        """Every request with a write verb: refused ones, dry runs and access reviews too."""
        return [request for request in self.requests if request.verb in WRITE_VERBS]

    @property
    def changes(self):
        """The writes that went through, as "create localqueues/team-a/local-queue"."""
        return [
            str(write)
            for write in self.writes
            if write.code < 300 and not write.resource.endswith("reviews") and "dryRun=" not in write.uri
        ]


def _request_of(event):
    target = event.get("objectRef", {})
    resource = target.get("resource", "")
    return Request(
        verb=event["verb"],
        resource=resource,
        namespace="" if resource == "namespaces" else target.get("namespace", ""),
        name=target.get("name", ""),
        code=event.get("responseStatus", {}).get("code", 0),
        user=event.get("user", {}).get("username", ""),
        uri=event["requestURI"],
    )
