"""What the doctor reads beyond a snapshot: the state of the installation, and why pods are pending."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import cache, partial

from .._api.client import Client
from .._api.parallel import in_parallel
from .._install.controller import operator_state, upstream_controller
from .._k8s.errors import ClusterError, Forbidden, NotFound, Unavailable
from .._k8s.kinds import (
    KNOWN_KINDS,
    OLM_GROUP,
    RED_HAT_GROUP,
    WORK_GROUPS,
    Obj,
    group_and_kind,
    namespace_of,
)
from .._kueue.controller import OPERATOR, webhook_service_of
from .._olm.operands import CERT_MANAGER_NAMESPACE, operand_delay, serves_issuers
from .._olm.packages import CERT_MANAGER, RHBOK
from .._olm.reading import has_olm
from .._openshift_ai.converging import applications_namespace, dashboard_config, data_science_cluster, readiness
from .._openshift_ai.kinds import DASHBOARD_CONFIG, INITIALIZATION, KUEUE_COMPONENT
from .._openshift_ai.reading import read_profiles
from .._snapshot.controller import deployments_named, kueue_resource, read_controller
from . import components
from .symptoms import Component, trim_pending_pod

# The group and kind of all that the doctor reads. It needs `get` and `list` on them, in the whole cluster.
KINDS_READ = (
    *map(group_and_kind, {**KNOWN_KINDS, **WORK_GROUPS}),
    (OLM_GROUP, "Subscription"),
    (OLM_GROUP, "OperatorGroup"),
    (OLM_GROUP, "InstallPlan"),
    ("discovery.k8s.io", "EndpointSlice"),
    INITIALIZATION,
    KUEUE_COMPONENT,
    DASHBOARD_CONFIG,
)

_UNREADABLE = (Forbidden, NotFound, Unavailable)


def examine(client: Client) -> Obj:
    controller = cache(partial(read_controller, client))
    dashboard = cache(partial(_dashboard_config, client))
    probes: dict[str, Callable[[], Component]] = {
        "operator": partial(_operator, client),
        "cert-manager": partial(_cert_manager, client),
        "kueue-resource": lambda: components.of_resource(kueue_resource(client), controller()),
        "controller": lambda: components.of_deployment(controller()),
        "webhook": lambda: _webhook(client, controller()),
        "openshift-ai": partial(_openshift_ai, client),
        "dashboard": lambda: components.of_dashboard(dashboard()),
    }
    evidence: Obj = {"now": int(time.time()), "components": {}, "unreadable": {}, "pods": []}

    def probe(name: str) -> None:
        try:
            component = probes[name]()
        except _UNREADABLE as error:
            component = Component("unreadable", "", error.message, forbidden=isinstance(error, Forbidden))
        evidence["components"][name] = component._asdict()

    def read_pods() -> None:
        try:
            evidence["pods"] = client.list(pods, fields="status.phase=Pending", trim=trim_pending_pod)
        except _UNREADABLE as error:
            evidence["unreadable"]["Pod"] = error.message

    def read_hardware_profiles() -> None:
        try:
            if config := dashboard():
                evidence.update(dashboard_config=config, profiles=read_profiles(client))
        except _UNREADABLE as error:
            evidence["unreadable"]["HardwareProfile"] = error.message

    pods = client.resource("", "Pod")  # where there is no connection at all, this is what fails the task
    work: list[Callable[[], None]] = [read_pods, read_hardware_profiles, *(partial(probe, name) for name in probes)]
    in_parallel(lambda step: step(), work)
    return evidence


def _operator(client: Client) -> Component:
    if component := components.of_operator(operator_state(client)):
        return component
    if client.find(RED_HAT_GROUP, "Kueue"):
        for deployment in deployments_named(client, OPERATOR):
            return components.of_deployment(deployment)
        if kueue_resource(client):
            seen = "There is a Kueue resource, but no operator to act on it or to let it be deleted"
            return Component("broken", f"Subscription/{RHBOK}", seen, components.RUN_SITE)
    return Component("absent", "", "no Red Hat build of Kueue" if has_olm(client) else "the cluster has no OLM")


def _cert_manager(client: Client) -> Component:
    subject = "cert-manager"
    if client.find(RED_HAT_GROUP, "Kueue") is None or (not serves_issuers(client) and upstream_controller(client)):
        return Component("unused", "", "only the Red Hat build of Kueue needs it")
    if not serves_issuers(client):
        seen = "cert-manager is not installed, and the operator does not start Kueue without it"
        return Component("broken", subject, seen, components.RUN_SITE)
    webhooks = deployments_named(client, "cert-manager-webhook")
    if webhooks and CERT_MANAGER_NAMESPACE not in map(namespace_of, webhooks):
        return components.of_deployment(webhooks[0])._replace(subject=subject)
    delay = operand_delay(client, CERT_MANAGER)
    return (
        components.unready(subject, delay, components.created(*webhooks))
        if delay
        else Component("ready", subject, "it is available")
    )


def _webhook(client: Client, controller: Obj | None) -> Component:
    if controller is None:
        return Component("absent", "", "there is no controller to serve it")
    namespace, name = webhook_service_of(controller)
    slices = client.resource("discovery.k8s.io", "EndpointSlice")
    return components.of_webhook(controller, client.list(slices, namespace, f"kubernetes.io/service-name={name}"))


def _openshift_ai(client: Client) -> Component:
    try:
        cluster = data_science_cluster(client)
    except _UNREADABLE:
        raise
    except ClusterError as error:
        return components.broken("DataScienceCluster", error)
    if cluster is None:
        return Component("absent", "", "there is no DataScienceCluster")
    return components.of_openshift_ai(cluster, partial(readiness, client))


def _dashboard_config(client: Client) -> Obj | None:
    return dashboard_config(client, applications_namespace(client)) if client.find(*DASHBOARD_CONFIG) else None
