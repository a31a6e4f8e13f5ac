"""The judge of each kind and field that the steps of an installation write."""

from __future__ import annotations

from ....module_utils._k8s.kinds import MANAGED_LABEL, WEBHOOKS
from ..checks import (
    blocked_admission,
    charges,
    driver_upgrades,
    gpu_driver,
    migration,
    node_changes,
    openshift_ai,
    placement,
    preemption,
    uninstalling,
    unmodelled,
    unseen_work,
    uptake,
)
from .queues import INTAKE, MODEL, MODEL_OR_ESTIMATE, OPTING_IN
from .rows import CREATE, DELETE, EVERY_FIELD, EVERY_KIND, Judge, Rows, by, each, harmless, not_judged, whole

_MARKS = each("metadata.", "labels.* annotations.*", harmless("They only say who made the object, and when."))
_RESTART = by(*MODEL.checks, uptake.work_taken_on)
_VERSION = by(*INTAKE.checks, unmodelled.unmodelled_release, unseen_work.unseen_annotations)
_POLICY = by(*MODEL.checks, preemption.fair_sharing_turned_on)
_GANGS = by(*MODEL.checks, unseen_work.unseen_readiness, blocked_admission.newly_blocked_admission)
_REQUEUING = not_judged("changes when Kueue evicts work whose pods are not ready")
_CHARGES = by(*MODEL.checks, charges.undercharged_work, unmodelled.unmodelled_preemptions)
_OTHER_JOBS = not_judged("changes which jobs of other kinds Kueue suspends and queues")

_KUEUE_RESOURCE: Rows = {
    **_MARKS,
    **each("spec.", "logLevel operatorLogLevel", _RESTART),
    "spec.managementState": not_judged("decides whether the operator runs Kueue at all", unless=("Managed", None)),
    **each("spec.", "observedConfig.* unsupportedConfigOverrides.*", not_judged("may override any setting")),
    **each("spec.config.", "integrations.frameworks workloadManagement.labelPolicy", INTAKE),
    **each("spec.config.", "integrations.externalFrameworks.* multiKueue.externalFrameworks.*", _OTHER_JOBS),
    "spec.config.integrations.labelKeysToCopy.*": _RESTART,
    "spec.config.preemption.preemptionPolicy": _POLICY,
    **each("spec.config.gangScheduling.", "policy byWorkload.admission byWorkload.timeoutSeconds", _GANGS),
    **each("spec.config.gangScheduling.byWorkload.", "recoveryTimeoutSeconds requeuingStrategy.*", _REQUEUING),
    "spec.config.admissionFairSharing.*": MODEL_OR_ESTIMATE,
    "spec.config.resources.deviceClassMappings.*": _CHARGES,
}
# The paths under `config.` are inside Kueue's configuration file.
_CONFIGURATION: Rows = {
    **_MARKS,
    **each(
        "config.",
        "apiVersion kind health.* metrics.* webhook.* leaderElection.* controller.* clientConnection.* tls.* "
        "pprofBindAddress internalCertManagement.* visibilityServer.* integrations.labelKeysToCopy",
        _RESTART,
    ),
    **each(
        "config.",
        "namespace manageJobsWithoutQueueName managedJobsNamespaceSelector.* integrations.frameworks "
        "featureGates.SparkApplicationIntegration",
        INTAKE,
    ),
    **each("config.fairSharing.", "enable preemptionStrategies", _POLICY),
    **each("config.waitForPodsReady.", "enable timeout blockAdmission", _GANGS),
    "config.waitForPodsReady.*": _REQUEUING,
    "config.featureGates.DisableWaitForPodsReady": _GANGS,
    **each("config.", "integrations.externalFrameworks integrations.podOptions.* multiKueue.*", _OTHER_JOBS),
    "config.admissionFairSharing.*": MODEL_OR_ESTIMATE,
    **each("config.resources.", "excludeResourcePrefixes transformations.* deviceClassMappings.*", _CHARGES),
    "config.resources.*": not_judged("changes what workloads are charged"),
    "config.featureGates.*": not_judged("may change any of Kueue's decisions"),
    "config.objectRetentionPolicies.*": not_judged(
        "makes Kueue delete Workloads, and the jobs that it has deactivated"
    ),
}
SETTINGS: dict[str, Rows] = {
    "Kueue": _KUEUE_RESOURCE,
    "ConfigMap": _CONFIGURATION,
    "Configuration": _CONFIGURATION,
    "Deployment": {"spec.template.metadata.annotations.gpuops.kueue/config-revision": _RESTART},
}

_NEW = harmless("It installs a controller, which has no work until somebody submits some.")
_CONTROLLER_OF_JOBS = not_judged("replaces a controller that runs jobs, and what the new one does to them is not known")


_REMOVAL = not_judged("takes away a controller, or what it needs, and its jobs may go with it")


def _operator(moves: Judge, operand: str = "") -> dict[str, Rows]:
    """`moves` judges what puts another version in the place of the one that runs."""
    groundwork = {**_MARKS, CREATE: _NEW}
    return {
        **dict.fromkeys(filter(None, ("Namespace", "OperatorGroup", operand)), groundwork),
        "Subscription": {
            **_MARKS,
            CREATE: _NEW if moves.gap else moves,
            DELETE: moves,
            **each("spec.", "name channel source sourceNamespace startingCSV installPlanApproval", moves),
        },
        "InstallPlan": {"spec.approved": moves},
        "ClusterServiceVersion": {**_MARKS, DELETE: moves},
    }


