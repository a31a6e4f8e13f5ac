"""Which Kueue a cluster has, and whether its controller runs with the settings last written."""

from __future__ import annotations

from .._api.client import Client
from .._k8s.errors import ClusterError
from .._k8s.kinds import KUEUE_GROUP, Obj, annotations_of, condition_of, dig, is_terminating, name_of, namespace_of
from .._k8s.readiness import NotYet
from .._kueue.frameworks import FRAMEWORKS
from .._kueue.releases import KUEUE_OF_RHBOK, Version
from .._olm.operands import describe_conditions, operand_of, rollout_delay
from .._olm.packages import JOBSET, RHBOK, Found, Request, as_numbers, version_in, version_of
from .._olm.reading import find_operator, has_olm
from .frameworks import Build

RESOURCE_GROUP = "kueue.openshift.io"
CONTROLLER = "kueue-controller-manager"
OPERATOR = "openshift-kueue-operator"
_GENERATION = "kueueoperator.kueue.openshift.io/cluster"


def kueue_resource(client: Client) -> Obj | None:
    return client.get_if_served(RESOURCE_GROUP, "Kueue", "cluster")


def deployments_named(client: Client, name: str) -> list[Obj]:
    return client.list(client.resource("apps", "Deployment"), fields=f"metadata.name={name}")


def upstream_controller(client: Client, project: str = "kueue") -> Obj | None:
    """The Deployment of an upstream release. One that has an owner is an operator's, such as OpenShift AI's."""
    name = f"{project}-controller-manager"
    found = deployments_named(client, name)
    if not found:  # Helm puts the release's name in front
        labelled = client.list(client.resource("apps", "Deployment"), labels=f"app.kubernetes.io/name={project}")
        found = [item for item in labelled if name_of(item).endswith("controller-manager")]
    return next((item for item in found if not dig(item, "metadata", "ownerReferences") and not _operand(item)), None)


def red_hat_version(client: Client) -> str | None:
    """None if the operator is not installed; empty if it is, but not by a ClusterServiceVersion."""
    if client.find(RESOURCE_GROUP, "Kueue") is None:
        return None
    if has_olm(client) and (csvs := find_operator(client, Request(RHBOK)).csvs):
        return max(map(version_of, csvs), key=as_numbers)
    return "" if deployments_named(client, OPERATOR) else None


def red_hat_build(operator_version: str) -> Build:
    return Build(True, KUEUE_OF_RHBOK.get(_minor(operator_version) or (0, 0)))


def upstream_build(deployment: Obj) -> Build:
    return Build(False, _minor(release_of(deployment)))


def release_of(deployment: Obj) -> str:
    return version_in(_image_of(deployment).rpartition("/")[2])


def has_controller(client: Client, build: Build, framework: str) -> bool:
    if framework == "JobSet" and build.red_hat:
        # Its CRD alone will not do: from 1.3 the Kueue resource is Degraded without the operator's.
        return operand_of(client, JOBSET) is not None
    group = FRAMEWORKS[framework].group
    return not group or client.find(group, framework.replace("JaxJob", "JAXJob")) is not None


def operand_deployment(client: Client) -> Obj | None:
    return next(filter(_operand, deployments_named(client, CONTROLLER)), None)


def deployment_delay(client: Client, seen: Obj) -> NotYet | None:
    deployment = client.get(client.resource_of(seen), name_of(seen), namespace_of(seen))
    if deployment is None:
        raise ClusterError(f"The Deployment {name_of(seen)} was deleted during the run", "Run again.")
    return rollout_delay(deployment)


def red_hat_delay(resource: Obj | None, deployment: Obj | None) -> NotYet | None:
    """None once this generation of the Kueue resource runs. Its conditions alone may be about an older one."""
    if resource is None or is_terminating(resource):
        raise ClusterError("The Kueue resource is being deleted", "Run again when it is gone.")
    conditions = describe_conditions(resource)
    if dig(condition_of(resource, "Degraded"), "reason") == "UnsupportedTLSProfile":
        raise ClusterError(
            f"The operator does not run Kueue with this cluster's TLS profile: {conditions}",
            "Choose a supported tlsSecurityProfile in APIServer/cluster, such as Intermediate.",
        )
    generation = str(resource["metadata"]["generation"])
    owners = [owner["uid"] for owner in dig(deployment, "metadata", "ownerReferences") or ()]
    if (
        deployment is None
        or _operand(deployment) != generation
        or (owners and resource["metadata"]["uid"] not in owners)
    ):
        return NotYet(
            f"the operator has not acted on generation {generation} of the Kueue resource: {conditions}",
            f"Check that cert-manager works, and read the log of the Deployment {OPERATOR}.",
        )
    if delay := rollout_delay(deployment):
        return delay
    if dig(condition_of(resource, "Available"), "status") != "True":
        return NotYet(f"the Kueue resource is not available: {conditions}", f"Read the log of {OPERATOR}.")
    return None


def upgrade_delay(client: Client, deployment: Obj | None) -> NotYet | None:
    """After an upgrade the resource's generation is the same, so only the image tells the new controller."""
    found = find_operator(client, Request(RHBOK)) if has_olm(client) else Found("")
    containers = [
        container
        for each in dig(found.installed_csv, "spec", "install", "spec", "deployments") or ()
        for container in dig(each, "spec", "template", "spec", "containers") or ()
    ]
    # The Subscription may override the variable, and a mirror may change all of the name but its end.
    images = [
        variable.get("value", "").rpartition("/")[2]
        for holder in (*containers, dig(found.subscription, "spec", "config") or {})
        for variable in holder.get("env") or ()
        if variable["name"] == "RELATED_IMAGE_OPERAND_IMAGE"
    ]
    if deployment and images and _image_of(deployment).rpartition("/")[2] not in images:
        return NotYet(f"{CONTROLLER} still has the image of another version", f"Read the log of {OPERATOR}.")
    return None


def api_delay(client: Client, build: Build) -> NotYet | None:
    """The queue CRDs come with the controller, after discovery may have been cached."""
    version = "v1beta2" if build.version and build.version >= (0, 16) else None
    if all(client.find(KUEUE_GROUP, kind, version) for kind in ("ClusterQueue", "LocalQueue", "ResourceFlavor")):
        return None
    client.rediscover()
    return NotYet(f"the cluster does not serve the queues of {KUEUE_GROUP} {version or ''}".strip())


def _operand(deployment: Obj) -> str | None:
    return annotations_of(deployment["spec"]["template"]).get(_GENERATION)


def _image_of(deployment: Obj) -> str:
    containers = deployment["spec"]["template"]["spec"]["containers"]
    return str(next((each for each in containers if each["name"] == "manager"), containers[0]).get("image", ""))


def _minor(version: str) -> Version | None:
    numbers = as_numbers(version)
    return (numbers[0], numbers[1]) if len(numbers) > 1 else None
