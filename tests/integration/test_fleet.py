"""examples/fleet on two sandboxes, with Kueue 0.11 and 0.18."""

import time

import pytest
import yaml

from plugins.module_utils._api.transport import Patience
from plugins.module_utils._k8s.kinds import OWNER_LABEL
from tests.integration.installing import brisk
from tests.sandbox.aap import Aap, shipped_accounts
from tests.sandbox.cluster import started_sandbox
from tests.sandbox.control_plane import free_ports
from tests.sandbox.objects import manifest, node
from tests.sandbox.programs import ROOT

FLEET = ROOT / "examples" / "fleet"
SITE = "playbooks/site.yml"
TAINT = {"key": "nvidia.com/gpu", "value": "Exists", "effect": "NoSchedule"}
QUEUES_ONLY = {
    "kueue_operator_frameworks_if_available": [],
    "kueue_gpu_nodes_enabled": False,
    "kueue_openshift_ai_enabled": False,
}


@pytest.fixture(scope="module")
def second_sandbox(tmp_path_factory):
    with started_sandbox(tmp_path_factory.mktemp("second-sandbox")) as sandbox:
        yield sandbox
        assert not sandbox.stand_in.errors


@pytest.fixture
def fleet(new_cluster, second_sandbox):
    clusters = {"canary": brisk(new_cluster(rhbok="1.4")), "production": brisk(second_sandbox.reset(rhbok="1.0"))}
    for cluster in clusters.values():
        cluster.api.apply(node("gpu-1", gpus=8, taints=[TAINT]))
    return clusters


def with_the_canary_down(fleet):
    nothing_listens = f"https://127.0.0.1:{free_ports(1)[0]}"
    canary, production = fleet.values()
    return {
        "CANARY_KUBECONFIG": canary.kubeconfig_for("canary", server=nothing_listens),
        "PRODUCTION_HOST": production.url,
        "PRODUCTION_TOKEN": production.token,
        "PRODUCTION_CA_FILE": production.ca,
    }


def failures(run):
    return {task.host: task.result["msg"] for task in run.tasks if task.status == "failed"}


def specs(cluster):
    return {queue["metadata"]["name"]: queue["spec"] for queue in cluster.api.list("ClusterQueue")}


def test_a_cluster_that_is_down_stops_the_rest_only_as_a_canary(fleet, ansible):
    def site(**variables):
        options = {"args": ["-i", FLEET / "inventory.yml"], "env": with_the_canary_down(fleet)}
        return ansible.playbook(SITE, QUEUES_ONLY | variables, fails=True, **options)

    audit = fleet["production"].audit()
    started = time.monotonic()
    assert list(site(kueue_serial="1, 100%").recap) == ["canary"]
    assert time.monotonic() - started < Patience().total / 2  # the total is for a server that has answered before
    assert audit.requests == []

    failed = failures(site())
    assert list(failed) == ["canary"]
    assert "https://127.0.0.1" in failed["canary"]
    assert [spec["cohort"] for spec in specs(fleet["production"]).values()] == ["company", "company"]


def test_job_slices_hand_on_a_digest_for_each_cluster(fleet, tmp_path):
    aap = Aap(tmp_path, {})
    hosts = {
        name: {
            "kueue_host": cluster.url,
            "kueue_api_key": shipped_accounts(cluster)["applier"],
            "kueue_ca_cert": str(cluster.ca),
            "kueue_layout": str(FLEET / "layouts" / f"{name}.yml"),
        }
        for name, cluster in fleet.items()
    }
    aap.inventory = {"kueue_clusters": {"hosts": hosts, "vars": QUEUES_ONLY}}
    fleet["canary"].api.apply(manifest("ResourceFlavor", "old", labels={OWNER_LABEL: "default"}))
    audit = fleet["canary"].audit()
    answers = {"kueue_prune": "true"}
    of_canary, of_production = (aap.node("plan", answers, job_slice=name).artifacts for name in fleet)
    artifacts = of_canary | of_production
    assert len({artifact["digest"] for artifact in artifacts.values()}) == 2

    applied = aap.node("apply", answers, of_canary, fails=True)
    assert list(applied.failures) == ["production"]
    assert "No plan was approved for production" in applied.failures["production"]
    assert specs(fleet["production"]) == {}
    assert specs(fleet["canary"])["research-cq"]["cohortName"] == "company"
    assert "delete resourceflavors/old" in audit.changes


@pytest.fixture
def offline(ansible, tmp_path):
    """Plans for hosts that need no cluster."""

    def run(hosts, extra_vars=None, **group_variables):
        inventory = tmp_path / "inventory.yml"
        inventory.write_text(yaml.safe_dump({"kueue_clusters": {"hosts": hosts, "vars": group_variables}}))
        return ansible.playbook("playbooks/plan.yml", extra_vars, args=["-i", inventory], fails=True)

    return run


def test_one_failure_in_a_batch_lets_the_batch_finish_and_starts_no_other(offline):
    run = offline({"a": {"kueue_approved_digest": None}, "b": {}, "c": {}}, {"kueue_serial": "2"}, kueue_snapshot=[])
    assert list(failures(run)) == ["a", "c"]
    assert "The approved digest is empty" in failures(run)["a"]
    assert failures(run)["c"] == "Not started, because the run has failed on a."
    assert [task.host for task in run.tasks if "quota_plan" in task.action and task.status == "ok"] == ["b"]


def test_a_canary_in_the_inventory_is_refused(offline):
    run = offline({"a": {}, "b": {}}, kueue_snapshot=[], kueue_serial=1)
    assert ["Give it as an extra variable" in message for message in failures(run).values()] == [True, True]


def test_a_host_that_names_no_cluster_does_not_get_the_current_one(offline, running_sandbox):
    audit = running_sandbox.audit()
    run = offline({"a": {"kueue_host": ""}, "b": {"kueue_snapshot": []}})
    assert list(failures(run)) == ["a"]
    assert "a is one of several clusters and does not say which" in run.output
    assert audit.requests == []
