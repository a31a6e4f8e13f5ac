"""Why a workload is not admitted, worked out once for all its equals."""

from __future__ import annotations

from collections.abc import Hashable

from ...module_utils._kueue.specs import ANY, LOWER_OR_NEWER
from ...module_utils._kueue.workload import Workload
from .configuration import Address
from .cycle import Head, commit, heads_of
from .demand import smallest_demand
from .line import Ticket
from .nomination import NO_VICTIMS, PREEMPT, nominate
from .obstacles import fits_idle_tree, obstacle_in_request, obstacle_on_route
from .search import Claimant
from .shortage import explain_shortage
from .state import State
from .tree import Queue, Tree
from .wording import MOST_BLOCKERS, Wait, never, some_of

__all__ = ["Explainer", "Wait"]


class Explainer:
    """Good for as long as the state does not change."""

    def __init__(self, state: State) -> None:
        self.state = state
        self._routes: dict[Address, Wait | None] = {}
        self._fitting: dict[tuple[str, int], bool] = {}
        self._waits: dict[Hashable, Wait] = {}
        self._heads: dict[Tree, list[Head]] = {}

    def is_permanent(self, workload: Workload) -> bool:
        if workload.admission:
            return False
        name = self.state.routes.get((workload.namespace, workload.local_queue))
        if name is None or not workload.active or self.state.queues[name].fault:
            return True
        queue = self.state.queues[name]
        head = self._head_before(queue, workload) if queue.spec.strict else None
        return not self._can_fit(queue, workload) or (head is not None and not self._can_fit(queue, head))

    def explain(self, workload: Workload) -> Wait:
        if workload.admission:
            return self._holding(workload.admission.cluster_queue, workload.admission.checks_passed)
        if not workload.active:
            return never("Deactivated", "it is deactivated.", "Set the Workload's spec.active to true.")
        address = (workload.namespace, workload.local_queue)
        if address not in self._routes:
            self._routes[address] = obstacle_on_route(self.state, address)
        if obstacle := self._routes[address]:
            return obstacle
        queue = self.state.queues[self.state.routes[address]]
        head = self._head_before(queue, workload)
        age = workload.queued_at if queue.spec.within_queue == LOWER_OR_NEWER else 0
        question = (queue, self._shape(workload), workload.priority, age, workload.backing_off, head and head.key)
        if question not in self._waits:
            self._waits[question] = self._in_line(queue, workload, head)
        return self._waits[question]

    def _holding(self, name: str, checks_passed: bool) -> Wait:
        if checks_passed:
            return Wait("Admitted", f"It is admitted in ClusterQueue {name}.", "")
        checks = some_of(list(self.state.queues[name].spec.checks)) if name in self.state.queues else ""
        message = f"It holds quota in ClusterQueue {name}, and waits for its admission checks {checks}".strip()
        return Wait("AdmissionChecksPending", f"{message}.", "See status.admissionChecks of the Workload.")

    def _shape(self, workload: Workload) -> int:
        queued = self.state.tickets.get(workload.key)
        return queued[1].kind[1] if queued else self.state.shape_of(workload)

    def _can_fit(self, queue: Queue, workload: Workload) -> bool:
        shape = self._shape(workload)
        if (queue.name, shape) not in self._fitting:
            self._fitting[queue.name, shape] = fits_idle_tree(smallest_demand(queue, shape, workload.pod_sets))
        return self._fitting[queue.name, shape]

    def _head_before(self, queue: Queue, workload: Workload) -> Workload | None:
        """The head that keeps it from being tried at all."""
        queued, head = self.state.tickets.get(workload.key), queue.line.head()
        if queued is None or head is None or head.key == workload.key or not queue.line.is_ready(queued[1]):
            return None
        return self.state.workloads[head.key]

    def _in_line(self, queue: Queue, workload: Workload, head: Workload | None) -> Wait:
        shape = self._shape(workload)
        demand = smallest_demand(queue, shape, workload.pod_sets)
        if not self._can_fit(queue, workload):
            return obstacle_in_request(queue, demand, workload.pod_sets)
        if workload.backing_off:
            message = "Waits for now: it was evicted, and Kueue queues it again only after a delay."
            return Wait("BackingOff", message, "See status.requeueState of the Workload.")
        if head is not None:
            return self._behind(queue, head)
        ticket = self.state.tickets[workload.key][1]
        shortage = explain_shortage(Claimant(queue, workload.priority, workload.queued_at), demand)
        if shortage and not queue.spec.strict and not queue.line.is_ready(ticket):
            return shortage
        return self._passed_over(queue, ticket, workload, shortage)

    def _behind(self, queue: Queue, head: Workload) -> Wait:
        ahead, blockers = self.explain(head), (head.key,)
        cause = ahead.message.partition(": ")[2]
        if not queue.spec.strict:
            message = f"Waits for now behind {head.key}, the head of ClusterQueue {queue.name}: {cause}"
            return Wait(
                "BehindBlockedHead", message, f"Remove {head.key}, or wait for running work to end.", False, blockers
            )
        remedy = f"Remove {head.key}, or set the queue's queueingStrategy to BestEffortFIFO."
        place = f"ClusterQueue {queue.name} is StrictFIFO, and its head {head.key}"
        if ahead.permanent:
            cause = f"{place} blocks it for ever, even with quota idle. The head can never be admitted: {cause}"
            return never("BehindStrictFIFOHead", cause, remedy, blockers)
        message = f"Waits for now: {place} must be admitted first. For the head, {cause}"
        return Wait("BehindStrictFIFOHead", message, remedy, False, blockers)

    def _passed_over(self, queue: Queue, ticket: Ticket, workload: Workload, shortage: Wait | None) -> Wait:
        """For a head, or a parked workload that there is room for."""
        nomination = nominate(queue, ticket, workload.pod_sets, ())
        if shortage and nomination.mode < PREEMPT:
            return shortage
        subject = f"ClusterQueue {queue.name}"
        if not queue.line.is_ready(ticket):
            message = (
                f"Waits for now: {subject} has room for it, but it is parked, and Kueue tries it again only "
                "when a workload in the cohort ends or a queue there changes."
            )
            return Wait("Parked", message, "Wait, or make any change to the ClusterQueue's spec.")
        if queue.tree not in self._heads:
            self._heads[queue.tree] = sorted(heads_of(self.state, list(queue.tree.busy.values()))[0])
        if not commit(queue.tree, [Head(nomination.borrowing, ticket, queue, nomination)]):
            message = (
                f"Waits for now: Kueue picks it in {subject}, finds at its last check that it does not fit, and "
                "tries again without end, which blocks the queue. "
            ) + (shortage.message.partition(": ")[2] if shortage else "")
            remedy = "Wait for running work to end, or raise the quota. Kueue does not preempt for a quota of pods."
            return Wait("BlockedHead", message.strip(), remedy, False, shortage.blockers if shortage else ())
        holding = [
            head.ticket.key
            for head in self._heads[queue.tree]
            if head.queue is not queue
            and head.nomination.mode == NO_VICTIMS
            and head.queue.spec.reclaim != ANY
            and not head.nomination.usage.keys().isdisjoint(nomination.usage)
        ]
        if holding:
            message = (
                f"Waits for now: the quota that {subject} could get is held back for {some_of(holding)}, "
                "waiting at the head of another queue."
            )
            remedy = "Remove that head, or give its queue BestEffortFIFO or reclaimWithinCohort: Any."
            return Wait("QuotaHeldBack", message, remedy, False, tuple(holding[:MOST_BLOCKERS]))
        message = f"Waits for now: it is next in {subject}, whose cohort has not come to rest."
        return Wait("NotSettled", message, "See whether workloads there keep evicting one another.")
