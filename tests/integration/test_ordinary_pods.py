"""site.yml with its defaults, where the GPU node runs what any OpenShift node does."""

from tests.integration.installing import brisk
from tests.sandbox.objects import manifest, namespace, node

SITE, HOME = "playbooks/site.yml", "openshift-things"
GPU, HOST = "nvidia.com/gpu", "kubernetes.io/hostname"
LAYOUT = {
    "flavors": [{"name": "gpu", "tolerations": [{"key": GPU, "operator": "Exists"}]}],
    "teams": [{"name": "a", "quota": [{"flavor": "gpu", "resources": {GPU: 8}}]}],
}
MASTER = "node-role.kubernetes.io/master"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
WORKERS = ("cpu-1", "cpu-2", "gpu-1")


def pod(name, on, owner=None, ports=(), **spec):
    container = {"name": "main", "image": "x", "ports": list(ports), "resources": {"requests": {"cpu": "100m"}}}
    spec = {"containers": [container], "nodeName": on, "nodeSelector": {"kubernetes.io/os": "linux"}} | spec
    made = manifest("Pod", f"{name}-{on}", HOME, labels={"app": name}, spec=spec, status={"phase": "Running"})
    if owner:
        reference = {"apiVersion": "v1", "kind": owner, "name": name, "uid": name, "controller": True}
        made["metadata"]["ownerReferences"] = [reference]
    return made


def daemon(name, on, **spec):
    term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [on]}]}
    return pod(name, on, "DaemonSet", affinity={"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [term]}}}, **spec)


def ordinary_pods():
    def like_itself(app):
        return {"topologyKey": HOST, "labelSelector": {"matchLabels": {"app": app}}}

    spread = [like_itself("registry") | {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}]
    apart = {"podAntiAffinity": {REQUIRED: [like_itself("prometheus")]}}
    for on in WORKERS:
        yield daemon("ovnkube-node", on, tolerations=[{"operator": "Exists"}])
        yield daemon("dns-default", on, tolerations=[{"key": MASTER, "operator": "Exists"}])
        yield pod("kube-rbac-proxy-crio", on, "Node")
    for on in WORKERS[1:]:
        yield pod("router", on, "ReplicaSet", [{"containerPort": 443}], hostNetwork=True)
        yield pod("registry", on, "ReplicaSet", topologySpreadConstraints=spread)
        volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": f"data-{on}"}}]
        yield pod("prometheus", on, "StatefulSet", affinity=apart, volumes=volumes)
    yield pod("redhat-operators", "gpu-1", "CatalogSource")
    yield pod("gpu-operator", "gpu-1", "ReplicaSet")
    yield pod("debug", "gpu-1")
    yield pod("etcd-operator", "master-1", "ReplicaSet", tolerations=[{"key": MASTER, "operator": "Exists"}])


def local_volume(on):
    terms = [{"matchExpressions": [{"key": HOST, "operator": "In", "values": [on]}]}]
    spec = {
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "local": {"path": "/mnt/disk"},
        "claimRef": {"namespace": HOME, "name": f"data-{on}"},
        "nodeAffinity": {"required": {"nodeSelectorTerms": terms}},
    }
    return manifest("PersistentVolume", f"disk-{on}", apiVersion="v1", spec=spec, status={"phase": "Bound"})


def test_the_default_taint_is_safe_until_a_pod_has_its_disk_on_the_node(new_cluster, ansible):
    cluster = brisk(new_cluster(rhbok="1.4"))
    master = node("master-1", taints=[{"key": MASTER, "effect": "NoSchedule"}])
    cluster.api.apply(master, node("cpu-1"), node("cpu-2"), node("gpu-1", gpus=8), namespace(HOME))
    cluster.api.apply(manifest("ServiceAccount", "default", HOME), *ordinary_pods(), local_volume("cpu-2"))

    plan = ansible.playbook(SITE, {"kueue_layout": LAYOUT}, check=True).results("quota_plan")[0]["plan"]
    assert plan["verdict"]["status"] == "safe"
    kept_off = [one["subject"] for one in plan["findings"] if one["code"] == "taint-keeps-daemons-off"]
    assert kept_off == [f"DaemonSet/{HOME}/dns-default"]

    cluster.api.apply(local_volume("gpu-1"))
    audit = cluster.audit()
    run = ansible.playbook(SITE, {"kueue_layout": LAYOUT}, fails=True)
    risks = [one for one in run.failure["plan"]["findings"] if one["severity"] == "risk"]
    assert [(one["code"], one["workloads"]) for one in risks] == [
        ("strands-running-work", [f"StatefulSet/{HOME}/prometheus"])
    ]
    assert audit.writes == []
