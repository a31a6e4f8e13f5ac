"""What the doctor reads beyond a snapshot: the state of the installation, jobs that name a queue, and pending pods."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

from .._api.client import Client
from .._api.parallel import in_parallel
from .._install.controller import (
    CONTROLLER,
    OPERATOR,
    RESOURCE_GROUP,
    deployments_named,
    kueue_resource,
    operand_deployment,
    red_hat_delay,
    upstream_controller,
)
from .._jobs import appwrappers
from .._jobs.kinds import JOB_KINDS
from .._k8s.errors import ClusterError, Forbidden, NotFound, Unavailable
from .._k8s.kinds import QUEUE_LABEL, Obj, condition_of, dig, is_terminating, name_of, namespace_of, ref_of
from .._k8s.readiness import NotYet
from .._kueue.workload_objects import seconds_of
from .._olm.operands import CERT_MANAGER_NAMESPACE, describe_conditions, operand_delay, rollout_delay, serves_issuers
from .._olm.packages import CERT_MANAGER, OLM_GROUP, RHBOK, Found, Request
from .._olm.progress import Approve, Ready, progress
from .._olm.reading import find_operator, has_olm
from .._openshift_ai.converging import applications_namespace, data_science_cluster, readiness
from .._snapshot.reading import SOURCES
from .symptoms import Component, one_pod_an_owner, trim_job, trim_pending_pod

_JOB_GROUPS = {
    kind: job.api_version.rpartition("/")[0] for kind, job in (JOB_KINDS | {"AppWrapper": appwrappers.KIND}).items()
}
# The group and kind of all that the doctor reads. It needs `get` and `list` on them, in the whole cluster.
KINDS_READ = (
    *((source.group, kind) for kind, source in SOURCES.items()),
    *((group, kind) for kind, group in _JOB_GROUPS.items() if kind not in SOURCES),
    (OLM_GROUP, "Subscription"),
    (OLM_GROUP, "OperatorGroup"),
    (OLM_GROUP, "InstallPlan"),
    ("discovery.k8s.io", "EndpointSlice"),
    ("dscinitialization.opendatahub.io", "DSCInitialization"),
    ("components.platform.opendatahub.io", "Kueue"),
    ("opendatahub.io", "OdhDashboardConfig"),
)

_RESOURCE = "Kueue/cluster"
_RUN_SITE = "Run site.yml."
_ROLLING_OUT = (None, "AsExpected", "UnavailableReplicas", "NoReplicasReady")
_UNREADABLE = (Forbidden, NotFound, Unavailable)


def examine(client: Client) -> Obj:
    """In `jobs`, a kind that is not installed is absent, and so is one that is named in `unreadable`."""
    controller = cache(partial(_find_controller, client))
    probes: dict[str, Callable[[], Component]] = {
        "operator": partial(_operator, client),
        "cert-manager": partial(_cert_manager, client),
        "kueue-resource": lambda: _kueue_resource(client, controller()),
        "controller": lambda: _controller(controller()),
        "webhook": lambda: _webhook(client, controller()),
        "openshift-ai": partial(_openshift_ai, client),
        "dashboard": partial(_dashboard, client),
    }
    evidence: Obj = {"now": int(time.time()), "components": {}, "jobs": {}, "unreadable": {}, "pods": []}

    def probe(name: str) -> None:
        try:
            component = probes[name]()
        except _UNREADABLE as error:
            component = Component("unreadable", "", error.message)
        evidence["components"][name] = component._asdict()

    def read_jobs(kind: str) -> None:
        try:
            if resource := client.find(_JOB_GROUPS[kind], kind):
                bulk = kind == "Pod"
                unended = "status.phase!=Succeeded,status.phase!=Failed" * bulk
                found = client.list(resource, labels=QUEUE_LABEL, fields=unended, trim=trim_job, metadata_only=bulk)
                evidence["jobs"][kind] = one_pod_an_owner(found) if bulk else found
        except _UNREADABLE as error:
            evidence["unreadable"][kind] = error.message

    def read_pods() -> None:
        try:
            evidence["pods"] = client.list(pods, fields="status.phase=Pending", trim=trim_pending_pod)
        except _UNREADABLE as error:
            evidence["unreadable"]["Pod"] = error.message

    pods = client.resource("", "Pod")  # where there is no connection at all, this is what fails the task
    work: list[Callable[[], None]] = [read_pods, *(partial(read_jobs, kind) for kind in _JOB_GROUPS)]
    work += [partial(probe, name) for name in probes]
    in_parallel(lambda step: step(), work)
    return evidence


def _operator(client: Client) -> Component:
    request = Request(RHBOK)
    found = find_operator(client, request) if has_olm(client) else Found("")
    if found.subscription is None:
        return _unsubscribed_operator(client, found)
    subject, since = str(ref_of(found.subscription)), _created(found.subscription, *found.csvs)
    if not found.groups:
        seen = f"The namespace {found.namespace} has no OperatorGroup, so OLM does not manage the operator"
        return Component("broken", subject, seen, _RUN_SITE)
    try:
        state = progress(request, found)
    except ClusterError as error:
        return _broken(subject, error)
    if isinstance(state, Approve):
        seen = f"The InstallPlan {name_of(state.plan)} for {state.csv} waits for approval"
        return Component("unready", subject, seen, "Approve it, or run site.yml.", since)
    if not isinstance(state, Ready):
        # Its own times say nothing: OLM keeps moving a failing CSV from phase to phase.
        return _unready(subject, state, since)
    if state.warnings:
        return Component("doubtful", subject, " ".join(state.warnings), "Mend that before the next update is due.")
    return Component("ready", subject, f"{name_of(state.csv)} has succeeded")


def _unsubscribed_operator(client: Client, found: Found) -> Component:
    for csv in found.csvs:
        phase = dig(csv, "status", "phase")
        seen = f"{name_of(csv)} is in phase {phase} and has no Subscription, so it gets no updates"
        remedy = "Delete the ClusterServiceVersion, keep the Kueue resource, and run site.yml."
        return Component("doubtful" if phase == "Succeeded" else "broken", str(ref_of(csv)), seen, remedy)
    if client.find(RESOURCE_GROUP, "Kueue"):
        for deployment in deployments_named(client, OPERATOR):
            return _rollout(deployment)
        if kueue_resource(client):
            seen = "There is a Kueue resource, but no operator to act on it or to let it be deleted"
            return Component("broken", f"Subscription/{RHBOK}", seen, _RUN_SITE)
    return Component("absent", "", "no Red Hat build of Kueue" if has_olm(client) else "the cluster has no OLM")


def _cert_manager(client: Client) -> Component:
    subject = "cert-manager"
    if client.find(RESOURCE_GROUP, "Kueue") is None or (not serves_issuers(client) and upstream_controller(client)):
        return Component("unused", "", "only the Red Hat build of Kueue needs it")
    if not serves_issuers(client):
        seen = "cert-manager is not installed, and the operator does not start Kueue without it"
        return Component("broken", subject, seen, _RUN_SITE)
    webhooks = deployments_named(client, "cert-manager-webhook")
    if webhooks and CERT_MANAGER_NAMESPACE not in map(namespace_of, webhooks):
        return _rollout(webhooks[0])._replace(subject=subject)
    delay = operand_delay(client, CERT_MANAGER)
    return _unready(subject, delay, _created(*webhooks)) if delay else Component("ready", subject, "it is available")


def _kueue_resource(client: Client, controller: Obj | None) -> Component:
    resource = kueue_resource(client)
    if resource is None:
        return Component("absent", "", "there is no Kueue resource")
    if is_terminating(resource):
        remedy = "If it stays, see that the operator and cert-manager run: only they can remove its finalizer."
        return Component("broken", _RESOURCE, "The Kueue resource is being deleted", remedy)
    seen = f"The Kueue resource reports {describe_conditions(resource)}"
    degraded = condition_of(resource, "Degraded") or {}
    if degraded.get("status") == "True" and degraded.get("reason") not in _ROLLING_OUT:
        remedy = f"Install or correct what it names. The log of the Deployment {OPERATOR} says more."
        return Component("broken", _RESOURCE, seen, remedy)
    since = max(_edited(resource), _last_progress(controller) if controller else 0)
    if degraded.get("status") == "True" or dig(condition_of(resource, "Available"), "status") != "True":
        remedy = f"See that cert-manager and the controller run, and read the log of the Deployment {OPERATOR}."
        return Component("unready", _RESOURCE, seen, remedy, since)
    try:
        delay = red_hat_delay(resource, controller)
    except ClusterError as error:
        return _broken(_RESOURCE, error)
    return _unready(_RESOURCE, delay, since) if delay else Component("ready", _RESOURCE, "it is available")


def _find_controller(client: Client) -> Obj | None:
    """The Red Hat operator's, an upstream release's, or the one that OpenShift AI 2 brings."""
    found = operand_deployment(client) or upstream_controller(client)
    return found or next(iter(deployments_named(client, CONTROLLER)), None)


def _controller(deployment: Obj | None) -> Component:
    return _rollout(deployment) if deployment else Component("absent", "", f"there is no Deployment {CONTROLLER}")


def _rollout(deployment: Obj) -> Component:
    subject = str(ref_of(deployment))
    try:
        delay = rollout_delay(deployment)
    except ClusterError as error:
        return _broken(subject, error)
    if delay is None:
        return Component("ready", subject, f"{subject} is rolled out")
    return _unready(subject, delay, _last_progress(deployment))


def _webhook(client: Client, controller: Obj | None) -> Component:
    if controller is None:
        return Component("absent", "", "there is no controller to serve it")
    namespace, name = namespace_of(controller), name_of(controller).replace("controller-manager", "webhook-service")
    slices = client.list(
        client.resource("discovery.k8s.io", "EndpointSlice"), namespace, labels=f"kubernetes.io/service-name={name}"
    )
    subject = f"Service/{namespace}/{name}"
    if any(dig(one, "conditions", "ready") is not False for each in slices for one in each.get("endpoints") or ()):
        return Component("ready", subject, f"{subject} has a ready endpoint")
    seen = f"{subject} has no ready endpoint, so the API server refuses new jobs that Kueue manages"
    remedy = f"See that the Service exists and that Kueue's pods in {namespace} are ready and log no TLS error."
    return Component("unready", subject, seen, remedy, _created(controller))


def _openshift_ai(client: Client) -> Component:
    try:
        cluster = data_science_cluster(client)
    except _UNREADABLE:
        raise
    except ClusterError as error:
        return _broken("DataScienceCluster", error)
    if cluster is None:
        return Component("absent", "", "there is no DataScienceCluster")
    subject, state = str(ref_of(cluster)), dig(cluster, "spec", "components", "kueue", "managementState") or "Removed"
    if state == "Removed":
        seen = "OpenShift AI's Kueue component is Removed, so OpenShift AI is not connected to Kueue"
        return Component("doubtful", subject, seen, "Run site.yml, which sets it to Unmanaged.")
    delay = readiness(client)
    if isinstance(delay, NotYet):
        seen = f"OpenShift AI's Kueue component is {state}, and KueueReady does not hold: {delay.seen}"
        return Component("unready", subject, seen, delay.remedy, _edited(cluster))
    return Component("ready", subject, f"its Kueue component is {state} and ready")


def _dashboard(client: Client) -> Component:
    kind = ("opendatahub.io", "OdhDashboardConfig")
    config = client.find(*kind) and client.get_if_served(*kind, "odh-dashboard-config", applications_namespace(client))
    if not config:
        return Component("absent", "", "there is no OdhDashboardConfig")
    subject = str(ref_of(config))
    if dig(config, "spec", "dashboardConfig", "disableKueue") is False:
        return Component("ready", subject, "its Kueue features are on")
    seen = "The dashboard's Kueue features are off, so new projects are not opted in and their work uses no quota"
    return Component("doubtful", subject, seen, "Set spec.dashboardConfig.disableKueue to false, or run site.yml.")


def _broken(subject: str, error: ClusterError) -> Component:
    return _unready(subject, NotYet(error.message, error.remedy), 0)._replace(state="broken")


def _unready(subject: str, delay: NotYet, since: int) -> Component:
    # These remedies were worded for a run that installs.
    return Component("unready", subject, delay.seen, delay.remedy.replace("run again", "run site.yml"), since)


def _last_progress(deployment: Obj) -> int:
    """With no pod available only a new Deployment is excused: crashing pods keep its conditions fresh."""
    if not deployment["spec"].get("replicas", 1):
        return 0
    if not dig(deployment, "status", "availableReplicas"):
        return _created(deployment)
    conditions = dig(deployment, "status", "conditions") or ()
    return _latest(each.get(key) for each in conditions for key in ("lastUpdateTime", "lastTransitionTime"))


def _created(*objects: Obj) -> int:
    return _latest(obj["metadata"].get("creationTimestamp") for obj in objects)


def _edited(obj: Obj) -> int:
    writes = obj["metadata"].get("managedFields") or ()
    return max(_created(obj), _latest(write.get("time") for write in writes if not write.get("subresource")))


def _latest(timestamps: Iterable[Any]) -> int:
    return max(map(seconds_of, timestamps), default=0)
