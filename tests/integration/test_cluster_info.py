import json
import stat

from plugins.module_utils._snapshot.reading import read_snapshot
from tests.integration.planned_writes import binding, client_for, flavor, queue, workload
from tests.sandbox.objects import manifest, namespace, node

PRIVATE = "nobody-may-see-this"


def items_of(text, kind):
    return [item for item in json.loads(text)["items"] if item["kind"] == kind]


def test_a_snapshot_is_returned_or_saved_and_holds_nothing_private(new_cluster, ansible, tmp_path):
    cluster = new_cluster(rhbok="1.4", crds=["nvidia"])
    private = {"env": [{"name": "KEY", "value": PRIVATE}], "command": [PRIVATE], "args": [PRIVATE]}
    pods = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "c", "image": PRIVATE, **private}]}}
    daemons = {"selector": {"matchLabels": {"a": "b"}}, "template": pods}
    applied = flavor()
    applied["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": PRIVATE, "note": "kept"}
    cluster.api.apply(
        namespace("a"),
        node("gpu-1", gpus=8),
        applied,
        queue("a"),
        binding("a"),
        manifest("RoleBinding", "other", "a", roleRef={"kind": "ClusterRole", "name": "view"}),
        workload("running", "a", "a", **private),
        workload("done", "a", "a", finished=True),
        manifest("DaemonSet", "gpu-driver", "a", spec=daemons),
        manifest("DaemonSet", "log-shipper", "a", spec=daemons),
        manifest("ConfigMap", "kueue-manager-config", "a", data={"password": PRIVATE}),
    )
    cluster.stand_in.settle()
    dest, audit = tmp_path / "snapshot.json", cluster.audit()
    save = {"gpuops.kueue.cluster_info": {"dest": dest}}
    run = ansible.tasks(
        [{**save, "check_mode": True}, save, save, {"gpuops.kueue.cluster_info": {"finished": True}}],
    )

    results = run.results("cluster_info")
    assert [result["changed"] for result in results] == [True, True, False, False]
    assert ["snapshot" in result for result in results] == [False, False, False, True]
    assert stat.S_IMODE(dest.stat().st_mode) == 0o600
    text = dest.read_text()
    assert PRIVATE not in text
    assert results[1]["summary"]["counts"] == {
        **dict.fromkeys(json.loads(text)["served"], 0),
        **dict.fromkeys(("Workload", "ResourceFlavor", "ClusterQueue", "RoleBinding", "Node", "DaemonSet"), 1),
        **dict.fromkeys(("Kueue", "ClusterServiceVersion"), 1),
        **{kind: len(cluster.api.list(kind)) for kind in ("Namespace", "PriorityClass", "Deployment", "Pod")},
        "ConfigMap": 2,
    }
    assert json.loads(text)["cluster"]["id"] == cluster.api.get("Namespace", "kube-system")["metadata"]["uid"]
    assert items_of(text, "ResourceFlavor")[0]["metadata"]["annotations"] == {"note": "kept"}
    assert items_of(text, "ClusterQueue")[0]["apiVersion"] == "kueue.x-k8s.io/v1beta2"
    assert items_of(text, "ClusterServiceVersion")[0]["spec"]["version"].startswith("1.4.")
    assert len(items_of(results[3]["snapshot"], "Workload")) == 2
    assert audit.writes == []
    assert len(audit.requests) <= 4 * 34


def test_none_not_installed_and_may_not_read_stay_distinct(new_cluster):
    cluster = new_cluster(rhbok="1.4")
    token = cluster.account("reader", [{"apiGroups": ["*"], "resources": ["clusterqueues"], "verbs": ["list"]}])

    summary = read_snapshot(client_for(cluster, api_key=token)).summary

    assert summary["counts"] == {"ClusterQueue": 0}
    assert "ClusterPolicy" not in summary["served"] | summary["unreadable"]
    assert "Workload" in summary["served"]
    assert 'cannot list resource "workloads"' in summary["unreadable"]["Workload"]


def test_a_snapshot_too_large_for_a_result_is_left_out_with_a_warning(new_cluster, ansible):
    cluster = new_cluster(rhbok="1.4")
    for index in range(4):
        wordy = namespace(f"wordy-{index}")
        wordy["metadata"]["annotations"] = {"note": '"' * 50_000}
        cluster.api.apply(wordy)

    run = ansible.tasks([{"gpuops.kueue.cluster_info": {}}])

    assert len(json.dumps(run.result("cluster_info"))) < 10_000
    assert "Set dest" in " ".join(run.output.split())


def test_pages_add_up_to_the_same_snapshot(new_cluster):
    cluster = new_cluster(rhbok="1.4")
    cluster.api.apply(namespace("a"), *(workload(f"job-{index}", "a") for index in range(7)))
    cluster.stand_in.settle()
    paging = client_for(cluster)
    paging.page_size = 2

    paged = read_snapshot(paging)

    assert paged.summary["counts"]["Workload"] == 7
    assert paged.text == read_snapshot(client_for(cluster)).text


def test_an_old_kueue_is_read_in_the_version_that_it_serves(new_cluster):
    served = read_snapshot(client_for(new_cluster(rhbok="1.0"))).summary["served"]

    assert served["ClusterQueue"] == "kueue.x-k8s.io/v1beta1"
    assert "Cohort" not in served
