"""Every check. To add one, write a function that yields findings, list it here, and give its code in codes.py."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from ....module_utils._k8s.finding import Finding
from ....module_utils._kueue.workload import Workload
from ..gradual.lifting import unpaused
from ..outcome import differing
from ..world import Transition, World
from . import (
    accounting,
    admission_checks,
    blocked_admission,
    capacity,
    charges,
    coverage,
    driver_upgrades,
    exposure,
    flavors,
    gpu_driver,
    labels,
    left_out,
    limit_ranges,
    lost_nodes,
    maintenance,
    migration,
    moves,
    names,
    node_changes,
    openshift_ai,
    placement,
    policies,
    preemption,
    replaced_pods,
    resource_quotas,
    shared_cohorts,
    sight,
    steering,
    uninstalling,
    unjudged,
    unmodelled,
    unseen_work,
    uptake,
    usage_order,
    waiting,
    writes,
)

_OfWorld = Callable[[World], Iterable[Finding]]
_OfTransition = Callable[[Transition], Iterable[Finding]]

# Of one world. What the unchanged world has too, and no less of, is old.
_STANDING_FAULTS: tuple[_OfWorld, ...] = (  # errors and warnings; a check that can find a risk goes in the next
    names.dangling_names,
    names.unusable_admission_checks,
    names.cohort_cycles,
    names.mistyped_cohorts,
    names.queues_without_namespaces,
    names.unmanaged_namespaces,
    policies.ineffective_policies,
    coverage.uncovered_defaults,
    coverage.queues_of_only_gpus,
    steering.cancelled_taints,
    steering.conflicting_flavors,
    labels.ignored_labels,
    usage_order.ineffective_usage_order,
    flavors.flavors_without_nodes,
    flavors.missing_tolerations,
    capacity.quota_above_capacity,
    capacity.gpus_in_no_quota,
    flavors.resources_not_offered,
    flavors.missing_topology_levels,
    maintenance.work_under_maintenance,
    maintenance.ways_past_maintenance,
    moves.unfinished_moves,
)
_STANDING_RISKS: tuple[_OfWorld, ...] = (
    gpu_driver.shut_out_drivers,
    accounting.over_quota,
    accounting.uncounted_work,
    waiting.eviction_loops,
)
STANDING = (*_STANDING_FAULTS, *_STANDING_RISKS)
_OF_SUBMISSION: tuple[_OfWorld, ...] = (
    waiting.eviction_loops,
    maintenance.ways_past_maintenance,
    steering.cancelled_taints,
    labels.ignored_labels,
)
# Of a change of configuration. Never old.
OF_CHANGE: tuple[_OfTransition, ...] = (
    preemption.evictions,
    preemption.evictions_under_way,
    node_changes.harm_to_pods,
    lost_nodes.replacements_held_up,
    preemption.cut_short,
    exposure.exposed_work,
    exposure.unreclaimable_loans,
    placement.work_that_loses_its_nodes,
    placement.admitted_before_its_flavor,
    preemption.fair_sharing_turned_on,
    accounting.cuts_below_usage,
    maintenance.cuts_during_maintenance,
    moves.moves_cut_short,
    accounting.admitted_between_writes,
    accounting.admitted_at_restart,
    accounting.redirected_work,
    charges.undercharged_work,
    usage_order.modes_that_need_a_restart,
    gpu_driver.taints_before_the_driver,
    driver_upgrades.evictions_by_driver_upgrade,
    uptake.work_taken_on,
    uptake.work_let_go,
    uptake.updates_refused,
    uptake.next_runs_stranded,
    uptake.unqueued_work_stranded,
    unseen_work.unseen_jobs,
    unseen_work.helpers_taken_by_default,
    unseen_work.unseen_preemptors,
    unseen_work.unseen_annotations,
    unseen_work.unseen_readiness,
    resource_quotas.unseen_quotas,
    writes.deletions_in_use,
    writes.immutable_fields,
    writes.irreversible_changes,
    writes.takeovers,
    writes.unwritable_objects,
    writes.lingering_objects,
    shared_cohorts.shared_cohorts,
    admission_checks.checked_anew,
    admission_checks.checks_assumed_active,
    replaced_pods.replacements_never_admitted,
    coverage.stranded_by_limit_ranges,
    unmodelled.unmodelled_preemptions,
    unmodelled.unmodelled_release,
    openshift_ai.operator_made_queues,
    openshift_ai.queue_labels_required,
    uninstalling.deleted_jobs,
    uninstalling.stranded_jobs,
    migration.stopped_kueue,
    migration.deleted_crds,
    migration.dropped_settings,
    unjudged.unjudged_changes,
    unjudged.controller_in_manifests,
)
# Of any event, a submission too.
OF_EVENT: tuple[_OfTransition, ...] = (
    waiting.stranded_work,
    waiting.hopeless_submissions,
    blocked_admission.newly_blocked_admission,
    resource_quotas.newly_blocked_work,
)
# Of the workloads that have just been admitted. Only warnings.
OF_ADMISSION: tuple[Callable[[World, Collection[Workload]], Iterable[Finding]], ...] = (
    placement.pods_without_a_node,
    capacity.admitted_above_capacity,
    placement.admitted_without_flavor,
    limit_ranges.pods_refused,
)
# Of what was read.
OF_SNAPSHOT: tuple[_OfTransition, ...] = (
    sight.unreadable_kinds,
    left_out.objects_left_out,
    sight.unknown_version,
    sight.unknown_settings,
    sight.unconfirmed_settings,
)
# What a gradual move holds up is only late, so these look past its pauses.
_PAST_PAUSES = (waiting.stranded_work, uptake.next_runs_stranded, shared_cohorts.shared_cohorts)


def of_plan(transition: Transition) -> list[Finding]:
    others = _run((*OF_CHANGE, *OF_EVENT, *OF_SNAPSHOT), transition)
    others += of_admissions(transition.after, transition.after.reserving)
    return with_further(_standing(transition, STANDING), others)


def risks_of(transition: Transition) -> list[Finding]:
    """Of a variant of a plan, which has the same snapshot."""
    findings = with_further(_standing(transition, _STANDING_RISKS), _run((*OF_CHANGE, *OF_EVENT), transition))
    return [finding for finding in findings if finding.severity == "risk"]


def of_step(transition: Transition, reconfigures: bool) -> list[Finding]:
    """Only what the step brings about."""
    after = transition.after
    moved = (after.workloads.get(key) for key in sorted(differing(after, transition.before)))
    admitted = [workload for workload in moved if workload and workload.admission]
    standing = _standing(transition, STANDING if reconfigures else _OF_SUBMISSION)
    if after.snapshot.of("Node") is not transition.before.snapshot.of("Node"):
        standing += _standing(transition, (lambda world: capacity.admitted_above_capacity(world, world.reserving),))
    others = _run((*OF_CHANGE, *OF_EVENT) if reconfigures else OF_EVENT, transition) + of_admissions(after, admitted)
    new = [finding for finding in standing if not finding.old]
    overfull = {one.subject for one in new if one.code == "admitted-above-capacity"}
    return with_further(
        new, (one for one in others if one.code != "admitted-above-capacity" or one.subject not in overfull)
    )


def of_admissions(world: World, workloads: Collection[Workload]) -> list[Finding]:
    return [finding for check in OF_ADMISSION for finding in check(world, workloads)]


def _run(checks: Iterable[_OfTransition], transition: Transition) -> list[Finding]:
    past_pauses = _past_pauses(transition)
    return [finding for check in checks for finding in check(past_pauses if check in _PAST_PAUSES else transition)]


def _past_pauses(transition: Transition) -> Transition:
    before = unpaused(transition.before)
    after = before if transition.after is transition.before else unpaused(transition.after)
    is_same = before is transition.before and after is transition.after
    return transition if is_same else replace(transition, before=before, after=after)


def _standing(transition: Transition, checks: Iterable[_OfWorld]) -> list[Finding]:
    findings = []
    for check in checks:
        now = list(check(transition.after))
        earlier = now if transition.before is transition.after or not now else check(transition.before)
        extents = {(finding.code, finding.subject): finding.extent for finding in earlier}
        for finding in now:
            was = extents.get((finding.code, finding.subject))
            old = was is not None and all(amount <= was.get(part, 0) for part, amount in finding.extent.items())
            findings.append(replace(finding, severity="warning", old=True) if old else finding)
    return findings


def with_further(first: list[Finding], others: Iterable[Finding]) -> list[Finding]:
    """A risk is accepted by its code and subject, so where two checks find the same one, the first says it."""
    said = {(finding.code, finding.subject) for finding in first if finding.severity == "risk"}
    return first + [one for one in others if one.severity != "risk" or (one.code, one.subject) not in said]
