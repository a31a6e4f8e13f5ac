"""The playbooks, through the real ansible-playbook."""

import pytest

from tests.integration.installing import HOME, RHBOK, brisk, csvs, kueue_config_of, release_file, upstream_config_of
from tests.sandbox.objects import manifest, node

SITE, UPGRADE, UNINSTALL = (f"playbooks/{name}.yml" for name in ("site", "upgrade", "uninstall"))
LAB = ["--extra-vars", "@examples/lab/vars.yml"]


def bare_openshift(new_cluster):
    cluster = brisk(new_cluster(olm=True, crds=["ray/RayCluster"]))
    cluster.api.apply(node("cpu-1"), node("gpu-1", gpus=8))
    return cluster


def modules_called(run):
    return [task.action for task in run.tasks if task.status != "skipped" and task.action.startswith("gpuops.")]


def first_writes_of_each_kind(audit):
    return list(dict.fromkeys(change.split()[1].split("/")[0] for change in audit.changes))


def test_the_lab_on_1_4_with_jobset_and_lws(new_cluster, ansible):
    cluster = bare_openshift(new_cluster)
    wanted = {"kueue_lws_enabled": "yes", "kueue_operator_frameworks": ["BatchJob", "RayCluster", "JobSet"]}
    audit = cluster.audit()
    checked = ansible.playbook(SITE, wanted, args=LAB, check=True, diff=True)
    assert audit.writes == []
    assert f"{RHBOK}.v1.4.1 from the channel stable-v1.4" in checked.output
    assert ("skipping" in checked.output, len(checked.results("quota_plan"))) == (False, 2)

    run = ansible.playbook(SITE, wanted, args=LAB)
    plan = run.results("quota_plan")[0]["plan"]
    listed = [change["name"] for change in (*plan["installation_changes"], *plan["changes"])]
    assert sorted(change.rpartition("/")[2] for change in audit.changes) == sorted(listed)
    assert run.output.count("Digest: ") == 1
    assert (run.output.count("Applied: "), checked.output.count("Applied: ")) == (1, 0)
    assert [task.name for task in run.tasks if task.status == "skipped"] == []
    # The plan, then a gate before each of five operators, the settings and the taints. The queues' task has its own.
    assert [module.rpartition(".")[2] for module in modules_called(run)] == [
        "quota_plan",
        *["quota_plan", "olm_operator"] * 5,
        *["quota_plan", "kueue_config", "quota_plan", "quota_plan", "node_taints"],
    ]
    assert "is not a variable" not in " ".join(run.output.split())
    assert [change.rpartition("/")[2] for change in audit.changes if "subscriptions" in change] == [
        "openshift-cert-manager-operator",
        "leader-worker-set",
        "job-set",
        RHBOK,
    ]
    kinds = first_writes_of_each_kind(audit)
    assert kinds.index("kueues") < kinds.index("clusterqueues") < kinds.index("nodes")
    assert [change for change in audit.changes if "kueues" in change] == ["create kueues/cluster"]
    frameworks = kueue_config_of(cluster)["integrations"]["frameworks"]
    assert sorted(frameworks) == ["BatchJob", "JobSet", "LeaderWorkerSet", "Pod", "RayCluster"]
    assert cluster.api.get("ClusterQueue", "team-a-cq")["spec"]["cohortName"] == "shared-cohort"

    audit = cluster.audit()
    assert ansible.playbook(SITE, wanted, args=LAB).changed == 0
    assert audit.writes == []


