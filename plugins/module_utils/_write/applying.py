"""Making objects of any kind present or absent, in an order that works. Other modules call the two functions here."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

from .._api.client import Client, compact_json
from .._api.discovery import Resource
from .._api.parallel import in_parallel
from .._api.waiting import wait_until, wait_until_gone
from .._k8s.errors import BadInput, ClusterError, Conflict
from .._k8s.kinds import Obj, Ref, dig, group_of, is_terminating
from .._k8s.readiness import CRD, NotYet, why_unready
from .._k8s.wording import listing
from .drift import counterpart, for_diff, to_apply
from .journal import Journal
from .rights import Rights

# Webhooks come after their servers, and custom resources, which may need both, come last.
_TIERS = (
    ("CustomResourceDefinition", "Namespace"),
    (),  # every other kind of Kubernetes' own
    ("RoleBinding", "ClusterRoleBinding"),
    ("Deployment", "DaemonSet", "StatefulSet", "Job", "CronJob", "Pod"),
    ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "APIService"),
)
_CUSTOM = len(_TIERS)
_LARGEST_DIFF = 400_000  # bytes; AAP drops a result above 700,000


@dataclass
class _Item:
    definition: Obj
    resource: Resource | None  # None while its kind is not served
    ref: Ref
    tier: int
    live: Obj | None = None


def ensure_present(
    client: Client, definitions: Iterable[Obj], wait: bool = True, timeout: float = 300, diff: bool = False
) -> dict[str, Any]:
    """Apply what differs, server-side. Returns a task's result: changed, changes and, if asked for, diff.

    With a read-only client nothing is written or waited for, and kinds and namespaces may still be missing.
    """
    items = _read(client, definitions)
    sides: dict[int, tuple[Obj | None, Obj]] = {}
    for item in items:
        wanted = to_apply(item.definition, item.live)
        before = item.live and counterpart(item.live, wanted)
        if item.live and is_terminating(item.live):
            raise Conflict(f"{item.ref} is being deleted", "Run again once it is gone. Nothing was written.")
        if before != wanted:
            sides[id(item)] = (before, wanted)
    stale = [item for item in items if id(item) in sides]

    def apply(journal: Journal, item: _Item) -> None:
        old, item.live = item.live, client.apply(sides[id(item)][1])
        if old is None or old["metadata"]["resourceVersion"] != item.live["metadata"]["resourceVersion"]:
            journal.record("update" if old else "create", item.ref)

    def write(journal: Journal) -> None:
        rights = Rights(client)
        for item in stale:
            verbs = ["patch"] if item.live else ["patch", "create"]
            rights.need(verbs, _future_resource(client, item, items), item.ref.namespace, item.ref.name)
        rights.require()
        waits = _Waits(client, timeout)
        for tier in range(_CUSTOM + 1):
            if tier == _CUSTOM and wait:
                waits.until_ready(items)
            batch = [item for item in stale if item.tier == tier]
            waits.until_served(batch)
            _write_all(journal, apply, batch)
            if tier == 0:
                waits.until_ready([item for item in items if item.tier == 0])
                waits.until_served_by(batch)

    planned = [("update" if item.live else "create", item.ref) for item in stale]
    result = _carry_out(client, planned, write)
    return result | ({"diff": _diff((item.ref, *sides[id(item)]) for item in stale)} if diff else {})


def ensure_absent(
    client: Client, definitions: Iterable[Obj], wait: bool = True, timeout: float = 300, diff: bool = False
) -> dict[str, Any]:
    """Delete in the reverse order of creation. No finalizer is removed. Returns the same as ensure_present."""
    found = [item for item in reversed(_read(client, definitions, any_version=True)) if item.live]
    doomed = [item for item in found if not is_terminating(item.live or {})]

    def delete(journal: Journal, item: _Item) -> None:
        if not item.resource or not item.live or is_terminating(item.live):
            return
        if client.delete(item.resource, item.ref.name, item.ref.namespace, uid=item.live["metadata"]["uid"]):
            journal.record("delete", item.ref)

    def write(journal: Journal) -> None:
        rights = Rights(client)
        for item in doomed:
            rights.need(["delete"], client.resource_of(item.live or {}), item.ref.namespace, item.ref.name)
        rights.require()
        for _tier, together in groupby(found, key=lambda item: item.tier):
            batch = list(together)
            _write_all(journal, delete, batch)
            if wait:
                wait_until_gone(client, [item.live for item in batch if item.live], timeout)
        client.rediscover()

    result = _carry_out(client, [("delete", item.ref) for item in doomed], write)
    return result | ({"diff": _diff((item.ref, item.live, None) for item in doomed)} if diff else {})


def _carry_out(client: Client, planned: list[tuple[str, Ref]], write: Callable[[Journal], None]) -> dict[str, Any]:
    journal = Journal()
    try:
        if client.read_only:
            for action, ref in planned:
                journal.record(action, ref)
        else:
            write(journal)
    except ClusterError as error:
        journal.explain(error)
        error.result |= {"changed": bool(journal.entries), "changes": journal.entries}
        raise
    return {"changed": bool(journal.entries), "changes": journal.entries}


def _write_all(journal: Journal, write: Callable[[Journal, _Item], None], items: list[_Item]) -> None:
    def write_one(item: _Item) -> None:
        try:
            write(journal, item)
        except ClusterError as error:
            journal.record_failure(item.ref, error)
            raise

    in_parallel(write_one, items)


def _read(client: Client, definitions: Iterable[Obj], any_version: bool = False) -> list[_Item]:
    """The definitions in their order of creation, each with what the cluster has."""
    definitions = list(definitions)
    items = []
    for definition in definitions:
        group, kind, metadata = group_of(definition), definition["kind"], definition["metadata"]
        resource = client.find(group, kind, definition["apiVersion"].rpartition("/")[2])
        known = resource or client.find(group, kind)
        namespace, scoped = metadata.get("namespace") or "", known or _defined_by(definitions, definition)
        if scoped and scoped.namespaced and not namespace:
            raise BadInput(f"{kind}/{metadata['name']} has no namespace", "Set metadata.namespace.")
        if scoped and not scoped.namespaced:
            namespace, definition = "", definition | {"metadata": metadata | {"namespace": None}}
        ref = Ref(kind, namespace, metadata["name"])
        items.append(_Item(definition, known if any_version else resource, ref, _tier_of(group, kind)))
    uses = Counter((group_of(item.definition), item.ref) for item in items)
    if twice := [ref for (_group, ref), count in uses.items() if count > 1]:
        raise BadInput(f"These are defined more than once: {listing(twice, 10)}", "Keep one definition of each.")

    def read(item: _Item) -> None:
        item.live = client.get(item.resource, item.ref.name, item.ref.namespace) if item.resource else None

    in_parallel(read, items)
    return sorted(items, key=lambda item: item.tier)


def _tier_of(group: str, kind: str) -> int:
    if "." in group and not group.endswith(".k8s.io"):
        return _CUSTOM
    return next((tier for tier, kinds in enumerate(_TIERS) if kind in kinds), 1)


def _resources_of(crd: Obj) -> list[Resource]:
    if (group_of(crd), crd["kind"]) != CRD:
        return []
    group, kind, plural = (str(dig(crd, "spec", *path)) for path in (["group"], ["names", "kind"], ["names", "plural"]))
    return [
        Resource(group, str(dig(version, "name")), kind, plural, dig(crd, "spec", "scope") == "Namespaced")
        for version in dig(crd, "spec", "versions") or ()
        if dig(version, "served")
    ]


def _defined_by(definitions: Iterable[Obj], obj: Obj) -> Resource | None:
    defined = (resource for definition in definitions for resource in _resources_of(definition))
    return next((each for each in defined if (each.api_version, each.kind) == (obj["apiVersion"], obj["kind"])), None)


def _future_resource(client: Client, item: _Item, items: list[_Item]) -> Resource:
    """Raises NotInstalled for a kind that neither the cluster nor the definitions provide."""
    coming = item.resource or _defined_by((each.definition for each in items), item.definition)
    return coming or client.resource_of(item.definition)


class _Waits:
    """The waits of one run, which share its timeout."""

    def __init__(self, client: Client, timeout: float) -> None:
        self._client = client
        self._wait = partial(wait_until, timeout=timeout, deadline=time.monotonic() + timeout)

    def until_ready(self, items: list[_Item]) -> None:
        waiting = [item for item in items if item.live and why_unready(item.live)]

        def probe() -> NotYet | None:
            reasons = in_parallel(self._why_unready, waiting)
            gaps = [(item, why) for item, why in zip(waiting, reasons, strict=True) if why]
            waiting[:] = [item for item, _why in gaps]
            return NotYet(listing((f"{item.ref} ({why})" for item, why in gaps), 10)) if gaps else None

        self._wait("the objects to become ready", probe, remedy="Look at their events, or raise wait_timeout.")

    def until_served(self, items: list[_Item]) -> None:
        self._until_discovered([item.definition for item in items if item.resource is None])

    def until_served_by(self, crds: list[_Item]) -> None:
        """Discovery lags behind a CRD, and the next task must find its kind."""
        resources = [resource for item in crds for resource in _resources_of(item.definition)]
        self._until_discovered([{"apiVersion": each.api_version, "kind": each.kind} for each in resources])

    def _until_discovered(self, objects: list[Obj]) -> None:
        def probe() -> NotYet | None:
            self._client.rediscover()
            for obj in objects:
                if not self._client.find(group_of(obj), obj["kind"], obj["apiVersion"].rpartition("/")[2]):
                    return NotYet(f"{obj['kind']} is not in {obj['apiVersion']}")
            return None

        if objects:
            self._wait("the new kinds to be served", probe)

    def _why_unready(self, item: _Item) -> str:
        live = self._client.get(self._client.resource_of(item.definition), item.ref.name, item.ref.namespace)
        return why_unready(live) if live else "it has been deleted"


def _diff(changes: Iterable[tuple[Ref, Obj | None, Obj | None]]) -> list[Obj]:
    entries, room = [], _LARGEST_DIFF
    for ref, old, new in changes:
        before, after = for_diff(old, new)
        size = len(compact_json([before, after]))
        entry: Obj = {"before_header": str(ref), "after_header": str(ref), "before": before or "", "after": after or ""}
        entries.append(entry if size <= room else {"prepared": f"{ref}: too large to show\n"})
        room -= size if size <= room else 0
    return entries
