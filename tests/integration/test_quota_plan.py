"""quota_plan, through ansible-playbook, against a real API server."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.sandbox.objects import namespace, node
from tests.sandbox.runner import PROGRAMS
from tests.unit.plugin_utils._inputs.loading import options_of_site
from tests.unit.plugin_utils._plan.planning import many, running, thing, waiting

GPU = "nvidia.com/gpu"


def layout(a=8, b=8, **team_a):
    def team(name, cpu, **more):
        quota = [{"flavor": "plain", "resources": {"cpu": cpu}}]
        shared = {"namespaces": ["lab"], "cohort": "all", "preemption": {"reclaim_within_cohort": "Any"}}
        return {"name": name, "cluster_queue": name, "local_queue": name, "quota": quota, **shared, **more}

    return {"flavors": [{"name": "plain"}], "teams": [team("a", a, **team_a), *([team("b", b)] if b else [])]}


def planning(name, check=False, fails=False, **options):
    return {"name": name, "gpuops.kueue.quota_plan": options, "check_mode": check, "ignore_errors": fails}


def failed(run):
    return [task.name for task in run.tasks if task.status in ("failed", "ignored")]


def cpu_quota(cluster, name):
    groups = cluster.api.get("ClusterQueue", name)["spec"]["resourceGroups"]
    return int(groups[0]["flavors"][0]["resources"][0]["nominalQuota"])


@pytest.mark.parametrize(("rhbok", "cohort_field"), [("1.0", "cohort"), ("1.4", "cohortName")])
def test_check_apply_check_apply_and_a_field_that_is_taken_out(new_cluster, ansible, rhbok, cohort_field):
    cluster = new_cluster(rhbok=rhbok)
    cluster.api.apply(node("gpu-1", gpus=8))
    wanted = layout(
        groups=["users"],
        queueing_strategy="StrictFIFO",
        flavor_fungibility={"when_can_preempt": "MayStopSearch"},
        quota=[{"flavor": "plain", "resources": {"cpu": 0.5, "memory": "2048Mi", "pods": 9, GPU: "50%"}}],
        b="6000m",
    )
    audit = cluster.audit()
    before = ansible.tasks(
        [planning("plan", layout=wanted), planning("check", check=True, layout=wanted, apply=True)], diff=True
    )
    assert (before.result("plan")["changed"], before.result("check")["changed"], audit.writes) == (False, True, [])
    assert '+  spec.queueingStrategy: "StrictFIFO"' in before.output

    digest = before.result("plan")["plan"]["digest"]
    applied = ansible.tasks([planning("apply", layout=wanted, apply=True, approved_digest=digest)]).result("apply")
    assert len(applied["written"]) == len(applied["plan"]["changes"]) == 7
    queue = cluster.api.get("ClusterQueue", "a")
    assert (queue["spec"][cohort_field], queue["status"]["conditions"][0]["status"]) == ("all", "True")
    assert [row["after"]["nominal"] for row in applied["plan"]["quota"]] == ["500m", "2Gi", "9", "4", "6"]

    audit = cluster.audit()
    again = [planning("check", check=True, layout=wanted, apply=True), planning("apply", layout=wanted, apply=True)]
    assert (ansible.tasks(again).changed, audit.writes) == (0, [])
    assert len(audit.requests) <= 2 * 40

    del wanted["teams"][0]["queueing_strategy"], wanted["teams"][0]["cohort"]
    ansible.tasks([planning("apply", layout=wanted, apply=True)])
    spec = cluster.api.get("ClusterQueue", "a")["spec"]
    assert (spec.get("queueingStrategy", "BestEffortFIFO"), spec.get(cohort_field)) == ("BestEffortFIFO", None)


@pytest.fixture
def busy(new_cluster, ansible):
    """Queues a and b, each with a quota of 8 and 8 running workloads."""
    cluster = new_cluster(rhbok="1.4")
    ansible.tasks([planning("set up", layout=layout(), apply=True)])
    cluster.api.apply(*many(running, "a", "a", 8), *many(running, "b", "b", 8))
    cluster.stand_in.settle()
    return cluster


def test_a_risk_is_refused_until_it_is_allowed_and_quota_is_then_raised_first(busy, ansible, tmp_path):
    busy.api.apply(*many(waiting, "next", "b", 4))
    audit = busy.audit()
    moved = {"layout": layout(2, 14), "apply": True}
    reports = [tmp_path / "reports" / f"plan.{ending}" for ending in ("json", "md", "html")]
    run = ansible.tasks(
        [
            planning("refused", fails=True, reports=reports, **moved),
            planning("checked", fails=True, check=True, **moved),
        ]
    )
    refused = run.result("refused")
    assert (failed(run), audit.writes) == (["refused", "checked"], [])
    assert len(refused["plan"]["impact"]["evictions"]) == 4
    assert "allow evicts-running-work:ClusterQueue/a" in refused["msg"]
    assert json.loads(reports[0].read_text()) == refused["plan"]
    assert all("evicts-running-work" in report.read_text() for report in reports)

    allow = [f"{one['code']}:{one['subject']}" for one in refused["plan"]["findings"] if one["severity"] == "risk"]
    run = ansible.tasks([planning("allowed", allow=allow, **moved), planning("again", **moved)])
    assert [one["name"] for one in run.result("allowed")["written"]] == ["b", "a"]
    assert (cpu_quota(busy, "a"), cpu_quota(busy, "b"), run.result("again")["changed"]) == (2, 14, False)


def test_a_queue_in_use_is_held_and_never_left_terminating(busy, ansible):
    pruned = {"layout": layout(b=0), "apply": True, "prune": True}
    run = ansible.tasks(
        [
            planning("refused", fails=True, **pruned),
            planning("held", fails=True, allow=["deletes-in-use"], wait_timeout=1, **pruned),
        ]
    )
    assert "deletes-in-use:ClusterQueue/b" in run.result("refused")["msg"]
    assert failed(run) == ["refused", "held"]
    assert [one["action"] for one in run.result("held")["written"]] == ["update"]
    queue = busy.api.get("ClusterQueue", "b")
    assert (queue["spec"]["stopPolicy"], queue["metadata"].get("deletionTimestamp")) == ("Hold", None)

    for number in range(8):
        busy.api.delete("Workload", f"b{number}", "lab")
    ansible.tasks([planning("deleted", **pruned)])
    busy.stand_in.settle()
    assert [one["metadata"]["name"] for kind in ("ClusterQueue", "LocalQueue") for one in busy.api.list(kind)] == [
        "a",
        "a",
    ]


def test_a_saved_snapshot_gives_the_plan_that_the_cluster_gives(busy, ansible, tmp_path):
    saved = tmp_path / "snapshot.json"
    ansible.playbook("playbooks/snapshot.yml", {"kueue_dest": saved})
    live = ansible.playbook("playbooks/plan.yml", {"kueue_layout": layout(2, 14)}).result("quota_plan")["plan"]
    audit = busy.audit()
    variables = {"kueue_layout": layout(2, 14), "kueue_snapshot": [saved]}
    offline = ansible.playbook("playbooks/plan.yml", variables).result("quota_plan")["plan"]
    assert (live["cluster"].pop("source"), offline["cluster"].pop("source")) == ("cluster", "snapshot")
    assert offline["cluster"].pop("taken_at") in saved.read_text().partition("\n")[0]
    assert 0 <= offline["cluster"].pop("age_seconds") < 600
    assert (offline, offline["verdict"]["status"], audit.requests) == (live, "refused", [])


def test_an_account_that_may_not_read_workloads_cannot_apply(busy, ansible):
    readable = ["clusterqueues", "localqueues", "resourceflavors", "cohorts", "namespaces", "nodes", "rolebindings"]
    token = busy.account("blind", [{"apiGroups": ["*"], "resources": readable, "verbs": ["*"]}])
    login = {"host": busy.url, "api_key": token, "ca_cert": busy.ca}
    refused = ansible.tasks([planning("blind", layout=layout(2, 14), apply=True, **login)], fails=True).failure
    assert "allow incomplete-snapshot:Workload" in refused["msg"]
    assert cpu_quota(busy, "a") == 8


def test_a_vaulted_layout_is_opened_and_text_from_the_cluster_is_never_templated(new_cluster, ansible, tmp_path):
    cluster = new_cluster(rhbok="1.4")
    trap = "{{ 6 * 7 }} {{ undefined_name }}"
    cluster.api.apply({"kind": "WorkloadPriorityClass", "metadata": {"name": "batch"}, "value": 1, "description": trap})
    vaulted, password = tmp_path / "layout.yml", tmp_path / "password"
    vaulted.write_text("priority_classes: [{name: batch, value: 1}]")
    password.write_text("sesame")
    encrypt = [PROGRAMS / "ansible-vault", "encrypt", "--vault-password-file", password, vaulted]
    subprocess.run(
        encrypt, env=ansible.environment(tmp_path), stdin=subprocess.DEVNULL, capture_output=True, check=True
    )
    tasks = [
        planning("plan", layout="layout.yml") | {"register": "planned"},
        {"name": "echo", "ansible.builtin.debug": {"msg": "{{ planned.plan.changes[0].fields[-1].before }}"}},
    ]
    assert ansible.tasks(tasks, args=["--vault-password-file", password]).result("echo")["msg"] == trap


def test_bad_options_fail_before_any_write(new_cluster, ansible):
    audit = new_cluster(rhbok="1.4").audit()
    bad = {
        "cannot be applied": {"snapshot": []},
        "digest is empty": {"approved_digest": ""},
        "not the one that was approved": {"approved_digest": "sha256:0"},
        "value of a label": {"owner": "a team"},
        "does not say its format": {"reports": ["plan.pdf"]},
        "prunes": {"prunes": True},
    }
    run = ansible.tasks([planning(words, fails=True, layout=layout(), apply=True, **one) for words, one in bad.items()])
    assert [words for words in bad if words not in run.result(words)["msg"]] == []
    assert failed(run) == list(bad)
    assert audit.writes == []


def test_a_layout_that_names_an_undefined_variable_is_not_taken_for_no_layout(new_cluster, ansible):
    new_cluster(rhbok="1.4")
    run = ansible.playbook("playbooks/plan.yml", {"kueue_manifests": ["{{ misspelt }}/queues.yml"]}, fails=True)
    assert "misspelt" in run.output


FIELD = Path(os.environ.get("KUEUE_TEST_FIELD", "/nonexistent"))


@pytest.mark.skipif(not FIELD.is_dir(), reason="needs real sites' files: set KUEUE_TEST_FIELD")
@pytest.mark.parametrize("site", sorted(folder.name for folder in FIELD.glob("*/") if folder.is_dir()))
def test_a_real_sites_files_are_applied_and_applied_again_without_a_write(new_cluster, ansible, site):
    cluster = new_cluster(rhbok="1.4")
    files = sorted((FIELD / site).glob("*.yaml"))
    objects = [obj for file in files for obj in yaml.safe_load_all(file.read_text()) if obj]
    made = {obj["metadata"]["name"] for obj in objects if obj["kind"] == "Namespace"}
    used = {obj["metadata"].get("namespace", "site") for obj in objects if obj["kind"] == "LocalQueue"}
    cluster.api.apply(*(namespace(name, managed=True) for name in used - made))

    task = planning("apply", manifests=[FIELD / site], apply=True, wait=False, **options_of_site(FIELD / site))
    run = ansible.tasks([task])
    findings = run.result("apply")["plan"]["findings"]
    assert [one for one in findings if one["severity"] != "warning"] == []
    assert sum(one["severity"] == "warning" for one in findings) <= 2
    cluster.stand_in.settle()
    audit = cluster.audit()
    assert (run.changed, ansible.tasks([task]).changed, audit.writes) == (1, 0, [])


def test_an_admission_check_that_no_controller_has_activated_is_not_given_to_a_queue(new_cluster, ansible, tmp_path):
    cluster = new_cluster(rhbok="1.4")
    check = thing("AdmissionCheck", "idle", spec={"controllerName": "example.com/nobody"})
    cluster.api.apply(check)
    ansible.tasks([planning("start", layout=layout(), apply=True)])
    checked = layout(admission_checks_strategy={"admission_checks": [{"name": "idle"}]})
    saved = tmp_path / "snapshot.json"
    audit = cluster.audit()

    run = ansible.tasks(
        [
            planning("attach", fails=True, layout=checked, apply=True, wait=False),
            planning("adopt and attach", fails=True, layout=checked, manifests=[check], apply=True, wait=False),
            {"name": "save", "gpuops.kueue.cluster_info": {"dest": str(saved)}},
            planning("saved", fails=True, layout=checked, snapshot=str(saved)),
        ]
    )

    for name in ("attach", "adopt and attach", "saved"):
        errors = [one["code"] for one in run.result(name)["plan"]["findings"] if one["severity"] == "error"]
        assert (name, errors) == (name, ["unusable-admission-check"])
    assert audit.writes == []
