"""playbooks/forecast.yml, run by the real ansible-playbook."""

import json
from datetime import datetime, timedelta

from tests.live.manifests import kueue_object, pod_set, resource_group, team, workload

GPU = "nvidia.com/gpu"
HOUR = 3600


def finish(api, obj, hours):
    """The server sets the time of creation, so the other times follow from it."""
    created = datetime.strptime(api.create(obj)["metadata"]["creationTimestamp"], "%Y-%m-%dT%H:%M:%SZ")
    stamps = [f"{created + timedelta(hours=after):%Y-%m-%dT%H:%M:%SZ}" for after in (1, 1 + hours)]
    conditions = [
        {"type": kind, "status": "True", "reason": kind, "message": "", "lastTransitionTime": stamp}
        for kind, stamp in zip(("Admitted", "Finished"), stamps, strict=True)
    ]
    api.patch_status("Workload", obj["metadata"]["name"], {"conditions": conditions}, obj["metadata"]["namespace"])
    return created


def test_from_a_clusters_finished_workloads(new_cluster, ansible, tmp_path):
    cluster = new_cluster(crds=["kueue-0.18"])
    groups = [resource_group({"gpu": {GPU: {"nominalQuota": "4"}}})]
    cluster.api.apply(kueue_object("ResourceFlavor", "gpu"), *team("lab", resourceGroups=groups))
    first = finish(cluster.api, workload("first", "lab", [pod_set({GPU: 2}, count=2)]), hours=2)
    second = finish(cluster.api, workload("second", "lab", [pod_set({GPU: 4})], priority=100), hours=3)
    cluster.api.create(workload("waiting", "lab", [pod_set({GPU: 1})]))
    doubled = {"name": "lab", "cluster_queue": "lab", "local_queue": "main"}
    doubled["quota"] = [{"flavor": "gpu", "resources": {GPU: 8}}]
    reports = [tmp_path / f"forecast.{ending}" for ending in ("json", "md", "html")]

    audit = cluster.audit()
    variables = {"kueue_layout": {"teams": [doubled]}, "kueue_reports": list(map(str, reports)), "kueue_history": ""}
    run = ansible.playbook("playbooks/forecast.yml", variables)

    forecast = run.result("quota_forecast")["forecast"]
    (lab,) = forecast["teams"]
    # Of two that arrive in the same second, the higher priority goes first.
    wait = 3 * HOUR if first == second else 2 * HOUR - (second - first).seconds
    assert [(lab[side]["wait_max"], lab[side]["gpu_hours"]) for side in ("baseline", "proposed")] == [
        (wait, 20),
        (0, 20),
    ]
    assert [finding["workloads"] for finding in forecast["findings"]] == [["Workload/lab/waiting"]]
    assert (forecast["cluster"]["source"], run.changed, audit.writes) == ("cluster", 0, [])
    assert json.loads(reports[0].read_text()) == forecast
    assert all("Assumptions" in text for text in (run.output, reports[1].read_text(), reports[2].read_text()))


def test_the_example_needs_no_cluster_and_shows_a_trade(new_cluster, ansible):
    audit = new_cluster().audit()
    run = ansible.playbook("playbooks/forecast.yml", args=["-e", "@examples/forecast/vars.yml"], check=True)
    total = run.result("quota_forecast")["forecast"]["total"]
    before, after = total["baseline"], total["proposed"]
    assert after["wait_p95"] < before["wait_p95"] / 2
    assert before["gpu_hours_lost"] == 0 < after["gpu_hours_lost"]
    assert before["finished"] == after["finished"] == total["workloads"]
    assert audit.requests == []


def test_an_ambiguous_date_fails_with_its_line_and_the_option(ansible, tmp_path):
    history = tmp_path / "history.csv"
    history.write_text("team;arrival;duration;gpus\nbatch;01.02.2026 09:00;1h;1\n", encoding="utf-16")
    arguments = ["-e", "@examples/forecast/vars.yml", "-e", f"kueue_history={history}"]
    message = ansible.playbook("playbooks/forecast.yml", args=arguments, fails=True).failure["msg"]
    assert all(words in message for words in (f"{history}:2", "01.02.2026 09:00", "date_order"))
