"""explain.yml, through ansible-playbook, with real accounts on a real API server."""

import json
import time

from plugins.module_utils._k8s.kinds import KUEUE_GROUP, RBAC_GROUP
from plugins.module_utils._k8s.wording import moment_text
from plugins.module_utils._kueue.workload_objects import seconds_of
from tests.sandbox.cluster import ACCOUNTS
from tests.sandbox.fault_proxy import FaultProxy
from tests.sandbox.objects import manifest, namespace
from tests.unit.plugin_utils._doctor.examining import of_job, queued_job, with_conditions, with_metadata
from tests.unit.plugin_utils._doctor.job.asking import standing
from tests.unit.plugin_utils._doctor.test_work import SHORT
from tests.unit.plugin_utils._plan.planning import local_queue, queue, running, site, waiting

READ = ["get", "list", "watch"]
# As much of Kueue's role as matters here. It has no pods, events, Deployments or cluster-scoped kinds.
MEMBER_RULES = [
    {"apiGroups": [KUEUE_GROUP], "resources": ["localqueues", "workloads"], "verbs": READ},
    {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": READ},
]


def busy(cluster):
    """A job of lab waits for one of another namespace, which evicted it and has an hour to run."""
    api, now = cluster.api, moment_text(int(time.time()))
    api.apply(
        *site(queue("a", 2)), namespace("other", managed=True), with_metadata(local_queue("a"), namespace="other")
    )
    cluster.stand_in.settle()
    cluster.stand_in.pause()
    hog, mine = (
        with_metadata(of_job(make(name, "a", 2)), uid=None) for make, name in ((running, "hog"), (waiting, "mine"))
    )
    hog = with_metadata(with_conditions(hog, ("Admitted", "True", "Admitted", ""), at=now), namespace="other")
    hog["spec"]["maximumExecutionTimeSeconds"] = 7200
    timed = queued_job("hog", namespace="other")
    timed["spec"]["activeDeadlineSeconds"] = 3600
    api.apply(hog, timed, queued_job("mine"))
    uid = api.get("Workload", "job-hog-1a2b3", "other")["metadata"]["uid"]
    preempted = f"Preempted to accommodate a workload (UID: {uid}, JobUID: 1) due to prioritization in the ClusterQueue"
    conditions = [("QuotaReserved", "False", "Pending", SHORT), ("Evicted", "True", "Preempted", preempted)]
    api.apply(with_conditions(mine, *conditions, at=now))
    return now


def member(cluster):
    """Bound in one namespace, as a layout binds a team's groups."""
    role = {"apiGroup": RBAC_GROUP, "kind": "ClusterRole", "name": "test-member-role"}
    subject = {"kind": "ServiceAccount", "name": "member", "namespace": ACCOUNTS}
    cluster.api.apply(
        manifest("ClusterRole", "test-member-role", rules=MEMBER_RULES),
        manifest("RoleBinding", "team", "lab", roleRef=role, subjects=[subject]),
    )
    return cluster.account("member")


def test_a_member_and_an_administrator_ask_about_one_job(new_cluster, ansible, tmp_path):
    cluster = new_cluster(rhbok="1.4")
    now, token = busy(cluster), member(cluster)
    audit, page = cluster.audit(), tmp_path / "mine.html"

    as_member = cluster.kubeconfig_for("member", token)
    options = {"kueue_kubeconfig": as_member, "kueue_job": "lab/mine", "kueue_reports": [page]}
    run = ansible.playbook("playbooks/explain.yml", options)
    found = run.result("Explain")["explanation"]
    assert (standing(found), found["kueue_message"]) == (("waiting", "InsufficientQuota", False), SHORT)
    assert (found["eviction"]["at"], found["eviction"]["by"], found["queue"]["among"]) == (now, None, "LocalQueue")
    assert run.output.index("WAITING: Job/lab/mine") < run.output.index("Kueue says:") < run.output.index("Not seen")
    assert "Job/lab/mine" in page.read_text()
    assert "-secret" not in run.output + json.dumps(found)

    saved = str(tmp_path / "snapshot.json")
    places = {"items": [{"metadata": {"name": "job-mine-1a2b3"}, "positionInClusterQueue": 4}]}
    with FaultProxy(cluster) as proxy:
        path = "visibility.kueue.x-k8s.io/v1beta1/namespaces/lab/localqueues/a/pendingworkloads"
        proxy.inject(lambda exchange: exchange.reply(200, json.dumps(places).encode(), {}), "GET", path)
        with_places = str(cluster.kubeconfig_for("proxied", token, proxy.url))
        asked = {
            "whole": {"job": "Job/lab/mine"},
            "saved": {"job": "lab/mine", "snapshot": [saved]},
            "placed": {"job": "lab/mine", "kubeconfig": with_places},
            "misspelt": {"job": "lab/mien", "kubeconfig": str(as_member)},
            "foreign": {"job": "other/hog", "kubeconfig": str(as_member)},
            "unnamed": {},
        }
        tasks = [{"name": name, "gpuops.kueue.job_info": one, "ignore_errors": True} for name, one in asked.items()]
        examine = {"name": "examine", "gpuops.kueue.doctor": {"kubeconfig": str(as_member)}, "ignore_errors": True}
        run = ansible.tasks([{"gpuops.kueue.cluster_info": {"dest": saved}}, *tasks, examine])

    whole, from_file, placed = (run.result(name)["explanation"] for name in ("whole", "saved", "placed"))
    for found in (whole, from_file):
        assert (standing(found), found["kueue_message"]) == (("waiting", "InsufficientQuota", True), SHORT)
        assert found["eviction"]["by"] == found["in_the_way"][0]["key"] == "Job/other/hog"
        # The Job's deadline comes before the Workload's limit.
        assert (found["start"]["basis"], seconds_of(found["start"]["at"]) - seconds_of(now)) == ("limits", 3600)
    assert (placed["queue"]["position"], placed["queue"]["among"]) == (5, "ClusterQueue")
    assert "Did you mean Job/lab/mine?" in run.result("misspelt")["msg"]
    assert "may not list the jobs and Workloads of namespace other" in run.result("foreign")["msg"]
    assert "kueue_job=" in run.result("unnamed")["msg"]

    verdict = run.result("examine")["diagnosis"]["verdict"]
    assert (verdict["status"], "explain.yml" in verdict["summary"]) == ("incomplete", True)
    assert "BROKEN" not in run.output
    assert audit.writes == []
