"""A Workload's queue, and its place there."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.capacity import is_accelerator
from ....module_utils._k8s.kinds import Obj, dig, name_of
from ....module_utils._k8s.quantity import amount_of, format_amount
from ....module_utils._k8s.wording import counted, listing
from ....module_utils._kueue.specs import FlavorResource
from ....module_utils._kueue.workload import Workload
from .inquiry import Inquiry

_MOST_AHEAD, _MOST_NAMED = 10, 3


def queue_of(inquiry: Inquiry, workload: Workload) -> Obj:
    local = inquiry.objects.get(workload.local_queue_ref)
    cluster_queue = workload.admission.cluster_queue if workload.admission else dig(local, "spec", "clusterQueue")
    queue = {"local_queue": workload.local_queue, "cluster_queue": cluster_queue, "priority": workload.priority}
    queue |= {"position": None, "of": None, "among": None, "ahead": [], "message": ""}
    # Kueue takes the work of a stopped LocalQueue out of its ClusterQueue.
    if not _is_queued(workload) or dig(local, "spec", "stopPolicy") in ("Hold", "HoldAndDrain"):
        return queue
    if cluster_queue or "LocalQueue" in inquiry.hidden:
        queue |= _place(inquiry, workload, cluster_queue)
    if local and not inquiry.is_modelled:
        queue["status"] = _status(local)
    return queue


def in_queue_order(workload: Workload) -> tuple[int, int, str, str]:
    return -workload.priority, workload.queued_at, workload.uid, workload.key


def amounts_text(amounts: dict[FlavorResource, int]) -> str:
    """GPUs alone, where there are any."""
    held = {key: amount for key, amount in amounts.items() if amount}
    shown = {key: amount for key, amount in held.items() if is_accelerator(key[1])} or held
    return listing((f"{format_amount(name, amount)} {name} ({flavor})" for (flavor, name), amount in shown.items()), 3)


def _is_queued(workload: Workload) -> bool:
    return workload.active and not (workload.admission or workload.backing_off)


def _place(inquiry: Inquiry, workload: Workload, cluster_queue: str | None) -> Obj:
    line = sorted(_rivals(inquiry, workload, cluster_queue), key=in_queue_order)
    places = {one.key: _reported_place(inquiry, one) for one in line}
    reported = places[workload.key]
    ahead = [one.key for one in line[: line.index(workload)]]
    spec = inquiry.world.queue_specs.get(cluster_queue or "")
    if reported is not None and (not inquiry.is_modelled or reported != len(ahead)):
        ahead = [key for key, place in places.items() if place is not None and place < reported]
    position = (len(ahead) if reported is None else reported) + 1
    total = max(len(line), position) if inquiry.is_modelled else None
    is_whole = inquiry.is_modelled or reported is not None
    where = f"ClusterQueue {cluster_queue}" if is_whole else f"LocalQueue {workload.local_queue}"
    message = (
        f"It is number {position:,}{f' of {total:,}' if total else ''} in {where}, with priority {workload.priority}."
    )
    if position > 1:
        named = ahead[:_MOST_NAMED]
        others = position - 1 - len(named)
        rest = [f"{others:,} more" if named else counted(others, "workload")] * bool(others)
        message += f" Ahead of it: {listing([*named, *rest])}."
    if not is_whole:
        message += " Work of other namespaces may be ahead of it too."
    elif spec and spec.usage_based and reported is None:
        message += " Admission fair sharing may change that order."
    elif spec and position > 1 and not spec.strict_fifo:
        message += " A job that fits may pass those ahead of it."
    among = "ClusterQueue" if is_whole else "LocalQueue"
    return {"position": position, "of": total, "among": among, "ahead": ahead[:_MOST_AHEAD], "message": message}


def _rivals(inquiry: Inquiry, workload: Workload, cluster_queue: str | None) -> Iterator[Workload]:
    world = inquiry.world
    for one in filter(_is_queued, world.pending):
        local = world.local_queues.get(one.local_queue_ref)
        is_beside = (one.namespace, one.local_queue) == (workload.namespace, workload.local_queue)
        if is_beside or (
            inquiry.is_modelled and local and local.cluster_queue == cluster_queue and not local.stop_policy
        ):
            yield one


def _reported_place(inquiry: Inquiry, workload: Workload) -> int | None:
    """By Kueue's visibility API, which was asked only about this namespace."""
    obj = inquiry.case.workload_objects.get(workload.key)
    return (
        inquiry.case.evidence["places"].get(name_of(obj)) if obj and workload.namespace == inquiry.namespace else None
    )


def _status(local: Obj) -> str:
    status = local.get("status") or {}
    if "pendingWorkloads" not in status:
        return ""
    reserved = {
        (flavor["name"], one["name"]): amount_of(one["name"], one.get("total") or 0)
        for flavor in status.get("flavorsReservation") or ()
        for one in flavor.get("resources") or ()
    }
    admitted, holds = counted(status.get("admittedWorkloads", 0), "admitted workload"), amounts_text(reserved)
    return f"LocalQueue {name_of(local)} has {admitted} and {status['pendingWorkloads']:,} pending." + (
        f" It holds {holds}." if holds else ""
    )
