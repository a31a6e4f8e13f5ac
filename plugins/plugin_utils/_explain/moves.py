"""Words for a wait that a gradual move of quota causes. Advice to undo one of its pauses would invite an eviction."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from ...module_utils._k8s.capacity import is_accelerator
from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.quantity import format_amount
from ...module_utils._k8s.wording import listing
from ...module_utils._kueue.pauses import Pause, pause_of, resumed
from ...module_utils._kueue.quota_tree import ancestors
from ...module_utils._kueue.specs import NEVER, ClusterQueueSpec, FlavorResource
from .._scheduler.reasons.values import Blockers, InsufficientQuota, NoRoom, Protection, Shortage
from .._scheduler.simulation import Simulation
from .explanation import MOST_BLOCKERS, Explanation
from .shortage import what_is_short

GRADUAL_MOVE = "GradualMove"
GO_ON = "Let the move end. If its run has stopped, run that again: only a run lifts the pauses."

Amounts = Mapping[FlavorResource, int]


class Move:
    """Good for as long as the simulation does not change."""

    def __init__(self, simulation: Simulation, paused: Collection[Obj]) -> None:
        self._simulation, self._wanted = simulation, list(map(resumed, paused))
        queues = (obj for obj in paused if obj["kind"] == "ClusterQueue")
        self._pauses = {obj["metadata"]["name"]: pause_of(obj) for obj in queues}
        self._specs = {
            obj["metadata"]["name"]: ClusterQueueSpec.of(obj) for obj in self._wanted if obj["kind"] == "ClusterQueue"
        }

    @cached_property
    def once_ended(self) -> Simulation:
        """Before Kueue has acted on that."""
        simulation = self._simulation.fork()
        simulation.apply(self._wanted)
        return simulation

    def concerns(self, queue: str) -> bool:
        """Whether something in the queue's cohort tree is paused."""
        return self._root_of(queue) in self._roots

    def until_it_ends(self, queue: str) -> Explanation:
        """Of work that only the move keeps from ever being admitted."""
        pause = self._pauses.get(queue, Pause())
        paused = ["all admission"] if pause.admission else ["borrowing"] * bool(pause.borrowing)
        return Explanation(GRADUAL_MOVE, _has_paused(paused, queue) + self._progress(queue), GO_ON)

    def wait_for_quota(self, reason: InsufficientQuota, queue: str) -> Explanation | None:
        """None if the move has no part in it."""
        pause, givers = self._pauses.get(queue, Pause()), self._givers(queue)
        blockers = [alike for one in reason.shortages for alike in one.blockers]
        paused = ["preemption"] * self._spares(blockers, queue)
        if any(one.borrowing_limit is not None and one.key in pause.borrowing for one in reason.shortages):
            paused.append("borrowing")
        is_awaited = any(
            one.key in pause.nominal or any(one.key in above for above in givers.values()) for one in reason.shortages
        )
        if not (paused or is_awaited):
            return None
        outlook = self._progress(queue)
        short = {one.key[1] for one in reason.shortages}
        groups = self._simulation.configuration.queues[queue].resource_groups
        # Any one flavor of a resource group will do, but a job needs room in every group.
        if any(short.issubset(one.resources) for one in groups) and (freeing := _start(reason.shortages, givers)):
            giver, outlook = freeing
            blockers = [alike for alike in blockers if alike.queue == giver]
        cause = f"{_has_paused(paused, queue)}{outlook} {what_is_short(reason, queue)}"
        return Explanation(GRADUAL_MOVE, cause, GO_ON, _keys_of(blockers))

    def wait_for_room(self, reason: NoRoom, queue: str) -> Explanation | None:
        """None if the move has no part in it."""
        blockers, givers = [alike for one in reason.scarcities for alike in one.blockers], self._givers(queue)
        paused = ["preemption"] * self._spares(blockers, queue)
        if not (paused or any(alike.queue in givers for alike in blockers)):
            return None
        cause = f"{_has_paused(paused, queue)} This job has quota, but other work is on the nodes that it needs."
        return Explanation(GRADUAL_MOVE, cause + self._progress(queue), GO_ON, _keys_of(blockers))

    def _spares(self, blockers: Iterable[Blockers], queue: str) -> bool:
        """Whether a policy that protects some of that work is off only for the move."""
        if not self._pauses.get(queue, Pause()).preemption:
            return False
        wanted = self._specs[queue]
        is_paused = {
            Protection.NEVER_WITHIN_QUEUE: wanted.within_cluster_queue != NEVER,
            Protection.NEVER_WITHIN_QUEUE_NOR_OUTRANKED: wanted.within_cluster_queue != NEVER,
            Protection.NEVER_RECLAIMED: wanted.reclaim_within_cohort != NEVER,
            Protection.NEVER_WHILE_BORROWING: wanted.borrow_within_cohort,
            Protection.REQUEST_ABOVE_NOMINAL: wanted.borrow_within_cohort,
        }
        return any(is_paused.get(alike.protection) for alike in blockers)

    def _progress(self, queue: str) -> str:
        givers = [f"{name} to free {_in_words(above)}" for name, above in self._givers(queue).items()]
        return f" The move waits for {listing(givers, 3)}." if givers else ""

    def _givers(self, queue: str) -> dict[str, Amounts]:
        """Those of the queue's tree, or of any tree if its quota rises in steps."""
        is_rising, root = self._pauses.get(queue, Pause()).nominal, self._root_of(queue)
        return {name: above for name, above in self._above_quota.items() if is_rising or self._root_of(name) == root}

    @cached_property
    def _above_quota(self) -> dict[str, Amounts]:
        found: dict[str, Amounts] = {}
        for name, status in self._simulation.queue_statuses().items():
            awaited = self._pauses.get(name, Pause()).awaited
            excess = {key: status.usage.get(key, 0) - status.nominal.get(key, 0) for key in awaited}
            if above := {key: amount for key, amount in excess.items() if amount > 0}:
                found[name] = above
        return found

    @cached_property
    def _roots(self) -> set[tuple[str, str]]:
        cohorts = (obj["metadata"]["name"] for obj in self._wanted if obj["kind"] == "Cohort")
        tops = {("Cohort", ancestors(name, self._simulation.configuration.cohorts)[-1]) for name in cohorts}
        return tops.union(map(self._root_of, self._pauses))

    def _root_of(self, queue: str) -> tuple[str, str]:
        configuration = self._simulation.configuration
        spec = configuration.queues.get(queue)
        above = ancestors(spec.parent, configuration.cohorts) if spec else []
        return ("Cohort", above[-1]) if above else ("ClusterQueue", queue)


