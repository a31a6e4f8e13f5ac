"""Running cycles until nothing more happens, or until it is clear that it never stops."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from .cache import ClusterQueue, CohortTree
from .cycle import Cycle, run_cycle
from .decisions import carry_out
from .loops import History
from .node_failures import replace_lost_nodes
from .pending_queue import NextFlavors
from .reconciling import reconcile_reservations
from .shortcuts import are_surely_inadmissible
from .state import Eviction, State

# How many heads one settling may judge. Ample, unless hundreds of queues want the same targets: then Kueue
# serves one of them a round, and following it takes quadratic time.
BASE_EFFORT = 50_000
EFFORT_PER_WORKLOAD = 2
SEARCH_STEPS_PER_HEAD = 2  # what counts as much as judging one head
ROUNDS_WITH_PENALTIES = 20  # each admission adds to a LocalQueue's usage, which ends some loops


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
        self.history = History()
        self.touched: set[str] = set()  # up to the history's last round; the state has the rest
        self.rounds = 0
        self.drained: set[str] = set()  # evicted by nobody's preemption, and still holding quota
        self.loop: set[str] = set()
        self.looping: set[str] = set()  # the queues of trees that are left alone for their loop

    def run(self) -> Settled:
        state = self.state
        self._catch_up()
        replace_lost_nodes(state)
        self.drained = {one.victim for one in state.evictions if not one.preemptor}
        while self.effort > 0:
            if state.has_emptied_queue and not state.goes_usual_way():
                state.configure(state.configuration.copy())
            if state.requeue_now:
                state.requeue_inadmissible(state.requeue_now)
            for trees in self._rivals(state.trees_of(state.to_schedule - self.looping)):
                self._run_cycles(trees)
            state.to_schedule.clear()
            if state.requeue_later:
                state.requeue_inadmissible(state.requeue_later)
            elif state.has_emptied_queue:
                state.configure(state.configuration.copy())
            elif state.evicting:
                self._look_for_loops()
                self._release(self._leaving())
                self._catch_up()
            elif not (state.may_have_unhealthy and replace_lost_nodes(state)):
                break
        gave_up = self.effort <= 0
        if gave_up:
            self._estimate()
        # What did not come to rest goes on at the next settling.
        state.to_schedule.update(state.queues if gave_up else self.looping)
        settled = Settled(state.evictions, tuple(sorted(self.loop)), self.touched | state.touched, gave_up)
        state.evictions, state.touched = [], set()
        return settled

    def _catch_up(self) -> None:
        state = self.state
        if state.held:
            carry_out(state)
        if state.needs_reconciling and (state.waits_for_pods or not self.rounds):
            reconcile_reservations(state)

    def _rivals(self, trees: list[CohortTree]) -> Iterator[list[CohortTree]]:
        """A tree decides alone, unless it may want the same nodes as another, or wait for its pods."""
        if self.state.waits_for_pods:
            yield self.state.trees_of(self.state.queues.keys() - self.looping)
            return
        yield from ([tree] for tree in trees if not tree.has_topology)
        if any(tree.has_topology for tree in trees):
            yield [tree for tree in self.state.topology_trees if self.looping.isdisjoint(tree.queues)]

    def _leaving(self) -> Collection[str]:
        """Jobs stop one after another, and waiting work may preempt with part of what a drain will free."""
        state = self.state
        self.drained &= state.evicting
        if len(self.drained) > 1 and state.queued and not state.goes_usual_way():
            return [min(self.drained)]
        return state.evicting

    def _release(self, keys: Collection[str]) -> None:
        for key in sorted(keys):
            self.state.release(key)

    def _cycle(self, trees: list[CohortTree], queues: list[ClusterQueue]) -> Cycle:
        cycle, steps = run_cycle(self.state, queues), 0
        for tree in trees:
            steps, tree.search_steps = steps + tree.search_steps, 0
        self.effort -= len(queues) + steps // SEARCH_STEPS_PER_HEAD
        return cycle

    def _run_cycles(self, trees: list[CohortTree]) -> None:
        """Some heads are retried for ever, perhaps going round their flavors: stop once an idle cycle repeats."""
        idle: list[dict[str, NextFlavors]] = []
        uneventful = 0
        for tree in trees:
            tree.search_steps = 0
        while self.effort > 0 and not self.state.held and (trees := [tree for tree in trees if tree.with_heads]):
            queues = [queue for tree in trees for queue in tree.with_heads.values()]
            idle.append(_next_flavors(queues))
            cycle = self._cycle(trees, queues)
            if cycle.only_proved and _next_flavors(queues) == idle[-1]:
                uneventful += 1
                if uneventful.bit_count() == 1:  # ever more seldom, as a try that fails is a pass over the backlog
                    self._skip_backlogs(cycle.only_proved)
            if cycle.progress:
                idle.clear()
            elif _next_flavors(queues) in idle:
                return

    def _skip_backlogs(self, queues: list[ClusterQueue]) -> None:
        """If no later head of these queues has a chance either, the cycles that try them would change nothing else."""
        if all(
            not queue.pending.next_flavors
            and are_surely_inadmissible(queue, queue.pending.active.hashes(), self.state.pod_sets_by_id, lasting=False)
            for queue in queues
        ):
            for queue in queues:
                queue.pending.mark_all_inadmissible(self.state.features.equals_are_inadmissible_together)

    def _estimate(self) -> None:
        """Serve one queue after another, with targets leaving at once. The limits hold, but not Kueue's order."""
        state, progress = self.state, True
        self.effort = self.allowance
        self._release(state.evicting)
        while progress and self.effort > 0:
            state.requeue_later |= state.requeue_now
            state.requeue_now.clear()
            progress = bool(state.requeue_later)
            state.requeue_inadmissible(state.requeue_later)
            for name in sorted(state.queues.keys() - self.looping):
                while self.effort > 0 and (queue := state.queues.get(name)) and name in queue.tree.with_heads:
                    if not self._cycle([queue.tree], [queue]).progress:
                        break
                    self._release(state.evicting)
                    progress = True

    def _look_for_loops(self) -> None:
        state = self.state
        self.rounds += 1
        # Most settle sooner, and a loop can as well be caught on its next turn.
        if self.rounds < (ROUNDS_WITH_PENALTIES if state.ledger else 3):
            return
        self.history.add_round(state.touched, state.reserving)
        self.touched |= state.touched
        state.touched = set()
        for tree in state.trees_of({state.reserving[key].queue for key in state.evicting}):
            earlier = self.history.visit(tree, len(state.evictions))
            for victim, preemptor, _reason in state.evictions[earlier:]:
                evicted = state.workloads[victim]
                if state.routes.get((evicted.namespace, evicted.local_queue)) in tree.queues:
                    self.loop.update((victim, preemptor or victim))
                    self.looping.update(tree.queues)


def _next_flavors(queues: list[ClusterQueue]) -> dict[str, NextFlavors]:
    return {key: at for queue in queues if queue.pending.next_flavors for key, at in queue.pending.next_flavors.items()}
