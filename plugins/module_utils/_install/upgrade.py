"""What an administrator must know before saying yes to an upgrade."""

from __future__ import annotations

from .._kueue.releases import RED_HAT_UPGRADE_NOTES, version_numbers


def upgrade_consequences(method: str, old: str, new: str, resource_owns_crds: bool) -> list[str]:
    lines = [
        f"Upgrade from {old or 'an unknown version'} to {new or 'an unknown version'}. There is no way back.",
        "Queues, workloads and settings are kept. While Kueue restarts nothing is admitted and submissions may fail; "
        "then the new scheduler decides, and it may preempt where the old one did not.",
    ]
    if method != "olm":
        return lines
    lines.append(
        "No upgrade joins two channels: the Subscription and the ClusterServiceVersion are deleted and made anew."
    )
    if resource_owns_crds:
        lines.append(
            "The Kueue resource owns the queue CRDs, and may still do so afterwards. It is not deleted here: "
            "deleting it would delete every queue and Workload."
        )
    notes = RED_HAT_UPGRADE_NOTES.items()
    return lines + [text for first, text in notes if version_numbers(old) < first <= version_numbers(new)]
