"""Whether real pods go where an outcome said that they would."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from tests.live.hunt.oracle import MISPLACED, Harm

Seats = Mapping[str, Mapping[str, int]]  # for each Job that Kueue has a Workload for, its pods by node


def misplacements(outcome: Mapping[str, Any], before: Seats, after: Seats, step: str) -> Iterator[Harm]:
    """An outcome lists only what differs from the cluster that it was planned on. An estimate promises no place."""
    for key, seen in after.items() if not outcome["estimate"] else ():
        state = outcome["workloads"].get(key)
        said = before.get(key, {}) if state is None else state.get("pod_sets", {}).get("main", {}).get("placement", {})
        if said != seen:
            yield Harm(MISPLACED, key, step, detail=f"foretold {dict(said)}, seen {dict(seen)}")
