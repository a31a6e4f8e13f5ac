"""Planning as a pipeline does: with a site's own files, a saved snapshot, and an exit status that counts."""

import json
import time

import yaml

from tests.sandbox.objects import namespace
from tests.sandbox.programs import ROOT
from tests.sandbox.runner import Ansible
from tests.unit.plugin_utils._plan.planning import thing

BUSY = ROOT / "examples" / "busy"


def test_a_refused_plan_fails_the_playbook_when_asked_and_is_still_shown_and_saved(tmp_path):
    report = tmp_path / "plan.md"
    variables = {"kueue_fail_on": "refused", "kueue_reports": str(report), "kueue_variables": ""}
    run = Ansible(tmp_path).playbook("playbooks/plan.yml", variables, args=["-e", f"@{BUSY}/vars.yml"], fails=True)
    assert run.failure["plan"]["verdict"]["status"] == "refused"
    assert "nominalQuota: 8 -> 12" in run.output
    assert (f"Saved {report}\n" in run.output, run.output.count("Kueue evicts 1 running workload")) == (True, 1)
    assert ["evicts-running-work" in text for text in (report.read_text(), run.failure["msg"])] == [True, True]


def test_a_plan_of_the_whole_site_fails_when_asked_and_writes_nothing(new_cluster, ansible, tmp_path):
    cluster, report = new_cluster(rhbok="1.4"), tmp_path / "plan.json"
    theirs = thing("LocalQueue", "main", "vision", spec={"clusterQueue": "theirs"})
    cluster.api.apply(namespace("vision", managed=True), theirs)
    ours = [
        thing("ClusterQueue", "${TEAM}-cq", spec={}),
        thing("LocalQueue", "main", spec={"clusterQueue": "${TEAM}-cq"}),
    ]
    variables = {"kueue_manifests": ours, "kueue_namespace": "vision", "kueue_variables": {"TEAM": "vision"}}
    variables |= {"kueue_apply": False, "kueue_fail_on": "refused", "kueue_reports": [str(report)]}
    audit = cluster.audit()
    run = ansible.playbook("playbooks/site.yml", variables, fails=True)
    assert "takes-over-object:LocalQueue/vision/main" in run.failure["msg"]
    assert (json.loads(report.read_text())["verdict"]["status"], audit.writes) == ("refused", [])


def test_every_action_takes_namespace_and_variables_and_says_how_old_its_snapshot_is(new_cluster, ansible, tmp_path):
    new_cluster(rhbok="1.4")
    fresh, old = tmp_path / "fresh.json", tmp_path / "old.json"
    taken_at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 3.5 * 86400))
    items = yaml.safe_load((BUSY / "snapshot.yml").read_text())["items"]
    head = {"apiVersion": "gpuops.kueue/v1", "kind": "Snapshot", "format": 2, "taken_at": taken_at}
    old.write_text(json.dumps(head | {"items": items}))
    extra = thing("LocalQueue", "${NAME}", spec={"clusterQueue": "speech-cq"})
    given = {"layout": str(BUSY / "layout.yml"), "manifests": [extra], "namespace": "speech"}
    given |= {"variables": {"NAME": "extra"}, "snapshot": [str(old)]}
    wanted = next(obj for obj in items if obj["kind"] == "Job") | {
        "metadata": {"name": "new", "labels": {"kueue.x-k8s.io/queue-name": "${NAME}"}}
    }
    history = tmp_path / "history.csv"
    history.write_text("name,team,arrival (h),duration (h),gpus\na,vision,0,1,1\n")
    blind = {"snapshot": [head | {"items": [], "unreadable": {"PriorityClass": "Forbidden"}}], "fail_on": "unverified"}

    run = ansible.tasks(
        [
            {"gpuops.kueue.cluster_info": {"dest": str(fresh)}},
            {"name": "fresh", "gpuops.kueue.quota_plan": given | {"snapshot": [str(fresh)], "fail_on": "unverified"}},
            {"name": "blind", "gpuops.kueue.quota_plan": given | blind, "ignore_errors": True},
            {"gpuops.kueue.quota_advise": given | {"goals": [{"admit": wanted}]}},
            {"gpuops.kueue.quota_forecast": given | {"history": str(history)}},
            {"gpuops.kueue.quota_render": given | {"dest": str(tmp_path / "overlay")}},
        ]
    )

    assert 0 <= run.result("fresh")["plan"]["cluster"]["age_seconds"] < 600
    assert run.failure["plan"]["verdict"]["status"] == "unverified"
    assert run.result("quota_advise")["advice"]["options"]
    assert " ".join(run.output.split()).count(f"(taken {taken_at[:16].replace('T', ' ')} UTC, 3 days old)") == 3
    rendered = [obj for file in (tmp_path / "overlay").iterdir() for obj in yaml.safe_load_all(file.read_text())]
    queues = [obj["metadata"] for obj in rendered if obj["kind"] == "LocalQueue"]
    assert ("speech", "extra") in [(one["namespace"], one["name"]) for one in queues]
