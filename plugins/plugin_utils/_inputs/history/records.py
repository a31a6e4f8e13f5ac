"""A history of work, and the one that a cluster's finished Workloads tell."""

from __future__ import annotations

import statistics
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import Obj, condition_of
from ....module_utils._k8s.snapshot import Snapshot
from ....module_utils._k8s.wording import option_text
from ....module_utils._kueue.installation import Installation
from ....module_utils._kueue.pod_sets import PodRules
from ....module_utils._kueue.workload import Workload
from ....module_utils._kueue.workload_objects import is_finished, seconds_of, unique_keys
from ....module_utils._kueue.workload_reading import WorkloadReader

# Times and durations are whole milliseconds, so that equal moments compare equal.
SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

HISTORY_INCOMPLETE = "history-incomplete"


class Work(NamedTuple):
    workload: Workload  # from a file, its namespace and queue are as written: either may be empty
    arrival: int
    duration: int
    team: str = ""  # where a file names one
    place: str = ""  # file and line
    start: int | None = None  # where a file says when it really began


@dataclass
class History:
    source: str  # the name of a file, or empty for finished Workloads
    work: list[Work] = field(default_factory=list)
    dated: bool = True  # arrivals count from the epoch, and not from a moment that nobody named
    recorded_waits: list[int] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


class Trial(NamedTuple):
    """How some work fared in one replay."""

    waits: list[int | None]  # in the order of the work; None for what never finished
    gpu_time_lost: int
    doubts: list[str]  # what makes it an estimate


def wait_figures(waits: Iterable[int]) -> Obj:
    """In seconds. The 95th percentile is by nearest rank, so it is a wait that somebody had."""
    ordered = sorted(waits)
    return {
        "wait_median": statistics.median(ordered) / SECOND if ordered else None,
        "wait_p95": ordered[-(-95 * len(ordered) // 100) - 1] / SECOND if ordered else None,
        "wait_max": ordered[-1] / SECOND if ordered else None,
    }


def finished_history(snapshot: Snapshot, installation: Installation) -> History:
    history = History("")
    objects = [obj for _ref, obj in sorted(snapshot.of("Workload").items())]
    reader = WorkloadReader(snapshot, PodRules.of(snapshot, installation))
    unfinished, untimed = [], []
    for obj, key in zip(objects, unique_keys(objects), strict=True):
        created = seconds_of(obj["metadata"].get("creationTimestamp"))
        admitted, finished = true_since(obj, "Admitted"), true_since(obj, "Finished")
        if not is_finished(obj):
            unfinished.append(key)
        elif not (created and admitted and admitted <= finished):
            untimed.append(key)
        else:
            # Its status tells how it ended, such as with most pods reclaimed, and not how it arrived.
            as_submitted = {"metadata": obj["metadata"], "spec": {**(obj.get("spec") or {}), "active": True}}
            history.work.append(Work(reader.read(as_submitted, key), created * SECOND, (finished - admitted) * SECOND))
            history.recorded_waits.append(max(admitted - created, 0) * SECOND)
    history.assumptions = [
        "A workload arrives when it was created, and runs as long as it did from its last admission to its end.",
        "The history is the finished Workloads that still exist. Those that were deleted with their jobs are missing.",
    ]
    if unfinished:
        why = "not finished, and left out. That work competes for quota too, so real waits are longer."
        history.findings.append(left_out_warning(unfinished, why))
    if untimed:
        why = "finished with no record of a last admission, and left out: the run time is unknown."
        history.findings.append(left_out_warning(untimed, why))
    if not history.work:
        message = f"None of the {len(objects):,} Workloads was admitted and has finished, so there is no history."
        remedy = (
            f"Give a CSV file as {option_text('history')}. Save a snapshot with {option_text('finished', 'true')}, "
            "or it has no finished Workloads."
        )
        history.findings = [Finding("empty-input", "error", "history", message, remedy, "history")]
    return history


def true_since(obj: Obj, condition_type: str) -> int:
    condition = condition_of(obj, condition_type) or {}
    return seconds_of(condition.get("lastTransitionTime")) if condition.get("status") == "True" else 0


def left_out_warning(keys: list[str], why: str) -> Finding:
    count = "1 Workload is" if len(keys) == 1 else f"{len(keys):,} Workloads are"
    remedy = f"To count such work, give a CSV file that has it as {option_text('history')}."
    return Finding(HISTORY_INCOMPLETE, "warning", "history", f"{count} {why}", remedy, workloads=tuple(keys))
