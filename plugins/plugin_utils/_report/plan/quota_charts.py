"""The pictures of a plan's quota: bars for each flavor, and the cohort tree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from markupsafe import Markup

from ....module_utils._k8s.quantity import amount_of, format_amount
from ....module_utils._k8s.wording import counted, listing
from ..html import LIMITS
from ..outline import Data, left_out, tally
from ..page import fold, joined, legend, note, pill, section, table, tag, track
from .quota import QUOTA_COLUMNS, RAISED, UNCHANGED, ChosenQuota, chosen_quota, rest_of_quota, weight_of

Pool = tuple[str, str]  # flavor and resource

_MOST_POOLS, _MOST_UNFOLDED_POOLS = 60, 4
_MOST_FOLDED_QUEUES = 100  # of one pool
_MOST_QUEUES = 30  # of one cohort
_MOST_TREES = 60
_MOST_UNFOLDED_IN_FOREST = 12  # cohorts and queues
_MOST_STEP_BARS = 4
_DEEPEST_COHORT = 30
# Against a capacity that is this many times larger than any queue, every bar would be a sliver.
_DWARFED = 6
_LEGEND = {
    "guaranteed": "guaranteed",
    "reach": "can reach by borrowing",
    "used": "used",
    "borrowed": "borrowed",
    "capacity": "capacity",
}


def pools_of(plan: Data) -> dict[Pool, list[Data]]:
    """The quota rows by flavor and resource, with devices such as GPUs first."""
    pools: dict[Pool, list[Data]] = {}
    for row in plan.get("quota") or ():
        pools.setdefault((row["flavor"], row["resource"]), []).append(row)
    return dict(sorted(pools.items(), key=lambda entry: ("/" not in entry[0][1], entry[0])))


def quota_section(plan: Data, pools: dict[Pool, list[Data]]) -> Markup:
    capacities = {(entry["flavor"], entry["resource"]): entry for entry in plan.get("capacity") or ()}
    weights = {pool: min(map(weight_of, rows)) for pool, rows in pools.items()}
    ranked = sorted(pools, key=lambda pool: (max(weights[pool], RAISED), "/" not in pool[1]))
    shown = [pool for pool in ranked if weights[pool] < UNCHANGED][:_MOST_UNFOLDED_POOLS]
    folded, undrawn = ranked[len(shown) : _MOST_POOLS], ranked[_MOST_POOLS:]
    counts = tally("unchanged" if weights[pool] == UNCHANGED else "changed" for pool in ranked[len(shown) :])
    names = listing(f"{resource} of {flavor}" for flavor, resource in undrawn)

    def cards(chosen: list[Pool]) -> Iterator[Markup]:
        return (_pool_card(pool, pools[pool], capacities.get(pool, {})) for pool in chosen)

    return section(
        "Quota",
        cards(shown),
        fold(
            f"{counted(len(ranked) - len(shown), 'more table' if shown else 'table')}: {counts}",
            cards(folded),
            note(left_out(f"Not drawn: {names}") if undrawn else ""),
        ),
        aside=legend(_LEGEND.items()),
    )


def step_usage(step: Data, pools: dict[Pool, list[Data]], queues: set[str]) -> Markup:
    """What the queues of a what-if use of its scarcest resource, after this step."""
    statuses = step.get("cluster_queues") or {}
    for (flavor, resource), rows in pools.items():
        involved = [row for row in rows if row["after"] and row["cluster_queue"] in queues & statuses.keys()]
        states = {
            row["cluster_queue"]: row["after"] | _use_of(statuses[row["cluster_queue"]], flavor, resource)
            for row in involved[:_MOST_STEP_BARS]
        }
        if any(state["used"] != "0" for state in states.values()):
            scale = max(_extent(resource, state) for state in states.values())
            return tag(
                "div.usage",
                tag("small", f"{resource} of {flavor}, after this step"),
                (
                    (tag("div", tag("span", queue), tag("small", _use_text(state))), _bar(resource, state, scale))
                    for queue, state in states.items()
                ),
            )
    return Markup()


def cohort_section(plan: Data) -> Markup:
    queues: dict[str | None, dict[str, list[Data]]] = {}
    for row in plan.get("quota") or ():
        queues.setdefault(row.get("cohort"), {}).setdefault(row["cluster_queue"], []).append(row)
    parents = {cohort["name"]: cohort.get("parent") for cohort in plan.get("cohorts") or ()}
    children: dict[str | None, list[str]] = {}
    for name in sorted({*parents, *filter(None, queues), *filter(None, parents.values())}):
        children.setdefault(parents.get(name), []).append(name)
    drawn: set[str] = set()

    def branch(name: str, depth: int) -> Markup:
        drawn.add(name)
        below = [child for child in children.get(name, ()) if child not in drawn and depth < _DEEPEST_COHORT]
        leaves = _leaves(queues.get(name, {}))
        return joined(pill("info", name), tag("ul", [tag("li", branch(child, depth + 1)) for child in below], leaves))

    # Cohorts in a cycle have no root, and are drawn from any one of them.
    trees = [branch(name, 0) for name in (*children.get(None, ()), *parents) if name not in drawn]
    if trees and None in queues:
        trees.insert(
            min(len(trees), _MOST_TREES - 1), joined(pill("quiet", "no cohort"), tag("ul", _leaves(queues[None])))
        )
    forest = joined(
        bool(trees) and tag("div.forest", (tag("div.card.tree", tree) for tree in trees[:_MOST_TREES])),
        note(left_out(counted(len(trees) - _MOST_TREES, "more tree")) if len(trees) > _MOST_TREES else ""),
    )
    is_small = len(drawn) + sum(map(len, queues.values())) <= _MOST_UNFOLDED_IN_FOREST
    return section("Cohorts", forest if is_small else fold(f"The queues of {counted(len(drawn), 'cohort')}", forest))


def _leaves(queues: dict[str, list[Data]]) -> Iterator[Markup]:
    for name, rows in list(queues.items())[:_MOST_QUEUES]:
        remaining = [row for row in rows if row["after"]]
        telling = [row for row in remaining if "/" in row["resource"]] or remaining
        quota = listing([f"{row['after']['nominal']} {row['resource']}" for row in telling], 2)
        yield tag("li", tag("b", name), tag("small", quota or "removed"))
    if len(queues) > _MOST_QUEUES:
        yield tag("li", tag("small", counted(len(queues) - _MOST_QUEUES, "more queue")))


def _pool_card(pool: Pool, rows: Sequence[Data], capacity: Data) -> Markup:
    flavor, resource = pool
    chosen = chosen_quota(rows, LIMITS.quota_rows)
    if all(weight_of(row) == UNCHANGED for row in rows):  # the whole card is folded
        chosen = ChosenQuota(chosen.rest[: LIMITS.quota_rows], chosen.rest[LIMITS.quota_rows :])
    folded, beyond = chosen.rest[:_MOST_FOLDED_QUEUES], chosen._replace(rest=chosen.rest[_MOST_FOLDED_QUEUES:])
    usable = None if _usable(capacity) is None else amount_of(resource, _usable(capacity))
    total = {side: _total(resource, [row[side] for row in rows if row[side]]) for side in ("before", "after")}
    states = [row[side] for row in (*chosen.shown, *folded) for side in ("before", "after") if row[side]]
    widest = max(_extent(resource, state) for state in states)
    full = max(widest, usable or 0, *(_extent(resource, state) for state in total.values() if state))
    # In a large cohort each queue can reach far more than it has.
    held = max(_extent(resource, state | {"reach": ""}) for state in states)
    scale = 2 * held if widest > _DWARFED * held > 0 else widest if full > _DWARFED * widest > 0 else full
    lines, more = (
        [_line(resource, joined(tag("b", row["cluster_queue"]), _team(row)), row, scale, usable) for row in part]
        for part in (chosen.shown, folded)
    )
    if len(rows) > 1:
        lines.append(_line(resource, "All queues", total, full, usable))
    header = ["Queue", "", *QUOTA_COLUMNS.values()]
    return tag(
        "div.card.quota",
        tag(
            "div.heading", tag("h3", resource, " ", tag("small", f"of flavor {flavor}")), _capacity(resource, capacity)
        ),
        table(header, lines, 2),
        note(f"Single queues are drawn to a larger scale, up to {format_amount(resource, scale)}." * (scale < full)),
        fold(rest_of_quota(chosen), bool(more) and table(header, more, 2), note(left_out(rest_of_quota(beyond)))),
    )


def _team(row: Data) -> Markup | None:
    """A queue is mostly named after its team, and then that need not be said."""
    return tag("small", row["team"]) if row.get("team") and row["team"] not in row["cluster_queue"] else None


def _usable(capacity: Data) -> Any:
    """A plan of release 1.0 has only what is allocatable."""
    return capacity.get("usable", capacity.get("allocatable"))


def _capacity(resource: str, capacity: Data) -> Markup:
    usable = _usable(capacity)
    if usable is None:
        return tag("small", "capacity not known")
    excess = amount_of(resource, capacity["nominal"]) - amount_of(resource, usable)
    nodes = f" on {counted(capacity['nodes'], 'node')}" if capacity.get("nodes") is not None else ""
    return tag(
        "small",
        excess > 0 and (pill("warn", f"{format_amount(resource, excess)} above capacity"), " "),
        f"quota {capacity['nominal']}, capacity {capacity['allocatable']}{nodes}",
        usable != capacity["allocatable"] and f", of which {usable} usable",
    )


def _line(resource: str, title: object, row: Data, scale: int, capacity: int | None) -> list[object]:
    before, after = row["before"], row["after"]
    now = _bar(resource, after, scale, capacity) if after else tag("small", "removed")
    if before in (None, after):
        label = tag("small", "" if before else "new")
        return [title, tag("div.sides", label, now), *(after[column] for column in QUOTA_COLUMNS)]
    was = tag("div.was", _bar(resource, before, scale, capacity))
    cells = ((before[column], after[column] if after else "") for column in QUOTA_COLUMNS)
    return [
        title,
        tag("div.sides", tag("small", "before"), was, tag("small", "after"), now),
        *(old if old == new else (tag("del", old), tag("ins", new or "gone")) for old, new in cells),
    ]


def _bar(resource: str, state: Data, scale: int, capacity: int | None = None) -> Markup:
    guaranteed, potential, used, borrowed = (
        amount_of(resource, state[key] or 0) for key in ("guaranteed", "reach", "used", "borrowed")
    )
    label = ", ".join(f"{title.lower()} {state[key]}" for key, title in QUOTA_COLUMNS.items() if state[key])
    segments = [
        ("reach", guaranteed, potential),
        ("guaranteed", 0, guaranteed),
        ("used", 0, used - borrowed),
        ("borrowed", used - borrowed, used),
    ]
    return track(label, scale, segments, capacity)


def _total(resource: str, states: Sequence[Data]) -> Data | None:
    """`reach` is left empty: queues may borrow the same quota, so a sum would mean nothing."""
    if not states:
        return None
    sums = {key: sum(amount_of(resource, state[key]) for state in states) for key in QUOTA_COLUMNS}
    return {key: format_amount(resource, amount) for key, amount in sums.items()} | {"reach": ""}


def _extent(resource: str, state: Data) -> int:
    return max(amount_of(resource, state[key] or 0) for key in ("guaranteed", "reach", "used"))


def _use_of(status: Data, flavor: str, resource: str) -> Data:
    used, borrowed = ((status.get(key) or {}).get(flavor, {}).get(resource, "0") for key in ("usage", "borrowed"))
    return {"used": used, "borrowed": borrowed}


def _use_text(state: Data) -> str:
    return f"uses {state['used']}" + (f", borrows {state['borrowed']} of them" if state["borrowed"] != "0" else "")
