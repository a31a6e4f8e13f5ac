"""The admissions still to come that a change of nodes, flavors or queues could leave without a node."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ....module_utils._k8s.kinds import ref_of
from ....module_utils._kueue.workload import Workload
from ..uptake import overlooked, with_queued_successors
from ..world import Transition, World, flavor_tolerations
from .flavor_choices import Choice, FlavorChoices, unassigned
from .node_change import NodeChange
from .shapes import Assigned, assigned, flavor_labels

_NO_FLAVOR: Choice = ()


class Prospect(NamedTuple):
    workload: Workload
    was: tuple[Assigned, World]  # what would have run on the nodes as they were, and whose flavors it goes by
    will: Assigned
    or_else: tuple[Assigned, ...] = ()  # nothing is lost if one of these runs


def admissions_to_come(transition: Transition, change: NodeChange) -> list[Prospect]:
    if not (transition.before.hardware and (change or transition.changes or transition.restarts)):
        return []
    admissions = _Admissions(transition, change)
    return [*admissions.of_waiting_work(), *admissions.of_newcomers(), *admissions.of_work_yet_to_queue()]


class _Admissions:
    def __init__(self, transition: Transition, change: NodeChange) -> None:
        self._transition, self._change = transition, change
        self._before, self._after = transition.before, transition.after
        self._had, self._has = FlavorChoices(self._before), FlavorChoices(self._after)

    def of_waiting_work(self) -> Iterator[Prospect]:
        """Of what waits or is sent back to wait."""
        before, after = self._before, self._after
        evicted = [before.workloads[key] for key in sorted(after.victims) if key in before.workloads]
        for workload in (*before.pending, *evicted):
            queue = self._had.queue_of(workload)
            yield from self._on_the_same_flavors(workload, self._had, queue)
            if (later := after.workloads.get(workload.key)) and not later.admission:
                yield from self._on_other_flavors(later, queue)

    def of_newcomers(self) -> Iterator[Prospect]:
        """Of what the change gets admitted, against each flavor that it might have had by waiting."""
        before, had = self._before, self._had
        for workload in (one for one in self._change.newcomers if one.key in before.workloads):
            queue = had.queue_of(before.workloads[workload.key])
            asked = {pods.pod_set.name: pods for pods in unassigned(workload)}
            for each in (one for one in assigned(workload) if self._has.have_nodes(one.flavors)):
                pods = asked[each.pod_set.name]
                earlier = had.within_reach(queue, pods) or had.listed(queue, pods)
                if each.flavors not in earlier:
                    yield Prospect(workload, (each, self._after), each)
                yield from (Prospect(workload, (replace(pods, flavors=one), before), each) for one in earlier)

    def of_work_yet_to_queue(self) -> Iterator[Prospect]:
        """The change may bring its queue, or give that other flavors."""
        for run, was_queued in _yet_to_queue(self._transition):
            yield from self._on_the_same_flavors(run, self._has, self._has.queue_of(run))
            yield from self._on_other_flavors(run, self._had.queue_of(run) if was_queued else None)

    def _on_the_same_flavors(self, workload: Workload, choices: FlavorChoices, queue: str) -> Iterator[Prospect]:
        for pods in unassigned(workload) if self._change else ():
            for choice in choices.listed(queue, pods):
                if self._before.flavors.keys() >= set(choice) and self._has.is_tolerated(choice, pods.pod_set):
                    each = replace(pods, flavors=choice)
                    yield Prospect(workload, (each, self._before), each)

    def _on_other_flavors(self, workload: Workload, earlier_queue: str | None) -> Iterator[Prospect]:
        """With no earlier queue it would have run outside Kueue. A flavor with no nodes may get them on demand."""
        queue = self._has.queue_of(workload)
        for pods in unassigned(workload):
            earlier = [_NO_FLAVOR] if earlier_queue is None else self._had.within_reach(earlier_queue, pods)
            if (later := self._has.within_reach(queue, pods)) != earlier:
                yield from self._compared(workload, pods, earlier, list(filter(self._has.have_nodes, later)))

    def _compared(
        self, workload: Workload, pods: Assigned, earlier: list[Choice], later: list[Choice]
    ) -> Iterator[Prospect]:
        """A flavor on which the pods never ran is no new harm, unless it comes first now or no better one is left."""
        left = [replace(pods, flavors=choice) for choice in later]
        was = [(replace(pods, flavors=choice), self._before) for choice in earlier]
        for each in left:
            yield Prospect(workload, (each, self._after), each)
            place = self._place_among(earlier, each.flavors)
            rivals = was if place is None else was[: place + 1] if each is left[0] else [was[place]]
            yield from (Prospect(workload, one, each) for one in rivals)
        gone = (one for one in was if left and one[0] not in left)
        yield from (Prospect(workload, one, left[0], tuple(left[1:])) for one in gone)

    def _place_among(self, earlier: list[Choice], choice: Choice) -> int | None:
        """That of the same flavors, or else of those that these stand in for under new names."""
        for trait in _TRAITS:
            traits = [trait(self._before, one) for one in earlier]
            if (its := trait(self._after, choice)) in traits:
                return traits.index(its)
        return None


_TRAITS: tuple[Callable[[World, Choice], object], ...] = (
    lambda _world, choice: choice,
    lambda world, choice: (set(flavor_labels(world, choice)), set(flavor_tolerations(world, choice))),
    lambda world, choice: set(flavor_labels(world, choice)),
)


def _yet_to_queue(transition: Transition) -> list[tuple[Workload, bool]]:
    """A CronJob's next run, and work that runs outside the queues until it is updated or replaced.

    Each by its job, with whether Kueue would queue it without the change too.
    """
    before, after, (old, new) = transition.before, transition.after, transition.rules
    work = before.work
    pods = {work.owners(pod)[-1]: pod for pod in with_queued_successors(work, new)}
    crons = sorted(before.snapshot.of("CronJob").items())
    submissions = {
        **{ref: [rules.next_run_of(job) for rules in (old, new)] for ref, job in crons},
        **{ref_of(job): [rules.submission_of([job]) for rules in (old, new)] for job in overlooked(work, new)},
        **{ref: [rules.submission_of_new(pod) for rules in (old, new)] for ref, pod in pods.items()},
    }
    return [
        (replace(workload, key=str(ref)), bool(without.workloads))
        for ref, (without, submission) in submissions.items()
        if str(ref) not in before.workloads and str(ref) not in after.workloads and str(ref) not in after.taken_on
        for workload in submission.workloads[:1]
    ]
