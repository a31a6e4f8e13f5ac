from types import SimpleNamespace

import pytest
import yaml

from plugins.module_utils._k8s.errors import BadInput, ClusterError, Forbidden, TimedOut
from plugins.modules import node_taints
from tests.sandbox.in_process import call, client_for
from tests.sandbox.objects import manifest, namespace, node
from tests.sandbox.programs import ROOT

MACHINES = "openshift-machine-api"
CRDS = ["nvidia", "openshift/Machine", "openshift/MachineSet"]
DEFAULT = {"key": "nvidia.com/gpu", "value": "Exists", "effect": "NoSchedule"}
RESTRICTED = {"key": "restrictedaccess", "value": "yes", "effect": "NoSchedule"}
OLD = {"key": "old", "effect": "NoSchedule"}
OTHER = {"key": "other", "effect": "PreferNoSchedule"}
EXAMPLE = yaml.safe_load((ROOT / "examples/gpu-nodes/vars.yml").read_text())
ROLE = "gpuops.kueue.kueue_gpu_nodes"


def add_gpu_stack(cluster):
    parts = ("daemonsets", "dcgm", "dcgmExporter", "devicePlugin", "driver", "gfd", "nodeStatusExporter", "operator")
    spec = {part: {} for part in (*parts, "toolkit")}
    cluster.api.apply(
        namespace("nvidia-gpu-operator"),
        namespace(MACHINES),
        manifest("ClusterPolicy", "policy", spec=spec, status={"namespace": "nvidia-gpu-operator", "state": "ready"}),
        node("cpu-1"),
        node("gpu-1", gpus=2, taints=[OLD, OTHER], labels={"nvidia.com/gpu.count": "2"}),
    )
    owner = cluster.api.create(manifest("MachineSet", "gpu", MACHINES, spec={"template": {"spec": {"taints": [OLD]}}}))
    machine = manifest("Machine", "gpu-a", MACHINES, spec={"taints": [OLD]}, status={"nodeRef": {"name": "gpu-1"}})
    machine["metadata"]["ownerReferences"] = [
        {"apiVersion": owner["apiVersion"], "kind": "MachineSet", "name": "gpu", "uid": owner["metadata"]["uid"]}
    ]
    cluster.api.create(machine)
    return cluster


@pytest.fixture
def cluster(new_cluster):
    return add_gpu_stack(new_cluster(crds=CRDS))


def taints_of(cluster, name="gpu-1"):
    return cluster.api.get("Node", name)["spec"].get("taints", [])


def test_the_role_taints_in_a_safe_order_and_only_once(cluster, ansible):
    variables = {**EXAMPLE, "kueue_gpu_nodes_remove_taints": ["old"], "kueue_gpu_nodes_time_slicing_replicas": "4"}
    run_role = [{"ansible.builtin.include_role": {"name": ROLE}}]
    audit = cluster.audit()
    checked = ansible.tasks(run_role, extra_vars=variables, check=True, diff=True)
    assert (checked.changed, audit.writes) == (1, [])
    assert '"key": "restrictedaccess"' in checked.output
    assert "skipping" not in checked.output

    assert ansible.tasks(run_role, extra_vars=variables).changed == 1
    assert audit.changes == [
        "create configmaps/nvidia-gpu-operator/device-plugin-config",
        "patch clusterpolicies/policy",
        f"patch machinesets/{MACHINES}/gpu",
        f"patch machines/{MACHINES}/gpu-a",
        "patch nodes/gpu-1",
    ]
    assert taints_of(cluster) == [OTHER, DEFAULT, RESTRICTED]
    assert taints_of(cluster, "cpu-1") == []
    assert cluster.api.get("MachineSet", "gpu", MACHINES)["spec"]["template"]["spec"]["taints"] == [DEFAULT, RESTRICTED]
    assert not cluster.api.get("Machine", "gpu-a", MACHINES)["spec"].get("taints")
    tolerations = cluster.api.get("ClusterPolicy", "policy")["spec"]["daemonsets"]["tolerations"]
    assert [toleration["key"] for toleration in tolerations] == ["nvidia.com/gpu", "restrictedaccess"]
    assert cluster.api.get("Node", "gpu-1")["status"]["allocatable"]["nvidia.com/gpu"] == "8"

    audit = cluster.audit()
    plan = {"ansible.builtin.include_role": {"name": ROLE, "tasks_from": "plan"}}
    again = ansible.tasks([plan, *run_role], extra_vars=variables)
    assert (again.changed, audit.writes, len(again.results("node_taints"))) == (0, [], 1)