def test_the_life_of_the_lab_from_1_0(new_cluster, ansible):
    cluster = bare_openshift(new_cluster)
    old = {"kueue_operator_channel": "stable-v1.0"}
    run = ansible.playbook(SITE, old, args=LAB)
    assert "controllers are not installed: MPIJob, RayJob, JobSet" in run.output
    assert kueue_config_of(cluster) == {"integrations": {"frameworks": ["BatchJob", "RayCluster", "Pod", "Deployment"]}}
    assert cluster.api.get("ClusterQueue", "team-a-cq")["spec"]["cohort"] == "shared-cohort"

    cluster.api.apply(manifest("ClusterRole", "my-kueue-dashboard"))
    audit = cluster.audit()
    again = ansible.playbook(SITE, old, args=LAB)
    assert again.changed == 0
    assert modules_called(again) == ["gpuops.kueue.quota_plan"]
    assert "skipping" not in again.output
    assert "Applied: " not in again.output

    lost = " ".join(ansible.playbook(UNINSTALL, check=True).result("uninstall")["lost"])
    for words in ("queue CRDs", "ClusterRole/my-kueue-dashboard", "ClusterRole/kueue-batch-user-role", "team-a-cq"):
        assert words in lost

    new = {"kueue_operator_channel": "stable-v1.4"}
    refused = ansible.playbook(UPGRADE, new, fails=True)
    assert "kueue_upgrade_confirm" in refused.failure["msg"]
    assert "deleting it would delete every queue" in refused.output
    assert f"- Subscription/{HOME}/{RHBOK}" in refused.output
    assert audit.writes == []

    assert "skipping" not in ansible.playbook(UPGRADE, new | {"kueue_upgrade_confirm": "yes"}).output
    assert csvs(cluster) == {f"{RHBOK}.v1.4.1": "Succeeded"}
    assert not [change for change in audit.changes if "queues" in change or "kueues" in change]
    cluster.api.discover()
    assert cluster.api.get("ClusterQueue", "team-a-cq")["spec"]["cohortName"] == "shared-cohort"

    assert "skipping" not in ansible.playbook(UNINSTALL, {"kueue_uninstall_confirm": "yes"}).output
    cluster.stand_in.settle()
    assert cluster.api.list("Subscription") == []
    assert cluster.api.get("Namespace", HOME) is None


def test_plain_kubernetes_with_no_layout(new_cluster, ansible, tmp_path):
    cluster = brisk(new_cluster())
    wanted = {
        "kueue_operator_manifest": release_file(tmp_path),
        "kueue_lws_enabled": True,
        "kueue_lws_manifest": release_file(tmp_path, "lws", "0.9.0"),
        "kueue_scheduler": {"preemption_policy": "FairSharing"},
    }
    audit = cluster.audit()
    run = ansible.playbook(SITE, wanted)
    assert ("No queues were asked for" in run.output, run.output.count("Digest: ")) == (True, 1)
    listed = [change["name"] for change in run.results("quota_plan")[0]["plan"]["installation_changes"]]
    assert sorted(change.rpartition("/")[2] for change in audit.changes) == sorted(listed)
    config = upstream_config_of(cluster)
    assert config["fairSharing"]["preemptionStrategies"]
    assert "leaderworkerset.x-k8s.io/leaderworkerset" in config["integrations"]["frameworks"]
    assert cluster.api.get("Deployment", "lws-controller-manager", "lws-system")

    audit = cluster.audit()
    roles = ["gpuops.kueue.kueue_operator", "gpuops.kueue.kueue_lws"]
    alone = ansible.plays([{"hosts": "localhost", "gather_facts": False, "roles": roles}], extra_vars=wanted)
    assert (alone.changed, audit.writes, "skipping" in alone.output) == (0, [], False)


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"kueue_layout": {"teams": [{"name": "a", "quota": [{"flavor": "none", "resources": {"cpu": 1}}]}]}}, "none"),
        ({"kueue_operator_frameworks": ["JaxJob"]}, "exit at start"),
    ],
)
def test_bad_input_stops_it_before_its_first_write(new_cluster, ansible, variables, words):
    audit = bare_openshift(new_cluster).audit()
    assert words in ansible.playbook(SITE, variables, fails=True).failure["msg"]
    assert audit.writes == []


