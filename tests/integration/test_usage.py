"""playbooks/usage.yml, run by the real ansible-playbook."""

import csv
import json
from datetime import datetime, timedelta, timezone

from tests.live.manifests import kueue_object, pod_set, resource_group, team, workload
from tests.sandbox.objects import manifest, node

GPU = "nvidia.com/gpu"


def admit(api, name, gpus, hours_ago, for_hours=None):
    def condition(kind, hours):
        stamp = f"{datetime.now(timezone.utc) - timedelta(hours=hours):%Y-%m-%dT%H:%M:%SZ}"
        return {"type": kind, "status": "True", "reason": kind, "message": "", "lastTransitionTime": stamp}

    api.create(workload(name, "lab", [pod_set({GPU: gpus})]))
    conditions = [condition("QuotaReserved", hours_ago), condition("Admitted", hours_ago)]
    conditions += [condition("Finished", hours_ago - for_hours)] if for_hours else []
    assignment = {"name": "main", "count": 1, "flavors": {GPU: "gpu"}, "resourceUsage": {GPU: str(gpus)}}
    admission = {"clusterQueue": "lab", "podSetAssignments": [assignment]}
    api.patch_status("Workload", name, {"admission": admission, "conditions": conditions}, "lab")


def test_a_live_cluster_with_a_folder_of_its_snapshots(new_cluster, ansible, tmp_path):
    cluster, history = new_cluster(crds=["kueue-0.18"]), tmp_path / "history"
    shares = {"resourceGroups": [resource_group({"gpu": {GPU: {"nominalQuota": "4"}}})], "cohortName": "all"}
    stray = {"nodeName": "gpu-1", "containers": [{"name": "main", "image": "x", "resources": {"limits": {GPU: "1"}}}]}
    cluster.api.apply(kueue_object("ResourceFlavor", "gpu"), *team("lab", **shares), *team("007", **shares))
    cluster.api.apply(node("gpu-1", gpus=9), manifest("Pod", "stray", "lab", spec=stray))
    admit(cluster.api, "deleted", 2, hours_ago=60, for_hours=3)
    history.mkdir()
    ansible.playbook("playbooks/snapshot.yml", {"kueue_dest": str(history / "1.json"), "kueue_finished": True})
    cluster.api.delete("Workload", "deleted", "lab")
    admit(cluster.api, "kept", 4, hours_ago=55, for_hours=1)
    admit(cluster.api, "runs", 6, hours_ago=0)
    cluster.api.create(workload("waits", "lab", [pod_set({GPU: 4})]))
    reports = {ending: tmp_path / f"usage.{ending}" for ending in ("json", "csv", "md", "html")}

    audit = cluster.audit()
    variables = {"kueue_history": str(history), "kueue_period": "5d", "kueue_reports": list(map(str, reports.values()))}
    run = ansible.playbook("playbooks/usage.yml", variables)

    keys = ("name", "used", "borrowed", "lent", "idle", "waiting", "outside_kueue", "gpu_hours")
    assert [[row[key] for key in keys] for row in csv.DictReader(reports["csv"].read_text().splitlines())] == [
        ["'007", "0", "0", "2", "2", "0", "", "0.0"],
        ["lab", "6", "2", "0", "0", "4", "", "10.0"],
        ["Pod/lab/stray", "", "", "", "", "", "1", ""],
    ]
    usage = run.result("usage_info")["usage"]
    assert (usage["cluster"]["source"], run.changed, audit.writes) == ("cluster", 0, [])
    assert json.loads(reports["json"].read_text()) == usage
    assert all("Pod/lab/stray" in text for text in (run.output, reports["md"].read_text(), reports["html"].read_text()))


def test_the_example_needs_no_cluster(new_cluster, ansible):
    audit = new_cluster().audit()
    run = ansible.playbook("playbooks/usage.yml", args=["-e", "@examples/usage/vars.yml"], check=True)
    usage = run.result("usage_info")["usage"]
    assert [usage["totals"][0][key] for key in ("used", "borrowed", "lent", "outside_kueue", "dead")] == [
        26,
        4,
        4,
        2,
        8,
    ]
    assert (usage["verdict"]["status"], round(usage["period"]["totals"][0]["gpu_hours"])) == ("complete", 2388)
    assert audit.requests == []
