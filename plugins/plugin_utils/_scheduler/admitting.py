"""From a flavor assignment to the admission that Kueue writes."""

from __future__ import annotations

from ...module_utils._kueue.workload import Admission, PodSet, PodSetAssignment, Workload
from .admission_checks import awaited_checks
from .cache import ClusterQueue
from .flavor_assigner import Assignment
from .placing import flavors_by_pod_set, placing_of


def admission_of(queue: ClusterQueue, workload: Workload, assignment: Assignment, now: int) -> Admission:
    assignments, spec = _pod_set_assignments(queue, workload.pod_sets, assignment), queue.spec
    waits = spec.admission_checks and awaited_checks(queue.tree.configuration, spec, workload, assignments)
    return Admission(queue.name, assignments, now, checks_passed=not waits)


def _pod_set_assignments(
    queue: ClusterQueue, pod_sets: tuple[PodSet, ...], assignment: Assignment
) -> tuple[PodSetAssignment, ...]:
    requests, flavors = assignment.requests, dict(flavors_by_pod_set(queue, assignment.requests, assignment.chosen))
    placements = {each.pod_set: each.placement for each in assignment.occupancies}
    later = placing_of(queue, requests, assignment.chosen).later if requests.to_place else ()
    return tuple(
        [
            PodSetAssignment(
                pod_set.name,
                requests.counts[index],
                flavors[index],
                requests.by_pod_set[index],
                placements.get(index),
                index in later,
            )
            for index, pod_set in enumerate(pod_sets)
        ]
    )
