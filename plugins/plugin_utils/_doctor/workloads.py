"""Why each pending workload waits, and which of those waits are a fault."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj, dig
from ...module_utils._k8s.wording import counted, listing
from ...module_utils._kueue.workload import Workload
from ...module_utils._kueue.workload_objects import seconds_of, why_no_quota
from .._explain.explanation import Explanation
from .._plan.checks.blocked_admission import blocked_admission, blocked_keys
from .._plan.checks.lost_nodes import work_on_lost_nodes
from .._plan.checks.waiting import eviction_loops, never_starting, queue_subject
from .._plan.world import queue_ref
from .case import Case, Result
from .rollouts import stalls_of, stuck_rollouts

OVERDUE = "admission-overdue"

_ON_PURPOSE = ("LocalQueueStopped", "ClusterQueueStopped")
# Reasons that rest on the model's arithmetic, and so are in doubt where it lacks a feature in play.
OF_REQUEST = (
    "ExceedsMaximumQuota",
    "NoMatchingFlavor",
    "BehindStrictFIFOHead",
    "ResourceNotCovered",
    "ExceedsTopology",
    "DeviceClassNotMapped",
    "ClaimNotSupported",
)
_ADMISSIBLE = Explanation(
    "Admissible",
    "The model would admit it now, if need be by preempting, and Kueue has not done so yet.",
    "If it stays so, read the Workload's conditions and Kueue's log.",
    lead="",
)


def check_workloads(case: Case) -> Result:
    world, settled = case.world, case.settled
    hopeless: dict[bool, list[Workload]] = {False: [], True: []}
    lacking = Lacking(case)
    for workload in world.pending:
        wait = wait_of(case, workload.key)
        # A missing LocalQueue is found among the jobs.
        if wait.permanent and wait.reason not in (*_ON_PURPOSE, "LocalQueueNotFound"):
            hopeless[wait.reason in OF_REQUEST and bool(lacking.of(workload.key))].append(workload)
    findings = [
        *never_starting(settled, hopeless[False], "never-admitted", "error"),
        *(lacking.judged(one) for one in never_starting(settled, hopeless[True], "never-admitted", "warning")),
        *(lacking.judged(one) for one in eviction_loops(settled)),
        *_overdue(case, lacking),
        *_blocked(case),
        *stuck_rollouts(case),
        *work_on_lost_nodes(world, settled),
    ]
    if not world.workloads:
        return Result("none", "there are no unfinished workloads")
    holding = len(world.reserving)
    detail = f"{counted(holding, 'workload')} with quota and {len(world.workloads) - holding:,} without"
    return Result("healthy", detail, findings)


def waiting_rows(case: Case) -> list[Obj]:
    """Every workload that wants to be admitted. Those with one explanation share a row."""
    groups: dict[tuple[str, Explanation], list[str]] = {}
    stalled = {stall.new: stall.as_explanation() for stall in stalls_of(case)}
    for key, workload in case.world.workloads.items():
        is_idle = not workload.active and is_scaled_to_zero(case.workload_objects[key])
        if not (is_idle or (workload.admission and workload.admission.checks_passed)):
            wait = stalled.get(key) or wait_of(case, key)
            groups.setdefault((queue_subject(case.world, workload), wait), []).append(key)
    rows = [
        {"queue": queue, **wait.as_data(), **_kueues_words(case, keys), "count": len(keys), "workloads": keys}
        for (queue, wait), keys in groups.items()
    ]
    return sorted(rows, key=lambda row: (-row["count"], row["workloads"][0]))


def is_scaled_to_zero(inactive: Obj) -> bool:
    """Of a Workload that is out of the queue. Kueue keeps that of a StatefulSet with no replicas on hold."""
    return bool(inactive) and dig(inactive, "spec", "active") is not False


def wait_of(case: Case, key: str) -> Explanation:
    if case.world.workloads[key].admission:
        return case.world.explainer.explain(key)
    return _ADMISSIBLE if case.settled.present.workload(key).admission else case.settled.wait_of(key)


def _kueues_words(case: Case, keys: list[str]) -> Obj:
    """Of the first of them that has any: Kueue does not try each of several that are alike."""
    message = next(filter(None, (why_no_quota(case.workload_objects[key]) for key in keys)), "")
    return {"kueue_message": message} if message else {}


def _blocked(case: Case) -> Iterator[Finding]:
    """Pods take some time to start."""
    keys = blocked_keys(case.settled)
    blockers = [case.world.workloads[key].admission for key in case.settled.wait_of(keys[0]).blockers] if keys else []
    if any(admission and not case.is_recent(admission.reserved_at) for admission in blockers):
        yield from blocked_admission(case.settled, keys)


def _overdue(case: Case, lacking: Lacking) -> Iterator[Finding]:
    world = case.world
    by_queue: dict[str, list[str]] = {}
    for workload in world.pending:
        key = workload.key
        is_admissible = wait_of(case, key).reason == _ADMISSIBLE.reason
        if is_admissible and key not in case.settled.loop and not _has_news(case, workload):
            by_queue.setdefault(world.simulation.queue_of(key) or "", []).append(key)
    # Where Kueue has lately admitted or evicted something, the room may be as new as that.
    lively = {
        world.tree_of_queue(name)
        for name, workloads in (world.running.items() if by_queue else ())
        if any(_has_news(case, workload) for workload in workloads)
    }
    for name, keys in sorted(by_queue.items()):
        message = (
            f"The model would admit {listing(keys)} now, but Kueue has left "
            f"{'it' if len(keys) == 1 else 'them'} pending for over {case.grace_period} s."
        )
        remedy = "Read the Workload's conditions and Kueue's log, and see that evicted jobs really stop."
        finding = Finding(OVERDUE, "warning", str(queue_ref(name)), message, remedy).naming(keys)
        if world.tree_of_queue(name) in lively:
            yield replace(finding, message=f"{message} Kueue is at work in that cohort, so the room may be new.")
        else:
            yield lacking.judged(finding)


def _has_news(case: Case, workload: Workload) -> bool:
    conditions = dig(case.workload_objects[workload.key], "status", "conditions") or ()
    return case.is_recent(max([workload.queued_at, *(seconds_of(one.get("lastTransitionTime")) for one in conditions)]))


class Lacking:
    """What the model lacks or had to assume, by queue: asking it costs a pass over all workloads."""

    def __init__(self, case: Case) -> None:
        self._world = case.settled
        self._assumed = ["Kueue's settings"] * ("fair_sharing" in case.installation.assumed)
        self._by_tree: dict[object, list[str]] = {}

    def of(self, key: str) -> list[str]:
        tree = self._world.tree_of_workload(key)
        if tree not in self._by_tree:
            self._by_tree[tree] = [*self._world.simulation.unmodelled([key]), *self._assumed]
        return self._by_tree[tree]

    def judged(self, finding: Finding) -> Finding:
        """An estimate fails nothing."""
        if features := self.of(finding.workloads[0]):
            message = f"{finding.message} This is an estimate of {listing(features)}."
            return replace(finding, severity="warning", message=message)
        return replace(finding, severity="error")
