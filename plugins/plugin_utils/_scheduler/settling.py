"""Running cycles until nothing more happens, or until it is clear that it never stops."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from .cache import ClusterQueue, CohortTree
from .cycle import run_cycle
from .pending_queue import NextFlavors
from .state import Eviction, State

# How many heads one settling may judge. Ample, unless hundreds of queues want the same targets: then Kueue
# serves one of them a round, and following it takes quadratic time.
BASE_EFFORT = 50_000
EFFORT_PER_WORKLOAD = 2
SEARCH_STEPS_PER_HEAD = 2  # what counts as much as judging one head


class Settled(NamedTuple):
    evictions: list[Eviction]
    loop: tuple[str, ...]  # workloads that evict one another for ever
    touched: set[str]  # keys whose state may have changed, or that are gone
    gave_up: bool = False  # following Kueue took too long, and the rest is only an estimate


class Settling:
    """Targets keep their quota until all else has settled; then they are released together, and it starts over."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.allowance = self.effort = BASE_EFFORT + EFFORT_PER_WORKLOAD * len(state.workloads)
        self.seen: dict[Hashable, int] = {}  # how many evictions there had been, by the look of a tree
        self.rounds = 0
        self.loop: set[str] = set()
        self.looping: set[str] = set()  # the queues of trees that are left alone for their loop

    def run(self) -> Settled:
        state = self.state
        if state.stops_changed:
            state.enforce_stops()
        while self.effort > 0:
            if state.requeue_now:
                state.requeue_inadmissible(state.requeue_now)
            for tree in state.trees_of(state.to_schedule - self.looping):
                self._run_cycles(tree)
            state.to_schedule.clear()
            if state.requeue_later:
                state.requeue_inadmissible(state.requeue_later)
            elif state.evicting:
                self._look_for_loops()
                self._release()
            else:
                break
        gave_up = self.effort <= 0
        if gave_up:
            self._estimate()
        # What did not come to rest goes on at the next settling.
        state.to_schedule.update(state.queues if gave_up else self.looping)
        settled = Settled(state.evictions, tuple(sorted(self.loop)), state.touched, gave_up)
        state.evictions, state.touched = [], set()
        return settled

    def _release(self) -> None:
        for key in sorted(self.state.evicting):
            self.state.release(key)

    def _cycle(self, tree: CohortTree, queues: list[ClusterQueue]) -> bool:
        steps = tree.search_steps
        progress = run_cycle(self.state, tree, queues)
        self.effort -= len(queues) + (tree.search_steps - steps) // SEARCH_STEPS_PER_HEAD
        return progress

    def _run_cycles(self, tree: CohortTree) -> None:
        """Some heads are retried for ever, perhaps going round their flavors: stop once an idle cycle repeats."""
        idle: list[dict[str, NextFlavors]] = []
        while tree.with_heads and self.effort > 0:
            queues = list(tree.with_heads.values())
            idle.append(_next_flavors(queues))
            if self._cycle(tree, queues):
                idle.clear()
            elif _next_flavors(queues) in idle:
                return

    def _estimate(self) -> None:
        """Serve one queue after another, with targets leaving at once. The limits hold, but not Kueue's order."""
        state, progress = self.state, True
        self.effort = self.allowance
        self._release()
        while progress and self.effort > 0:
            state.requeue_later |= state.requeue_now
            state.requeue_now.clear()
            progress = bool(state.requeue_later)
            state.requeue_inadmissible(state.requeue_later)
            for name in sorted(state.queues.keys() - self.looping):
                while self.effort > 0 and (queue := state.queues.get(name)) and name in queue.tree.with_heads:
                    if not self._cycle(queue.tree, [queue]):
                        break
                    self._release()
                    progress = True

    def _look_for_loops(self) -> None:
        state = self.state
        self.rounds += 1
        if self.rounds < 3:  # most settle sooner, and a loop can as well be caught on its next turn
            return
        moved: dict[CohortTree, list[Hashable]] = {
            tree: [] for tree in state.trees_of({state.reserving[key].queue for key in state.evicting})
        }
        for workload in sorted(state.reserving[key] for key in state.touched if key in state.reserving):
            if workload.queue in state.queues and (tree := state.queues[workload.queue].tree) in moved:
                moved[tree].append((workload.key, workload.not_evicted, tuple(workload.usage.items())))
        for tree, workloads in moved.items():
            queues = tuple(
                (len(queue.workloads), pending.preemptor, pending.head(), tuple(pending.next_flavors.items()))
                for queue, pending in ((queue, queue.pending) for queue in tree.active)
            )
            earlier = self.seen.setdefault((tuple(workloads), queues), len(state.evictions))
            for victim, preemptor, _reason in state.evictions[earlier:]:
                evicted = state.workloads[victim]
                if state.routes.get((evicted.namespace, evicted.local_queue)) in tree.queues:
                    self.loop.update((victim, preemptor or victim))
                    self.looping.update(tree.queues)


def _next_flavors(queues: list[ClusterQueue]) -> dict[str, NextFlavors]:
    return {key: at for queue in queues if queue.pending.next_flavors for key, at in queue.pending.next_flavors.items()}
