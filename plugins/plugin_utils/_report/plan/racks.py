"""The picture of a topology: racks, their nodes, and who sits where before and after."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from markupsafe import Markup

from ....module_utils._k8s.quantity import amount_of, format_amount
from ....module_utils._k8s.wording import counted
from ....module_utils._kueue.topology import level_word
from ..outline import Data, left_out
from ..page import fold, joined, legend, note, section, tag

_MOST_DOMAINS = 300  # of one flavor
_MOST_IN_STEP = 48
_LEGEND = {
    "stays": "stays",
    "arrives": "arrives",
    "leaves": "leaves",
    "other": "pods that Kueue did not place",
    "down": "cordoned or not ready",
}


def topology_section(plan: Data) -> Markup:
    cards = (tag("div.card", _flavor(row, _MOST_DOMAINS)) for row in plan.get("topology") or ())
    return section("Topology", cards, aside=legend(_LEGEND.items()))


def step_racks(step: Data) -> Markup:
    return joined(_flavor(row, _MOST_IN_STEP) for row in step.get("topology") or ())


def _flavor(row: Data, most: int) -> Markup:
    domains, levels = row["domains"][:most], [level_word(level) for level in row["levels"]]
    changed: list[Markup] = []
    unchanged: list[Markup] = []
    for path, group in groupby(domains, lambda domain: domain["path"][:-1]):
        members = list(group)
        (changed if _has_changed(members) else unchanged).append(_rack(levels, path, members, row["resource"]))
    rest = len(row["domains"]) - len(domains)
    return tag(
        "div.topology",
        tag("h3", f"Flavor {row['flavor']} ", tag("small", f"{row['resource']} by {', '.join(levels)}")),
        changed and tag("div.racks", changed),
        fold(
            counted(len(unchanged), f"unchanged {levels[-2] if levels[1:] else 'group'}"),
            unchanged and tag("div.racks", unchanged),
        ),
        note(left_out(f"Not drawn: {counted(rest, 'more ' + levels[-1])}") if rest else ""),
        note("The snapshot does not show all that takes room here." if row["estimate"] else "", "warn"),
    )


def _has_changed(domains: Sequence[Data]) -> bool:
    return any(domain["before"] != domain["after"] for domain in domains)


def _rack(levels: list[str], path: list[str], domains: Sequence[Data], resource: str) -> Markup:
    has_changed = _has_changed(domains)
    sides = ("before", "after") if has_changed else ("after",)
    scale = max(amount_of(resource, (one["after"] or one["before"])["allocatable"]) for one in domains)
    title = ", ".join(f"{level} {value}" for level, value in zip(levels, path, strict=False))
    heads = (f"{side if has_changed else 'unchanged'}: {_free(domains, side, resource)} free" for side in sides)
    return tag(
        "div.rack" + ".changed" * has_changed,
        tag("b", title or f"all {levels[-1]}s"),
        (tag("small", head) for head in heads),
        (
            (tag("span", domain["path"][-1]), [_node(domain, side, resource, scale) for side in sides])
            for domain in domains
        ),
    )


def _free(domains: Sequence[Data], side: str, resource: str) -> str:
    def free(state: Data) -> int:
        taken = (state["other_pods"], *state["workloads"].values())
        return max(0, amount_of(resource, state["usable"]) - sum(amount_of(resource, each) for each in taken))

    return format_amount(resource, sum(free(domain[side]) for domain in domains if domain[side]))


def _node(domain: Data, side: str, resource: str, scale: int) -> Markup:
    state = domain[side]
    if state is None:
        return tag("small", "not there" if side == "before" else "gone")
    whole = amount_of(resource, state["allocatable"])
    seats = [(kind, text, label, amount_of(resource, amount)) for kind, text, label, amount in _seats(domain, side)]
    return tag(
        "div.node" + ".down" * (state["usable"] != state["allocatable"]),
        (
            tag(f"i.{kind}", text, style=f"width:{100 * amount / max(whole, amount):.2f}%", title=label)
            for kind, text, label, amount in seats
            if amount
        ),
        style=f"width:{100 * whole / max(scale, whole):.2f}%" if whole else "",
        role="img",
        aria_label="; ".join([f"{state['usable']} of {state['allocatable']} usable", *(seat[2] for seat in seats)]),
    )


def _seats(domain: Data, side: str) -> Iterator[tuple[str, str, str, str]]:
    """The class, the short name, the label and the amount of each. What stays comes first, to keep its place."""
    state, opposite = domain[side], domain["after" if side == "before" else "before"] or {"workloads": {}}
    if state["other_pods"] != "0":
        yield "other", "", f"other pods: {state['other_pods']}", state["other_pods"]
    for key, amount in sorted(state["workloads"].items(), key=lambda seat: seat[0] not in opposite["workloads"]):
        kind = "stays" if key in opposite["workloads"] else "leaves" if side == "before" else "arrives"
        yield kind, key.split("/", 2)[-1], f"{key}: {amount}", amount
