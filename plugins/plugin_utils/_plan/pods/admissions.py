"""The admissions still to come that a change of nodes, flavors or queues could leave without a node."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from ....module_utils._k8s.kinds import ref_of
from ....module_utils._kueue.workload import Workload
from ..rehearsal import unstopped
from ..uptake import overlooked, with_queued_successors
from ..world import Transition, World, flavor_tolerations
from .flavor_choices import Choice, FlavorChoices, unassigned
from .node_change import NodeChange
from .shapes import Assigned, assigned, flavor_labels

_NO_FLAVOR: Choice = ()

# What makes two choices of flavors the same one, from the strictest to the loosest.
_LIKENESSES: tuple[Callable[[World, Choice], object], ...] = (
    lambda _world, choice: choice,
    lambda world, choice: (set(flavor_labels(world, choice)), set(flavor_tolerations(world, choice))),
    lambda world, choice: set(flavor_labels(world, choice)),
)


class Prospect(NamedTuple):
    workloads: list[Workload]  # that are alike
    # What would have run on the nodes as they were, and whose flavors it goes by. None for nodes that come on demand.
    was: tuple[Assigned, World] | None
    will: Assigned
    or_else: tuple[Assigned, ...] = ()  # nothing is lost if one of these runs
    is_remote: bool = False  # they are deactivated, or their queue does not take them with the change or without it


def admissions_to_come(transition: Transition, change: NodeChange) -> list[Prospect]:
    if not (transition.before.hardware and (change or transition.changes or transition.restarts)):
        return []
    admissions = _Admissions(transition, change)
    return [*admissions.of_waiting_work(), *admissions.of_newcomers(), *admissions.of_work_yet_to_queue()]


class _Admissions:
    """A flavor with no nodes may get them on demand, so it is taken to suit any work."""

    def __init__(self, transition: Transition, change: NodeChange) -> None:
        self._transition, self._change = transition, change
        self._before, self._after = transition.before, transition.after
        self._had, self._has = FlavorChoices(self._before), FlavorChoices(self._after)
        self._taken_on = {one.key for job in self._after.taken_on.values() for one in job.submission.workloads}

    def of_waiting_work(self) -> Iterator[Prospect]:
        """Of what waits, is sent back to wait, or gets its first Workload and waits."""
        before, after = self._before, self._after
        waited = [one for one in before.workloads.values() if not one.admission]
        evicted = [before.workloads[key] for key in sorted(after.victims) if key in before.workloads]
        waiting = [one for one in after.workloads.values() if not one.admission and self._earlier_state(one)]
        new = [one for one in waiting if one.key not in before.workloads]
        for alike in self._grouped((*waited, *evicted, *new) if self._change else ()):
            yield from self._weighed(self._on_the_same_flavors(alike, self._had))
        for alike in self._grouped(waiting):
            prospects = list(self._on_other_flavors(alike, self._earlier_queue(alike[0])))
            if prospects and not all(self._is_newly_stranded(one.key) for one in alike):
                yield from self._weighed(prospects)

    def of_newcomers(self) -> Iterator[Prospect]:
        """Of what the change gets admitted, against each flavor of the queue in which it waited."""
        for workload in self._change.newcomers:
            queue, asked = self._earlier_queue(workload), {pods.pod_set.name: pods for pods in unassigned(workload)}
            for each in (one for one in assigned(workload) if self._has.have_nodes(one.flavors)):
                pods = asked[each.pod_set.name]
                earlier = self._had.listed(queue, pods)
                yield self._on_the_old_nodes([workload], each)
                yield from (Prospect([workload], self._as_before(pods, choice), each) for choice in earlier)
                yield from self._instead_of_nodes_on_demand([workload], pods, queue, [each.flavors])

    def of_work_yet_to_queue(self) -> Iterator[Prospect]:
        """The change may bring its queue, or give that other flavors."""
        for run, was_queued in _yet_to_queue(self._transition):
            yield from self._on_the_same_flavors([run], self._has) if self._change else ()
            yield from self._on_other_flavors([run], self._had.queue_of(run) if was_queued else None)

    def _on_the_same_flavors(self, alike: list[Workload], choices: FlavorChoices) -> Iterator[Prospect]:
        for pods in unassigned(alike[0]):
            for choice in choices.listed(choices.queue_of(alike[0]), pods):
                if self._before.flavors.keys() >= set(choice) and self._has.is_tolerated(choice, pods.pod_set):
                    yield Prospect(alike, self._as_before(pods, choice), replace(pods, flavors=choice))

    def _on_other_flavors(self, alike: list[Workload], earlier_queue: str | None) -> Iterator[Prospect]:
        """With no earlier queue it would have run outside Kueue."""
        had, has = self._had, self._has
        for pods in unassigned(alike[0]):
            later = has.within_reach(has.queue_of(alike[0]), pods)
            earlier, known = [_NO_FLAVOR], later
            if earlier_queue is not None:
                earlier = had.with_nodes(had.within_reach(earlier_queue, pods))
                known = had.with_nodes(had.listed(earlier_queue, pods))
            if has.with_nodes(later) != earlier:
                yield from self._on_each(alike, pods, earlier, later, known)
                yield from self._on_what_is_left(alike, pods, earlier, later)
            if earlier_queue is not None:
                yield from self._instead_of_nodes_on_demand(alike, pods, earlier_queue, later)

    def _on_each(
        self, alike: list[Workload], pods: Assigned, earlier: list[Choice], later: list[Choice], known: list[Choice]
    ) -> Iterator[Prospect]:
        """A fallback on which the pods never ran is no new harm, if it is among the `known` or only has a new name."""
        for choice in self._has.with_nodes(later):
            place = self._place_among(earlier, choice)
            if choice == later[0]:
                replaced = earlier if place is None else earlier[: place + 1]
            elif place is None:
                replaced = [] if choice in known else earlier
            else:
                overtaken = later[later.index(choice) :]
                replaced = [earlier[place], *(one for one in earlier[:place] if one in overtaken)]
            each = replace(pods, flavors=choice)
            yield self._on_the_old_nodes(alike, each)
            yield from (Prospect(alike, self._as_before(pods, one), each) for one in replaced)

    def _on_what_is_left(
        self, alike: list[Workload], pods: Assigned, earlier: list[Choice], later: list[Choice]
    ) -> Iterator[Prospect]:
        """A flavor that goes may be the last on which the pods run."""
        if later and all(map(self._has.have_nodes, later)):
            first, *others = (replace(pods, flavors=choice) for choice in later)
            for gone in (choice for choice in earlier if choice not in later):
                yield Prospect(alike, self._as_before(pods, gone), first, tuple(others))

    def _instead_of_nodes_on_demand(
        self, alike: list[Workload], pods: Assigned, earlier_queue: str, later: list[Choice]
    ) -> Iterator[Prospect]:
        """They come first no longer, or none are left."""
        had, has = self._had, self._has
        earlier = had.within_reach(earlier_queue, pods)
        if not (earlier and later and has.have_nodes(later[0])):
            return
        first, *others = (replace(pods, flavors=choice) for choice in later)
        if not had.have_nodes(earlier[0]) and (earlier[0] != later[0] or self._change.flavors & set(later[0])):
            yield Prospect(alike, None, first)
        elif all(map(has.have_nodes, later)) and any(not had.have_nodes(one) and one not in later for one in earlier):
            yield Prospect(alike, None, first, tuple(others))

    def _on_the_old_nodes(self, alike: list[Workload], each: Assigned) -> Prospect:
        """What the change of the nodes alone does to pods on a flavor that is new to them."""
        return Prospect(alike, (each, self._after), each)

    def _as_before(self, pods: Assigned, choice: Choice) -> tuple[Assigned, World]:
        return replace(pods, flavors=choice), self._before

    def _place_among(self, earlier: list[Choice], choice: Choice) -> int | None:
        """The index of the earlier choice that is most like this one, if any is."""
        for likeness in _LIKENESSES:
            theirs = [likeness(self._before, one) for one in earlier]
            if (its := likeness(self._after, choice)) in theirs:
                return theirs.index(its)
        return None

    def _earlier_state(self, workload: Workload) -> Workload | None:
        """A job that is taken on counts as having waited in the queue that it names."""
        if workload.key in self._taken_on and workload.key not in self._before.workloads:
            return replace(workload, admission=None)
        return self._before.workloads.get(workload.key)

    def _earlier_queue(self, workload: Workload) -> str:
        earlier = self._earlier_state(workload)
        return self._had.queue_of(earlier) if earlier else ""

    def _grouped(self, workloads: Iterable[Workload]) -> Iterable[list[Workload]]:
        """Pod sets that are equal to Kueue may differ in their RuntimeClass. Those that are alike share one spec."""
        groups: dict[Hashable, list[Workload]] = {}
        for one in workloads:
            pods = one.pod_sets, *(id(pod_set.pod_spec) for pod_set in one.pod_sets)
            state = one.active, bool(one.admission), one.key in self._before.workloads
            groups.setdefault((one.namespace, one.local_queue, self._earlier_queue(one), state, pods), []).append(one)
        return groups.values()

    def _weighed(self, prospects: Iterable[Prospect]) -> Iterator[Prospect]:
        for prospect in prospects:
            one = prospect.workloads[0]
            yield prospect._replace(is_remote=not one.active or self._is_hopeless(one))

    def _is_hopeless(self, workload: Workload) -> bool:
        """By its own fault. What else holds work up, such as the head of its queue, can go with no plan to judge it."""
        was, will_be = self._unstopped
        key, is_estimate = workload.key, workload.unmodelled or will_be.installation.unmodelled
        if is_estimate or key not in will_be.workloads or not will_be.simulation.is_unfit(key):
            return False
        return key not in was.workloads or was.simulation.is_unfit(key)

    def _is_newly_stranded(self, key: str) -> bool:
        """Even once every hold is lifted. That is a risk of its own."""
        earlier = self._before.workloads.get(key)
        if not (earlier and self._after.simulation.never_admissible(key)):
            return False
        was, will_be = (world.simulation for world in self._unstopped)
        return will_be.never_admissible(key) and bool(earlier.admission or not was.never_admissible(key))

    @cached_property
    def _unstopped(self) -> tuple[World, World]:
        return unstopped(self._before), unstopped(self._after)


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