def _has_paused(what: Sequence[str], queue: str) -> str:
    if not what:
        return "a gradual move of quota is under way."
    return f"a gradual move of quota has paused {listing(what)} in ClusterQueue {queue}."


def _start(shortages: Sequence[Shortage], givers: Mapping[str, Amounts]) -> tuple[str, str] | None:
    """The giver that alone holds what a job within its queue's own quota lacks, and a sentence that says so."""
    for flavor in dict.fromkeys(one.key[0] for one in shortages):
        short = [one for one in shortages if one.key[0] == flavor]
        if any(one.usage + one.requested > one.nominal for one in short):
            continue
        missing = {one.key: one.requested - one.available for one in short}
        for name, above in givers.items():
            if all(amount <= above.get(key, 0) for key, amount in missing.items()):
                when = f"{name} frees {_in_words(missing)}"
                return name, f" This job can start when {when}, unless other work gets ahead of it."
    return None


def _in_words(amounts: Amounts) -> str:
    keys = sorted(amounts, key=lambda key: (not is_accelerator(key[1]), key))
    return listing(f"{format_amount(key[1], amounts[key])} {key[1]} of {key[0]}" for key in keys)


def _keys_of(blockers: Iterable[Blockers]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(key for alike in blockers for key in alike.keys))[:MOST_BLOCKERS]
