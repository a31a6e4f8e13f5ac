"""The digests that release 1.0 gave a plan. They cover its changes of queues, and which risks it has, not how much."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import combinations

from ...module_utils._k8s.finding import Finding
from .approval import sha256_of
from .gate import acceptance, risks_by_entry
from .world import Transition

_ALWAYS_RISKS = ("enables-fair-sharing", "exposes-running-work")  # in release 1.0; now they can be warnings
_MOST_COMBINED = 5


def released_digests(
    cluster: str, transition: Transition, findings: Collection[Finding], allow: Collection[str]
) -> list[str]:
    """Release 1.0 could not see pods, and so feared some harm that is now ruled out. Approving that did no harm."""
    changes = sorted(
        (change.as_data() for change in transition.changes),
        key=lambda one: (one["kind"], one["namespace"] or "", one["name"], one["action"]),
    )
    of_changes = f"sha256:{sha256_of(cluster, transition.owner, changes)}"
    risks = risks_by_entry(findings)
    lowered = [*(acceptance(one) for one in findings if one.code in _ALWAYS_RISKS), *_feared(transition)]
    strandings = sorted({acceptance(one) for one in findings if one.code == "strands-pending-work"}.difference(risks))
    feared = [(*some, *more) for some in _some_of(strandings) for more in ((), lowered)]
    feared.append(tuple(entry for entry in allow if ":" in entry))
    return list(dict.fromkeys(f"sha256:{sha256_of(of_changes, sorted({*risks, *more}))}" for more in feared))


def _some_of(warnings: list[str]) -> Iterator[tuple[str, ...]]:
    """Release 1.0 took some of them for risks, and did not see the others."""
    for size in range(len(warnings) + 1) if len(warnings) <= _MOST_COMBINED else (0, len(warnings)):
        yield from combinations(warnings, size)


def _feared(transition: Transition) -> Iterator[str]:
    before, after = transition.before, transition.after
    for name in before.snapshot.named("Namespace") if after.installation.manage_jobs_without_queue_name else ():
        if after.manages(name) and not (before.manages(name) and before.installation.manage_jobs_without_queue_name):
            yield f"suspends-unmanaged-jobs:Namespace/{name}"
