"""The admissions still to come that a change of nodes or flavors could leave without a node."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, product
from math import inf, prod
from typing import NamedTuple

from ....module_utils._k8s.kinds import Ref, ref_of
from ....module_utils._kueue.workload import Workload
from ..._scheduler.requests import selects_labels, smallest_counts
from ..uptake import overlooked, with_queued_successors
from ..world import Transition, World, flavor_tolerations
from .node_change import NodeChange
from .shapes import Assigned, assigned, flavor_labels

_MOST_CHOICES = 256


class Prospect(NamedTuple):
    workload: Workload
    was: tuple[Assigned, World]  # what would have run on the nodes as they were, and whose flavors it goes by
    will: Assigned


def admissions_to_come(transition: Transition, change: NodeChange) -> list[Prospect]:
    wanted = list(_possible_admissions(transition)) if change else []
    if transition.before.hardware and (change or transition.changes):
        wanted += _admissions_on_other_flavors(change)
        if change or any(one.before and one.ref.kind in ("ClusterQueue", "LocalQueue") for one in transition.changes):
            wanted += _later_admissions(transition)
    return wanted


def _possible_admissions(transition: Transition) -> Iterator[Prospect]:
    """Of what waits or is sent back to wait, on each flavor that its queue has for it."""
    before, after = transition.before, transition.after
    evicted = [before.workloads[key] for key in sorted(after.victims) if key in before.workloads]
    for workload in (*before.pending, *evicted):
        for each in _choices(before, workload):
            if _tolerates_its_flavors(after, each):
                yield Prospect(workload, (each, before), each)


def _later_admissions(transition: Transition) -> Iterator[Prospect]:
    """Of what has yet to queue. The change may bring its queue, or give that other flavors."""
    before, after = transition.before, transition.after
    for run in _yet_to_queue(transition):
        for each in _choices(after, run):
            if before.flavors.keys() >= set(each.flavors) and _tolerates_its_flavors(after, each):
                yield Prospect(run, (each, before), each)
        had, has = _within_reach(before, run), _within_reach(after, run)
        for pod_set in run.pod_sets:
            earlier, left = (
                {_placement(world, one): one for one in some if one.pod_set is pod_set}
                for world, some in ((before, had), (after, has))
            )
            for placement, each in left.items():
                if all(map(after.hardware.of_flavor.get, each.flavors)):
                    yield Prospect(run, (each, after), each)
                    now_comes_first = placement == next(iter(left)) != next(iter(earlier), None)
                    if now_comes_first or placement not in earlier:
                        yield from (Prospect(run, (one, before), each) for one in earlier.values())


def _placement(world: World, each: Assigned) -> object:
    """Equal for flavors that differ only in name."""
    return frozenset(flavor_labels(world, each.flavors)), frozenset(flavor_tolerations(world, each.flavors))


def _yet_to_queue(transition: Transition) -> list[Workload]:
    """A CronJob's next run, and work that runs outside the queues until it is updated or replaced. Each by its job."""
    before, after, rules = transition.before, transition.after, transition.rules[1]
    work = before.work
    pods = {work.owners(pod)[-1]: pod for pod in with_queued_successors(work, rules)}
    submissions = {
        **{ref: rules.next_run_of(job) for ref, job in sorted(before.snapshot.of("CronJob").items())},
        **{ref_of(job): rules.submission_of([job]) for job in overlooked(work, rules)},
        **{ref: rules.submission_of_new(pod) for ref, pod in pods.items()},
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
        had = list(_choices(before, before.workloads[workload.key])) if workload.key in before.workloads else []
        for each in assigned(workload):
            earlier = [one for one in had if one.pod_set.name == each.pod_set.name]
            new = set(each.flavors).difference(*(one.flavors for one in earlier))
            if new and all(map(after.hardware.of_flavor.get, new)):
                yield Prospect(workload, (each, after), each)
                yield from (Prospect(workload, (one, before), each) for one in earlier)


def _choices(world: World, workload: Workload) -> Iterator[Assigned]:
    """A pod gets one flavor of each resource group that it asks of, and the tolerations of them all."""
    spec = world.queue_specs.get(_queue_of(world, workload))
    for pod_set, count in zip(workload.pod_sets, smallest_counts(workload.pod_sets), strict=True):
        asked = {resource for resource, amount in pod_set.requests if amount and count}
        groups = [one.flavors for one in (spec.resource_groups if spec else ()) if not asked.isdisjoint(one.resources)]
        if prod(map(len, groups)) > _MOST_CHOICES:  # each flavor alone then, which errs towards a risk
            groups = [tuple(chain(*groups))]
        for flavors in product(*groups) if groups else ():
            yield Assigned(pod_set, count, tuple(sorted(flavors)))


def _within_reach(world: World, workload: Workload) -> list[Assigned]:
    """The choices that Kueue could make, were the cohort idle."""
    queue = world.queues.get(_queue_of(world, workload))
    most = queue.potential_available if queue else {}

    def suits(each: Assigned, name: str) -> bool:
        flavor = world.flavors.get(name)
        fits = all(amount * each.count <= most.get((name, resource), inf) for resource, amount in each.pod_set.requests)
        return fits and flavor is not None and selects_labels(each.pod_set, flavor.labels, flavor.labels)

    return [
        each
        for each in _choices(world, workload)
        if _tolerates_its_flavors(world, each) and all(suits(each, name) for name in each.flavors)
    ]


def _tolerates_its_flavors(world: World, each: Assigned) -> bool:
    flavors = (world.flavors[name] for name in each.flavors if name in world.flavors)
    return not any(one.untolerated_by(each.pod_set.tolerations) for one in flavors)


def _queue_of(world: World, workload: Workload) -> str:
    if workload.admission:
        return workload.admission.cluster_queue
    local = world.local_queues.get(Ref("LocalQueue", workload.namespace, workload.local_queue))
    return local.cluster_queue if local else ""
