"""Waiting work that a change gets admitted, and the running work that a lender would evict in its place."""

from __future__ import annotations

from typing import TypeVar

from ....module_utils._k8s.kinds import Ref
from ....module_utils._kueue.specs import LOWER_OR_NEWER, FlavorResource
from ....module_utils._kueue.workload import Workload
from ..world import World, charged_to, usage_of

_Key = TypeVar("_Key")
_Rank = tuple[int, int]  # the lower gives way
_ON_LOAN = ""  # in place of a resource's name: any that the queue borrows


class Backlog:
    """Victims go by priority, then youngest first. But fair sharing passes over one that is too big."""

    def __init__(self, before: World, after: World) -> None:
        self._before, self._after = before, after
        self.admitted = _newly_admitted(before, after)
        self._fit_without = {name for name, new in self.admitted.items() if _fits_without(after, name, new)}
        self._highest_in_queue: dict[tuple[str, str], _Rank] = {}  # by resource, as a victim may try another flavor
        self._highest_on_loan: dict[tuple[Ref | None, FlavorResource], _Rank] = {}  # by cohort tree
        self._unordered: set[Ref | None] = set()
        for queue, workloads in self.admitted.items():
            for workload in workloads:
                self._add(workload, queue)

    def shields(self, workload: Workload, queue: str) -> bool:
        """Whether its queue borrows only for work that the change admits, and that a lender would evict first."""
        # While the queue borrows one resource, its work is a candidate for the others too.
        resources = [_ON_LOAN, *(resource for _flavor, resource in charged_to(workload))]
        return queue in self._fit_without and not any(self._yields(workload, queue, one) for one in resources)

    def is_paid_for_by(self, workload: Workload, queue: str) -> bool:
        """Whether lenders can ask more back because of the work admitted, and would take this workload first."""
        was, now = self._before.queues.get(queue), self._after.queues.get(queue)
        if not (self.admitted and was and now):
            return False
        tree = self._after.tree_of_queue(queue)
        return any(
            (self._borrows_more(queue, key) and self._yields(workload, queue, key[1]))
            or workload.priority < self._highest_on_loan[tree, key][0]
            or tree in self._unordered
            for key in charged_to(workload)
            if (tree, key) in self._highest_on_loan
            and now.borrowed.get(key)
            and now.contested[key] > was.contested.get(key, 0)
        )

    def _add(self, workload: Workload, queue: str) -> None:
        rank, tree = self._rank(workload, queue), self._after.tree_of_queue(queue)
        for key in charged_to(workload):
            _keep_highest(self._highest_in_queue, (queue, key[1]), rank)
            if self._after.queues[queue].borrowed.get(key):
                _keep_highest(self._highest_in_queue, (queue, _ON_LOAN), rank)
            if self._borrows_more(queue, key):
                _keep_highest(self._highest_on_loan, (tree, key), rank)
                if not self._is_in_order(queue):
                    self._unordered.add(tree)

    def _yields(self, workload: Workload, queue: str, resource: str) -> bool:
        highest = self._highest_in_queue.get((queue, resource))
        return highest is not None and (self._rank(workload, queue) < highest or not self._is_in_order(queue))

    def _rank(self, workload: Workload, queue: str) -> _Rank:
        """A victim that comes back may preempt the newer of its equals, if its queue allows that."""
        by_age = self._after.queue_specs[queue].within_cluster_queue == LOWER_OR_NEWER
        return workload.priority, -workload.queued_at if by_age else 0

    def _is_in_order(self, queue: str) -> bool:
        installation, spec = self._after.installation, self._after.queue_specs[queue]
        by_usage = spec.usage_based and installation.may_order_by_usage
        return not (installation.fair_sharing or by_usage or spec.unmodelled)

    def _borrows_more(self, queue: str, key: FlavorResource) -> bool:
        was = self._before.queues.get(queue)
        return self._after.queues[queue].borrowed.get(key, 0) > (was.borrowed.get(key, 0) if was else 0)


def _keep_highest(ranks: dict[_Key, _Rank], key: _Key, rank: _Rank) -> None:
    ranks[key] = max(rank, ranks.get(key, rank))


def _newly_admitted(before: World, after: World) -> dict[str, list[Workload]]:
    held = {workload.key for workload in before.reserving}
    by_queue = {name: [one for one in running if one.key not in held] for name, running in after.running.items()}
    return {
        name: workloads
        for name, workloads in by_queue.items()
        if workloads and name in after.queues and name in after.queue_specs
    }


def _fits_without(world: World, queue: str, workloads: list[Workload]) -> bool:
    """Whether the rest of the queue's work is within its nominal quota."""
    status, theirs = world.queues[queue], usage_of(workloads)
    return all(status.usage[key] - theirs[key] <= nominal for key, nominal in status.nominal.items())
