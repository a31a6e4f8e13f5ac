"""What a report says of the writes of a plan."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ....module_utils._k8s.kinds import OWNER_LABEL
from ....module_utils._k8s.marks import GRADUAL_MOVE
from ....module_utils._k8s.team_metadata import TEAM_METADATA
from ....module_utils._k8s.wording import counted, listing
from ....module_utils._parts.steps import QUEUES, STEPS
from ..outline import Data, Limits, left_out, sample, tally, varied

SIGNS = {"create": "+", "update": "~", "replace": "-/+", "delete": "-"}
_WORST_ACTION_FIRST = ("delete", "replace", "update", "create")
OF_FIELDS = ("update", "replace")  # their fields are news even where there are many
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


def chosen_changes(changes: Sequence[Data], limits: Limits) -> tuple[list[list[Data]], list[tuple[str, str]]]:
    """Those to show, in the order of writing, and a line for the rest of each action.

    Where they are too many, like ones share an entry, and each action and kind gets a share of the entries.
    Within that share, a change of other fields comes before another change of the same ones.
    """
    if len(changes) <= limits.changes:
        return [[change] for change in changes], []
    by_likeness: dict[object, list[Data]] = {}
    for change in changes:
        fields = json.dumps(change.get("fields"), sort_keys=True) if change["action"] in OF_FIELDS else ""
        by_likeness.setdefault((change.get("step"), change["action"], change["kind"], fields), []).append(change)
    entries, seen, shapes, ranks = list(by_likeness.values()), Counter[object](), Counter[object](), []
    for position, (first, *_others) in enumerate(entries):
        sort = first["action"], first["kind"]
        shape = sort, frozenset(map(_field_name, first.get("fields") or ()))
        seen[sort] += 1
        shapes[shape] += 1
        ranks.append((seen[sort] > 1, shapes[shape], _WORST_ACTION_FIRST.index(first["action"]), position))
    most = max(sample(len(entries), limits.changes), min(len(shapes), limits.changes))
    chosen = {rank[-1] for rank in sorted(ranks)[:most]}
    rest: dict[str, list[str]] = {}
    for position, alike in enumerate(entries):
        if position not in chosen:
            rest.setdefault(alike[0]["action"], []).extend(change["kind"] for change in alike)
    lines = [(action, f"{len(kinds):,} more to {action}: {tally(kinds, 12)}") for action, kinds in rest.items()]
    return [entries[position] for position in sorted(chosen)], lines


def chosen_fields(fields: Sequence[Data], limits: Limits) -> list[Data]:
    return varied(fields, limits.fields, _field_name)[0]


def _field_name(field: Data) -> str:
    """Every quota of a queue has the same."""
    return re.sub(r"\[.*?\]", "", field["path"]).rpartition(".")[2]


def names_of(alike: Sequence[Data], limits: Limits) -> str:
    """What is lost is named at greater length than what is made or changed."""
    is_lost = alike[0]["action"] in ("delete", "replace")
    return listing(map(change_name, alike), limits.changes if is_lost else max(limits.changes // 5, 1))


def change_lines(changes: Sequence[Data], limits: Limits) -> Iterator[tuple[str, int, str]]:
    """The changes as Terraform would list them: the action, the depth and the text of each line."""
    shown, rest = chosen_changes(changes, limits)
    is_brief = len(changes) > limits.changes
    for alike in shown:
        change = alike[0]
        yield change["action"], 0, names_of(alike, limits)
        fields = [] if is_brief and change["action"] not in OF_FIELDS else telling_fields(change)
        for field in chosen_fields(fields, limits):
            before, after = field.get("before"), field.get("after")
            values = " -> ".join(value_text(value) for value in (before, after) if value is not None)
            action = "create" if before is None else "delete" if after is None else "update"
            yield action, 1, f"{field['path']}: {values}"
        if len(fields) > limits.fields:
            yield change["action"], 1, left_out(f"and {counted(len(fields) - limits.fields, 'more field')}")
    for action, line in rest:
        yield action, 0, line


def brevity_note(changes: Sequence[Data], limits: Limits) -> str:
    return left_out(f"These {len(changes):,} changes are listed in brief") if len(changes) > limits.changes else ""


def telling_fields(change: Data) -> list[Data]:
    """Every new object gets the owner's label, so only on an old one is that news."""
    fields = list(map(_without_record, change.get("fields") or ()))
    fields = [field for field in fields if not field["path"].endswith(TEAM_METADATA)] or fields
    return [field for field in fields if change["action"] != "create" or not field["path"].endswith(OWNER_LABEL)]


def _without_record(field: Data) -> Data:
    """That of a gradual move repeats the whole spec, and that of the teams their labels."""
    is_record = field["path"].endswith((GRADUAL_MOVE, TEAM_METADATA))
    return field | {side: "..." for side in ("before", "after") if is_record and field.get(side)}


def value_text(value: object) -> str:
    """In YAML's flow style, with quotes only where they are needed to see where a text ends."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {value_text(child)}" for key, child in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(value_text, value)) + "]"
    return value if isinstance(value, str) and _PLAIN.fullmatch(value) else json.dumps(value, ensure_ascii=False)
