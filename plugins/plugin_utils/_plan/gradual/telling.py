"""What a gradual move waits for, as data and in words."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from itertools import accumulate

from ....module_utils._k8s.capacity import is_accelerator
from ....module_utils._k8s.finding import MOST_LISTED, Finding
from ....module_utils._k8s.kinds import Obj, Ref
from ....module_utils._k8s.quantity import format_amount
from ....module_utils._k8s.wording import counted, listing, option_text
from ....module_utils._kueue.pauses import Pause
from ....module_utils._kueue.specs import FlavorResource
from ....module_utils._kueue.workload import Workload
from ..checks.moves import pauses_in_words
from ..world import charged_to, queue_ref, usage_of
from .shift import Shift

_MOST_QUEUES_TOLD = 3
_ONLY_NEW_WORK = "the last step would admit work that has no lasting place, until more of the running work has ended"
_RIVALRY = " Work waits in {}, which it cannot pause. While that work wants this quota, the move may not end."


def waits_of(
    shift: Shift, pauses: Mapping[Ref, Pause], victims: Collection[str], in_the_way: Collection[str]
) -> list[Obj]:
    """For each queue, what it has to give up, and the work that holds that. `in_the_way` stops the next step."""
    waits = []
    for name, running in shift.before.running.items():
        ref = queue_ref(name)
        used, final = shift.usage(ref), shift.final.get(ref, {})
        awaited = pauses[ref].awaited if ref in pauses else {}
        keys = sorted((key for key in awaited if used.get(key, 0) > final.get(key, 0)), key=_gpus_first)
        unchecked = [
            one.key for one in running if one.key in in_the_way and one.admission and not one.admission.checks_passed
        ]
        workloads = [one.key for one in running if one.key in victims or not charged_to(one).isdisjoint(keys)]
        above = [
            {"flavor": key[0], "resource": key[1], "amount": format_amount(key[1], used[key] - final.get(key, 0))}
            for key in keys
        ]
        if workloads:
            wait = {"cluster_queue": name, "above_quota": above, "workloads": workloads, "awaiting_checks": unchecked}
            holders = [one for one in running if not charged_to(one).isdisjoint(keys)]
            excess = {key: used[key] - final.get(key, 0) for key in keys}
            is_counted = len(holders) == len(workloads) and not unchecked
            waits.append(wait | {"must_end": _must_end(holders, excess) if is_counted else None})
    return waits


def progress_of(waits: list[Obj]) -> str:
    return "; ".join(filter(None, (_checks_in_words(waits), _work_in_words(waits)))) or _ONLY_NEW_WORK


def notice_of(move: Obj, rivals: Collection[str]) -> Iterator[Finding]:
    paused = pauses_in_words(*(move[f"pauses_{what}"] for what in ("preemption", "borrowing", "admission")))
    if paused or move["waits_for"]:
        checks, work = _checks_in_words(move["waits_for"]), _work_in_words(move["waits_for"])
        waits = f" It cannot go on while {checks}." * bool(checks) + f" It waits for work to end: {work}." * bool(work)
        rivalry = _RIVALRY.format(listing(rivals)) if rivals else ""
        ending = ending_of(move["waits_for"])
        named = [key for wait in ending for key in wait["workloads"][:MOST_LISTED] if len(ending) <= _MOST_QUEUES_TOLD]
        yield Finding(
            "gradual-move",
            "warning",
            "pace",
            f"The quota moves gradually.{waits}{paused}{rivalry}",
            f"Allow enough time with {option_text('wait_timeout')}, or run again until it has ended. Only a run "
            "lifts the pauses.",
            workloads=tuple(key for wait in move["waits_for"] for key in wait["workloads"]),
            named_workloads=tuple(dict.fromkeys([*unchecked_of(move["waits_for"])[:MOST_LISTED], *named])),
        )


def unchecked_of(waits: list[Obj]) -> list[str]:
    return [key for wait in waits for key in wait.get("awaiting_checks", ())]


def ending_of(waits: list[Obj]) -> list[Obj]:
    """Work that only awaits its admission checks need not end."""
    return [wait for wait in waits if wait["above_quota"] or wait["workloads"] != wait.get("awaiting_checks")]


def _checks_in_words(waits: list[Obj]) -> str:
    keys = unchecked_of(waits)
    return f"the admission checks of {listing(keys)} have not passed" if keys else ""


def _work_in_words(waits: list[Obj]) -> str:
    ending = ending_of(waits)
    told, rest = ending[:_MOST_QUEUES_TOLD], ending[_MOST_QUEUES_TOLD:]
    parts = [_wait_in_words(wait) + _holders_in_words(wait) * (not rest) for wait in told]
    return "; ".join(parts) + f"; and so on in {counted(len(rest), 'more queue')}" * bool(rest)


def _wait_in_words(wait: Obj) -> str:
    amounts = listing(f"{one['amount']} {one['resource']} of {one['flavor']}" for one in wait["above_quota"])
    cause = f"is {amounts} above its quota" if amounts else "has work that would be evicted"
    return f"{wait['cluster_queue']} {cause}"


def _holders_in_words(wait: Obj) -> str:
    names = listing(wait["workloads"])
    enough = wait.get("must_end")
    if not enough:
        return f" ({names})"
    if enough[0] == len(wait["workloads"]):
        return f" ({names} must end)"
    fewest, most = enough
    return f" ({f'any {most}' if fewest == most else f'{fewest} to {most}'} of {names} must end)"


def _must_end(holders: list[Workload], excess: Mapping[FlavorResource, int]) -> list[int]:
    """How many must end at least, and how many are enough whichever they are."""
    usages = [usage_of([one]) for one in holders]

    def count(key: FlavorResource, largest_first: bool) -> int:
        freed = accumulate(sorted((usage.get(key, 0) for usage in usages), reverse=largest_first))
        return min(1 + sum(amount < excess[key] for amount in freed), len(holders))

    return [max(count(key, True) for key in excess), max(count(key, False) for key in excess)]


def _gpus_first(key: tuple[str, str]) -> tuple[bool, tuple[str, str]]:
    return not is_accelerator(key[1]), key
