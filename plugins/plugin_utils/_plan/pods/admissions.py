"""The admissions still to come that a change of nodes or flavors could leave without a node."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ....module_utils._k8s.kinds import ref_of
from ....module_utils._k8s.selectors import untolerated
from ....module_utils._kueue.workload import Workload
from ..._scheduler.requests import smallest_counts
from ..rehearsal import Rehearsal
from ..uptake import overlooked, with_queued_successors
from ..world import Transition, World
from .node_change import NodeChange
from .shapes import Assigned, assigned


class Prospect(NamedTuple):
    workload: Workload
    was: tuple[Assigned, World]  # what would have run on the nodes as they were, and whose flavors it goes by
    will: Assigned


def admissions_to_come(transition: Transition, change: NodeChange) -> list[Prospect]:
    before, after = transition.before, transition.after
    wanted = list(_possible_admissions(transition)) if change else []
    if before.hardware and (change or transition.changes):
        wanted += _admissions_on_other_flavors(change)
    if change or (transition.changes and before.hardware and _takes_a_flavor_away(before, after)):
        wanted += _later_admissions(transition)
    return wanted


def _possible_admissions(transition: Transition) -> Iterator[Prospect]:
    """Of what waits or is sent back to wait, on each flavor that its queue has for it."""
    before, after = transition.before, transition.after
    evicted = [before.workloads[key] for key in sorted(after.victims) if key in before.workloads]
    for workload in (*before.pending, *evicted):
        for each in _on_each_flavor(before, workload):
            if _may_get(after, each):
                yield Prospect(workload, (each, before), each)


def _later_admissions(transition: Transition) -> Iterator[Prospect]:
    """Of what has yet to queue. The change may bring its queue, or give that another flavor."""
    before, after = transition.before, transition.after
    if not (runs := _yet_to_queue(transition)):
        return
    then, now = (_with_waiting(world, runs) for world in (before, after))
    for run in runs:
        had, has = list(_on_each_flavor(then, run)), list(_on_each_flavor(now, run))
        for each in (one for one in has if _may_get(after, one)):
            if each.flavors[0] in before.flavors:
                yield Prospect(run, (each, before), each)
            if each not in had and after.hardware.of_flavor.get(each.flavors[0]):
                replaced = (one for one in had if one not in has and one.pod_set.name == each.pod_set.name)
                yield Prospect(run, (each, after), each)
                yield from (Prospect(run, (one, before), each) for one in replaced)


def _may_get(world: World, each: Assigned) -> bool:
    flavor = world.flavors.get(each.flavors[0])
    return not (flavor and untolerated(flavor.taints, (*each.pod_set.tolerations, *flavor.tolerations)))


def _with_waiting(world: World, workloads: list[Workload]) -> World:
    rehearsal = Rehearsal(world)
    rehearsal.add(workloads)
    return rehearsal.world()


def _takes_a_flavor_away(before: World, after: World) -> bool:
    return any(
        spec.quotas.keys() - after.queue_specs.get(name, spec).quotas.keys()
        for name, spec in before.queue_specs.items()
    )


def _yet_to_queue(transition: Transition) -> list[Workload]:
    """A CronJob's next run, and work that runs outside the queues until it is updated or replaced. Each by its job."""
    before, after, rules = transition.before, transition.after, transition.rules[1]
    work = before.work
    submissions = {
        **{ref: rules.next_run_of(job) for ref, job in sorted(before.snapshot.of("CronJob").items())},
        **{ref_of(job): rules.submission_of([job]) for job in overlooked(work, rules)},
        **{work.owners(pod)[-1]: rules.submission_of_new(pod) for pod in with_queued_successors(work, rules)},
    }
    return [
        replace(workload, key=str(ref))
        for ref, submission in submissions.items()
        if str(ref) not in before.workloads and str(ref) not in after.workloads and str(ref) not in after.taken_on
        for workload in submission.workloads[:1]
    ]


def _admissions_on_other_flavors(change: NodeChange) -> Iterator[Prospect]:
    """Of what the change gets admitted on a flavor that is new to it. One with no nodes may get them on demand."""
    before, after = change.before, change.after
    for workload in change.newcomers:
        had = list(_on_each_flavor(before, workload)) if workload.key in before.workloads else []
        for each in assigned(workload):
            earlier = [one for one in had if one.pod_set.name == each.pod_set.name]
            new = tuple(name for name in each.flavors if all(one.flavors != (name,) for one in earlier))
            if new and all(after.hardware.of_flavor.get(name) for name in new):
                will = replace(each, flavors=new)
                yield Prospect(workload, (will, after), will)
                yield from (Prospect(workload, (one, before), will) for one in earlier)


def _on_each_flavor(world: World, workload: Workload) -> Iterator[Assigned]:
    queue = world.queues.get(world.simulation.queue_of(workload.key) or "")
    for pod_set, count in zip(workload.pod_sets, smallest_counts(workload.pod_sets), strict=True):
        asked = {resource for resource, amount in pod_set.requests if amount and count}
        for flavor in {flavor for flavor, resource in (queue.nominal if queue else ()) if resource in asked}:
            yield Assigned(pod_set, count, (flavor,))
