"""Reads OpenShift AI, hands its queueing to the Red Hat build of Kueue, and waits until it agrees."""

from __future__ import annotations

from dataclasses import replace

from .._api.client import Client
from .._api.waiting import had_to_wait
from .._k8s.errors import ClusterError, NotInstalled
from .._k8s.kinds import CRD, KUEUE_GROUP, RED_HAT_GROUP, Obj, condition_of, dig, name_of
from .._k8s.readiness import NotYet
from .._kueue.api_versions import INTERNAL_VERSION
from .._kueue.workload_objects import is_finished
from .._write.writer import Writer
from .changes import AiChanges, AiState, DesiredAi, ai_changes
from .default_queues import operator_made
from .kinds import (
    DASHBOARD_CONFIG,
    DATA_SCIENCE_CLUSTER,
    HARDWARE_PROFILE,
    INITIALIZATION,
    KUEUE_COMPONENT,
    component_of,
)
from .queues import Queues

_USUAL_NAMESPACE = "redhat-ods-applications"


def read_state(client: Client, desired: DesiredAi) -> AiState | None:
    """None where OpenShift AI is absent, or is installed but has no DataScienceCluster yet."""
    cluster = data_science_cluster(client)
    if cluster is None:
        return None
    namespace = applications_namespace(client)
    queues = client.find(KUEUE_GROUP, "ClusterQueue")
    cluster_queues = client.list_if_served(KUEUE_GROUP, "ClusterQueue")
    may_close = desired.self_managed and operator_made(cluster_queues, component_of(cluster))
    state = AiState(
        cluster=cluster,
        can_opt_out=_has_auto_create_queues(client, cluster),
        applications_namespace=namespace,
        dashboard=dashboard_config(client, namespace),
        queues=Queues(
            queues.api_version if queues else INTERNAL_VERSION,
            cluster_queues,
            client.list_if_served(KUEUE_GROUP, "LocalQueue"),
            client.list(client.resource(KUEUE_GROUP, "Workload"), trim=_place_of_unfinished) if may_close else [],
        ),
        namespaces=client.list_if_served("", "Namespace") if desired.projects or desired.profiles else [],
    )
    if not desired.profiles:
        return state
    return replace(
        state,
        cohorts=client.list_if_served(KUEUE_GROUP, "Cohort"),
        priority_classes=client.list_if_served(KUEUE_GROUP, "WorkloadPriorityClass"),
        profile_version=client.resource(*HARDWARE_PROFILE).api_version,
        profiles=client.list_if_served(*HARDWARE_PROFILE),
    )


def applications_namespace(client: Client) -> str:
    initialization = client.list_if_served(*INITIALIZATION)
    return dig(next(iter(initialization), None), "spec", "applicationsNamespace") or _USUAL_NAMESPACE


def dashboard_config(client: Client, namespace: str) -> Obj | None:
    return client.get_if_served(*DASHBOARD_CONFIG, "odh-dashboard-config", namespace)


def converge_ai(writer: Writer, desired: DesiredAi, state: AiState, wait: bool) -> AiChanges:
    client = writer.client
    if client.read_only:
        planned = ai_changes(desired, state)
        writer.write(planned.changes)
        return planned
    if not (client.find(RED_HAT_GROUP, "Kueue") and client.find(KUEUE_GROUP, "ClusterQueue")):
        raise NotInstalled(
            "OpenShift AI works only with the Red Hat build of Kueue, which is not running on this cluster.",
            "Install it first with the role kueue_operator. "
            "With upstream Kueue, set kueue_openshift_ai_enabled to false.",
        )
    desired = replace(desired, queue_plan=None)  # a write goes by the cluster as it is

    def afresh() -> AiChanges:
        fresh = read_state(client, desired)
        if fresh is None:
            raise ClusterError("The DataScienceCluster was deleted during the run.", "Run again.")
        return ai_changes(desired, fresh)

    planned = ai_changes(desired, state)
    writer.rights.require(planned.changes)
    writer.write(planned.switch, lambda: afresh().switch)
    waited = wait and had_to_wait("OpenShift AI to report KueueReady", lambda: readiness(client), writer.timeout)
    rest = afresh() if planned.switch or waited else planned
    writer.write(rest.changes, lambda: afresh().changes)
    return replace(rest, warnings=list(dict.fromkeys((*planned.warnings, *rest.warnings))))


def readiness(client: Client) -> bool | NotYet:
    cluster = data_science_cluster(client) or {}
    ready = condition_of(cluster, "KueueReady") or {}
    if ready.get("status") != "True":
        seen = ": ".join(filter(None, (ready.get("reason"), ready.get("message")))) or "no such condition"
        return NotYet(seen, "Check the conditions of the Kueue resource, and the log of OpenShift AI's operator.")
    # A DataScienceCluster reports its generation only while every component is healthy, so Kueue's own is asked.
    reporter = next(iter(client.list_if_served(*KUEUE_COMPONENT)), None)
    wanted = component_of(cluster)
    handed_on = all(wanted.get(key, value) == value for key, value in (dig(reporter, "spec") or {}).items())
    generation = dig(reporter or cluster, "metadata", "generation")
    if handed_on and dig(reporter or cluster, "status", "observedGeneration") in (None, generation):
        return True
    return NotYet("the condition is about earlier settings", "Check that OpenShift AI's operator is running.")


def data_science_cluster(client: Client) -> Obj | None:
    clusters = client.list_if_served(*DATA_SCIENCE_CLUSTER)
    if len(clusters) > 1:
        raise ClusterError(
            f"The cluster has several DataScienceClusters: {', '.join(map(name_of, clusters))}.",
            "OpenShift AI supports one. Delete the others.",
        )
    return next(iter(clusters), None)


def _has_auto_create_queues(client: Client, cluster: Obj) -> bool:
    """Only the schema can tell: an older release drops the field without a word."""
    resource = client.resource_of(cluster)
    definitions = client.resource(*CRD)
    versions = dig(client.get(definitions, f"{resource.plural}.{resource.group}"), "spec", "versions") or ()
    served = next((each for each in versions if each["name"] == resource.version), None)
    schema = dig(served, "schema", "openAPIV3Schema")
    for key in ("spec", "components", "kueue", "autoCreateQueues"):
        schema = dig(schema, "properties", key)
    return schema is not None


def _place_of_unfinished(workload: Obj) -> Obj | None:
    if is_finished(workload):
        return None
    return {
        "kind": "Workload",
        "metadata": {"name": name_of(workload), "namespace": workload["metadata"]["namespace"]},
        "spec": {"queueName": dig(workload, "spec", "queueName")},
        "status": {"admission": {"clusterQueue": dig(workload, "status", "admission", "clusterQueue")}},
    }
