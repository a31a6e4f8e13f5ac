"""Waiting for Kueue: until queues are Active, and until they are empty."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from .._api.client import Client
from .._api.waiting import had_to_wait, wait_until
from .._k8s.errors import BadInput, TimedOut
from .._k8s.kinds import KUEUE_GROUP, WRITTEN_KINDS, Obj, Ref, condition_of, dig, group_and_kind, is_terminating, ref_of
from .._k8s.readiness import NotYet
from .._k8s.wording import listing, option_text
from .._kueue.specs import stop_policy_of
from .._kueue.workload_objects import is_finished, key_of

_QUEUES = ("ClusterQueue", "LocalQueue")
_UNSEEN = "Kueue has not yet seen its latest change"
_IS_KUEUE_UP = "Check that Kueue's controller is running."
_STILL_THERE = (
    "No such queue was deleted, and one that is held stays held. "
    f"Run again once the work has finished, allow more time with {option_text('wait_timeout')}, or drain the "
    "queue."
)


def parse_ref(text: str) -> Ref:
    kind, *rest = text.split("/")
    if kind not in WRITTEN_KINDS or len(rest) != 1 + WRITTEN_KINDS[kind].namespaced or not all(rest):
        raise BadInput(f"verify cannot use {text!r}", "Write ClusterQueue/name or LocalQueue/namespace/name.")
    return Ref(kind, "".join(rest[:-1]), rest[-1])


def wait_until_active(client: Client, refs: Sequence[Ref], timeout: float) -> None:
    """Kinds go in their order of creation, so that a timeout names the cause and not its effects."""
    deadline = time.monotonic() + timeout
    for kind in WRITTEN_KINDS:
        if of_kind := [ref for ref in refs if ref.kind == kind]:
            probe = partial(_all_are, _why_inactive, client, of_kind)
            wait_until(f"each {kind} to become Active", probe, timeout, deadline=deadline)


def wait_until_empty(client: Client, queues: Sequence[Ref], timeout: float, meanwhile: Callable[[], object]) -> bool:
    """Until no Workload holds quota through these queues. Returns whether that took a wait.

    `meanwhile` is called after each look in vain, and raises if there is no point in waiting any more.
    """
    deadline, waited = time.monotonic() + timeout, False

    def wait(what: str, probe: Callable[[], NotYet | None], remedy: str = "") -> bool:
        def look() -> NotYet | None:
            if delay := probe():
                meanwhile()
            return delay

        return had_to_wait(what, look, timeout, remedy, deadline)

    # Until Kueue has seen a hold, it may admit more just after the queue was found empty.
    for kind in _QUEUES:
        if of_kind := [ref for ref in queues if ref.kind == kind]:
            waited |= wait(f"each {kind} to be held", partial(_all_are, _why_not_held, client, of_kind))
    if queues:
        reserving, what = _ReservingWorkloads(client, queues), f"{listing(queues, 10)} to become empty"
        try:
            waited |= wait(what, reserving.quick_look)
        except TimedOut:
            wait(what, reserving.full_look, _STILL_THERE)
            waited = True
    return waited


def _all_are(why_not: Callable[[Obj | None], str], client: Client, refs: list[Ref]) -> NotYet | None:
    kind = refs[0].kind
    judged: list[Any] = client.list(
        client.resource(*group_and_kind(kind)), trim=lambda obj: (ref_of(obj), why_not(obj))
    )
    reasons = dict(judged)
    gaps = {ref: why for ref in refs if (why := reasons.get(ref, why_not(None)))}
    if not gaps:
        return None
    remedy = _IS_KUEUE_UP if _UNSEEN in gaps.values() else "Mend what Kueue names, and run again."
    return NotYet(listing((f"{ref} ({why})" for ref, why in gaps.items()), 10), remedy)


def _why_inactive(obj: Obj | None) -> str:
    if obj is None:
        return "it does not exist"
    if is_terminating(obj):
        return "it is being deleted"
    active = condition_of(obj, "Active")
    if obj["kind"] in _QUEUES:
        if active is None or not _is_current(active, obj):
            return _UNSEEN
    elif obj["kind"] != "AdmissionCheck":
        return ""
    if active is None:
        return "its controller has not reported on it"
    if active["status"] == "True" or stop_policy_of(obj):
        return ""
    return f"{active.get('reason')}: {str(active.get('message'))[:500]}"


def _why_not_held(queue: Obj | None) -> str:
    active = condition_of(queue, "Active") if queue and stop_policy_of(queue) else None
    return _UNSEEN if queue and active and not _is_current(active, queue) else ""


def _is_current(condition: Obj, obj: Obj) -> bool:
    return bool(condition.get("observedGeneration") == obj["metadata"].get("generation"))


class _ReservingWorkloads:
    """The Workloads that hold quota through some queues."""

    def __init__(self, client: Client, queues: Sequence[Ref]) -> None:
        self._client = client
        self._workloads = client.resource(KUEUE_GROUP, "Workload")
        self._queues = set(queues)
        self._found: list[Obj] = []

    def full_look(self) -> NotYet | None:
        self._found = self._client.list(self._workloads, trim=self._if_reserving)
        keys = [workload["key"] for workload in self._found]
        return NotYet(f"{len(keys)} still running: {listing(keys, 10)}") if keys else None

    def quick_look(self) -> NotYet | None:
        """Listing every Workload of a large cluster is costly, and needless while a known one is running."""
        for known in self._found[-1:]:
            if self._client.list(
                self._workloads, known["namespace"], fields=f"metadata.name={known['name']}", trim=self._if_reserving
            ):
                return NotYet(f"{known['key']} is still running")
        return self.full_look()

    def _if_reserving(self, workload: Obj) -> Obj | None:
        cluster_queue, ref = dig(workload, "status", "admission", "clusterQueue"), ref_of(workload)
        if not cluster_queue or is_finished(workload):
            return None
        local_queue = Ref("LocalQueue", ref.namespace, dig(workload, "spec", "queueName"))
        if self._queues.isdisjoint((Ref("ClusterQueue", "", cluster_queue), local_queue)):
            return None
        return {"namespace": ref.namespace, "name": ref.name, "key": key_of(workload)}
