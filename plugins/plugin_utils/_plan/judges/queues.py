"""The judge of each field of the kinds that a layout or manifests may hold."""

from __future__ import annotations

from ..checks import (
    accounting,
    admission_checks,
    exposure,
    lost_nodes,
    moves,
    names,
    node_changes,
    openshift_ai,
    placement,
    preemption,
    replaced_pods,
    shared_cohorts,
    unmodelled,
    unseen_work,
    uptake,
    waiting,
    writes,
)
from .rows import DELETE, Judge, Rows, by, each, harmless, not_judged

# The model plays the change, and these read what came of it.
_OUTCOME = (
    preemption.evictions,
    exposure.exposed_work,
    lost_nodes.replacements_held_up,
    waiting.stranded_work,
    waiting.eviction_loops,
    replaced_pods.replacements_never_admitted,
    uptake.unqueued_work_stranded,
)
MODEL = by(*_OUTCOME, accounting.over_quota, moves.moves_cut_short)
INTAKE = by(*_OUTCOME, uptake.work_taken_on, uptake.work_let_go, uptake.next_runs_stranded, unseen_work.unseen_jobs)
OPTING_IN = by(*INTAKE.checks, openshift_ai.operator_made_queues)
_QUOTA = by(*MODEL.checks, accounting.cuts_below_usage, accounting.uncounted_work, shared_cohorts.shared_cohorts)
# The model lacks it. The trees that have it are marked as an estimate, and this finds what it could cost there.
_ESTIMATE = by(unmodelled.unmodelled_preemptions)
MODEL_OR_ESTIMATE = by(*MODEL.checks, unmodelled.unmodelled_preemptions)
_CHECKS = by(
    *_OUTCOME, admission_checks.checked_anew, admission_checks.checks_assumed_active, names.unusable_admission_checks
)
_PLACEMENT = by(
    *_OUTCOME, node_changes.harm_to_pods, placement.work_that_loses_its_nodes, placement.admitted_before_its_flavor
)
_LATER_PODS = harmless("Pods keep what they were given when their workload was admitted.")
_REFUSES_PODS = not_judged("may keep the pods that replace running ones from being made or scheduled")
_RESIZES_PODS = not_judged("may change what the pods that replace running ones request")


def _kind(fields: Rows, deletion: Judge | None = None) -> Rows:
    return {
        **each("metadata.", "labels.* annotations.*", harmless("Kueue reads no label or annotation of this kind.")),
        DELETE: deletion or by(writes.deletions_in_use, *_OUTCOME),
        **fields,
    }


_OF_QUOTA: Rows = {
    **each("spec.resourceGroups.", "coveredResources flavors.name", _QUOTA),
    **each("spec.resourceGroups.flavors.resources.", "name nominalQuota borrowingLimit lendingLimit", _QUOTA),
    "spec.fairSharing.weight": MODEL,
}
_ACCESS = harmless("It says who may submit. Work that has been submitted needs no right.")

