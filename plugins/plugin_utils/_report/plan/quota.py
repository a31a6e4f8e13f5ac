"""Which rows of a plan's quota a report shows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ....module_utils._k8s.quantity import value_of
from ....module_utils._k8s.wording import counted, listing
from ..outline import Data, sample

QUOTA_COLUMNS = {
    "nominal": "Nominal",
    "guaranteed": "Guaranteed",
    "reach": "Can reach",
    "used": "Used",
    "borrowed": "Borrowed",
}
CUT, RAISED, USED, REACH, UNCHANGED = range(5)  # what has become of a row, the weightiest first
_REST = {USED: "changed", REACH: "changed only in what they can reach", UNCHANGED: "unchanged"}


class ChosenQuota(NamedTuple):
    shown: list[Data]  # in the plan's order
    rest: list[Data]  # the weightiest first


def chosen_quota(rows: Sequence[Data], most: int) -> ChosenQuota:
    """An unchanged row is never shown. If too many are left, those go that only follow from the others."""
    ranks = sorted((weight_of(row), "/" not in row["resource"], position) for position, row in enumerate(rows))
    changed = sum(rank[0] < UNCHANGED for rank in ranks)
    # The CPUs in use follow the GPUs in use, and the reach of a whole cohort follows the quota of one queue.
    for first_to_go in ((REACH, False), (USED, True)):
        if changed > most:
            changed = sum(rank[:2] < first_to_go for rank in ranks) or changed
    count = min(changed, sample(changed, most))
    shown = sorted(rank[-1] for rank in ranks[:count])
    return ChosenQuota([rows[position] for position in shown], [rows[rank[-1]] for rank in ranks[count:]])


def rest_of_quota(chosen: ChosenQuota) -> str:
    if not chosen.rest:
        return ""
    counts = Counter(max(weight_of(row), USED) for row in chosen.rest)
    rows = counted(len(chosen.rest), "more row" if chosen.shown else "row")
    queues = counted(len({row["cluster_queue"] for row in chosen.rest}), "queue")
    parts = (f"{count:,} {_REST[weight]}" if len(counts) > 1 else _REST[weight] for weight, count in counts.items())
    return f"{rows} of {queues}, {listing(parts)}"


def quota_cell(row: Data, column: str) -> tuple[str, str]:
    """The value before, or nothing if it stays or the row is new, and the value after."""
    before, after = (row[side] and row[side][column] for side in ("before", "after"))
    return ("" if before in (None, after) else before), "gone" if after is None else after


def weight_of(row: Data) -> int:
    before, after = row["before"], row["after"]
    if before == after:
        return UNCHANGED
    if not (before and after):
        return RAISED if after else CUT
    changed = {column for column in QUOTA_COLUMNS if before[column] != after[column]}
    if promised := changed & {"nominal", "guaranteed"}:
        return CUT if any(value_of(after[column]) < value_of(before[column]) for column in promised) else RAISED
    return REACH if changed == {"reach"} else USED