def test_a_taint_that_someone_adds_meanwhile_survives(cluster):
    theirs = {"key": "theirs", "effect": "NoSchedule"}
    client, pending = client_for(cluster), [theirs]
    patch = client.patch

    def patch_after_another_writer(obj, *arguments):
        if obj["kind"] == "Node" and pending:
            cluster.api.patch("Node", "gpu-1", {"spec": {"taints": [OLD, OTHER, pending.pop()]}})
        return patch(obj, *arguments)

    client.patch = patch_after_another_writer
    result = call(node_taints, cluster, client=client)
    assert taints_of(cluster) == [OLD, OTHER, theirs, DEFAULT]
    assert result["changes"] == [f"patch MachineSet/{MACHINES}/gpu", "patch Node/gpu-1"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"taints": ["a:NoSchedule", "b:NoExecute"]}, "allow_eviction"),
        ({"nodes": ["gpu-1", "gpu1"]}, "did you mean gpu-1"),
        ({"machine_sets": ["gpus"]}, "no MachineSet named gpus"),
        ({"nodes": ["gpu-1"], "resource": "nvidia.com/gpu"}, "more than one way"),
        ({"node_labels": {"nvidia.com/gpu.present": True}}, "in quotes"),
        ({"time_slicing_replicas": 0}, "slices per GPU"),
    ],
)
def test_a_refusal_writes_nothing(cluster, options, message):
    audit = cluster.audit()
    with pytest.raises(ClusterError, match=message):
        call(node_taints, cluster, **options)
    assert audit.writes == []


def test_on_rosa_a_user_is_sent_to_the_machine_pool_before_any_write(cluster):
    hive = {"hive.openshift.io/managed": "true", "hive.openshift.io/machine-pool": "gpus"}
    cluster.api.patch("MachineSet", "gpu", {"metadata": {"labels": hive}}, MACHINES)
    cluster.api.apply(namespace("openshift-managed-node-metadata-operator"))
    audit = cluster.audit()
    for options in (
        {"remove_taints": ["old"]},
        {"remove_taints": ["old"], "update_machine_sets": False, "check": True},
        {"machine_sets": ["gpu"]},
    ):
        with pytest.raises(Forbidden, match=r"Red Hat manages .* on the machine pool gpus, with rosa"):
            call(node_taints, cluster, taints=[RESTRICTED], **options)
    assert audit.changes == []

    tainted = call(node_taints, cluster, update_machine_sets=False)
    assert tainted["changes"] == ["patch Node/gpu-1"]
    assert "does not last. Give the Hive machine pool gpus the taint nvidia.com/gpu" in tainted["warnings"][0]


@pytest.mark.parametrize("resources", [["nodes", "namespaces"], ["nodes"]])
def test_on_rosa_a_service_account_still_changes_machines_and_needs_no_new_right(cluster, resources):
    cluster.api.apply(namespace("openshift-managed-node-metadata-operator"))
    resources = [*resources, "machines", "machinesets", "clusterpolicies"]
    token = cluster.account("nodes", [{"apiGroups": ["*"], "resources": resources, "verbs": ["get", "list", "patch"]}])
    client = client_for(SimpleNamespace(kubeconfig=cluster.kubeconfig_for("nodes", token)))
    assert (
        f"patch Machine/{MACHINES}/gpu-a" in call(node_taints, cluster, client=client, remove_taints=["old"])["changes"]
    )


def test_slices_that_never_come_time_out_with_what_was_written(cluster):
    cluster.stand_in.pause("device-plugin")
    with pytest.raises(TimedOut, match="gpu-1 offers 2, not 6") as failure:
        call(node_taints, cluster, taints=[], time_slicing_replicas=3, wait_timeout=0)
    assert failure.value.result["changes"][-1] == "patch ClusterPolicy/policy"
    cluster.stand_in.resume()
    call(node_taints, cluster, taints=[], time_slicing_replicas=3)
    call(node_taints, cluster, taints=[], time_slicing_replicas=1)
    assert cluster.api.get("Node", "gpu-1")["status"]["allocatable"]["nvidia.com/gpu"] == "2"


def test_plain_kubernetes_gets_its_taint_but_cannot_be_sliced(new_cluster):
    cluster = new_cluster()
    cluster.api.apply(node("gpu-1", gpus=1))
    with pytest.raises(ClusterError, match="no ClusterPolicy"):
        call(node_taints, cluster, time_slicing_replicas=2)
    with pytest.raises(BadInput, match="no MachineSet named gpu"):
        call(node_taints, cluster, machine_sets=["gpu"])
    assert call(node_taints, cluster)["nodes"] == ["gpu-1"]
    assert taints_of(cluster) == [DEFAULT]


def test_site_yml_plans_with_the_slices_that_it_is_about_to_make(new_cluster, ansible):
    cluster = add_gpu_stack(new_cluster(rhbok="1.4", crds=CRDS))
    run = ansible.playbook("playbooks/site.yml", {**EXAMPLE, "kueue_gpu_nodes_remove_taints": ["old"]})
    foretold = run.results("quota_plan")[0]["plan"]
    assert [row["after"]["nominal"] for row in foretold["quota"] if row["resource"] == "nvidia.com/gpu"] == ["4"]
    assert [one["code"] for one in foretold["findings"]] == ["gpus-in-no-quota"]  # the team has only a share
    quotas = cluster.api.get("ClusterQueue", "team-a-cq")["spec"]["resourceGroups"][0]["flavors"][0]["resources"]
    assert {"name": "nvidia.com/gpu", "nominalQuota": "4"} in quotas
