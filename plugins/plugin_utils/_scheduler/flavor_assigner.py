"""How a queue's head would be admitted as things stand: its flavors, its pod counts, and its targets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...module_utils._kueue.quota_tree import ResourceNode, Usage
from ...module_utils._kueue.releases import Features
from ...module_utils._kueue.specs import LOWER_OR_NEWER, FlavorResource
from ...module_utils._kueue.workload import PodSet
from .cache import ClusterQueue
from .pending_queue import NextFlavors, QueuedWorkload
from .placing import Chosen, flavors_by_pod_set, placing_of
from .preemption import classical, fair_sharing
from .preemption.context import PreemptionContext, Preemptor, Target
from .requests import FlavorOption, Requests, ResourceGroupRequest, requests_of, smallest_counts
from .topology.demands import Demand
from .topology.rooms import Occupancy

# How an amount can be had, from worst to best.
NO_FIT, NO_CANDIDATES, PREEMPT, RECLAIM, FIT = range(5)

GranularMode = tuple[int, int]  # one of the above, and the height of the cohort that it borrows from


class Assignment(NamedTuple):
    mode: int  # NO_FIT, NO_CANDIDATES, PREEMPT or FIT
    borrowing: int
    usage: Usage
    targets: Sequence[Target]
    next_flavors: NextFlavors  # empty unless flavors are left to try
    requests: Requests
    chosen: Chosen
    occupancies: Sequence[Occupancy] = ()  # where it goes once its targets are gone; without any, once all others are

    def is_refused(self, features: Features) -> bool:
        """The API server takes no admission with an empty placement, and Kueue tries it again for ever."""
        is_empty = self.mode == FIT and not all(each.placement for each in self.occupancies)
        return is_empty and features.empty_placement_is_refused


def assign_flavors(
    queue: ClusterQueue, queued: QueuedWorkload, pod_sets: Sequence[PodSet], next_flavors: NextFlavors
) -> Assignment:
    age = queued.queued_at if queue.spec.within_cluster_queue == LOWER_OR_NEWER else 0
    question = (queue, queued.scheduling_hash, age, next_flavors, queue.has_topology and queue.tree.topologies.version)
    assignment: Assignment | None = queue.tree.memo.get(question)
    if assignment is None:
        assigner = _FlavorAssigner(Preemptor(queue, queued.scheduling_hash[0], queued.queued_at), next_flavors)
        assignment = queue.tree.memo[question] = _assign(assigner, queued.scheduling_hash[1], pod_sets)
    return assignment


def assign_again(queue: ClusterQueue, queued: QueuedWorkload, nominated: Assignment) -> Assignment:
    """In the same flavors, after the heads before it have taken the room that it was to have."""
    groups = zip(nominated.requests.pod_set_groups, nominated.chosen, strict=True)
    assigner = _FlavorAssigner(Preemptor(queue, queued.scheduling_hash[0], queued.queued_at), ())
    assigner.pinned = {
        choice.place: option.flavor
        for group, options in groups
        for choice, option in zip(group.choices, options, strict=True)
    }
    return _assign(assigner, queued.scheduling_hash[1], nominated.requests.to_place)


def _assign(assigner: _FlavorAssigner, pod_sets_id: int, pod_sets: Sequence[PodSet]) -> Assignment:
    assignment = assigner.assign(requests_of(assigner.queue, pod_sets_id, pod_sets))
    if assignment.mode < PREEMPT:
        return _with_fewer_pods(assigner, pod_sets_id, pod_sets) or assignment
    return assignment


def _with_fewer_pods(assigner: _FlavorAssigner, pod_sets_id: int, pod_sets: Sequence[PodSet]) -> Assignment | None:
    """Partial admission: bisect for the fewest pods to give up, shared out by what each pod set can spare."""
    if all(pod_set.min_count is None for pod_set in pod_sets):
        return None
    spare = [each.count - least for each, least in zip(pod_sets, smallest_counts(pod_sets), strict=True)]
    total, best = sum(spare), None
    low, high = 0, total + 1 if total else 0
    while low < high:
        cut = (low + high) // 2
        counts = tuple(each.count - pods * cut // total for each, pods in zip(pod_sets, spare, strict=True))
        assignment = assigner.assign(requests_of(assigner.queue, pod_sets_id, pod_sets, counts))
        if assignment.mode >= PREEMPT:
            best, high = assignment, cut
        else:
            low = cut + 1
    return best


class _FlavorAssigner:
    __slots__ = ("features", "last_search", "next_flavors", "pinned", "preemptor", "queue")

    def __init__(self, preemptor: Preemptor, next_flavors: NextFlavors) -> None:
        self.preemptor = preemptor
        self.queue = preemptor.queue
        self.features = self.queue.tree.features
        self.next_flavors = dict(next_flavors)
        self.pinned: dict[tuple[int, int], str] = {}  # the only flavor to try, in the place of next_flavors
        self.last_search: tuple[Usage, tuple[FlavorResource, ...], list[Target]] | None = None

    def assign(self, requests: Requests) -> Assignment:
        usage: dict[FlavorResource, int] = {}
        need_preemption: dict[FlavorResource, None] = {}
        next_flavors: list[tuple[tuple[int, int], int]] = []
        chosen: list[list[FlavorOption]] = []
        borrowing, fits = 0, True
        for group in requests.pod_set_groups:
            picks = []
            for choice in () if group.uncovered else group.choices:
                pick = self._find_flavor(choice, usage)
                if pick is None:
                    break
                picks.append(pick)
            if group.uncovered or len(picks) < len(group.choices):
                return Assignment(NO_FIT, borrowing, usage, (), tuple(next_flavors), requests, chosen)
            chosen.append([pick[0] for pick in picks])
            for choice, (option, overall, modes, following) in zip(group.choices, picks, strict=True):
                fits = fits and overall == FIT
                if following < len(choice.group.flavors):
                    next_flavors.append((choice.place, following))
                for (quota, amount), (mode, height) in zip(option.amounts, modes, strict=True):
                    usage[quota.key] = usage.get(quota.key, 0) + amount
                    borrowing = max(borrowing, height)
                    if mode != FIT:
                        need_preemption[quota.key] = None
        if requests.to_place and requests.pod_set_groups:
            by_quota = Assignment(FIT, borrowing, usage, (), tuple(next_flavors), requests, chosen)
            return self._place(by_quota, need_preemption)
        if fits:
            targets, mode = [], FIT if requests.pod_set_groups else NO_FIT
        else:
            targets = self._targets(self._searched(usage), tuple(need_preemption))
            mode = PREEMPT if targets else NO_CANDIDATES
        return Assignment(mode, borrowing, usage, targets, tuple(next_flavors), requests, chosen)

    def _place(self, assignment: Assignment, need_preemption: dict[FlavorResource, None]) -> Assignment:
        """The flavors stand, since only quota chooses them. It may preempt for room if an idle cluster has enough."""
        tree, requests = self.queue.tree, assignment.requests
        demands, _later, undecided = placing_of(self.queue, requests, assignment.chosen)
        if undecided:
            return assignment._replace(mode=NO_FIT)
        occupancies, unmet = ((), None) if need_preemption else tree.topologies.find(demands)
        if not (need_preemption or unmet):
            return assignment._replace(occupancies=occupancies)
        when_idle = tree.topologies.find_idle(demands)
        if when_idle.unmet:
            return assignment._replace(mode=NO_FIT)

        short = demands if self.features.preempts_for_every_pod_set else [unmet] if unmet else []
        members = {index for demand in short for index in (demand.pod_set, demand.leader)}
        for index, flavors in flavors_by_pod_set(self.queue, requests, assignment.chosen):
            need_preemption.update({(flavor, name): None for name, flavor in flavors.items() if index in members})
        targets = self._search(self._searched(assignment.usage), tuple(need_preemption), demands)
        if not targets:
            held_back = () if tree.topologies.is_blind else when_idle.occupancies
            return assignment._replace(mode=NO_CANDIDATES, occupancies=held_back)
        for target in targets:
            tree.add_workload(target.workload, -1)
        occupancies = tree.topologies.find(demands).occupancies
        for target in targets:
            tree.add_workload(target.workload)
        return assignment._replace(mode=PREEMPT, targets=targets, occupancies=occupancies)

    def _find_flavor(
        self, choice: ResourceGroupRequest, usage: Usage
    ) -> tuple[FlavorOption, int, list[GranularMode], int] | None:
        """The first flavor that the fungibility policy settles for, or else the best; and where the search ended."""
        spec, start = self.queue.spec, self.next_flavors.get(choice.place, 0) if choice.resumes else 0
        best: tuple[FlavorOption, GranularMode, list[GranularMode]] | None = None
        for option in choice.options:
            is_tried = option.flavor == self.pinned[choice.place] if self.pinned else option.position >= start
            modes = self._modes(option, usage) if is_tried else None
            if modes is None:
                continue
            if len(modes) == 1:
                worst = modes[0]
            elif self.features.flavors_ranked_by_borrowing:
                worst = min(modes, key=self._rank)
            else:
                worst = (min(modes)[0], max(granular[1] for granular in modes))
            mode, height = worst
            if mode >= (FIT if spec.preempting_tries_next else PREEMPT) and not (height and spec.borrowing_tries_next):
                return option, mode, modes, option.position + 1
            if best is None or self._rank(worst) > self._rank(best[1]):
                best = (option, worst, modes)
        return best and (best[0], best[1][0], best[2], len(choice.group.flavors))

    def _rank(self, granular: GranularMode) -> tuple[int, ...]:
        mode, height = granular
        if not self.features.flavors_ranked_by_borrowing:
            return (mode,)
        if self.queue.prefers_preemption():
            return (mode > NO_CANDIDATES or not self.features.flavors_without_victims_last, -height, mode)
        return (mode, -height)

    def _modes(self, option: FlavorOption, usage: Usage) -> list[GranularMode] | None:
        """A mode for each resource, or None if one of them cannot be had in this flavor."""
        modes: list[GranularMode] = []
        lacking = []
        for quota, amount in option.amounts:
            if usage:
                amount += usage.get(quota.key, 0)
            if amount > quota.potential_available:
                return None
            if amount and amount > quota.available():
                if amount > quota.subtree_quota and not self._may_preempt_beyond_nominal(quota, amount):
                    return None
                lacking.append((len(modes), quota, amount))
            modes.append((FIT, self._height(quota, amount)))
        for index, quota, amount in lacking:
            modes[index] = self._simulate_preemption(quota, amount, modes[index][1])
        return modes

    def _height(self, quota: ResourceNode, amount: int) -> int:
        if quota.parent is None or quota.usage + amount <= quota.subtree_quota:
            return 0
        if quota.parent.parent is None or not self.features.hierarchical_reclaim:
            return quota.parent.height if self.features.hierarchical_reclaim else 1
        return (quota.lowest_subtree_that_fits(amount) or self.queue.tree.root).height

    def _may_preempt_beyond_nominal(self, quota: ResourceNode, amount: int) -> bool:
        if self.queue.can_preempt_while_borrowing():
            return True
        subtree = quota.lowest_subtree_that_fits(amount) if self.features.hierarchical_reclaim else None
        return subtree is not None and subtree.parent is not None

    def _simulate_preemption(self, quota: ResourceNode, amount: int, height: int) -> GranularMode:
        """Each resource is judged alone, as if nothing else were short."""
        if not self.features.flavors_need_victims and quota.usage + amount > quota.subtree_quota:
            return PREEMPT, height
        targets = self._targets({quota.key: amount}, (quota.key,))
        if not targets:
            return (NO_CANDIDATES if self.features.flavors_need_victims else RECLAIM), height
        if height and self.features.flavors_ranked_by_borrowing:
            for target in targets:
                self.queue.tree.add_workload(target.workload, -1)
            height = self._height(quota, amount)
            for target in targets:
                self.queue.tree.add_workload(target.workload)
        return (PREEMPT if any(target.workload.queue == self.queue.name for target in targets) else RECLAIM), height

    def _searched(self, usage: Usage) -> Usage:
        """The part of the usage that the search for targets makes room for."""
        if not self.features.victim_search_ignores_pods:
            return usage
        return {key: amount for key, amount in usage.items() if amount and key[1] != "pods"}

    def _targets(self, usage: Usage, need_preemption: tuple[FlavorResource, ...]) -> list[Target]:
        if self.last_search is None or self.last_search[0] != usage or self.last_search[1] != need_preemption:
            self.last_search = (usage, need_preemption, self._search(usage, need_preemption))
        return self.last_search[2]

    def _search(
        self, usage: Usage, need_preemption: tuple[FlavorResource, ...], demands: Sequence[Demand] = ()
    ) -> list[Target]:
        find = fair_sharing.find_targets if self.queue.tree.fair_sharing else classical.find_targets
        return find(PreemptionContext(self.preemptor, usage, need_preemption, demands))
