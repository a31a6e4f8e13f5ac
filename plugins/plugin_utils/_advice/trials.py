"""Trying moves of quota on the model, each once, and no more of them than the search may afford."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from ...module_utils._k8s.capacity import is_accelerator
from ...module_utils._k8s.kinds import Ref
from ...module_utils._kueue.quotas import with_nominal
from ...module_utils._kueue.specs import FlavorResource
from .._plan.changes import changes_for, owned
from .._plan.harm import Loss
from .._plan.impact import transition_of
from .._plan.world import Transition, World
from .._plan.write_order import in_stages
from .following import disproportion, unfollowed
from .nodes import Room
from .situation import NO_QUOTA, Moves, Situation

# A trial costs about as much as its cluster has Workloads, with each ClusterQueue counting as several.
_EFFORT, _PER_QUEUE, _PER_TRIAL = 1_000_000, 10, 20
_LARGE, _FEWEST_TRIALS = 500, 30


class OutOfTrials(Exception):
    """The search is cut short."""


class Rank(NamedTuple):
    """The lower is the better."""

    finds_no_node: bool  # a goal is admitted, and its pods could not run
    overdraws: bool  # it admits work on GPUs that other work still holds
    gpu_seconds: int
    gpus: int
    evictions: int
    taken: int  # GPUs, from those who had them
    exposed: int  # protected workloads that a later submission could evict, and could not before
    stranded: int  # waiting workloads of the givers that could never start
    unfollowed: int  # quotas that would no longer follow the GPUs
    taken_in_use: int
    left_above: int  # what the givers still run above their new quota
    given: int
    given_to_others: int  # than those whose goals these are
    others_taken: Fraction  # of other resources, each as a part of all that there is
    disproportion: Fraction
    holders: int
    moves: Moves


class Trial(NamedTuple):
    moves: Moves
    admits: bool  # every goal
    victims: frozenset[str]
    losing: frozenset[str]  # their ClusterQueues
    is_allowed: bool  # nothing that is protected is evicted, and Kueue comes to rest
    rank: Rank

    @property
    def succeeds(self) -> bool:
        return self.admits and self.is_allowed

    @property
    def runs_at_once(self) -> bool:
        return self.succeeds and not (self.rank.finds_no_node or self.rank.overdraws)

    @property
    def is_harmless(self) -> bool:
        return self.runs_at_once and not self.victims


class Trials:
    def __init__(self, situation: Situation) -> None:
        self._situation, self._room = situation, Room()
        self.tried: dict[Moves, Trial] = {}
        size = len(situation.start.workloads) + _PER_QUEUE * len(situation.unmoved.queue_specs) + _PER_TRIAL
        # A small cluster may take seconds. A large one gets the time of a few plans.
        self.left = max(_FEWEST_TRIALS, int(_EFFORT / size * min(1, _LARGE / size)))

    def __call__(self, moves: Moves) -> Trial:
        if moves not in self.tried:
            if self.left <= 0:
                raise OutOfTrials
            self.left -= 1
            self.tried[moves] = self.judged(moves, self.transition(moves))
        return self.tried[moves]

    def ranked(self) -> list[Trial]:
        return sorted((trial for trial in self.tried.values() if trial.succeeds), key=lambda trial: trial.rank)

    def transition(self, moves: Moves) -> Transition:
        situation, request = self._situation, self._situation.request
        amounts: dict[Ref, dict[FlavorResource, int]] = {}
        for (ref, key), gain in moves:
            if ref != NO_QUOTA:
                amounts.setdefault(ref, {})[key] = situation.nominal[key][ref] + gain
        objects = (with_nominal(request.desired.objects[ref], amounts[ref]) for ref in amounts)
        wanted = (owned(obj, request.snapshot, request.owner) for obj in objects)
        changes = [change for change in situation.proposal.changes if change.ref not in amounts]
        changes += changes_for(wanted, request.snapshot, request.installation.version)
        stages = in_stages(changes, situation.baseline) if situation.baseline.evictions else []
        proposal = replace(situation.proposal, changes=changes, stages=stages)
        return transition_of(proposal, situation.start, situation.baseline, at_once=True)

    def judged(self, moves: Moves, transition: Transition) -> Trial:
        situation, before, after = self._situation, transition.before, transition.after
        victims = frozenset(after.victims - before.victims)
        is_allowed = victims.isdisjoint(situation.protected) and set(after.loop) <= set(before.loop)
        losing = frozenset(after.simulation.queue_of(key) or "" for key in victims)
        admits = are_admitted(situation.to_admit, after)
        loss = situation.meter.loss(victims, before, after) if victims and admits else Loss(0, 0, 0)
        overdraws = admits and any(self._overdraws(key, after) for key in {key for (_ref, key), _gain in moves})
        goals = list(map(after.simulation.workload, situation.to_admit)) if admits else []
        sums = self._sums(moves, after if admits else None)
        others = (
            Fraction(-gain, sum(situation.nominal[key].values()))
            for (ref, key), gain in moves
            if gain < 0 and ref != NO_QUOTA and not is_accelerator(key[1])
        )
        rank = Rank(
            finds_no_node=bool(goals) and self._room.is_lacking(after, goals, counts_the_others=not overdraws),
            overdraws=overdraws,
            gpu_seconds=loss.gpu_seconds,
            gpus=loss.gpus,
            evictions=len(victims),
            taken=sums["taken"],
            exposed=len(newly_exposed(situation, transition)) if admits else 0,
            stranded=self._stranded(moves, after) if admits else 0,
            unfollowed=len(unfollowed(situation, moves)),
            taken_in_use=sums["in use"],
            left_above=sums["above"],
            given=sums["given"],
            given_to_others=sums["to others"],
            others_taken=sum(others, Fraction(0)),
            disproportion=disproportion(situation, moves),
            holders=len({ref for (ref, _key), _gain in moves}),
            moves=moves,
        )
        return Trial(moves, admits, victims, losing, is_allowed, rank)

    def _sums(self, moves: Moves, after: World | None) -> Counter[str]:
        """Of GPUs."""
        situation, sums = self._situation, Counter[str]()
        for (ref, key), gain in (move for move in moves if is_accelerator(move[0][1][1])):
            nominal = situation.nominal[key]
            if gain > 0:
                sums["given"] += gain
                sums["to others"] += gain * (ref not in situation.asking)
            elif ref != NO_QUOTA:
                sums["taken"] -= gain
                sums["in use"] += max(0, min(situation.usage(ref, key), nominal[ref]) - nominal[ref] - gain)
                status = after.queues.get(ref.name) if after and ref.kind == "ClusterQueue" else None
                sums["above"] += max(0, status.usage[key] - status.nominal[key]) if status else 0
        return sums

    def _stranded(self, moves: Moves, after: World) -> int:
        situation, givers = self._situation, {ref for (ref, _key), gain in moves if gain < 0}
        waiting = (one.key for ref in givers for one in situation.waiting_in(ref))
        never, never_before = (world.simulation.never_admissible for world in (after, situation.unmoved))
        return sum(never(key) and not never_before(key) for key in waiting)

    def _overdraws(self, key: FlavorResource, after: World) -> bool:
        """Kueue evicts nothing for a queue of another tree, and admits its work all the same."""
        used, was = (
            sum(one.usage.get(key, 0) for one in world.queues.values()) for world in (after, self._situation.baseline)
        )
        quotas = (spec.quotas[key].nominal for spec in after.quota_specs.values() if key in spec.quotas)
        return used > was and used > sum(quotas)


def newly_exposed(situation: Situation, transition: Transition) -> list[str]:
    before, after = transition.before, transition.after
    return [key for key in sorted(situation.protected) if after.is_reclaimable(key) and not before.is_reclaimable(key)]


def are_admitted(keys: list[str], world: World) -> bool:
    known = world.simulation.keys()
    return all(key in known and world.simulation.workload(key).admission for key in keys)
