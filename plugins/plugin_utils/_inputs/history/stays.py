"""When each workload really held its GPUs, as a file or some looks at the cluster tell it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import Obj, condition_of, dig
from ....module_utils._k8s.snapshot import Snapshot
from ....module_utils._kueue.installation import Installation
from ....module_utils._kueue.pod_sets import PodRules
from ....module_utils._kueue.workload import Admission, Workload
from ....module_utils._kueue.workload_objects import key_of, seconds_of
from ....module_utils._kueue.workload_reading import WorkloadReader
from .records import SECOND, History, Work, left_out_warning, true_since

_PAST_SECONDS = ("accumulatedPastExecutionTimeSeconds", "accumulatedPastExexcutionTimeSeconds")  # and in v1beta1


class Span(NamedTuple):
    start: int
    end: int
    admission: Admission | None = None  # None if nobody recorded it


class Stay(NamedTuple):
    """One workload's time in the cluster."""

    work: Work  # its duration is that of its last run
    spans: tuple[Span, ...]
    wait: int | None  # all its time in the queue so far; None if that is unknown
    end: int  # when it finished, or was last seen
    finished: bool = True
    cluster_queue: str = ""


@dataclass
class Ledger:
    source: str  # a file, a folder, or empty for the Workloads that the cluster has
    stays: list[Stay] = field(default_factory=list)
    looks: list[int] = field(default_factory=list)  # when the cluster was looked at, in order; none for a CSV file
    dated: bool = True
    assumptions: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def ledger_of_file(history: History) -> Ledger:
    """A row that does not say when it started is taken to have run from its arrival."""
    ledger = Ledger(history.source, [], [], history.dated, list(history.assumptions), list(history.findings))
    for work in history.work:
        start = work.arrival if work.start is None else work.start
        wait = None if work.start is None else start - work.arrival
        ledger.stays.append(Stay(work, (Span(start, start + work.duration),), wait, start + work.duration))
    if unstarted := sum(work.start is None for work in history.work):
        rows = "The file has no start times" if unstarted == len(history.work) else f"{unstarted:,} rows have no start"
        ledger.assumptions.append(f"{rows}, so GPU-hours are counted from the arrival.")
    return ledger


def history_of(ledger: Ledger) -> History:
    """For a replay, of what snapshots have shown."""
    ran = [stay for stay in ledger.stays if stay.spans]
    history = History("", [stay.work for stay in ran], findings=list(ledger.findings))
    history.recorded_waits = [stay.spans[-1].start - stay.work.arrival for stay in ran]
    history.assumptions = [
        f"The history is the Workloads that ran, as the snapshots in {ledger.source} and the cluster show them.",
        "A workload arrives when it was created, and runs as long as its last run did, or had when it was last seen.",
    ]
    if not (ran or history.findings):
        message = "No Workload in the snapshots was ever admitted, so there is no history."
        history.findings = [Finding("empty-input", "error", "history", message, "Give a CSV file.", "history")]
    elif ran and (unstarted := [stay.work.workload.key for stay in ledger.stays if not stay.spans]):
        history.findings.append(left_out_warning(unstarted, "left out, with no admission: the run time is unknown."))
    return history


def last_sign_of_life(snapshot: Snapshot) -> int:
    """In seconds: the latest time that a Workload states. A snapshot cannot be older than that."""
    stamps = (
        stamp
        for obj in snapshot.of("Workload").values()
        for stamp in (
            obj["metadata"].get("creationTimestamp"),
            *(condition.get("lastTransitionTime") for condition in dig(obj, "status", "conditions") or ()),
        )
    )
    return max(map(seconds_of, stamps), default=0)


class _Sighting(NamedTuple):
    """Times are in seconds, and 0 for what has not happened."""

    at: int  # of the look, or of the workload's end
    finished: bool
    admitted: int
    past: int  # the length of all the runs that ended in an eviction
    stopped: int  # about when the last of those ended
    workload: Workload


