"""How a queue's head would be admitted as things stand: its flavors, its pod counts, and its victims."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...module_utils._kueue.specs import LOWER_OR_NEWER, NEVER, Slot
from ...module_utils._kueue.workload import PodSet
from . import classical, fair
from .demand import Choice, Demand, Option, demand_of, smallest_counts
from .line import Resume, Ticket
from .search import Claimant, Search, Victim
from .tree import Cell, Queue, Usage

# How an amount can be had, from worst to best.
NO_FIT, NO_VICTIMS, PREEMPT, RECLAIM, FIT = range(5)

Grade = tuple[int, int]  # one of the above, and the height of the cohort that it borrows from


class Nomination(NamedTuple):
    mode: int  # NO_FIT, NO_VICTIMS, PREEMPT or FIT
    borrowing: int
    usage: Usage
    victims: Sequence[Victim]
    resume: Resume  # empty unless flavors are left to try
    demand: Demand
    chosen: Sequence[Sequence[Option]]  # for each part of the demand


def nominate(queue: Queue, ticket: Ticket, pod_sets: Sequence[PodSet], resume: Resume) -> Nomination:
    age = ticket.queued_at if queue.spec.within_queue == LOWER_OR_NEWER else 0
    question = (queue, ticket.kind, age, resume)
    nomination: Nomination | None = queue.tree.memo.get(question)
    if nomination is None:
        priority, shape = ticket.kind
        bid = _Bid(Claimant(queue, priority, ticket.queued_at), resume)
        nomination = bid.place(demand_of(queue, shape, pod_sets))
        if nomination.mode < PREEMPT:
            nomination = _with_fewer_pods(bid, shape, pod_sets) or nomination
        queue.tree.memo[question] = nomination
    return nomination


def _with_fewer_pods(bid: _Bid, shape: int, pod_sets: Sequence[PodSet]) -> Nomination | None:
    """Partial admission: bisect for the fewest pods to give up, shared out by what each pod set can spare."""
    if all(pod_set.min_count is None for pod_set in pod_sets):
        return None
    spare = [each.count - least for each, least in zip(pod_sets, smallest_counts(pod_sets), strict=True)]
    total, best = sum(spare), None
    low, high = 0, total + 1 if total else 0
    while low < high:
        cut = (low + high) // 2
        counts = tuple(each.count - pods * cut // total for each, pods in zip(pod_sets, spare, strict=True))
        nomination = bid.place(demand_of(bid.queue, shape, pod_sets, counts))
        if nomination.mode >= PREEMPT:
            best, high = nomination, cut
        else:
            low = cut + 1
    return best


class _Bid:
    __slots__ = ("claimant", "features", "last_search", "queue", "resume")

    def __init__(self, claimant: Claimant, resume: Resume) -> None:
        self.claimant = claimant
        self.queue = claimant.queue
        self.features = self.queue.tree.rules.features
        self.resume = dict(resume)
        self.last_search: tuple[Usage, tuple[Slot, ...], list[Victim]] | None = None

    def place(self, demand: Demand) -> Nomination:
        usage: dict[Slot, int] = {}
        short: dict[Slot, None] = {}
        resume: list[tuple[tuple[int, int], int]] = []
        chosen: list[list[Option]] = []
        borrowing, fits = 0, True
        for part in demand.parts:
            picks = []
            for choice in () if part.uncovered else part.choices:
                pick = self._pick(choice, usage)
                if pick is None:
                    break
                picks.append(pick)
            if part.uncovered or len(picks) < len(part.choices):
                return Nomination(NO_FIT, borrowing, usage, (), tuple(resume), demand, chosen)
            chosen.append([pick[0] for pick in picks])
            for choice, (option, overall, grades, following) in zip(part.choices, picks, strict=True):
                fits = fits and overall == FIT
                if following < len(choice.group.flavors):
                    resume.append((choice.place, following))
                for (cell, amount), (mode, height) in zip(option.amounts, grades, strict=True):
                    usage[cell.slot] = usage.get(cell.slot, 0) + amount
                    borrowing = max(borrowing, height)
                    if mode != FIT:
                        short[cell.slot] = None
        if fits:
            return Nomination(FIT if demand.parts else NO_FIT, borrowing, usage, (), tuple(resume), demand, chosen)
        victims = self._victims(self._searched(usage), tuple(short))
        return Nomination(PREEMPT if victims else NO_VICTIMS, borrowing, usage, victims, tuple(resume), demand, chosen)

    def _pick(self, choice: Choice, usage: Usage) -> tuple[Option, int, list[Grade], int] | None:
        """The first flavor that the fungibility policy settles for, or else the best; and where the search ended."""
        spec, start = self.queue.spec, self.resume.get(choice.place, 0)
        best: tuple[Option, Grade, list[Grade]] | None = None
        for option in choice.options:
            grades = self._grades(option, usage) if option.position >= start else None
            if grades is None:
                continue
            if len(grades) == 1:
                worst = grades[0]
            elif self.features.flavors_ranked_by_borrowing:
                worst = min(grades, key=self._rank)
            else:
                worst = (min(grades)[0], max(grade[1] for grade in grades))
            mode, height = worst
            if mode >= (FIT if spec.preempting_tries_next else PREEMPT) and not (height and spec.borrowing_tries_next):
                return option, mode, grades, option.position + 1
            if best is None or self._rank(worst) > self._rank(best[1]):
                best = (option, worst, grades)
        return best and (best[0], best[1][0], best[2], len(choice.group.flavors))

    def _rank(self, grade: Grade) -> tuple[int, ...]:
        mode, height = grade
        if not self.features.flavors_ranked_by_borrowing:
            return (mode,)
        if self.queue.spec.prefers_preemption:
            return (mode > NO_VICTIMS or not self.features.flavors_without_victims_last, -height, mode)
        return (mode, -height)

    def _grades(self, option: Option, usage: Usage) -> list[Grade] | None:
        """A grade for each resource, or None if one of them cannot be had in this flavor."""
        grades: list[Grade] = []
        lacking = []
        for cell, amount in option.amounts:
            if usage:
                amount += usage.get(cell.slot, 0)
            if amount > cell.reach:
                return None
            if amount and amount > cell.free():
                if amount > cell.quota and not self._may_preempt_beyond_nominal(cell, amount):
                    return None
                lacking.append((len(grades), cell, amount))
            grades.append((FIT, self._height(cell, amount)))
        for index, cell, amount in lacking:
            grades[index] = self._grade_with_victims(cell, amount, grades[index][1])
        return grades

    def _height(self, cell: Cell, amount: int) -> int:
        if cell.parent is None or cell.usage + amount <= cell.quota:
            return 0
        if cell.parent.parent is None or not self.features.hierarchical_reclaim:
            return cell.parent.height if self.features.hierarchical_reclaim else 1
        return (cell.lender(amount) or self.queue.tree.root).height

    def _may_preempt_beyond_nominal(self, cell: Cell, amount: int) -> bool:
        spec = self.queue.spec
        if spec.preempts_to_borrow or (self.queue.tree.rules.fair_sharing and spec.reclaim != NEVER):
            return True
        lender = cell.lender(amount) if self.features.hierarchical_reclaim else None
        return lender is not None and lender.parent is not None

    def _grade_with_victims(self, cell: Cell, amount: int, height: int) -> Grade:
        """Each resource is judged alone, as if nothing else were short."""
        if not self.features.flavors_need_victims and cell.usage + amount > cell.quota:
            return PREEMPT, height
        victims = self._victims({cell.slot: amount}, (cell.slot,))
        if not victims:
            return (NO_VICTIMS if self.features.flavors_need_victims else RECLAIM), height
        if height and self.features.flavors_ranked_by_borrowing:
            queues = self.queue.tree.queues
            for victim in victims:
                queues[victim.holder.queue].add(victim.holder.usage, -1)
            height = self._height(cell, amount)
            for victim in victims:
                queues[victim.holder.queue].add(victim.holder.usage)
        return (PREEMPT if any(victim.holder.queue == self.queue.name for victim in victims) else RECLAIM), height

    def _searched(self, usage: Usage) -> Usage:
        """The part of the usage that the search for victims makes room for."""
        if not self.features.victim_search_ignores_pods:
            return usage
        return {slot: amount for slot, amount in usage.items() if amount and slot[1] != "pods"}

    def _victims(self, usage: Usage, short: tuple[Slot, ...]) -> list[Victim]:
        if self.last_search is None or self.last_search[0] != usage or self.last_search[1] != short:
            find = fair.find_victims if self.queue.tree.rules.fair_sharing else classical.find_victims
            self.last_search = (usage, short, find(Search(self.claimant, usage, short)))
        return self.last_search[2]
