"""Plays the operators of cert-manager, LeaderWorkerSet and JobSet."""

from plugins.module_utils._k8s.kinds import is_terminating
from tests.sandbox.objects import deployment, manifest, namespace
from tests.sandbox.stand_in.kubernetes import is_rolled_out
from tests.sandbox.stand_in.olm_csvs import running_operator
from tests.sandbox.stand_in.world import condition, namespace_of, owned_by

OPERAND_KINDS = {"lws": "LeaderWorkerSetOperator", "jobset": "JobSetOperator"}
CERT_MANAGER_DEPLOYMENTS = ("cert-manager", "cert-manager-cainjector", "cert-manager-webhook")


def run_cert_manager(world):
    if not running_operator(world, "cert-manager"):
        return
    if not world.get("CertManager", "cluster"):
        world.api.create(manifest("CertManager", "cluster", spec={"managementState": "Managed"}))
    elif not is_terminating(world.create_if_missing(namespace("cert-manager"))):
        for name in CERT_MANAGER_DEPLOYMENTS:
            world.create_if_missing(deployment(name, "cert-manager"))


def run_lws_operator(world):
    _run_operand(world, "lws", "lws/LeaderWorkerSet", "lws-controller-manager")


def run_jobset_operator(world):
    _run_operand(world, "jobset", "jobset/JobSet", "jobset-controller-manager")


def _run_operand(world, key, crd, name):
    csv, resource = running_operator(world, key), world.get(OPERAND_KINDS[key], "cluster")
    if not csv or not resource or resource["spec"].get("managementState") != "Managed":
        return
    if not world.has_kind("Issuer"):
        message = "please make sure that cert-manager is installed on your cluster"
        world.set_status(resource, conditions=[condition(resource, "Degraded", True, "MissingDependency", message)])
        return
    world.crds.install(crd)
    ready = is_rolled_out(world.ensure(owned_by(resource, deployment(name, namespace_of(csv), replicas=2))))
    available = condition(resource, "Available", ready, "AsExpected" if ready else "DeploymentUnavailable")
    world.set_status(resource, conditions=[available, condition(resource, "Degraded", False, "AsExpected")])
