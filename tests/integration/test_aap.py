"""The workflow of examples/aap, through ansible-runner, with the bearer token of the accounts that it ships."""

import subprocess

import pytest
import yaml

from plugins.module_utils._health.examination import KINDS_READ
from plugins.module_utils._k8s.kinds import OWNER_LABEL
from plugins.module_utils._kueue.quotas import nominal_of
from tests.integration.installing import brisk
from tests.sandbox.aap import (
    CONFIGURATION,
    EXAMPLE,
    NODES,
    RBAC,
    TEMPLATES,
    WORKFLOW,
    Aap,
    bearer_credential,
    shipped_accounts,
    survey_defaults,
)
from tests.sandbox.objects import manifest, node
from tests.sandbox.programs import ROOT
from tests.sandbox.runner import PROGRAMS
from tests.unit.plugin_utils._doctor.examining import queued_job
from tests.unit.plugin_utils._plan.teams import KEY, Cluster, layout, team

TAINT = {"key": "nvidia.com/gpu", "value": "Exists", "effect": "NoSchedule"}


@pytest.fixture
def cluster(new_cluster):
    cluster = brisk(new_cluster(rhbok="1.4"))
    cluster.api.apply(node("cpu-1"), node("gpu-1", gpus=8, taints=[TAINT]), node("gpu-2", gpus=8, taints=[TAINT]))
    return cluster


@pytest.fixture
def aap(cluster, tmp_path):
    tokens = shipped_accounts(cluster)
    aap = Aap(tmp_path, {f"GPU queues {name}": bearer_credential(cluster, token) for name, token in tokens.items()})
    host_variables(aap).update(kueue_operator_frameworks_if_available=[], kueue_openshift_ai_enabled=False)
    return aap


def host_variables(aap):
    return aap.inventory["kueue_clusters"]["hosts"]["production"]


def edit_layout(aap, old, new):
    layout = aap.project / "layout.yml"
    assert old in layout.read_text()
    layout.write_text(layout.read_text().replace(old, new))


def queues(cluster):
    return [queue["metadata"]["name"] for queue in cluster.api.list("ClusterQueue")]


def test_only_the_approved_plan_is_applied_and_the_accounts_lack_no_right(cluster, aap):
    cluster.api.apply(manifest("ResourceFlavor", "old", labels={OWNER_LABEL: "default"}))
    audit = cluster.audit()
    answers = {"kueue_allow": "", "kueue_prune": "false", "kueue_wait_timeout": "60"}
    # What people leave in a workflow's variables neither makes its plan write nor stands in for an approval.
    artifacts = aap.node("plan", answers | {"kueue_apply": True}).artifacts
    ((name, artifact),) = artifacts.items()
    assert artifact["summary"] == "5 changes. No running work is harmed."

    by_hand = {"kueue_approved_digest": artifact["digest"]}
    emptied = aap.node("apply", by_hand | {name: ""}, artifacts, fails=True)
    assert "No plan was approved for production" in emptied.failures["production"]

    edit_layout(aap, "cpu: 24", "cpu: 25")
    host_variables(aap)["kueue_operator_preemption_policy"] = "FairSharing"
    stale = aap.node("apply", answers, artifacts, fails=True).failures["production"]
    assert "It differs in the queues or the risks, and in the operators, settings, nodes or add-ons." in stale
    assert audit.writes == []

    edit_layout(aap, "cpu: 25", "cpu: 24")
    del host_variables(aap)["kueue_operator_preemption_policy"]
    aap.node("apply", answers, artifacts)
    assert queues(cluster) == ["research-cq"]
    assert [change.split("/")[0] for change in audit.changes if "rolebindings" in change] == ["create rolebindings"]
    assert cluster.api.get("ResourceFlavor", "old")

    examined = aap.launch("GPU queues doctor")
    assert examined.results[-1]["diagnosis"]["verdict"]["status"] == "healthy"
    cluster.api.apply(queued_job("train", "local-queue", "research"))
    explained = aap.launch("GPU queues explain", {"kueue_job": "research/train"})
    assert explained.results[-1]["explanation"]["verdict"]["status"] == "no_workload"
    assert aap.launch("GPU queues usage").results[-1]["usage"]["verdict"]["status"] == "complete"
    assert [request for request in audit.requests if request.code == 403] == []
    assert {write.user for write in audit.writes} == {"system:serviceaccount:gpu-queues:applier"}
    assert not [each for each in aap.credentials.values() if each["K8S_AUTH_API_KEY"] in examined.output]


