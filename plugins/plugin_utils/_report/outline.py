"""What every report builds on: safe text, the facts of a cluster, and how much to show. Nothing here is escaped yet."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from ...module_utils._k8s.wording import counted, listing

Data = dict[str, Any]
_Item = TypeVar("_Item")
# Control characters, and those that reorder or hide the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff]")
_LONGEST_TEXT = 2000
ALL_IN_JSON = "A report in JSON has them all."


class Limits(NamedTuple):
    """The most that a report shows one by one. It always counts the rest."""

    errors: int  # of one code
    findings: int  # of one code; more warnings than this are told as one
    # Only a plan has these.
    changes: int = 0
    fields: int = 0  # of one change
    workloads: int = 0  # of one outcome; also its evictions
    steps: int = 0  # of all what-ifs
    quota_rows: int = 0


def printable(value: object) -> str:
    """One line, with nothing that a terminal or a reader's eye would obey."""
    text = str(value)
    if len(text) > _LONGEST_TEXT:
        # The end may hold the new value, or the count of a list's rest.
        half = _LONGEST_TEXT // 2
        text = f"{text[:half]} [{counted(len(text) - 2 * half, 'character')} left out] {text[-half:]}"
    return _UNPRINTABLE.sub(lambda match: " " if match[0] in "\n\t" else ascii(match[0])[1:-1], text)


def code_spans(text: object) -> list[tuple[str, bool]]:
    """The pieces of a message, and whether each stood in backticks. Those that do not pair up stay as they are."""
    whole = printable(text)
    pieces = whole.split("`")
    if len(pieces) % 2 == 0 or not all(pieces[1:-1]):
        return [(whole, False)]
    return [(piece, position % 2 == 1) for position, piece in enumerate(pieces)]


def varied(items: Sequence[_Item], most: int, sort_of: Callable[[_Item], object]) -> tuple[list[_Item], list[_Item]]:
    """Those to show and the rest, both in their order. The sorts take turns, so that a common one hides no rare one."""
    seen, turns = Counter[object](), []
    for position, sort in enumerate(map(sort_of, items)):
        seen[sort] += 1
        turns.append((seen[sort], position))
    chosen = {position for _turn, position in sorted(turns)[:most]}
    return [items[at] for at in sorted(chosen)], [item for at, item in enumerate(items) if at not in chosen]


def left_out(count: str) -> str:
    """The line that ends a list which was cut short: what is missing, and where it is. Empty if nothing is."""
    return f"{count}. {ALL_IN_JSON}" if count else ""


def tally(names: Iterable[str], most: int = 5) -> str:
    return listing([f"{count:,} {name}" for name, count in Counter(names).most_common()], most)


def cluster_facts(plan: Data) -> list[str]:
    cluster = plan.get("cluster") or {}
    server = cluster.get("server")
    facts = [
        _snapshot_fact(cluster) if cluster.get("source") == "snapshot" else server,
        cluster.get("kueue_version") and f"Kueue {cluster['kueue_version']}",
        cluster.get("preemption_policy") and f"{cluster['preemption_policy']} preemption",
        plan.get("owner") and f"owner {plan['owner']}",
    ]
    return [fact for fact in facts if fact]


def _snapshot_fact(cluster: Data) -> str:
    name = f"Snapshot of {cluster['server']}" if cluster.get("server") else "Snapshot"
    if not cluster.get("taken_at"):
        return f"{name} (age unknown)" if "taken_at" in cluster else name
    taken, age = f"taken {cluster['taken_at'][:16].replace('T', ' ')} UTC", cluster.get("age_seconds")
    return f"{name} ({taken})" if age is None else f"{name} ({taken}, {_age_text(age)})"


def _age_text(seconds: int) -> str:
    if seconds < -60:
        return "which is in the future by this machine's clock"
    for unit, length, least in (("day", 86400, 2), ("hour", 3600, 2), ("minute", 60, 1)):
        if seconds >= least * length:
            return f"{counted(seconds // length, unit)} old"
    return "less than a minute old"


def sample(count: int, most: int) -> int:
    """Where there are far too many to show, a few give the idea as well as many."""
    return most if count <= 5 * most else -(-most // 3)
