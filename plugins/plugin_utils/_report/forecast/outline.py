"""What every report of a forecast says. Nothing here is escaped yet."""

from __future__ import annotations

from ....module_utils._k8s.wording import counted, duration_text, listing
from ..._forecast.comparison import (
    COLUMNS,
    UNFINISHED,
    Column,
    doubt_of,
    is_same_work,
    most_affected,
    pair,
)
from ..outline import Data, cluster_facts, left_out

TITLES = {"invalid": "No forecast", "estimate": "Rough forecast", "complete": "Forecast"}
EVERYONE = "All teams"
_FEW_TEAMS = 6


def columns_of(forecast: Data) -> tuple[Column, ...]:
    return (*COLUMNS, UNFINISHED) if any(pair(forecast["total"], "unfinished")) else COLUMNS


def chosen_rows(forecast: Data, most: int) -> tuple[list[Data], str]:
    """Teams, then the total, and a line about the rest. Of many teams, those for which nothing changes are left out."""
    every = forecast["teams"]
    changed = [team for team in every if team["baseline"] != team["proposed"]]
    candidates = changed if changed and len(every) > _FEW_TEAMS else every
    teams = most_affected(candidates, most)
    counts = {"smaller changes": len(changed) - len(teams), "no change": len(every) - max(len(changed), len(teams))}
    rest = listing(f"{counted(count, 'team')} with {what}" for what, count in counts.items() if count > 0)
    more = left_out(rest and f"Not shown: {rest}")
    return [*teams, {"name": EVERYONE, **forecast["total"]}], more


def facts_of(forecast: Data) -> list[str]:
    cluster, history = forecast["cluster"], forecast.get("history")
    # Where only layouts are compared, the source goes unsaid.
    has_source = cluster["server"] or "taken_at" in cluster
    facts = cluster_facts(forecast if has_source else {"cluster": cluster | {"source": None}})
    if history:
        start = f" from {history['start'][:16].replace('T', ' ')} UTC" if history["start"] else ""
        facts += [history["file"] or "finished Workloads", duration_text(history["period"]) + start]
    return facts


def notes_of(forecast: Data) -> list[str]:
    """What belongs right under the table."""
    total, recorded = forecast["total"], forecast["history"]["recorded"]
    notes = [doubt_of(forecast)]
    if not is_same_work(total):
        notes.append("The layouts finish different work, and waits count only what finishes: compare them with care.")
    before, after = pair(total, "gpu_quota")
    if before != after:
        notes.append(f"The layouts give out different amounts: {before:,} and {after:,} GPUs of nominal quota.")
    before, after = pair(total, "instant_preemptions")
    if before or after:
        notes.append(f"Not counted as preemptions: {before:,} and {after:,} evictions in the very moment of admission.")
    if recorded:
        median, high = duration_text(recorded["wait_median"]), duration_text(recorded["wait_p95"])
        notes.append(f"On the cluster, creation to last admission took {median} (median) and {high} (95th percentile).")
    return [note for note in notes if note]