class Sightings:
    """Workloads as several snapshots show them. They may come in any order, and each workload counts once."""

    def __init__(self) -> None:
        self._looks: set[int] = set()
        self._seen: dict[tuple[str, str, int], dict[tuple[int, int], _Sighting]] = {}

    def add(self, snapshot: Snapshot, installation: Installation, at: int) -> None:
        reader = WorkloadReader(snapshot, PodRules.of(snapshot, installation))
        self._looks.add(at)
        for ref, obj in snapshot.of("Workload").items():
            created = seconds_of(obj["metadata"].get("creationTimestamp"))
            if not created:
                continue
            status = {name: value for name, value in (obj.get("status") or {}).items() if name != "reclaimablePods"}
            admitted, finished = true_since(obj, "Admitted"), true_since(obj, "Finished")
            past = max(status.get(name) or 0 for name in _PAST_SECONDS)
            states = self._seen.setdefault((ref.namespace, ref.name, created), {})
            known = states.get((past, admitted))
            if known is None or not (known.finished or (known.at >= at and not finished)):
                workload = known.workload if known and admitted else reader.read(obj | {"status": status}, key_of(obj))
                stopped = _stopped(obj, admitted) or created
                states[past, admitted] = _Sighting(finished or at, bool(finished), admitted, past, stopped, workload)

    def ledger(self, source: str) -> Ledger:
        ledger = Ledger(source, looks=[at * SECOND for at in sorted(self._looks)])
        keys: set[str] = set()
        for (_namespace, name, created), states in sorted(self._seen.items()):
            sightings = sorted(states.values(), key=lambda one: (one.at, one.past, one.admitted))
            key = sightings[-1].workload.key
            key = f"{key} ({name}, {created})" if key in keys else key
            keys.add(key)
            ledger.stays.append(_stay(key, created, sightings))
        ledger.assumptions = [
            "A workload that was deleted counts until it was last seen. One that was never seen is missing.",
            "A workload holds all the GPUs that it was admitted with, from its admission until it ends or is evicted.",
            "Kueue keeps only the length of runs that were evicted, so their place in time is approximate.",
        ]
        return ledger


def _stopped(obj: Obj, admitted: int) -> int:
    if not admitted:
        return seconds_of((condition_of(obj, "Admitted") or {}).get("lastTransitionTime"))
    return min(true_since(obj, "Requeued") or admitted, admitted)


def _stay(key: str, created: int, sightings: list[_Sighting]) -> Stay:
    last = sightings[-1]
    spans = tuple(Span(start * SECOND, end * SECOND, admission) for start, end, admission in _runs(sightings))
    # The time for which somebody has switched it off is no wait.
    is_off = not (last.workload.active or last.admitted)
    wait = None if is_off else max((last.at - created) * SECOND - sum(one.end - one.start for one in spans), 0)
    as_submitted = replace(last.workload, key=key, admission=None, active=True, evicted=False, backing_off=False)
    work = Work(as_submitted, created * SECOND, spans[-1].end - spans[-1].start if spans else 0)
    queue = next((one.admission.cluster_queue for one in reversed(spans) if one.admission), "")
    return Stay(work, spans, wait, last.at * SECOND, last.finished, queue)


def _runs(sightings: list[_Sighting]) -> Iterator[tuple[int, int, Admission | None]]:
    running, counted = None, 0
    for sighting in sightings:
        unseen = sighting.past - counted
        if running:
            length = max(running.at - running.admitted, min(unseen, sighting.stopped - running.admitted), 0)
            yield running.admitted, running.admitted + length, running.workload.admission
            unseen -= length
        if unseen > 0:
            yield sighting.stopped - unseen, sighting.stopped, None
        running, counted = sighting if sighting.admitted else None, sighting.past
    if running:
        yield running.admitted, max(running.at, running.admitted), running.workload.admission
