"""Carrying out a plan's writes: stage by stage, and only while each object is as the plan saw it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import groupby

from .._api.client import Client
from .._api.discovery import Resource
from .._api.parallel import in_parallel
from .._k8s.change import Change
from .._k8s.errors import Conflict
from .._k8s.kinds import KUEUE_GROUP, Obj, Ref, group_and_kind, ref_of
from .._k8s.wording import listing
from .._kueue.api_versions import to_internal
from .._write.writer import Writer
from .changes import Write
from .waiting import wait_until_active, wait_until_empty

_LIST_ABOVE = 10  # objects of one kind
_PLAN_AGAIN = "Run again, to plan from what is there now."


def apply_plan(writer: Writer, writes: Sequence[Write], verify: Sequence[Ref] = ()) -> None:
    """`writes` are in the order of their stages."""
    client = writer.client
    if client.read_only:
        writer.write([write.planned for write in writes])
        return
    if writes:
        _require_rights(writer, writes, verify)
    live = writer.stored  # which the writer keeps up to date for the later stages
    live |= _read_unchanged(client, writes)
    for _stage, together in groupby(writes, key=lambda write: write.stage):
        stage, written = list(together), {change.ref for change in writer.written}
        wait_until_empty(client, [write.ref for write in stage if write.when_empty and live[write.ref]], writer.timeout)
        in_parallel(partial(_write, writer, written), stage)
    wait_until_active(client, verify, writer.timeout)


def _resource(client: Client, kind: str) -> Resource:
    return client.resource(*group_and_kind(kind))


def _require_rights(writer: Writer, writes: Sequence[Write], verify: Sequence[Ref]) -> None:
    client, rights = writer.client, writer.rights
    for write in writes:
        rights.need(["get"], _resource(client, write.ref.kind), write.ref.namespace, write.ref.name)
    for kind in {each.kind for each in (*(write.ref for write in writes), *verify)}:
        rights.need(["list"], _resource(client, kind))
    if any(write.when_empty for write in writes):
        rights.need(["list"], client.resource(KUEUE_GROUP, "Workload"))
    rights.require([write.planned for write in writes], lambda obj: _resource(client, obj["kind"]))


def _read_unchanged(client: Client, writes: Sequence[Write]) -> dict[Ref, Obj | None]:
    """Each write checks this for itself too. Looking at all beforehand keeps a stale plan from being half done."""
    first = {write.ref: write for write in reversed(writes)}
    live: dict[Ref, Obj | None] = dict.fromkeys(first)
    by_kind: dict[str, list[Ref]] = defaultdict(list)
    for ref in first:
        by_kind[ref.kind].append(ref)

    def read(refs: list[Ref]) -> list[Obj | None] | list[Obj]:
        resource = _resource(client, refs[0].kind)
        if len(refs) <= _LIST_ABOVE:
            return in_parallel(lambda ref: client.get(resource, ref.name, ref.namespace), refs)
        return client.list(resource, trim=lambda obj: obj if ref_of(obj) in first else None)

    live |= {ref_of(obj): obj for objects in in_parallel(read, by_kind.values()) for obj in objects if obj}
    if touched := [f"{ref} ({what})" for ref in sorted(first) if (what := first[ref].obstacle(live[ref]))]:
        raise Conflict(f"Since the plan was made, someone else has touched {listing(touched, 10)}", _PLAN_AGAIN)
    return live


def _write(writer: Writer, written: set[Ref], write: Write) -> None:
    ref, live, resource = write.ref, writer.stored, _resource(writer.client, write.ref.kind)
    if ref in written and (stored := live[ref]):
        # What the server made of an earlier stage's write, with any defaults of its own, is no one's change.
        write = write._replace(seen=to_internal(stored))

    def changes() -> list[Change]:
        if what := write.obstacle(live[ref]):
            raise Conflict(f"During the run, {ref} was {what} by someone else", _PLAN_AGAIN)
        return write.changes_for(live[ref], resource.api_version)

    def afresh() -> list[Change]:
        live[ref] = writer.client.get(resource, ref.name, ref.namespace)
        return changes()

    writer.write(changes(), afresh)
