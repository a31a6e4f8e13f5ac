"""What a gradual move waits for, as data and in words."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

from ....module_utils._k8s.capacity import is_accelerator
from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import Obj, Ref
from ....module_utils._k8s.quantity import format_amount
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.pauses import Pause
from ..checks.moves import pauses_in_words
from ..world import charged_to, queue_ref
from .shift import Shift

_ONLY_NEW_WORK = "the last step would admit work that has no lasting place, until more of the running work has ended"
_RIVALRY = " Work waits in {}, which it cannot pause. While that work wants this quota, the move may not end."


def waits_of(shift: Shift, pauses: Mapping[Ref, Pause], victims: Collection[str]) -> list[Obj]:
    """For each queue, what it has to give up, and the work that holds that."""
    waits = []
    for name, running in shift.before.running.items():
        ref = queue_ref(name)
        used, final = shift.usage(ref), shift.final.get(ref, {})
        awaited = pauses[ref].awaited if ref in pauses else {}
        keys = sorted((key for key in awaited if used.get(key, 0) > final.get(key, 0)), key=_gpus_first)
        workloads = [one.key for one in running if one.key in victims or not charged_to(one).isdisjoint(keys)]
        above = [
            {"flavor": key[0], "resource": key[1], "amount": format_amount(key[1], used[key] - final.get(key, 0))}
            for key in keys
        ]
        if workloads:
            waits.append({"cluster_queue": name, "above_quota": above, "workloads": workloads})
    return waits


def progress_of(waits: list[Obj]) -> str:
    return "; ".join(map(_wait_in_words, waits[:5])) + ("; and so on" if waits[5:] else "") or _ONLY_NEW_WORK


def notice_of(move: Obj, rivals: Collection[str]) -> Iterator[Finding]:
    paused = pauses_in_words(*(move[f"pauses_{what}"] for what in ("preemption", "borrowing", "admission")))
    if paused or move["waits_for"]:
        waits = f" It waits for work to end: {progress_of(move['waits_for'])}." if move["waits_for"] else ""
        rivalry = _RIVALRY.format(listing(rivals)) if rivals else ""
        yield Finding(
            "gradual-move",
            "warning",
            "pace",
            f"The quota moves gradually.{waits}{paused}{rivalry}",
            "Allow enough time with wait_timeout, or run again until it has ended. Only a run lifts the pauses.",
        ).naming(*(wait["workloads"] for wait in move["waits_for"]))


def _wait_in_words(wait: Obj) -> str:
    amounts = listing(f"{one['amount']} {one['resource']} of {one['flavor']}" for one in wait["above_quota"])
    cause = f"is {amounts} above its quota" if amounts else "has work that would be evicted"
    return f"{wait['cluster_queue']} {cause} ({listing(wait['workloads'])})"


def _gpus_first(key: tuple[str, str]) -> tuple[bool, tuple[str, str]]:
    return not is_accelerator(key[1]), key
