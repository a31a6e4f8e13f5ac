"""What a report says of the writes of a plan."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ....module_utils._k8s.kinds import OWNER_LABEL
from ....module_utils._k8s.marks import GRADUAL_MOVE
from ....module_utils._parts.steps import QUEUES, STEPS
from ..outline import Data, Limits, sample, tally

SIGNS = {"create": "+", "update": "~", "replace": "-/+", "delete": "-"}
_WORST_ACTION_FIRST = ("delete", "replace", "update", "create")
_PLAIN = re.compile(r"[\w./:@=+-]+")


def changes_of(plan: Data) -> list[Data]:
    """Every write, in the order of writing."""
    steps = list(STEPS)
    others = [
        change | {"action": "update"} if change["action"] == "patch" else change
        for change in plan.get("installation_changes") or ()
    ]
    return sorted([*others, *(plan.get("changes") or ())], key=lambda change: steps.index(change.get("step", QUEUES)))


def changes_summary(changes: Sequence[Data]) -> str:
    counts = Counter(change["action"] for change in changes)
    return ", ".join(f"{counts[action]:,} to {action}" for action in SIGNS if counts[action]) or "none"


def change_name(change: Data) -> str:
    return "/".join(filter(None, (change["kind"], change.get("namespace"), change["name"])))


def chosen_changes(changes: Sequence[Data], limits: Limits) -> tuple[list[Data], list[tuple[str, str]]]:
    """Those to show, in the order of writing, and a line for the rest of each action. Each action gets a share."""
    seen: Counter[str] = Counter()
    ranks = []
    for position, change in enumerate(changes):
        seen[change["action"]] += 1
        ranks.append((seen[change["action"]], _WORST_ACTION_FIRST.index(change["action"]), position))
    chosen = {rank[-1] for rank in sorted(ranks)[: sample(len(changes), limits.changes)]}
    rest: dict[str, list[str]] = {}
    for position, change in enumerate(changes):
        if position not in chosen:
            rest.setdefault(change["action"], []).append(change["kind"])
    lines = [(action, f"{len(kinds):,} more to {action}: {tally(kinds, 12)}") for action, kinds in rest.items()]
    return [changes[position] for position in sorted(chosen)], lines


def change_lines(changes: Sequence[Data], limits: Limits) -> Iterator[tuple[str, int, str]]:
    """The changes as Terraform would list them: the action, the depth and the text of each line."""
    shown, rest = chosen_changes(changes, limits)
    for change in shown:
        yield change["action"], 0, change_name(change)
        fields = [] if rest and change["action"] == "create" else telling_fields(change)
        for field in fields[: limits.fields]:
            before, after = field.get("before"), field.get("after")
            values = " -> ".join(value_text(value) for value in (before, after) if value is not None)
            action = "create" if before is None else "delete" if after is None else "update"
            yield action, 1, f"{field['path']}: {values}"
        if len(fields) > limits.fields:
            yield change["action"], 1, f"and {len(fields) - limits.fields:,} more fields"
    for action, line in rest:
        yield action, 0, line


def telling_fields(change: Data) -> list[Data]:
    """Every new object gets the owner's label, so only on an old one is that news."""
    fields = map(_without_record, change.get("fields") or ())
    return [field for field in fields if change["action"] != "create" or not field["path"].endswith(OWNER_LABEL)]


def _without_record(field: Data) -> Data:
    """That of a gradual move repeats the whole spec."""
    is_record = field["path"].endswith(GRADUAL_MOVE)
    return field | {side: "..." for side in ("before", "after") if is_record and field.get(side)}


def value_text(value: object) -> str:
    """In YAML's flow style, with quotes only where they are needed to see where a text ends."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {value_text(child)}" for key, child in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(value_text, value)) + "]"
    return value if isinstance(value, str) and _PLAIN.fullmatch(value) else json.dumps(value, ensure_ascii=False)
