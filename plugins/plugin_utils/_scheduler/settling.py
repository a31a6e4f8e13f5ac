"""Running cycles until nothing more happens, or until it is clear that it never stops."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from .cycle import heads_of, run_cycle
from .state import Eviction, State
from .tree import Tree

# How many heads one settling may judge. Ample, unless hundreds of queues fight for the same victims.
BASE_EFFORT = 200_000
EFFORT_PER_WORKLOAD = 10


class Settled(NamedTuple):
    evictions: list[Eviction]
    loop: tuple[str, ...]  # workloads that evict one another for ever
    touched: set[str]  # keys whose state may have changed, or that are gone
    gave_up: bool = False  # there was more to decide than the effort allows: the state is not final


class Settling:
    """Victims keep their quota until all else has settled; then they are released together, and it starts over."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.effort = BASE_EFFORT + EFFORT_PER_WORKLOAD * len(state.workloads)
        self.seen: dict[Hashable, int] = {}  # how many evictions there had been, by the look of a tree
        self.rounds = 0
        self.loop: set[str] = set()
        self.looping: set[str] = set()  # the queues of trees that are left alone for their loop

    def run(self) -> Settled:
        state = self.state
        if state.stops_changed:
            state.enforce_stops()
        while self.effort > 0:
            for tree in state.trees_of(state.stirred - self.looping if self.looping else state.stirred):
                self._run_cycles(tree)
            state.stirred.clear()
            if state.due:
                state.wake(state.due)
                state.due.clear()
            elif state.leaving:
                self._look_for_loops()
                for key in sorted(state.leaving):
                    state.release(key)
            else:
                break
        gave_up = self.effort <= 0
        for key in sorted(state.leaving):
            state.release(key)
        # What did not come to rest goes on at the next settling.
        state.stirred.update(state.queues if gave_up else self.looping)
        settled = Settled(state.evictions, tuple(sorted(self.loop)), state.touched, gave_up)
        state.evictions, state.touched = [], set()
        return settled

    def _run_cycles(self, tree: Tree) -> None:
        """Some heads are retried for ever, perhaps going round their flavors: stop once a cycle repeats."""
        idle: set[Hashable] = set()
        while tree.busy and self.effort > 0 and (heads := heads_of(self.state, tree)):
            self.effort -= len(heads)
            resumed = [(head.ticket.key, head.queue.line.resumes.get(head.ticket.key)) for head in heads]
            if run_cycle(self.state, tree, heads):
                idle.clear()
                continue
            idle.add(tuple(resumed))
            if tuple((head.ticket.key, head.queue.line.resumes.get(head.ticket.key)) for head in heads) in idle:
                return

    def _look_for_loops(self) -> None:
        state = self.state
        self.rounds += 1
        if self.rounds < 3:  # most settle sooner, and a loop can as well be caught on its next turn
            return
        moved: dict[Tree, list[Hashable]] = {
            tree: [] for tree in state.trees_of({state.holders[key].queue for key in state.leaving})
        }
        for holder in sorted(state.holders[key] for key in state.touched if key in state.holders):
            if holder.queue in state.queues and (tree := state.queues[holder.queue].tree) in moved:
                moved[tree].append((holder.key, holder.staying, tuple(holder.usage.items())))
        for tree, holders in moved.items():
            lines = tuple(
                (len(queue.holders), queue.line.preemptor, queue.line.head(), tuple(queue.line.resumes.items()))
                for queue in tree.active
            )
            earlier = self.seen.setdefault((tuple(holders), lines), len(state.evictions))
            for victim, preemptor, _reason in state.evictions[earlier:]:
                if (
                    state.routes.get((state.workloads[victim].namespace, state.workloads[victim].local_queue))
                    in tree.queues
                ):
                    self.loop.update((victim, preemptor or victim))
                    self.looping.update(tree.queues)
