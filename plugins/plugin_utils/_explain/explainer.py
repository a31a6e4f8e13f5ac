"""The scheduler's reasons in words, for the plan, the doctor and the forecast alike."""

from __future__ import annotations

from collections.abc import Collection

from ...module_utils._k8s.kinds import Obj
from ...module_utils._kueue.workload import ClaimFault
from .._scheduler.reasons import values as reasons
from .._scheduler.simulation import Simulation
from . import contributors, devices, no_fit, no_room, outside, queues, shortage
from .explanation import MOST_BLOCKERS, MOST_NAMED, Contributor, Explanation, never, some_of
from .moves import GO_ON, Move


class Explainer:
    """Good for as long as the simulation does not change."""

    def __init__(self, simulation: Simulation, paused: Collection[Obj] = ()) -> None:
        """`paused` are the ClusterQueues and Cohorts that have the record of a gradual move."""
        self._move = Move(simulation, paused) if paused else None
        self._once_moved: Explainer | None = None
        self._simulation = simulation
        self._configuration = simulation.configuration
        # Equal workloads share one reason, which is slow to hash. It is stored so that its id stays its own.
        self._known: dict[tuple[int, str], tuple[reasons.Reason, Explanation]] = {}

    def explain(self, key: str) -> Explanation:
        """Why a workload is not admitted."""
        wait, workload = self._of_requests(key), self._simulation.workload(key)
        if workload.admission or not (workload.ignored_labels or workload.by_default is not False):
            return wait
        found = tuple(contributors.of_labels(workload, wait.permanent))
        if misplaced := next((one for one in found if one.reason == contributors.MISPLACED_PRIORITY), None):
            remedy = wait.remedy.replace(f" {shortage.RAISE_PRIORITY}", "")
            wait = wait.with_contributors(found)
            return wait._replace(remedy=f"{misplaced.remedy} {remedy}".strip())
        return wait.with_contributors(found)

    def _of_requests(self, key: str) -> Explanation:
        """As far as the queue and the requests explain it."""
        reason, queue = self._simulation.reason_of(key), self._simulation.queue_of(key) or ""
        if (id(reason), queue) not in self._known:
            self._known[id(reason), queue] = reason, self._words(reason, queue)
        wait, workload = self._known[id(reason), queue][1], self._simulation.workload(key)
        if wait.permanent and (move := self._move_in(queue)):
            if not move.once_ended.never_admissible(key):
                return move.until_it_ends(queue)
            self._once_moved = self._once_moved or Explainer(move.once_ended)
            return self._once_moved._of_requests(key)
        if not any(pod_set.added for pod_set in workload.pod_sets):
            return wait
        return wait.with_contributors(tuple(contributors.of_requests(reason, workload)))

    def _move_in(self, queue: str) -> Move | None:
        return self._move if self._move and self._move.concerns(queue) else None

    def _words(self, reason: reasons.Reason, queue: str) -> Explanation:
        move = self._move_in(queue)
        match reason:
            case reasons.WorkloadStatus(code):
                return self._status(code, queue)
            case reasons.AwaitsChecks():
                return outside.awaits_checks(reason, queue, self._configuration)
            case reasons.AwaitsPods():
                return outside.awaits_pods(reason)
            case ClaimFault():
                return devices.claim_fault(reason)
            case reasons.NoRoute():
                return queues.no_route(reason, self._configuration)
            case reasons.InactiveQueue():
                return queues.inactive_queue(reason, queue, self._configuration)
            case reasons.NotCovered():
                return no_fit.not_covered(reason, queue)
            case reasons.InvalidResources(violation):
                return contributors.invalid_resources(violation)
            case reasons.NoFlavor():
                return no_fit.no_flavor(reason, queue)
            case reasons.PodSetsExceedTogether():
                return no_fit.exceed_together(reason, queue)
            case reasons.NeverPlaced():
                return no_room.never_placed(reason)
            case reasons.NoOneTopology():
                return no_room.no_one_topology(reason, queue)
            case reasons.NoRoom():
                held_up = move.wait_for_room(reason, queue) if move else None
                return held_up or no_room.no_room(reason, self._configuration.queues[queue])
            case reasons.InsufficientQuota():
                held_up = move.wait_for_quota(reason, queue) if move else None
                return held_up or shortage.insufficient_quota(reason, queue, self._configuration.queues[queue])
            case reasons.BehindHead(head):
                ahead = self._of_requests(head)
                return self._behind(head, ahead, queue)._replace(contributors=ahead.contributors)
            case reasons.BlockedHead(quota):
                return _blocked_head(self._words(quota, queue) if quota else None, queue)
            case reasons.QuotaHeldBack(heads):
                return self._held_back(heads, queue)

    def _held_back(self, heads: tuple[str, ...], queue: str) -> Explanation:
        cause = (
            f"ClusterQueue {queue} could get enough quota for it, but that quota is held back for {some_of(heads)}, "
            "waiting at the head of another queue."
        )
        wait = Explanation("QuotaHeldBack", cause, "", heads[:MOST_BLOCKERS])
        return wait.with_contributors([self._holding_head(head) for head in heads[:MOST_NAMED]])

    def _holding_head(self, head: str) -> Contributor:
        queue, reason = self._simulation.queue_of(head) or "", self._simulation.reason_of(head)
        is_strict = self._configuration.queues[queue].strict_fifo
        cause = (
            f"{head} is first in ClusterQueue {queue}{', which is StrictFIFO' * is_strict}, "
            "and Kueue sets idle quota aside for it until it fits."
        )
        if isinstance(reason, reasons.InsufficientQuota):
            cause += f" That queue is {shortage.short_of(reason.shortages[0], 'Its head')}."
        strategy = "queueingStrategy: BestEffortFIFO or " * is_strict
        remedy = (
            f"Wait until {head} starts, remove it, or give ClusterQueue {queue} {strategy}reclaimWithinCohort: Any."
        )
        return Contributor("HeadOfAnotherQueue", head, cause, GO_ON if self._move_in(queue) else remedy)

    def _status(self, code: str, queue: str) -> Explanation:
        if code == "Admitted":
            return Explanation(code, f"It is admitted in ClusterQueue {queue}.", "", lead="")
        if code == "Deactivated":
            return never(code, "it is deactivated.", "Set the Workload's spec.active to true.")
        if code == "BackingOff":
            cause = "it was evicted, and Kueue queues it again only after a delay."
            return Explanation(code, cause, "See status.requeueState of the Workload.")
        if code == "Parked":
            cause = (
                f"ClusterQueue {queue} has room for it, but it is parked, and Kueue tries it again only "
                "when a workload in the cohort ends or a queue there changes."
            )
            return Explanation(code, cause, "Wait, or make any change to the ClusterQueue's spec.")
        if code == "SearchRestarts":
            cause = (
                f"the first flavor of ClusterQueue {queue} that has quota for it has no room. A later one has, but "
                "Kueue starts its search anew without end, which blocks the queue."
            )
            remedy = "Have the leader request every resource that its workers do, or select the other flavor's nodes."
            return Explanation("BlockedHead", cause, remedy)
        if code == "EmptyPlacement":
            cause = (
                "Kueue counts on room for it that is not there, fails to write its admission, and tries again "
                f"without end, which blocks ClusterQueue {queue}."
            )
            remedy = "Wait for running work to end, or upgrade Kueue, which now counts a group's leader rightly."
            return Explanation("BlockedHead", cause, remedy)
        cause = f"it is next in ClusterQueue {queue}, whose cohort has not come to rest."
        return Explanation(code, cause, "See whether workloads there keep evicting one another.")

    def _behind(self, head: str, ahead: Explanation, queue: str) -> Explanation:
        if not self._configuration.queues[queue].strict_fifo:
            cause = f"behind {head}, the head of ClusterQueue {queue}: {ahead.cause}"
            remedy = f"Remove {head}, or wait for running work to end."
            return Explanation("BehindBlockedHead", cause, remedy, (head,), lead="Waits for now ")
        remedy = f"Remove {head}, or set the queue's queueingStrategy to BestEffortFIFO."
        place = f"ClusterQueue {queue} is StrictFIFO, and its head {head}"
        if ahead.permanent:
            cause = f"{place} blocks it for ever, even with quota idle. The head can never be admitted: {ahead.cause}"
            return never("BehindStrictFIFOHead", cause, remedy, (head,))
        cause = f"{place} must be admitted first. For the head, {ahead.cause}"
        return Explanation("BehindStrictFIFOHead", cause, remedy, (head,))


def _blocked_head(quota: Explanation | None, queue: str) -> Explanation:
    cause = (
        f"Kueue picks it in ClusterQueue {queue}, finds at its last check that it does not fit, and "
        f"tries again without end, which blocks the queue.{f' {quota.cause}' if quota else ''}"
    )
    remedy = "Wait for running work to end, or raise the quota. Kueue does not preempt for a quota of pods."
    return Explanation("BlockedHead", cause, remedy, quota.blockers if quota else ())