QUEUES: dict[str, Rows] = {
    "Namespace": {
        "metadata.labels.*": OPTING_IN,
        **each("metadata.labels.pod-security.kubernetes.io/", "enforce enforce-version", _REFUSES_PODS),
        "metadata.labels.openshift.io/run-level": _REFUSES_PODS,  # it turns security context constraints off
        **each("metadata.labels.", "istio-injection istio.io/rev", _RESIZES_PODS),
        "metadata.labels.clusterresourceoverrides.admission.autoscaling.openshift.io/enabled": _RESIZES_PODS,
        "metadata.annotations.*": harmless("Neither Kueue nor the scheduler reads it."),
        "metadata.annotations.openshift.io/node-selector": _REFUSES_PODS,
        "metadata.annotations.scheduler.alpha.kubernetes.io/*": _REFUSES_PODS,
        "spec": harmless("It is never written."),
    },
    "WorkloadPriorityClass": _kind(
        {
            "value": by(*MODEL.checks, unseen_work.unseen_preemptors),
            "description": harmless("It is only shown to people."),
        }
    ),
    "Topology": _kind({"spec.levels.nodeLabel": by(writes.immutable_fields, *MODEL_OR_ESTIMATE.checks)}),
    "ResourceFlavor": _kind(
        {
            "spec.nodeLabels.*": by(*_PLACEMENT.checks, accounting.redirected_work),
            **each("spec.nodeTaints.", "key value effect", MODEL),
            "spec.nodeTaints.timeAdded": harmless("Kueue does not read it."),
            **each("spec.tolerations.", "key operator value effect", _PLACEMENT),
            "spec.tolerations.tolerationSeconds": _LATER_PODS,
            "spec.topologyName": by(writes.immutable_fields, writes.irreversible_changes, *MODEL_OR_ESTIMATE.checks),
        }
    ),
    "ProvisioningRequestConfig": _kind(
        {
            **each("spec.", "provisioningClassName parameters.* managedResources", _CHECKS),
            **each(
                "spec.retryStrategy.",
                "backoffLimitCount backoffBaseSeconds backoffMaxSeconds",
                harmless("It applies to a request that has failed, whose workload does not run."),
            ),
            **each("spec.podSetUpdates.nodeSelector.", "key valueFromProvisioningClassDetail", _LATER_PODS),
            "spec.podSetMergePolicy": harmless("It shapes only the requests that are made from now on."),
        }
    ),
    "MultiKueueCluster": _kind(
        {
            **each("spec.", "kubeConfig.location kubeConfig.locationType clusterProfileRef.name", _CHECKS),
            **each(
                "spec.clusterSource.", "kubeConfig.location kubeConfig.locationType clusterProfileRef.name", _CHECKS
            ),
        }
    ),
    "MultiKueueConfig": _kind(
        {
            "spec.clusters": _CHECKS,
            "spec.quotaManagement": not_judged("may let Kueue set the quota of the queues that use it"),
        }
    ),
    "AdmissionCheck": _kind(
        {
            "spec.controllerName": by(writes.immutable_fields, *_CHECKS.checks),
            **each("spec.parameters.", "apiGroup kind name", _CHECKS),
            "spec.retryDelayMinutes": harmless("Kueue does not read it."),
        }
    ),
    "Cohort": _kind({**_OF_QUOTA, **each("spec.", "parent parentName", by(*_QUOTA.checks, names.cohort_cycles))}),
    "ClusterQueue": _kind(
        {
            **_OF_QUOTA,
            **each("spec.", "cohort cohortName", _QUOTA),
            **each("spec.", "queueingStrategy stopPolicy namespaceSelector.matchLabels.*", MODEL),
            **each("spec.namespaceSelector.matchExpressions.", "key operator values", MODEL),
            **each("spec.preemption.", "reclaimWithinCohort withinClusterQueue", _QUOTA),
            **each("spec.preemption.borrowWithinCohort.", "policy maxPriorityThreshold", MODEL),
            **each("spec.flavorFungibility.", "whenCanBorrow whenCanPreempt preference", MODEL),
            "spec.admissionChecks": _CHECKS,
            **each("spec.admissionChecksStrategy.admissionChecks.", "name onFlavors", _CHECKS),
            "spec.admissionScope.admissionMode": MODEL_OR_ESTIMATE,
            **each(
                "spec.concurrentAdmissionPolicy.migration.",
                "mode constraints.lastAcceptableFlavorName",
                by(writes.immutable_fields, *_ESTIMATE.checks),
            ),
        }
    ),
    "LocalQueue": _kind(
        {
            "spec.clusterQueue": by(*OPTING_IN.checks, accounting.redirected_work),
            "spec.stopPolicy": MODEL,
            "spec.fairSharing.weight": MODEL_OR_ESTIMATE,
        }
    ),
    "RoleBinding": _kind(
        {
            **each("roleRef.", "apiGroup kind name", _ACCESS),
            **each("subjects.", "apiGroup kind name namespace", _ACCESS),
        },
        deletion=_ACCESS,
    ),
}
