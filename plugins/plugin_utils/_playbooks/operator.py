"""The tasks files that the role kueue_operator includes for what install_info has found, in their order."""

from __future__ import annotations

from ...module_utils._k8s.kinds import Obj, dig
from .options import Read


def installing(read: Read, plan: Obj, is_check: bool) -> list[str]:
    """A file passes the gate itself. The migration's two writes share one."""
    pending = plan["pending"]
    return _due(
        ("cert-manager", "cert-manager" in pending),
        ("jobset", "jobset" in pending),
        ("migration-gate", "migration" in pending),
        ("migration-settings", _configures_first(plan)),
        ("migration", "migration" in pending),
        ("operator", "operator" in pending),
        ("release", "release" in pending),
        # A check finds no ConfigMap to look at until the release is there, and the plan has said what would be set.
        ("settings", not (is_check and "release" in pending)),
        ("migration-end", "migration-end" in pending),
    )


def upgrading(read: Read, plan: Obj, is_check: bool) -> list[str]:
    """The gates are in confirmation, gate-again and settings."""
    pending = plan["pending"]
    return _due(
        ("summary", True),
        ("confirmation", {"migration", "operator", "release"}.intersection(pending)),
        ("migration-settings", _configures_first(plan)),
        ("migration", "migration" in pending),
        ("gate-again", "migration" in pending and not is_check),
        ("operator", "operator" in pending),
        ("release", "release" in pending),
        ("settings", "settings" in pending),
        ("rollout", pending and plan["scheduler"]),
        ("migration-end", "migration-end" in pending),
    )


def _configures_first(plan: Obj) -> bool:
    return "migration" in plan["pending"] and bool(dig(plan, "_migration", "configures_first"))


def _due(*rows: tuple[str, object]) -> list[str]:
    return [tasks for tasks, is_due in rows if is_due]