def test_a_host_brings_its_own_credentials_and_they_stay_out_of_the_output(new_cluster, ansible, tmp_path):
    cluster = bare_openshift(new_cluster)
    inventory = tmp_path / "clusters.ini"
    inventory.write_text(
        f"[kueue_clusters]\nlab kueue_host={cluster.url} kueue_api_key={cluster.token} kueue_ca_cert={cluster.ca}\n"
    )
    audit = cluster.audit()
    env = {"KUBECONFIG": None, "ANSIBLE_PYTHON_INTERPRETER": None}
    run = ansible.playbook(
        SITE, {"kueue_apply": "false", "kueue_serial": "1"}, args=["-i", inventory, "-vvvv"], env=env
    )
    assert list(run.recap) == ["lab"]
    steps = [change["step"] for change in run.result("quota_plan")["plan"]["installation_changes"]]
    assert list(dict.fromkeys(steps)) == ["cert-manager", "operator", "settings", "nodes"]
    assert cluster.token not in run.output
    assert audit.writes == []


@pytest.mark.parametrize(
    ("inventory", "limit"),
    [
        ("web\n[kueue_clusters]\n", []),
        ("web\n[kueue_clusters]\nlab\n", ["--limit", "web"]),
        ("web\n", ["--limit", "web"]),
    ],
)
def test_a_run_that_matches_no_host_fails(ansible, tmp_path, inventory, limit):
    (tmp_path / "hosts.ini").write_text(inventory)
    run = ansible.playbook(SITE, args=["-i", tmp_path / "hosts.ini", *limit], fails=True)
    assert "No cluster to work on" in run.output


@pytest.mark.parametrize(
    "variables", [{"kueue_context": "{{ misspelt }}"}, {"kueue_manifests": [{"kind": "{{ misspelt }}"}]}]
)
def test_a_variable_that_names_an_undefined_one_is_not_dropped(ansible, variables):
    run = ansible.playbook("playbooks/plan.yml", {"kueue_snapshot": [], **variables}, fails=True)
    assert "'misspelt' is undefined" in run.failure["msg"]


def test_a_survey_s_answer_is_not_rendered(ansible, tmp_path):
    (tmp_path / "answers.yml").write_text("kueue_snapshot: []\nkueue_layout: !unsafe 'layout-{{ 1 + 1 }}.yml'\n")
    run = ansible.playbook("playbooks/plan.yml", args=["--extra-vars", f"@{tmp_path / 'answers.yml'}"], fails=True)
    assert "layout-{{ 1 + 1 }}.yml" in run.failure["msg"]


def test_a_role_keeps_the_play_s_connection_and_its_variables_beat_the_play_s_defaults(new_cluster, ansible):
    defaults = {"kubeconfig": str(new_cluster(olm=True).kubeconfig), "channel": "stable-v1.2"}
    run = ansible.tasks(
        [{"ansible.builtin.import_role": {"name": "gpuops.kueue.kueue_operator", "tasks_from": "plan"}}],
        play={"module_defaults": {"gpuops.kueue.install_info": defaults}},
        # The role declares no kueue_operator_upgrade, so that is not the module's option `upgrade`.
        extra_vars={"kueue_operator_channel": "stable-v1.3", "kueue_operator_upgrade": True},
        env={"KUBECONFIG": None},
    )
    assert run.result("install_info")["pending"] == ["cert-manager", "operator", "settings"]
    assert "from the channel stable-v1.3" in run.output


def test_bad_variables_of_every_role_are_named_at_once_and_before_any_request(new_cluster, ansible):
    audit = new_cluster(olm=True).audit()
    variables = {"kueue_operator_preemption_policy": "Fair", "kueue_gpu_nodes_wait_timeout": "soon"}
    run = ansible.playbook(SITE, variables | {"kueue_lws_enabled": True, "kueue_lws_method": "helm"}, fails=True)
    assert [name for name in (*variables, "kueue_lws_method") if name not in run.failure["msg"]] == []
    assert audit.requests == []