def test_the_schedule_gives_a_transfer_and_leaves_other_changes_to_the_workflow(cluster, aap):
    (schedule,) = CONFIGURATION["controller_schedules"]
    model = Cluster(layout(team("a", 8), team("b", 8)))
    cluster.api.apply(*model.snapshot())
    period = {"start": "2020-01-01T00:00:00Z", "end": "2199-01-01T00:00:00Z"}
    transfers = [{"from": "a", "to": "b", "flavor": "h100", "resources": {"nvidia.com/gpu": 6}, **period}]

    def launch(*teams, **options):
        (aap.project / "layout.yml").write_text(yaml.safe_dump(layout(*teams, transfers=transfers)))
        return aap.launch(schedule["unified_job_template"], **options)

    assert "guard-failed" in launch(team("a", 8), team("b", 8), team("c", 0), fails=True).failures["production"]
    launch(team("a", 8), team("b", 8))
    assert [nominal_of(queue)[KEY] for queue in cluster.api.list("ClusterQueue")] == [2, 14]


def test_a_taint_s_risk_that_the_survey_does_not_allow_is_not_proposed(cluster, aap):
    cluster.api.apply(manifest("ResourceFlavor", "nvidia-gpu", labels={OWNER_LABEL: "others"}))
    host_variables(aap)["kueue_gpu_nodes_taints"] = [{"key": "tenant", "effect": "NoSchedule"}]
    answers = {
        "kueue_allow": "over-quota\r\ntakes-over-object:ResourceFlavor/nvidia-gpu\n\n",
        "kueue_prune": "",
        "kueue_wait_timeout": "",
    }
    refused = aap.node("plan", answers, fails=True)
    (plan,) = [result["plan"] for result in refused.results if "plan" in result]
    assert [finding["code"] for finding in plan["findings"] if finding.get("allowed")] == ["takes-over-object"]
    assert refused.failures["production"].endswith("kueue_allow: taint-blocks-gpu-driver:ClusterPolicy/default")
    assert refused.artifacts == {}


def test_the_accounts_read_what_the_doctor_reads_and_outlive_kueue():
    rules = {obj["metadata"]["name"]: obj["rules"] for obj in RBAC if obj["kind"] == "ClusterRole"}
    reading = rules["gpu-queues-plan"] + rules["gpu-queues-doctor"]
    granted = {(rule["apiGroups"][0], resource) for rule in reading for resource in rule["resources"]}

    def plural(kind):
        return kind.lower()[:-1] + "ies" if kind.endswith("y") else kind.lower() + "e" * kind.endswith("s") + "s"

    assert {(group, plural(kind)) for group, kind in KINDS_READ} <= granted
    assert {verb for rule in reading for verb in rule["verbs"]} == {"get", "list"}
    assert not [rule for each in rules.values() for rule in each if {"*", "secrets"} & set(rule["resources"])]
    assert not [obj for obj in RBAC if "kueue" in obj["metadata"]["name"]]


def test_the_configuration_names_only_what_it_defines():
    def names(kind):
        return {entry["name"] for entry in CONFIGURATION[f"controller_{kind}"]}

    for template in TEMPLATES.values():
        assert template["project"] in names("projects")
        assert template["inventory"] in names("inventories")
        assert template["execution_environment"] in names("execution_environments")
        assert set(template["credentials"]) <= names("credentials")
    (source,) = CONFIGURATION["controller_inventory_sources"]
    assert source["inventory"] in names("inventories")
    assert source["source_project"] in names("projects")
    assert (EXAMPLE / source["source_path"]).exists()

    links = {name: {key: to for key, to in each.items() if key.endswith("_nodes")} for name, each in NODES.items()}
    assert links == {"plan": {"success_nodes": ["approval"]}, "approval": {"success_nodes": ["apply"]}, "apply": {}}
    assert "approval_node" in NODES["approval"]
    assert not [name for name in survey_defaults(WORKFLOW) if "digest" in name or name.startswith("kueue_plan_")]


def test_ansible_builder_accepts_the_execution_environment(tmp_path):
    project = Aap(tmp_path, {}).project
    galaxy = yaml.safe_load((ROOT / "galaxy.yml").read_text())
    tarball = "{namespace}-{name}-{version}.tar.gz".format(**galaxy)
    (project / tarball).touch()  # `create` only copies it
    subprocess.run([PROGRAMS / "ansible-builder", "create"], cwd=project, check=True, capture_output=True)
    build = project / "context" / "_build"
    (wanted,) = yaml.safe_load((build / "requirements.yml").read_text())["collections"]
    assert (build / wanted["name"]).name == tarball
    assert (build / wanted["name"]).exists()
