"""The doctor, through ansible-playbook, against a real API server and the stand-in."""

import json
from pathlib import Path
from types import SimpleNamespace

import yaml

from plugins.module_utils._health.examination import KINDS_READ, examine
from plugins.module_utils._k8s.kinds import PRIORITY_CLASS_LABEL
from plugins.modules import openshift_ai
from tests.sandbox.crd_sets import plural_of
from tests.sandbox.fault_proxy import FaultProxy, answer
from tests.sandbox.in_process import call, client_for
from tests.sandbox.objects import deployment, manifest, namespace, node
from tests.unit.plugin_utils._doctor.examining import pending_pod, queued_job, said, statuses, with_metadata
from tests.unit.plugin_utils._plan.planning import local_queue, queue, running, site, waiting

PLAYBOOK = "playbooks/doctor.yml"
LAB = Path(__file__).parents[2] / "examples" / "lab"
OPERATOR = "openshift-kueue-operator"


def reader(cluster, name, but=()):
    rules = [
        {"apiGroups": [group], "resources": [plural_of(kind)], "verbs": ["get", "list"]}
        for group, kind in KINDS_READ
        if kind not in but
    ]
    return cluster.account(name, rules)


def states(kubeconfig):
    evidence = examine(client_for(SimpleNamespace(kubeconfig=kubeconfig), read_only=True))
    return {name: component["state"] for name, component in evidence["components"].items()}


def test_the_healthy_lab_passes_with_only_the_listed_rights_and_nothing_is_written(new_cluster, ansible):
    cluster = new_cluster(rhbok="1.4", openshift_ai="3.5", crds=["ray/RayCluster"])
    cluster.api.apply(node("gpu-1", gpus=4))
    cluster.api.patch(
        "DataScienceCluster", "default-dsc", {"spec": {"components": {"kueue": {"managementState": "Unmanaged"}}}}
    )
    switch = {"spec": {"dashboardConfig": {"disableKueue": False}}}
    cluster.api.patch("OdhDashboardConfig", "odh-dashboard-config", switch, "redhat-ods-applications")
    ansible.tasks([{"gpuops.kueue.quota_plan": {"layout": str(LAB / "layout.yml"), "apply": True}}])
    call(openshift_ai, cluster)
    first, second = (
        with_metadata(make(name, "local-queue", 24, **more), namespace="team-a")
        for make, name, more in ((running, "first", {"on": "cpu-flavor"}), (waiting, "second", {}))
    )
    first["status"]["admission"]["clusterQueue"] = "team-a-cq"
    ray = yaml.safe_load((LAB / "raycluster-dev.yml").read_text())
    cluster.api.apply(first, second, ray, pending_pod("starting", namespace="team-a"))
    cluster.stand_in.settle()
    kubeconfig = cluster.kubeconfig_for("doctor", reader(cluster, "doctor"))

    audit = cluster.audit()
    run = ansible.playbook(PLAYBOOK, {"kueue_kubeconfig": kubeconfig, "kueue_ignore": ""})
    diagnosis = run.result("Examine")["diagnosis"]
    assert diagnosis["findings"] == []
    assert set(statuses(diagnosis).values()) == {"healthy"}
    assert [row["workloads"] for row in diagnosis["waiting"]] == [["Workload/team-a/second"]]
    assert "HEALTHY: Nothing is broken." in run.output
    assert (run.changed, audit.writes) == (0, [])
    of_pods = [request.uri for request in audit.requests if request.resource == "pods"]
    assert len(of_pods) == 2
    assert all("fieldSelector=status.phase" in uri for uri in of_pods)

    blind = states(cluster.kubeconfig_for("blind", reader(cluster, "blind", ("Subscription", "EndpointSlice"))))
    assert {name for name, state in blind.items() if state != "ready"} == {"operator", "webhook"}
    assert blind["operator"] == blind["webhook"] == "unreadable"


