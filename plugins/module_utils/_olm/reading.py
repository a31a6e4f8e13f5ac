"""Finding an operator's traces on a cluster, wherever and under whatever name it was installed."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

from .._api.client import Client
from .._k8s.errors import BadInput, Forbidden, NotInstalled, Unavailable
from .._k8s.kinds import OLM_GROUP, Obj, annotations_of, dig, labels_of, name_of, namespace_of, pick
from .._k8s.wording import listing, nearest
from .packages import SAVED_SUBSCRIPTION, OperatorState, Request, is_marked, standing_among


def has_olm(client: Client) -> bool:
    return client.find(OLM_GROUP, "Subscription") is not None


def find_operator(client: Client, request: Request, only_there: bool = False) -> OperatorState:
    """`only_there` keeps the search to the request's namespace."""
    if not has_olm(client):
        raise NotInstalled(
            "The cluster has no Operator Lifecycle Manager (operators.coreos.com)",
            "On plain Kubernetes, install from release manifests, as the role kueue_operator does by default.",
        )
    scope = request.namespace or "" if only_there else ""
    home = request.namespace or request.package.namespace
    subscriptions = client.list(client.resource(OLM_GROUP, "Subscription"), scope)
    groups = client.list(client.resource(OLM_GROUP, "OperatorGroup"), scope)
    own = [item for item in subscriptions if dig(item, "spec", "name") == request.name]
    subscription = min(own, key=lambda item: namespace_of(item) != home, default=None)
    saved = next((item for item in map(_saved_in, groups) if dig(item, "spec", "name") == request.name), None)
    # Before the CSVs: if a plan is complete and its CSV is not found afterwards, that has been deleted.
    plan = _install_plan(client, subscription)
    csvs, standing = _csvs(client, request, subscription, scope)
    traces = [subscription, saved, *csvs]
    if not request.namespace:
        traces += [group for group in groups if is_marked(group, request.name)]
    namespace = next((namespace_of(trace) for trace in traces if trace), home)
    if not namespace:
        return OperatorState("")
    return OperatorState(
        namespace=namespace,
        namespace_object=client.get(client.resource("", "Namespace"), namespace),
        groups=[group for group in groups if namespace_of(group) == namespace],
        subscription=subscription,
        neighbours=[item for item in subscriptions if namespace_of(item) == namespace and item is not subscription],
        csvs=[csv for csv in csvs if namespace_of(csv) == namespace],
        install_plan=plan,
        saved=saved,
        standing_csvs=standing,
    )


def read_offer(client: Client, package: str, source: str, source_namespace: str) -> Obj:
    """The PackageManifest. Raises Unavailable while the catalog may yet come up."""
    # Names repeat across catalogs and a GET returns the first, so this has to be a list.
    manifests = client.resource(f"packages.{OLM_GROUP}", "PackageManifest")
    in_catalog: dict[str, Any] = {"namespace": source_namespace, "labels": f"catalog={source}"}
    for manifest in client.list(manifests, fields=f"metadata.name={package}", **in_catalog):
        return manifest
    catalogs = {
        name_of(item): item for item in client.list_if_served(OLM_GROUP, "CatalogSource", namespace=source_namespace)
    }
    if source not in catalogs:
        known = f" It has: {', '.join(sorted(catalogs))}." if catalogs else ""
        raise BadInput(
            f"There is no CatalogSource {source} in {source_namespace} to install {package} from",
            f"Set source and source_namespace; a disconnected cluster's catalog has a name of its own.{known}",
        )
    offered = client.list(manifests, **in_catalog)
    connection = _connection_of(catalogs[source])
    if connection not in (None, "READY") or not offered:
        raise Unavailable(
            f"The CatalogSource {source} is {connection or 'new'} and does not offer {package}",
            f"Check its pod (oc get pods -n {source_namespace}).",
        )
    guess = nearest(package, map(name_of, offered))
    raise BadInput(
        f"The catalog {source} has no package {package}",
        f"Did you mean {guess}? " * bool(guess) + "Set source to a catalog that has it, or mirror the package.",
    )


def catalogs_are_ready(client: Client, subscription: Obj) -> bool:
    """All that OLM asks when it resolves this Subscription. True if the account cannot tell."""
    with suppress(Forbidden):
        return all(
            _connection_of(catalog) == "READY"
            for namespace in dict.fromkeys((subscription["spec"]["sourceNamespace"], namespace_of(subscription)))
            for catalog in client.list_if_served(OLM_GROUP, "CatalogSource", namespace=namespace)
        )
    return True


def require_catalogs(client: Client, namespace: str) -> None:
    """Any one that is down stops OLM, whether it is needed or not."""
    with suppress(Forbidden):
        catalogs = client.list_if_served(OLM_GROUP, "CatalogSource", namespace=namespace)
        if down := [name_of(each) for each in catalogs if _connection_of(each) == "TRANSIENT_FAILURE"]:
            raise Unavailable(
                f"OLM cannot reach the CatalogSource {listing(down)}, and installs nothing until it can",
                f"Mend or disable it (oc get catalogsources,pods -n {namespace}).",
            )


def _connection_of(catalog: Obj) -> str | None:
    state: str | None = dig(catalog, "status", "connectionState", "lastObservedState")
    return state


def _saved_in(group: Obj) -> Obj | None:
    try:
        saved = json.loads(annotations_of(group).get(SAVED_SUBSCRIPTION, "null"))
    except ValueError:
        return None
    # Whoever may annotate one namespace's OperatorGroup must not steer a write elsewhere, or of another kind.
    fits = dig(saved, "kind") == "Subscription" and dig(saved, "metadata", "namespace") == namespace_of(group)
    return saved if fits else None


def _install_plan(client: Client, subscription: Obj | None) -> Obj | None:
    name = dig(subscription, "status", "installPlanRef", "name")
    plans = client.resource(OLM_GROUP, "InstallPlan") if name else None
    return client.get(plans, name, namespace_of(subscription)) if plans and subscription else None


def _csvs(client: Client, request: Request, subscription: Obj | None, scope: str) -> tuple[list[Obj], frozenset[str]]:
    """The package's own, and the names of all that stand."""
    seen: list[Obj] = []
    named = {dig(subscription, "status", key) for key in ("installedCSV", "currentCSV")}

    def if_own(csv: Obj) -> Obj | None:
        seen.append(
            {
                "metadata": csv["metadata"],
                "spec": pick(csv.get("spec"), "replaces"),
                "status": pick(csv.get("status"), "phase"),
            }
        )
        # OLM cuts the label's name to 63 characters.
        label = f"{OLM_GROUP}/{f'{request.name}.{namespace_of(csv)}'[:63]}"
        own = name_of(csv).startswith(f"{request.package.csv_prefix}.v") or label in labels_of(csv)
        return csv if (own or name_of(csv) in named) and dig(csv, "status", "reason") != "Copied" else None

    own = client.list(
        client.resource(OLM_GROUP, "ClusterServiceVersion"),
        namespace_of(subscription) if subscription else scope,
        labels="!olm.copiedFrom",
        trim=if_own,
    )
    return own, standing_among(seen)
