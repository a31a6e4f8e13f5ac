"""Keeping a task's result small: AAP drops one of more than 700,000 bytes."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator

from ...module_utils._k8s.kinds import Obj

MOST_BYTES = 650_000  # leaves room for what Ansible adds


def fitted(plan: Obj, most_bytes: int) -> Obj:
    """The plan, less as little detail as need be. `truncated` counts what was left out, by part."""
    text = json.dumps(plan)
    if len(text) <= most_bytes:
        return plan
    small: Obj = json.loads(text)
    small["truncated"] = {}
    for cut in _cuts(small):
        if cut() and len(json.dumps(small)) <= most_bytes:
            break
    return small


def _cuts(plan: Obj) -> Iterator[Callable[[], int]]:
    """From what is missed least to what is missed most. Findings are sorted worst first."""
    outcomes = [plan["impact"], *(step for scenario in plan["what_if"] for step in scenario["steps"])]
    creations = [change for change in plan["changes"] if change["action"] == "create"]
    findings = [*plan["findings"], *(finding for outcome in outcomes for finding in outcome["findings"])]

    def keep(part: str, holders: list[Obj], key: str, most: int) -> Callable[[], int]:
        return lambda: shorten(plan["truncated"], part, holders, key, most)

    yield keep("changes.fields", creations, "fields", 0)
    yield keep("quota", [plan], "quota", 100)
    yield keep("findings.workloads", findings, "workloads", 20)
    for most in (100, 10, 0):
        for key in ("cluster_queues", "workloads", "evictions", "findings"):
            yield keep(f"outcome.{key}", outcomes, key, most)
        for key in ("skipped", "cohorts", "capacity", "quota"):
            yield keep(key, [plan], key, most)
        yield keep("changes.fields", plan["changes"], "fields", most // 10)
        yield keep("findings", [plan], "findings", 3 * most + 20)
    yield keep("changes", [plan], "changes", 1000)
    yield keep("what_if", plan["what_if"], "steps", 1)
    yield keep("what_if", [plan], "what_if", 100)


def shorten(truncated: Obj, part: str, holders: list[Obj], key: str, most: int) -> int:
    left_out = 0
    for holder in holders:
        items = holder.get(key) or ()
        if len(items) > most:
            left_out += len(items) - most
            holder[key] = dict(list(items.items())[:most]) if isinstance(items, dict) else items[:most]
    if left_out:
        truncated[part] = truncated.get(part, 0) + left_out
    return left_out
