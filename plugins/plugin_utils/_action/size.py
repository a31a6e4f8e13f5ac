"""Keeping a task's result small: AAP drops one of more than 700,000 bytes."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ...module_utils._k8s.kinds import Obj
from .._forecast.comparison import most_affected

MOST_BYTES = 650_000  # leaves room for what Ansible adds
MOST_IN_DIFF = 60_000  # characters


def _first(items: list[Any] | Obj, most: int) -> list[Any] | Obj:
    return dict(list(items.items())[:most]) if isinstance(items, dict) else items[:most]


class Cut(NamedTuple):
    """Shortens the list or mapping under `key` in each of the holders."""

    part: str  # its name in `truncated`
    holders: list[Obj]
    key: str
    most: int
    choose: Callable[[Any, int], list[Any] | Obj] = _first


def fitted(data: Obj, cuts: Callable[[Obj], Iterator[Cut]], most_bytes: int) -> Obj:
    """The data, less as little detail as need be. `truncated` counts what was left out, by part.

    `cuts` goes from what is missed least to what is missed most.
    """
    text = json.dumps(data)
    if len(text) <= most_bytes:
        return data
    truncated: dict[str, int] = {}
    small: Obj = json.loads(text) | {"truncated": truncated}
    for part, holders, key, most, choose in cuts(small):
        left_out = 0
        for holder in holders:
            if items := holder.get(key):
                holder[key] = choose(items, most)
                left_out += len(items) - len(holder[key])
        if left_out:
            truncated[part] = truncated.get(part, 0) + left_out
            if len(json.dumps(small)) <= most_bytes:
                break
    return small


def room_beside(result: Obj) -> int:
    return MOST_BYTES - len(json.dumps(result))


def plan_cuts(plan: Obj) -> Iterator[Cut]:
    """Findings are sorted worst first."""
    outcomes = [plan["impact"], *(step for scenario in plan["what_if"] for step in scenario["steps"])]
    creations = [change for change in plan["changes"] if change["action"] == "create"]
    findings = [*plan["findings"], *(finding for outcome in outcomes for finding in outcome["findings"])]
    topologies = [row for holder in (plan, *outcomes) for row in holder.get("topology", ())]
    yield Cut("topology.domains", topologies, "domains", 100)
    move = plan.get("move") or {}
    yield Cut("move.steps.changes", move.get("steps", []), "changes", 20)
    yield Cut("move.waits_for.workloads", move.get("waits_for", []), "workloads", 20)
    yield Cut("changes.fields", creations, "fields", 0)
    yield Cut("quota", [plan], "quota", 100)
    yield Cut("findings.workloads", findings, "workloads", 20)
    for most in (100, 10, 0):
        yield Cut("topology.domains", topologies, "domains", most // 10)
        for key in ("cluster_queues", "workloads", "restored", "evictions", "findings"):
            yield Cut(f"outcome.{key}", outcomes, key, most)
        for key in ("skipped", "cohorts", "capacity", "quota", "transfers"):
            yield Cut(key, [plan], key, most)
        yield Cut("move.waits_for", [move], "waits_for", most)
        yield Cut("changes.fields", plan["changes"], "fields", most // 10)
        yield Cut("installation_changes.fields", plan["installation_changes"], "fields", most // 10)
        yield Cut("findings", [plan], "findings", 3 * most + 20)
    yield Cut("installation_changes", [plan], "installation_changes", 300)
    yield Cut("harm", [plan], "harm", 300)
    yield Cut("changes", [plan], "changes", 1000)
    yield Cut("what_if", plan["what_if"], "steps", 1)
    yield Cut("what_if", [plan], "what_if", 100)


def advice_cuts(advice: Obj) -> Iterator[Cut]:
    """A layout is never cut, since part of one could be applied."""
    options = advice["options"]
    yield Cut("findings.workloads", [one for option in options for one in option["findings"]], "workloads", 20)
    for most in (100, 10):
        yield Cut("findings", [advice, *options], "findings", most)
        yield Cut("evictions", [option["harm"] for option in options], "evictions", most)
    yield from (Cut("options", [advice], "options", most) for most in (2, 1, 0))


def diagnosis_cuts(diagnosis: Obj) -> Iterator[Cut]:
    parts = ("ignored", "waiting", "findings")
    yield from (Cut(f"{part}.workloads", diagnosis[part], "workloads", most) for most in (100, 5) for part in parts)
    yield from (Cut(part, [diagnosis], part, most) for most in (300, 30, 0) for part in parts)


def forecast_cuts(forecast: Obj) -> Iterator[Cut]:
    yield Cut("findings.workloads", forecast["findings"], "workloads", 10)
    yield Cut("timeline.teams", [forecast.get("timeline", {})], "teams", 0)
    for most in (1000, 700, 500, 300, 100, 10):
        yield Cut("findings", [forecast], "findings", most // 10, _first_of_each_code)
        yield Cut("teams", [forecast], "teams", most, most_affected)


def _first_of_each_code(findings: list[Obj], most: int) -> list[Obj]:
    """So that a thousand of one code cannot crowd out an eviction loop."""
    seen: Counter[str] = Counter()
    chosen = []
    for finding in findings:
        seen[finding["code"]] += 1
        if seen[finding["code"]] <= most:
            chosen.append(finding)
    return chosen
