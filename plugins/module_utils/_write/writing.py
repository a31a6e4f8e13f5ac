"""Carrying out a plan's writes: rights first, then stage by stage, and never over someone else's change."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

from .._api.client import Client, pause_after_conflict
from .._api.discovery import Resource
from .._api.parallel import in_parallel
from .._api.waiting import wait_until_gone
from .._k8s.errors import AlreadyExists, ClusterError, Conflict, NotFound
from .._k8s.kinds import KUEUE_GROUP, WRITTEN_KINDS, Obj, Ref, is_terminating, ref_of
from .._k8s.wording import listing
from .._kueue.api_versions import to_internal
from .journal import Journal
from .queue_waits import wait_until_active, wait_until_empty
from .rights import Rights
from .writes import Write

_VERBS = {
    "create": ("get", "create"),
    "update": ("get", "update"),
    "replace": ("get", "delete", "create"),
    "delete": ("get", "delete"),
}
_LIST_ABOVE = 10  # objects of one kind
_ATTEMPTS = 20  # a busy queue's status changes all the time, and each change makes a write start again
_PLAN_AGAIN = "Run again, to plan from what is there now."


class Writer:
    def __init__(self, client: Client, timeout: float) -> None:
        self.journal = Journal()
        self._client = client
        self._timeout = timeout
        self._live: dict[Ref, Obj | None] = {}  # as last read or written
        self._written: set[Ref] = set()

    def run(self, writes: Sequence[Write], verify: Sequence[Ref] = ()) -> None:
        """`writes` are in the order of their stages. In check mode they are only recorded."""
        if self._client.read_only:
            for write in writes:
                self.journal.record(write.action, write.ref)
            return
        try:
            if writes:
                self._require_rights(writes, verify)
                self._require_unchanged(writes)
            for _stage, together in groupby(writes, key=lambda write: write.stage):
                stage = list(together)
                in_use = [write.ref for write in stage if write.when_empty and self._live[write.ref]]
                wait_until_empty(self._client, in_use, self._timeout)
                in_parallel(self._write, stage)
            wait_until_active(self._client, verify, self._timeout)
        except ClusterError as error:
            self.journal.explain(error)
            raise

    def _resource(self, kind: str) -> Resource:
        return self._client.resource(WRITTEN_KINDS[kind].group, kind)

    def _require_rights(self, writes: Sequence[Write], verify: Sequence[Ref]) -> None:
        rights = Rights(self._client)
        for write in writes:
            resource = self._resource(write.ref.kind)
            rights.need(_VERBS[write.action], resource, write.ref.namespace, write.ref.name)
            rights.need(["list"], resource)
            if write.ref.kind == "RoleBinding" and write.action != "delete":
                rights.need_to_grant(write.body(resource.api_version), exists=write.action == "update")
            if write.when_empty:
                rights.need(["list"], self._client.resource(KUEUE_GROUP, "Workload"))
        for kind in {ref.kind for ref in verify}:
            rights.need(["list"], self._resource(kind))
        rights.require()

    def _require_unchanged(self, writes: Sequence[Write]) -> None:
        """Each write checks this for itself too. Looking at all beforehand keeps a stale plan from being half done."""
        first = {write.ref: write for write in reversed(writes)}
        by_kind: dict[str, list[Ref]] = defaultdict(list)
        for ref in first:
            by_kind[ref.kind].append(ref)
        in_parallel(self._read_all, by_kind.values())
        found = [f"{ref} ({what})" for ref in sorted(first) if (what := first[ref].obstacle(self._live[ref]))]
        if found:
            raise Conflict(f"Since the plan was made, someone else has touched {listing(found, 10)}", _PLAN_AGAIN)

    def _read_all(self, refs: list[Ref]) -> None:
        if len(refs) <= _LIST_ABOVE:
            in_parallel(self._read, refs)
            return
        self._live.update(dict.fromkeys(refs))
        wanted = set(refs)
        found = self._client.list(self._resource(refs[0].kind), trim=lambda obj: obj if ref_of(obj) in wanted else None)
        self._live.update({ref_of(obj): obj for obj in found})

    def _read(self, ref: Ref) -> Obj | None:
        self._live[ref] = self._client.get(self._resource(ref.kind), ref.name, ref.namespace)
        return self._live[ref]

    def _write(self, write: Write) -> None:
        live = self._live[write.ref]
        if write.ref in self._written and live:
            # What the server made of an earlier stage's write, with any defaults of its own, is no one's change.
            write = write._replace(seen=to_internal(live))
        lost_reply = False
        try:
            for attempt in range(_ATTEMPTS):
                if what := write.obstacle(live):
                    raise Conflict(f"During the run, {write.ref} was {what} by someone else", _PLAN_AGAIN)
                if write.is_done(live):
                    if lost_reply:
                        self._record(write.action, write.ref)
                    return
                try:
                    self._send(write, live)
                    return
                except (Conflict, NotFound) as error:
                    if live is None and isinstance(error, NotFound):
                        raise  # the namespace
                    lost_reply |= error.uncertain
                pause_after_conflict(attempt)
                live = self._read(write.ref)
            raise Conflict(f"{write.ref} was changed again before each of {_ATTEMPTS} tries", _PLAN_AGAIN)
        except ClusterError as error:
            error.uncertain |= lost_reply
            self.journal.record_failure(write.ref, error)
            raise

    def _send(self, write: Write, live: Obj | None) -> None:
        """Every request here fails with a conflict unless the object is still `live`."""
        api_version = self._resource(write.ref.kind).api_version
        if live is None:
            self._live[write.ref] = self._client.create(write.body(api_version))
            self._record("create", write.ref)
        elif write.action == "delete":
            self._delete(write.ref, live)
        elif write.action == "replace" and (is_terminating(live) or not write.has_content(live)):
            self._replace(write, live, write.successor(api_version, live))
        else:
            self._live[write.ref] = self._client.replace(write.body(api_version, live))
            self._record("update", write.ref)

    def _delete(self, ref: Ref, live: Obj) -> Obj | None:
        exactly = {key: live["metadata"][key] for key in ("uid", "resourceVersion")}
        deleted = self._client.delete(self._resource(ref.kind), ref.name, ref.namespace, **exactly)
        self._live[ref] = None
        return self._record("delete", ref) if deleted else None

    def _replace(self, write: Write, live: Obj, successor: Obj) -> None:
        # The old object stays if the new one would be refused. Validation comes before the clash of names.
        with suppress(AlreadyExists):
            self._client.create(successor, dry_run=True)
        deletion = None if is_terminating(live) else self._delete(write.ref, live)
        wait_until_gone(self._client, [live], self._timeout)
        self._live[write.ref] = self._client.create(successor)
        (deletion or self._record("replace", write.ref))["action"] = "replace"

    def _record(self, action: str, ref: Ref) -> Obj:
        self._written.add(ref)
        return self.journal.record(action, ref)
