"""The answer in a few sentences."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._k8s.kinds import Obj, dig
from ...module_utils._k8s.wording import counted, listing
from .resources import leading

_MOST_RESOURCES = 3


def summary_of(usage: Obj) -> str:
    sentences = list(_of_period(usage["period"])) if usage["period"] else []
    sentences += ["The forecast found a better split of the quota."] * bool(dig(usage, "suggestion", "better"))
    sentences += _of_now(usage["totals"]) if usage["has_present"] else ()
    return " ".join(sentences)


def _of_now(totals: list[Obj]) -> Iterator[str]:
    if not totals:
        yield "No queue, workload or node has any GPUs."
    for total in leading(totals, "nominal")[:_MOST_RESOURCES]:
        spread = _amounts(total, borrowed="borrowed", over_quota="over quota", idle="idle")
        used = f"Teams now use {total['used']:,} {total['resource']} of a quota of {total['nominal']:,}"
        if total["nominal"] or total["used"]:
            yield f"{used}, with {spread}." if spread else f"{used}."
        else:
            yield f"No queue has quota under the name {total['resource']}."
        if total["waiting"]:
            yield f"Waiting jobs ask for {total['waiting']:,}."
        if lost := _amounts(total, outside_kueue="held outside Kueue", dead="dead", cordoned="cordoned"):
            yield f"The nodes have {total['on_nodes']:,}, with {lost}."
        if total["slices"]:
            yield f"On the nodes, {total['slices']:,} are slices of a GPU, not whole ones."
    if rest := len(totals[_MOST_RESOURCES:]):
        yield f"The tables have {counted(rest, 'more resource')}."


def _amounts(total: Obj, **words: str) -> str:
    return listing(f"{total[key]:,} {word}" for key, word in words.items() if total[key])


def _of_period(period: Obj) -> Iterator[str]:
    if not period["totals"]:
        yield f"The history has no work with GPUs {_when(period)}."
    for total in leading(period["totals"], "gpu_hours")[:_MOST_RESOURCES]:
        hours = f"{total['gpu_hours']:,.{0 if total['gpu_hours'] >= 10 else 1}f}"
        share = "" if total["quota_use"] is None else f", on average {total['quota_use']:.0%} of today's quota"
        when = _when(period)
        yield f"{when[0].upper()}{when[1:]}, teams used {hours} GPU-hours of {total['resource']}{share}."
    if not period["covered"]:
        yield "The history has gaps, so the true figures may be higher."


def _when(period: Obj) -> str:
    first, last = period["first_day"], period["last_day"]
    return "in all" if first is None else f"on {first}" if first == last else f"from {first} to {last}"