def test_one_fault_of_every_kind_is_named(new_cluster, ansible, tmp_path):
    cluster = new_cluster(rhbok="1.4", openshift_ai="3.5", crds=["ray/RayCluster"])
    api = cluster.api
    api.apply(node("cpu-1"), *site(queue("a", 4), queue("going", 1)), queue("typo", quota={"plian": {"cpu": 1}}))
    api.apply(manifest("AdmissionCheck", "idle", spec={"controllerName": "example.com/nobody"}))
    api.apply(
        queue("checked", 1, admissionChecksStrategy={"admissionChecks": [{"name": "idle"}]}), local_queue("x", "gone")
    )
    component = {"managementState": "Unmanaged", "autoCreateQueues": True}
    api.patch("DataScienceCluster", "default-dsc", {"spec": {"components": {"kueue": component}}})
    cluster.stand_in.settle()
    cluster.stand_in.pause()
    api.delete("LocalQueue", "going", "lab")
    api.delete("ClusterQueue", "going")
    api.apply(
        namespace("bare", managed=True),
        namespace("outside"),
        queued_job("lost", "nowhere"),
        queued_job("proud", labels={PRIORITY_CLASS_LABEL: "gold"}),
        queued_job("stray", namespace="outside"),
        waiting("huge", "a", 5),
        waiting("forgotten", "a"),
        pending_pod("no-image", "ImagePullBackOff"),
        pending_pod("no-node", "Unschedulable"),
    )
    (csv,) = [each for each in api.list("ClusterServiceVersion", OPERATOR) if "kueue" in each["metadata"]["name"]]
    api.patch_status(
        "ClusterServiceVersion", csv["metadata"]["name"], {"phase": "Failed", "reason": "InstallCheckFailed"}, OPERATOR
    )
    for name, place in (("cert-manager-webhook", "cert-manager"), ("kueue-controller-manager", OPERATOR)):
        api.patch_status("Deployment", name, {"availableReplicas": 0, "readyReplicas": 0}, place)
    api.patch(
        "EndpointSlice",
        "kueue-webhook-service",
        {"endpoints": [{"addresses": ["192.0.2.1"], "conditions": {"ready": False}}]},
        OPERATOR,
    )
    failed = {"reason": "Error", "message": "it failed", "lastTransitionTime": "2026-01-01T00:00:00Z"}
    api.patch_status("Kueue", "cluster", {"conditions": [{"type": "Degraded", "status": "True", **failed}]})
    api.patch_status(
        "DataScienceCluster", "default-dsc", {"conditions": [{"type": "KueueReady", "status": "False", **failed}]}
    )

    report, *pages = reports = [tmp_path / f"diagnosis.{ending}" for ending in ("json", "md", "html")]
    options = {"kueue_grace_period": "0", "kueue_reports": reports, "kueue_ignore": "missing-cluster-queue"}
    run = ansible.playbook(PLAYBOOK, options, fails=True)
    diagnosis = run.failure["diagnosis"]
    assert set(said(diagnosis)) == {
        f"operator-unhealthy:Subscription/{OPERATOR}/kueue-operator",
        "cert-manager-unhealthy:cert-manager",
        "kueue-resource-unhealthy:Kueue/cluster",
        f"controller-unhealthy:Deployment/{OPERATOR}/kueue-controller-manager",
        f"webhook-without-endpoints:Service/{OPERATOR}/kueue-webhook-service",
        "missing-flavor:ClusterQueue/typo",
        "queue-inactive:ClusterQueue/checked",
        "queue-terminating:ClusterQueue/going",
        "namespace-without-queue:Namespace/bare",
        "missing-local-queue:LocalQueue/lab/nowhere",
        "missing-priority-class:WorkloadPriorityClass/gold",
        "job-not-managed:Namespace/outside",
        "never-admitted:ClusterQueue/a",
        "admission-overdue:ClusterQueue/a",
        "image-pull-failing:Namespace/lab",
        "pod-unschedulable:Namespace/lab",
        "openshift-ai-unhealthy:DataScienceCluster/default-dsc",
        "default-queue-bypasses-quota:ClusterQueue/default",
    }
    assert [one["subject"] for one in diagnosis["ignored"]] == ["LocalQueue/lab/x"]
    assert statuses(diagnosis)["dashboard"] == "warning"
    assert all(one["remedy"] and one["code"] in run.output for one in diagnosis["findings"])
    assert json.loads(report.read_text()) == diagnosis
    assert all(one["subject"] in page.read_text() for one in diagnosis["findings"] for page in pages)
    assert "-secret" not in run.output + json.dumps(run.failure)


def test_plain_kubernetes_without_kueue_and_with_it(new_cluster, ansible):
    cluster = new_cluster()
    diagnosis = ansible.playbook(PLAYBOOK, fails=True).failure["diagnosis"]
    assert said(diagnosis) == ["kueue-not-installed:Kueue/cluster"]
    assert "healthy" not in statuses(diagnosis).values()

    cluster.api.apply(namespace("kueue-system"), deployment("kueue-controller-manager", "kueue-system"))
    cluster.stand_in.settle()
    found = states(cluster.kubeconfig)
    assert [found[name] for name in ("operator", "cert-manager", "controller", "webhook")] == [
        "absent",
        "unused",
        "ready",
        "ready",
    ]
    cluster.api.patch("Deployment", "kueue-controller-manager", {"spec": {"replicas": 0}}, "kueue-system")
    cluster.stand_in.settle()
    found = states(cluster.kubeconfig)
    assert found["controller"] == found["webhook"] == "unready"


def test_the_installation_is_examined_even_when_queues_cannot_be_listed(new_cluster, ansible):
    cluster = new_cluster(rhbok="1.4")
    cluster.stand_in.pause()
    cluster.api.delete("EndpointSlice", "kueue-webhook-service", OPERATOR)
    with FaultProxy(cluster) as proxy:
        proxy.inject(answer(500, "conversion webhook for ClusterQueue failed"), "GET", "clusterqueues", times=1000)
        options = {"kueue_kubeconfig": cluster.kubeconfig_for("proxy", server=proxy.url), "kueue_grace_period": 0}
        failure = ansible.playbook(PLAYBOOK, options, fails=True).failure
    found = statuses(failure["diagnosis"])
    assert [found[name] for name in ("operator", "webhook", "queues")] == ["healthy", "broken", "unreadable"]
    assert "conversion webhook for ClusterQueue failed" in failure["msg"]
