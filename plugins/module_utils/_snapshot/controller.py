"""Reading Kueue's controller, and what holds its settings, from a live cluster."""

from __future__ import annotations

from contextlib import suppress

from .._api.client import Client
from .._k8s.errors import Forbidden
from .._k8s.kinds import MUTATING_WEBHOOKS, RED_HAT_GROUP, Obj, dig, namespace_of, ref_of
from .._kueue.controller import (
    CHART_LABEL,
    CONFIG_KEY,
    NAME_LABEL,
    find_controller,
    is_controller,
    mounted_config_maps,
    webhook_service_of,
)


def kueue_resource(client: Client) -> Obj | None:
    return client.get_if_served(RED_HAT_GROUP, "Kueue", "cluster")


def deployments_named(client: Client, name: str) -> list[Obj]:
    return client.list(client.resource("apps", "Deployment"), fields=f"metadata.name={name}")


def controller_candidates(client: Client, project: str = "kueue") -> list[Obj]:
    found = deployments_named(client, f"{project}-controller-manager")
    with suppress(Forbidden):  # an account may list that name alone
        deployments = client.resource("apps", "Deployment")
        found += client.list(deployments, labels=f"{NAME_LABEL}={project}")
        if not any(is_controller(each, project) for each in found):
            found = client.list(deployments, labels=f"{CHART_LABEL},control-plane=controller-manager")
    return in_service(client, list({ref_of(each): each for each in found if is_controller(each, project)}.values()))


def in_service(client: Client, candidates: list[Obj]) -> list[Obj]:
    """Of several controllers, those that the API server calls as a webhook: only an administrator can arrange that."""
    services = set()
    if len(candidates) > 1:
        with suppress(Forbidden):
            services = {
                (service["namespace"], service["name"])
                for each in client.list_if_served(*MUTATING_WEBHOOKS)
                for webhook in each.get("webhooks") or ()
                if (service := dig(webhook, "clientConfig", "service"))
            }
    return [each for each in candidates if webhook_service_of(each) in services] or candidates


def read_controller(client: Client, project: str = "kueue") -> Obj | None:
    return find_controller(controller_candidates(client, project), project=project)


def read_config_map(client: Client, controller: Obj) -> Obj | None:
    resource = client.resource("", "ConfigMap")
    mounted = (client.get(resource, name, namespace_of(controller)) for name in mounted_config_maps(controller))
    return next((config_map for config_map in mounted if dig(config_map, "data", CONFIG_KEY)), None)
