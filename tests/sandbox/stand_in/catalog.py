"""Plays the catalog and the package server. OLM resolves from the PackageManifests, so a test may edit them."""

from typing import NamedTuple

from plugins.module_utils._k8s.kinds import dig, labels_of
from tests.sandbox.objects import manifest
from tests.sandbox.stand_in.world import name_of

MARKETPLACE, SOURCE = "openshift-marketplace", "redhat-operators"
OWN, SINGLE, MULTI, ALL = MODES = ("OwnNamespace", "SingleNamespace", "MultiNamespace", "AllNamespaces")


class Package(NamedTuple):
    name: str
    csv_prefix: str
    namespace: str
    deployment: str
    modes: tuple
    channels: dict  # to versions, oldest first; the last channel is the default
    crds: dict  # by the start of the versions whose bundle holds them


PACKAGES = {
    "rhbok": Package(
        "kueue-operator",
        "kueue-operator.v",
        "openshift-kueue-operator",
        "openshift-kueue-operator",
        (ALL,),
        {
            "stable-v1.0": ["1.0.0", "1.0.1"],
            "stable-v1.1": ["1.1.0"],
            "stable-v1.2": ["1.2.0"],
            "stable-v1.3": ["1.3.0", "1.3.1"],
            "stable-v1.4": ["1.4.0", "1.4.1"],
        },
        {f"1.{minor}": f"rhbok-1.{minor}" for minor in range(5)},
    ),
    "cert-manager": Package(
        "openshift-cert-manager-operator",
        "cert-manager-operator.v",
        "cert-manager-operator",
        "cert-manager-operator-controller-manager",
        (OWN, SINGLE, ALL),
        {"stable-v1.19": ["1.19.0"], "stable-v1": ["1.18.0", "1.19.0"]},
        {"": "cert-manager"},
    ),
    "lws": Package(
        "leader-worker-set",
        "leader-worker-set.v",
        "openshift-lws-operator",
        "openshift-lws-operator",
        (OWN,),
        {"stable-v1.0": ["1.0.0"]},
        {"": "lws/LeaderWorkerSetOperator"},
    ),
    "jobset": Package(
        "job-set",
        "jobset-operator.v",
        "openshift-jobset-operator",
        "jobset-operator",
        (OWN, SINGLE),
        {"stable-v1.0": ["1.0.0"]},
        {"": "jobset/JobSetOperator"},
    ),
    "openshift-ai": Package(
        "rhods-operator",
        "rhods-operator.",
        "redhat-ods-operator",
        "rhods-operator",
        (ALL,),
        {"stable-2.25": ["2.25.0"], "stable-3.4": ["3.4.0"], "stable-3.5": ["3.5.0"]},
        {"2.25": "rhoai-2", "3.4": "rhoai-3.4", "3.5": "rhoai-3"},
    ),
}
LAST_OPENSHIFT_OF_RHBOK = {"1.0.0": 19, "1.0.1": 19, "1.1.0": 20, "1.2.0": 21, "1.3.0": 21, "1.3.1": 22, "1.4.0": 22}


def package_of(csv_name):
    return next((package for package in PACKAGES.values() if csv_name.startswith(package.csv_prefix)), None)


def install_modes(package):
    return [{"type": mode, "supported": mode in package.modes} for mode in MODES]


def catalog_objects(openshift, source=SOURCE, namespace=MARKETPLACE):
    """The CatalogSource and PackageManifests of an OpenShift version such as "4.19"."""
    spec = {"sourceType": "grpc", "image": "example.com/stand-in", "displayName": "Red Hat Operators"}
    yield manifest("CatalogSource", source, namespace, spec=spec)
    minor = int(openshift.split(".")[1])
    for package in PACKAGES.values():
        last = LAST_OPENSHIFT_OF_RHBOK if package is PACKAGES["rhbok"] else {}
        channels = [
            _channel(package, name, offered)
            for name, versions in package.channels.items()
            if (offered := [version for version in versions if minor <= last.get(version, minor)])
        ]
        status = {
            "catalogSource": source,
            "catalogSourceNamespace": namespace,
            "packageName": package.name,
            "defaultChannel": channels[-1]["name"],
            "channels": channels,
        }
        labels = {"catalog": source, "catalog-namespace": namespace}
        yield manifest("PackageManifest", package.name, namespace, labels=labels, spec={}, status=status)


def _channel(package, name, versions):
    return {
        "name": name,
        "currentCSV": package.csv_prefix + versions[-1],
        "currentCSVDesc": {"version": versions[-1], "installModes": install_modes(package)},
        "entries": [{"name": package.csv_prefix + version, "version": version} for version in reversed(versions)],
    }


def offer_for(world, spec):
    """The status of the PackageManifest that a Subscription's spec asks for, or None."""
    for each in world.all("PackageManifest", spec["sourceNamespace"]):
        if labels_of(each).get("catalog") == spec["source"] and dig(each, "status", "packageName") == spec["name"]:
            return each["status"]
    return None


def connect_catalogs(world):
    for source in world.all("CatalogSource"):
        state = "TRANSIENT_FAILURE" if world.fails("catalog", name_of(source)) else "READY"
        world.set_status(source, connectionState={"lastObservedState": state})
