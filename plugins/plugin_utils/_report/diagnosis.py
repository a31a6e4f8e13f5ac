"""A diagnosis for the terminal."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._k8s.wording import counted, listing
from .outline import Data, cluster_facts, tally
from .text import Paint, finding_sections, paragraphs, verdict_lines, wrapped

_VERDICT_ROLES = {"broken": "error", "incomplete": "warn", "healthy": "ok"}
_STATUS_ROLES = {"broken": "error", "warning": "warn", "unreadable": "warn", "ignored": "changed", "healthy": "ok"}
_STATUS_WIDTH = len("not installed  ")
_MOST_WAITS = 6


def render_diagnosis(diagnosis: Data, paint: Paint) -> str:
    status = diagnosis["verdict"]["status"]
    return paragraphs(
        verdict_lines(diagnosis, status, _VERDICT_ROLES[status], cluster_facts(diagnosis), paint),
        *finding_sections(diagnosis, paint),
        _waiting(diagnosis["waiting"], paint),
        _checks(diagnosis["checks"], paint),
    )


def _waiting(rows: list[Data], paint: Paint) -> Iterator[str]:
    if rows:
        yield paint(f"Waiting ({sum(row['count'] for row in rows):,})", "title")
    for row in rows[:_MOST_WAITS]:
        yield from (paint(line, "changed") for line in wrapped(f"{listing(row['workloads'], 2)}: {row['reason']}", 2))
        yield from wrapped(row["message"], 4)
    if reasons := [row["reason"] for row in rows[_MOST_WAITS:] for _key in row["workloads"]]:
        yield from wrapped(f"{counted(len(reasons), 'more workload')}: {tally(reasons)}", 2)


def _checks(checks: list[Data], paint: Paint) -> Iterator[str]:
    yield paint("Checks", "title")
    for check in checks:
        status = check["status"]
        label = status.replace("_", " ").ljust(_STATUS_WIDTH)
        # Why something could not be read is among the findings.
        text = check["name"] if status == "unreadable" else f"{check['name']}: {check['detail']}"
        for line in wrapped(text, 2, label):
            yield paint(line, _STATUS_ROLES[status]) if status in _STATUS_ROLES else line
