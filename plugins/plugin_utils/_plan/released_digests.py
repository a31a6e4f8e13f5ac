"""The digests that release 1.0 gave a plan. They cover its changes of queues, and which risks it has, not how much."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from itertools import combinations

from ...module_utils._k8s.finding import Finding
from .approval import sha256_of
from .gate import acceptance, risks_by_entry
from .world import Transition

# In release 1.0. Now they can be warnings.
_ALWAYS_RISKS = ("enables-fair-sharing", "exposes-running-work", "strands-pending-work")
_MOST_COMBINED = 6


def is_released(digest: str) -> bool:
    return re.fullmatch("sha256:[0-9a-f]{64}", digest) is not None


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
    lowered = [acceptance(finding) for finding in findings if finding.code in _ALWAYS_RISKS]
    doubtful = sorted({*lowered, *_feared(transition)}.difference(risks))
    # Release 1.0 did not see every case of these, so it may have had any of them.
    sizes = range(len(doubtful) + 1) if len(doubtful) <= _MOST_COMBINED else (0, len(doubtful))
    feared = [some for size in sizes for some in combinations(doubtful, size)]
    feared.append(tuple(entry for entry in allow if ":" in entry))
    return list(dict.fromkeys(f"sha256:{sha256_of(of_changes, sorted({*risks, *more}))}" for more in feared))


def _feared(transition: Transition) -> Iterator[str]:
    before, after = transition.before, transition.after
    for name in before.snapshot.named("Namespace") if after.installation.manage_jobs_without_queue_name else ():
        if after.manages(name) and not (before.manages(name) and before.installation.manage_jobs_without_queue_name):
            yield f"suspends-unmanaged-jobs:Namespace/{name}"
