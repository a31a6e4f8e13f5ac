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
from .._k8s.kinds import KUEUE_GROUP, Obj, Ref, group_and_kind, is_terminating, ref_of
from .._k8s.wording import listing
from .._kueue.api_versions import to_internal
from .._write.writer import Writer
from .changes import Write
from .waiting import wait_until_active, wait_until_empty

_LIST_ABOVE = 10  # objects of one kind
_PLAN_AGAIN = "Run again, to plan from what is there now."
_OUTDATED = (
    "The plan no longer holds, so the rest of it is not carried out. "
    "If another run has put a team back, take its input; otherwise run again."
)


def apply_plan(writer: Writer, writes: Sequence[Write], verify: Sequence[Ref] = ()) -> list[Write]:
    """`writes` are in the order of their stages. Nothing is written after a wait: the rest is returned instead."""
    client = writer.client
    if client.read_only:
        writer.write([write.planned for write in writes])
        return []
    if writes:
        _require_rights(writer, writes, verify)
    live = writer.stored  # which the writer keeps up to date for the later stages
    live |= _read_unchanged(client, writes, "Since the plan was made", _PLAN_AGAIN)
    begun = 0
    for _stage, together in groupby(writes, key=lambda write: write.stage):
        stage, written = list(together), {change.ref for change in writer.written}
        queues = [write.ref for write in stage if write.when_empty and live[write.ref]]
        if queues:
            rest = [_after_own_writes(writer, written, write) for write in writes[begun:]]
            watch = partial(_read_unchanged, client, rest, "While this task waited", _OUTDATED)
            if wait_until_empty(client, queues, writer.timeout, watch):
                return rest
        in_parallel(partial(_write, writer, written), stage)
        begun += len(stage)
        if halfway := [write for write in stage if write.action == "replace" and is_terminating(live[write.ref] or {})]:
            writer.wait_until_gone(live[write.ref] for write in halfway)
            return [*halfway, *writes[begun:]]
    wait_until_active(client, verify, writer.timeout)
    return []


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


def _read_unchanged(client: Client, writes: Sequence[Write], when: str, remedy: str) -> dict[Ref, Obj | None]:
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
        raise Conflict(f"{when}, someone else has touched {listing(touched, 10)}", remedy)
    return live


def _after_own_writes(writer: Writer, written: set[Ref], write: Write) -> Write:
    """What the server made of an earlier stage's write, with any defaults of its own, is no one's change."""
    stored = writer.stored[write.ref] if write.ref in written else None
    return write._replace(seen=to_internal(stored)) if stored else write


def _write(writer: Writer, written: set[Ref], write: Write) -> None:
    ref, live, resource = write.ref, writer.stored, _resource(writer.client, write.ref.kind)
    write = _after_own_writes(writer, written, write)

    def changes() -> list[Change]:
        if what := write.obstacle(live[ref]):
            raise Conflict(f"During the run, {ref} was {what} by someone else", _PLAN_AGAIN)
        return write.changes_for(live[ref], resource.api_version)

    def afresh() -> list[Change]:
        live[ref] = writer.client.get(resource, ref.name, ref.namespace)
        return changes()

    writer.write(changes(), afresh)
