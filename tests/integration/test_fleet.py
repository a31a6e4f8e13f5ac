"""examples/fleet on two sandboxes, with Kueue 0.11 and 0.18."""

import time

import pytest
import yaml

from plugins.module_utils._api.transport import Patience
from plugins.module_utils._k8s.kinds import OWNER_LABEL
from tests.integration.installing import brisk
from tests.sandbox.aap import Aap, bearer_credential, shipped_accounts
from tests.sandbox.cluster import started_sandbox
from tests.sandbox.control_plane import free_ports
from tests.sandbox.objects import manifest, node
from tests.sandbox.programs import ROOT

FLEET = ROOT / "examples" / "fleet"
SITE = "playbooks/site.yml"
TAINT = {"key": "nvidia.com/gpu", "value": "Exists", "effect": "NoSchedule"}
LAYOUT = {
    "flavors": [{"name": "any"}],
    "teams": [{"name": "vision", "quota": [{"flavor": "any", "resources": {"cpu": 4}}]}],
}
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


def test_a_canary_with_nothing_to_do_lets_the_rest_go_on(fleet, ansible):
    env = with_the_canary_down(fleet) | {"CANARY_KUBECONFIG": fleet["canary"].kubeconfig}
    inventory = ["-i", FLEET / "inventory.yml"]
    ansible.playbook(SITE, QUEUES_ONLY, args=[*inventory, "--limit", "canary"], env=env)
    run = ansible.playbook(SITE, QUEUES_ONLY | {"kueue_serial": "1"}, args=inventory, env=env)
    assert (run.recap["canary"]["changed"], len(specs(fleet["production"]))) == (0, 2)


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


def test_a_host_that_is_alone_in_its_slice_does_not_get_the_job_s_cluster(running_sandbox, tmp_path):
    aap = Aap(tmp_path, {"GPU queues planner": bearer_credential(running_sandbox, running_sandbox.token)})
    aap.inventory = {"kueue_clusters": {"hosts": {"a": {}, "b": {}}}}
    audit = running_sandbox.audit()
    job = aap.node("plan", job_slice="a", fails=True)
    assert "a is one of several clusters and does not say which" in job.output
    assert audit.requests == []


@pytest.fixture
def offline(ansible, tmp_path):
    """Plans for hosts that need no cluster."""

    def run(hosts, extra_vars=None, playbook="plan", **group_variables):
        inventory = tmp_path / "inventory.yml"
        inventory.write_text(yaml.safe_dump({"kueue_clusters": {"hosts": hosts, "vars": group_variables}}))
        return ansible.playbook(f"playbooks/{playbook}.yml", extra_vars, args=["-i", inventory], fails=True)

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


def test_a_canary_in_a_job_slice_is_told_what_it_does_not_guard(offline):
    job = {"kueue_serial": "1", "awx_job_template_name": "Plan", "awx_workflow_job_name": "Plan"}
    run = offline({"a": {"kueue_host": "unused", "kueue_approved_digest": None}}, job, kueue_snapshot=[])
    assert "The other slices do not wait for it" in " ".join(run.output.split())


@pytest.mark.parametrize(
    "variables",
    [
        {"kueue_host": ""},
        {"kueue_host": "{{ omit }}"},
        {"kueue_kubeconfig": "{{ lookup('ansible.builtin.fileglob', 'a.kubeconfig') }}"},
        {"kueue_snapshot": [], "kueue_queues_snapshot": None},
    ],
)
def test_a_host_that_names_no_cluster_does_not_get_the_current_one(offline, running_sandbox, variables):
    audit = running_sandbox.audit()
    run = offline({"a": variables, "b": {"kueue_snapshot": []}})
    assert list(failures(run)) == ["a"]
    assert "a is one of several clusters and does not say which" in run.output
    assert audit.requests == []


@pytest.mark.parametrize(
    ("playbook", "snapshot"),
    [
        *((playbook, []) for playbook in ("site", "upgrade", "uninstall", "submit", "doctor", "snapshot")),
        ("plan", None),
        ("plan", "{{ omit }}"),
        ("export", None),
        ("forecast", ""),
    ],
)
def test_a_snapshot_that_is_not_used_excuses_no_host_from_naming_its_cluster(
    offline, running_sandbox, tmp_path, playbook, snapshot
):
    audit = running_sandbox.audit()
    answers = {"kueue_dest": str(tmp_path / "out"), "kueue_workload": "job.yml", "kueue_upgrade_confirm": True}
    run = offline({"a": {}, "b": {}}, answers, playbook, kueue_snapshot=snapshot)
    assert audit.requests == []
    assert all(f"{host} is one of several clusters and does not say which" in run.output for host in "ab")


@pytest.mark.parametrize(
    ("playbook", "variables"),
    [
        ("render", {}),
        ("plan", {"kueue_snapshot": None, "kueue_queues_snapshot": []}),
        ("export", {"kueue_snapshot": [str(ROOT / "examples/busy/snapshot.yml")]}),
        ("forecast", {"kueue_snapshot": None, "kueue_baseline": LAYOUT}),
    ],
)
def test_hosts_need_not_name_a_cluster_where_none_is_contacted(ansible, running_sandbox, tmp_path, playbook, variables):
    audit = running_sandbox.audit()
    (tmp_path / "history.csv").write_text("arrival (s),duration (s),team,cpu\n0,60,vision,1\n")
    variables = variables | {"kueue_layout": LAYOUT, "kueue_history": str(tmp_path / "history.csv")}
    hosts = {host: {"kueue_dest": str(tmp_path / host)} for host in "ab"}
    inventory = tmp_path / "inventory.yml"
    inventory.write_text(yaml.safe_dump({"kueue_clusters": {"hosts": hosts, "vars": variables}}))
    run = ansible.playbook(f"playbooks/{playbook}.yml", args=["-i", inventory])
    assert {task.host for task in run.tasks if f"quota_{playbook}" in task.action} == {"a", "b"}
    assert audit.requests == []
