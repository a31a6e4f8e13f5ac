"""The admission checks that a workload with quota waits for. What their controllers will answer is not known."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

from ...module_utils._kueue.specs import MULTIKUEUE, PROVISIONING, ClusterQueueSpec
from ...module_utils._kueue.workload import PodSetAssignment, Workload
from .cache import ClusterQueue
from .configuration import ClusterConfiguration

ADMISSION_CHECKS, REMOTE = "AdmissionChecks", "MultiKueue"  # in `unmodelled`


def awaited_checks(
    configuration: ClusterConfiguration,
    spec: ClusterQueueSpec,
    workload: Workload,
    assignments: Collection[PodSetAssignment],
) -> list[str]:
    """Those of its queue that cover one of its flavors, and have not passed."""
    flavors = {flavor for one in assignments for flavor in one.flavors.values()}
    states = dict(workload.admission.check_states if workload.admission else ())
    if workload.admission and workload.backing_off:  # until the delay is over, Kueue does not look at its queue
        return sorted(name for name, state in states.items() if state != "Ready")
    return [
        name
        for name, only in sorted(spec.admission_checks.items())
        if flavors.intersection(only or flavors)
        and states.get(name) != "Ready"
        and not _is_needless(configuration, name, workload)
    ]


def unmodelled_checks(queues: Collection[ClusterQueue], workloads: Mapping[str, Workload]) -> Iterator[str]:
    """Where the next answer of a check can cost running work more than the end of a job can."""
    checked = [queue for queue in queues if queue.spec.admission_checks]
    backing_off = {(one.namespace, one.local_queue) for one in workloads.values() if one.backing_off} if checked else ()
    for queue in checked:
        configuration, spec = queue.tree.configuration, queue.spec
        checks = [configuration.checks[name] for name in spec.admission_checks if name in configuration.checks]
        is_remote = any(check.controller == MULTIKUEUE for check in checks)
        admissions = (workloads[one.key].admission for one in queue.workloads)
        waiting = [admission for admission in admissions if admission and not admission.checks_passed]
        # A worker cluster has a scheduler of its own, which may preempt what runs there.
        meets_running_work = is_remote and waiting and any(_runs_in(other, workloads) for other in checked)
        if (
            meets_running_work
            or not all(check.active for check in checks)
            or any(one.placed_later for admission in waiting for one in admission.pod_sets)
            or any(configuration.served_by(local_key) == queue.name for local_key in backing_off)
        ):
            yield REMOTE if is_remote else ADMISSION_CHECKS


def _runs_in(queue: ClusterQueue, workloads: Mapping[str, Workload]) -> bool:
    return any((admission := workloads[one.key].admission) and admission.checks_passed for one in queue.workloads)


def _is_needless(configuration: ClusterConfiguration, name: str, workload: Workload) -> bool:
    """Kueue itself passes a workload that names none of the resources for which nodes are provisioned."""
    check = configuration.checks.get(name)
    if not (check and check.active and check.controller == PROVISIONING):
        return False
    managed = configuration.managed_resources.get(check.parameters)
    for pod_set in workload.pod_sets if managed else ():
        containers = [*(pod_set.pod_spec.get("initContainers") or ()), *(pod_set.pod_spec.get("containers") or ())]
        stated = [(one.get("resources") or {}).get(key) or () for one in containers for key in ("requests", "limits")]
        named = {name for amounts in stated for name in amounts} if containers else dict(pod_set.requests)
        if pod_set.count and managed and not managed.isdisjoint(named):
            return False
    return bool(managed)
