"""What the tests of installing, upgrading and uninstalling share."""

import pytest
import yaml

from plugins.module_utils._k8s.errors import ClusterError
from tests.sandbox.in_process import call, client_for
from tests.sandbox.objects import deployment, manifest, namespace

RHBOK, HOME = "kueue-operator", "openshift-kueue-operator"
# Long enough for a busy machine. A failure that must come at once has another message than a timeout.
PATIENT = {"wait_timeout": 60}


def brisk(cluster):
    cluster.stand_in.delay = 0.01
    return cluster


def refusal(plugin, cluster, **options):
    """The message of a call that must fail before its first write."""
    audit = cluster.audit()
    with pytest.raises(ClusterError) as raised:
        call(plugin, cluster, **options)
    assert audit.writes == []
    return str(raised.value)


class Killed(Exception):
    pass


def dying_client(cluster, writes):
    """A client whose process ends instead of making one write more than this."""
    client, allowed = client_for(cluster), iter(range(writes))
    request = client.transport.request

    def counted(method, path, *arguments, **options):
        if method != "GET" and not path.endswith("reviews") and next(allowed, None) is None:
            raise Killed
        return request(method, path, *arguments, **options)

    client.transport.request = counted
    return client


def one_write_at_a_time(plugin, cluster, most=60, **options):
    """Runs until a run ends by itself, killing each after its first write. Returns how many were killed."""
    for killed in range(most):
        try:
            call(plugin, cluster, client=dying_client(cluster, 1), **options)
        except Killed:
            cluster.stand_in.settle()
        else:
            return killed
    raise AssertionError("the runs do not converge")


def csvs(cluster, namespace=HOME):
    found = cluster.api.list("ClusterServiceVersion", namespace)
    return {csv["metadata"]["name"]: csv.get("status", {}).get("phase") for csv in found}


def kueue_config_of(cluster):
    return cluster.api.get("Kueue", "cluster")["spec"]["config"]


def upstream_config_of(cluster):
    config_map = cluster.api.get("ConfigMap", "kueue-manager-config", "kueue-system")
    return yaml.safe_load(config_map["data"]["controller_manager_config.yaml"])


def _crd(group, kind, version, scope):
    names = {"kind": kind, "plural": f"{kind.lower()}s"}
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    served = {"name": version, "served": True, "storage": True, "schema": schema, "subresources": {"status": {}}}
    spec = {"group": group, "names": names, "scope": scope, "versions": [served]}
    name = f"{names['plural']}.{group}"
    return manifest("CustomResourceDefinition", name, apiVersion="apiextensions.k8s.io/v1", spec=spec)


def release_objects(project, version):
    """A small manifest with the shape of a release's."""
    home = f"{project}-system"
    controller = deployment(f"{project}-controller-manager", home, f"example.com:5000/{project}:v{version}")
    objects = [namespace(home), controller, manifest("ServiceAccount", "manager", home, apiVersion="v1")]
    for kind in ("Mutating", "Validating"):
        name = f"{project}-{kind.lower()}-webhook-configuration"
        objects.append(manifest(f"{kind}WebhookConfiguration", name, apiVersion="admissionregistration.k8s.io/v1"))
    if project == "lws":
        return [*objects, _crd("leaderworkerset.x-k8s.io", "LeaderWorkerSet", "v1", "Namespaced")]
    config = {
        "apiVersion": "config.kueue.x-k8s.io/v1beta2",
        "kind": "Configuration",
        "clientConnection": {"qps": 50},
        "integrations": {"frameworks": ["batch/job"]},
    }
    data = {"controller_manager_config.yaml": yaml.safe_dump(config)}
    controller["spec"]["template"]["spec"]["volumes"] = [
        {"name": "config", "configMap": {"name": "kueue-manager-config"}}
    ]
    scopes = {"Cluster": ("ClusterQueue", "ResourceFlavor"), "Namespaced": ("LocalQueue", "Workload")}
    return [
        *objects,
        manifest("ConfigMap", "kueue-manager-config", home, apiVersion="v1", data=data),
        *(_crd("kueue.x-k8s.io", kind, "v1beta2", scope) for scope, kinds in scopes.items() for kind in kinds),
    ]


def release_file(folder, project="kueue", version="0.18.6"):
    path = folder / f"{project}-{version}.yaml"
    path.write_text(yaml.safe_dump_all(release_objects(project, version)))
    return str(path)
