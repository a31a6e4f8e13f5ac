"""Which rows of a plan's quota a report shows."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._k8s.quantity import value_of
from ....module_utils._k8s.wording import counted
from ..outline import Data, sample

QUOTA_COLUMNS = {
    "nominal": "Nominal",
    "guaranteed": "Guaranteed",
    "reach": "Can reach",
    "used": "Used",
    "borrowed": "Borrowed",
}


def chosen_quota(rows: Sequence[Data], most: int) -> tuple[list[Data], str]:
    """The rows to show, in the plan's order, and a line for the rest. Cuts go first, then other changes, then use."""
    if len(rows) <= most:
        return list(rows), ""
    most = sample(len(rows), most)
    ranked = sorted(range(len(rows)), key=lambda position: _dullness(rows[position]))
    rest = [rows[position] for position in ranked[most:]]
    queues = counted(len({row["cluster_queue"] for row in rest}), "queue")
    changed = sum(row["before"] != row["after"] for row in rest)
    line = f"{counted(len(rest), 'more row')} of {queues}, {f'{changed:,}' if changed else 'none'} of them changed"
    return [rows[position] for position in sorted(ranked[:most])], line


def quota_cell(row: Data, column: str) -> tuple[str, str]:
    """The value before, or nothing if it stays or the row is new, and the value after."""
    before, after = (row[side] and row[side][column] for side in ("before", "after"))
    return ("" if before in (None, after) else before), "gone" if after is None else after


def _dullness(row: Data) -> tuple[bool, ...]:
    before, after = row["before"], row["after"]
    cut = before and (not after or value_of(after["guaranteed"]) < value_of(before["guaranteed"]))
    now = after or before
    return not cut, before == after, now["borrowed"] == "0", now["used"] == "0", "/" not in row["resource"]