def _release(code: Judge) -> dict[str, Rows]:
    """`code` judges a new version of what runs, and of its API."""
    around = harmless("It only lets the controller run and be reached.")
    kinds = (
        "Namespace ServiceAccount Secret Service Role RoleBinding ClusterRole ClusterRoleBinding NetworkPolicy "
        "APIService FlowSchema PriorityLevelConfiguration"
    )
    running = (
        "Deployment ConfigMap CustomResourceDefinition MutatingWebhookConfiguration ValidatingWebhookConfiguration"
    )
    return {
        **{kind: {**whole(around), DELETE: _REMOVAL} for kind in kinds.split()},
        **{kind: {CREATE: _NEW if code.gap else code, EVERY_FIELD: code, DELETE: _REMOVAL} for kind in running.split()},
    }


_CERTIFICATES = _operator(harmless("Certificates that were issued stay valid, and no pod of a job is touched."))
_TAINTS = by(
    node_changes.harm_to_pods,
    placement.work_that_loses_its_nodes,
    gpu_driver.taints_before_the_driver,
    gpu_driver.shut_out_drivers,
)
_SLICES = by(node_changes.harm_to_pods, placement.work_that_loses_its_nodes)
_NEW_NODES = harmless("It shapes only the nodes that are made from now on, as those that exist are shaped.")
_SLICING_LABEL = "labels.nvidia.com/device-plugin.config"
_NODES: dict[str, Rows] = {
    "Node": {"spec.taints": _TAINTS, f"metadata.{_SLICING_LABEL}": _SLICES},
    "Machine": {"spec.taints": harmless("Taints are only taken off it.")},
    "MachineSet": each("spec.template.spec.", f"taints metadata.{_SLICING_LABEL}", _NEW_NODES),
    "ClusterPolicy": {
        **each("spec.devicePlugin.config.", "name default", _SLICES),
        "spec.daemonsets.tolerations": by(driver_upgrades.evictions_by_driver_upgrade),
    },
    "ConfigMap": dict.fromkeys((CREATE, "data.*"), harmless("No node uses the new key until it is told to.")),
}

_OPERATOR_QUEUES = by(openshift_ai.operator_made_queues)
COMPONENT = each(
    "spec.components.kueue.",
    "managementState autoCreateQueues defaultClusterQueueName defaultLocalQueueName",
    _OPERATOR_QUEUES,
)
_OPENSHIFT_AI: dict[str, Rows] = {
    "DataScienceCluster": COMPONENT,
    "Namespace": each("metadata.labels.", f"{MANAGED_LABEL} opendatahub.io/dashboard", OPTING_IN),
    "ClusterQueue": {**_MARKS, "spec.stopPolicy": MODEL, DELETE: MODEL},
    "LocalQueue": {DELETE: MODEL},
    "HardwareProfile": whole(harmless("A workload takes a profile's values when it is made.")),
    "OdhDashboardConfig": each(
        "spec.dashboardConfig.", "disableKueue disableHardwareProfiles", harmless("It only changes what is offered.")
    ),
}

_STOP = by(migration.stopped_kueue, migration.dropped_settings)
_RECORD = {"ConfigMap": whole(harmless("Only a migration reads it."))}
_MIGRATION: dict[str, Rows] = {
    **_RECORD,
    "DataScienceCluster": {"spec.components.kueue.managementState": _STOP},
    "Deployment": {"spec.replicas": _STOP, DELETE: _STOP},
    **{kind: {DELETE: _STOP} for _group, kind in WEBHOOKS},
    "Namespace": {f"metadata.labels.{MANAGED_LABEL}": OPTING_IN},
    **dict.fromkeys(("CustomResourceDefinition", "Cohort", "Topology"), whole(by(migration.deleted_crds))),
}

_SHOWS = whole(harmless("The dashboard only reads."))

# By step, then by kind.
INSTALLATION: dict[str, dict[str, Rows]] = {
    "cert-manager": _CERTIFICATES,
    "lws-cert-manager": _CERTIFICATES,
    "jobset": _operator(_CONTROLLER_OF_JOBS, "JobSetOperator"),
    "lws-operator": _operator(_CONTROLLER_OF_JOBS, "LeaderWorkerSetOperator"),
    "lws-release": _release(_CONTROLLER_OF_JOBS),
    "migration": _MIGRATION,
    "migration-end": _RECORD,
    "operator": _operator(_VERSION),
    "release": _release(_VERSION),
    "settings": SETTINGS,
    "frameworks": SETTINGS,
    "slices": _NODES,
    "nodes": _NODES,
    "appwrapper": _release(_CONTROLLER_OF_JOBS),
    "viz": dict.fromkeys(
        [
            "Namespace",
            "ServiceAccount",
            "ClusterRole",
            "ClusterRoleBinding",
            "NetworkPolicy",
            "ConfigMap",
            "Service",
            "Deployment",
            "Route",
        ],
        _SHOWS,
    ),
    "openshift-ai": _OPENSHIFT_AI,
    "uninstall": {
        "Namespace": whole(not_judged("goes with all that runs in it")),
        # An operator or a release that something else still uses is not among these writes.
        EVERY_KIND: whole(by(uninstalling.deleted_jobs, uninstalling.stranded_jobs)),
    },
}
