"""Every write of site.yml and of the roles passes one gate, again after each wait, and is held to one approval."""

from concurrent.futures import ThreadPoolExecutor

from plugins.module_utils._k8s.kinds import QUEUE_LABEL
from tests.integration.installing import brisk
from tests.integration.planned_writes import queue
from tests.sandbox.objects import manifest, namespace, node
from tests.sandbox.waiting import eventually

SITE, PROPOSE, APPLY = (f"playbooks/{name}.yml" for name in ("site", "propose", "apply_approved"))
GPU = "nvidia.com/gpu"
LAYOUT = {
    "flavors": [{"name": "gpu", "tolerations": [{"key": GPU, "operator": "Exists"}]}],
    "teams": [{"name": "a", "quota": [{"flavor": "gpu", "resources": {GPU: 8}}]}],
}
DEBUG = {
    "kueue_layout": LAYOUT,
    "kueue_operator_frameworks": ["BatchJob"],
    "kueue_operator_settings": {"log_level": "Debug"},
}


def installed(new_cluster, **more):
    cluster = brisk(new_cluster(rhbok="1.4", **more))
    cluster.api.apply(node("cpu-1"), node("gpu-1", gpus=8))
    return cluster


def start_job(cluster, home, labels=None):
    """Outside Kueue, on the GPU node."""
    container = {"name": "main", "image": "x", "resources": {"limits": {GPU: "2"}}}
    pod = {"restartPolicy": "Never", "containers": [container]}
    cluster.api.apply(manifest("ServiceAccount", "default", home))
    cluster.api.create(
        manifest("Job", "train", home, labels=labels, spec={"template": {"spec": pod}}, status={"active": 1})
    )
    uid = cluster.api.get("Job", "train", home)["metadata"]["uid"]
    running = manifest("Pod", "train-1", home, spec=pod | {"nodeName": "gpu-1"}, status={"phase": "Running"})
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": "train", "uid": uid, "controller": True}
    running["metadata"]["ownerReferences"] = [owner]
    cluster.api.create(running)


def test_a_job_that_arrives_during_a_wait_stops_the_next_step_and_the_run_says_what_it_wrote(new_cluster, ansible):
    cluster = installed(new_cluster)
    cluster.api.apply(namespace("outside"))
    cluster.stand_in.pause("rhbok")
    audit = cluster.audit()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(ansible.playbook, SITE, DEBUG, fails=True)
        eventually(lambda: audit.changes, timeout=200)
        start_job(cluster, "outside")
        cluster.stand_in.resume()
        run = running.result()
    assert run.results("quota_plan")[0]["plan"]["verdict"]["status"] == "safe"
    message = run.failure["msg"]
    assert "Job/outside/train" in message
    assert "What these steps wrote stays: settings." in message
    assert "Nothing was written" not in run.output
    assert audit.changes == ["patch kueues/cluster"]


def test_a_prune_does_not_delete_what_another_run_has_made_since_the_plan_was_printed(new_cluster, ansible):
    cluster = installed(new_cluster)
    cluster.stand_in.pause("rhbok")
    audit = cluster.audit()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(ansible.playbook, SITE, DEBUG | {"kueue_prune": True}, fails=True)
        eventually(lambda: audit.changes, timeout=200)
        cluster.api.apply(queue("theirs"))
        cluster.stand_in.resume()
        message = running.result().failure["msg"]
    assert "did not delete ClusterQueue/theirs" in message
    assert "What these steps wrote stays: settings." in message
    assert audit.changes == ["patch kueues/cluster"]


def test_an_approval_covers_what_a_subscription_says(new_cluster, ansible):
    cluster = brisk(new_cluster(olm=True))
    audit = cluster.audit()
    artifacts = ansible.playbook(PROPOSE).stats
    other = {"kueue_operator_starting_csv": "kueue-operator.v1.4.1"}
    assert "stale-approval" in ansible.playbook(APPLY, artifacts | other, fails=True).failure["msg"]
    assert audit.writes == []


def test_an_approval_covers_the_settings_and_outlives_an_interruption(new_cluster, ansible):
    cluster = installed(new_cluster)
    audit = cluster.audit()
    artifacts = ansible.playbook(PROPOSE, DEBUG).stats
    other = {"kueue_operator_settings": {"admission_fair_sharing": "Default"}}
    assert "stale-approval" in ansible.playbook(APPLY, DEBUG | artifacts | other, fails=True).failure["msg"]
    assert audit.writes == []

    cluster.stand_in.pause("queues")
    ansible.playbook(APPLY, DEBUG | artifacts | {"kueue_wait_timeout": 1}, fails=True)
    assert (
        cluster.api.get("ClusterQueue", "a-cq") is not None,
        cluster.api.get("Node", "gpu-1")["spec"].get("taints"),
    ) == (True, None)
    cluster.stand_in.resume()
    ansible.playbook(APPLY, DEBUG | artifacts)
    assert [taint["key"] for taint in cluster.api.get("Node", "gpu-1")["spec"]["taints"]] == [GPU]


def test_a_project_of_openshift_ai_opts_in_through_the_gate(new_cluster, ansible):
    cluster = installed(new_cluster, openshift_ai="3.5")
    cluster.api.apply(namespace("project"))
    start_job(cluster, "project")
    audit = cluster.audit()
    variables = {
        "kueue_operator_label_policy": "None",
        "kueue_openshift_ai_projects": ["project"],
        "kueue_gpu_nodes_enabled": False,
    }
    findings = ansible.playbook(SITE, variables, fails=True).failure["plan"]["findings"]
    risks = [(one["code"], one["workloads"]) for one in findings if one["severity"] == "risk"]
    assert (risks, audit.writes) == ([("suspends-unmanaged-jobs", ["Job/project/train"])], [])


def test_a_role_that_runs_alone_passes_the_gate(new_cluster, ansible):
    cluster = installed(new_cluster, openshift_ai="3.5", frameworks=["Pod"])
    cluster.api.apply(namespace("team", managed=True), namespace("project"))
    start_job(cluster, "team", {QUEUE_LABEL: "none"})
    audit = cluster.audit()

    def alone(role, **variables):
        include = {"ansible.builtin.include_role": {"name": f"gpuops.kueue.{role}"}, "vars": variables}
        return {"block": [include], "rescue": [{"ansible.builtin.meta": "noop"}]}

    run = ansible.tasks(
        [
            alone("kueue_gpu_nodes"),
            alone("kueue_operator", kueue_operator_frameworks=["BatchJob"]),
            alone("kueue_gpu_nodes", kueue_allow=["strands-running-work"]),
        ]
    )
    plans = [result["plan"] for result in run.results("quota_plan")]
    assert [plan["verdict"]["status"] for plan in plans] == ["refused", "refused", "accepted"]
    assert all("Job/team/train" in plan["findings"][0]["workloads"] for plan in plans)
    assert audit.changes == ["patch nodes/gpu-1"]


def test_a_role_alone_needs_no_right_to_read_the_work_but_then_promises_nothing(new_cluster, ansible):
    cluster = installed(new_cluster)
    rules = [{"apiGroups": [""], "resources": ["nodes"], "verbs": ["get", "list", "patch"]}]
    kubeconfig = cluster.kubeconfig_for("nodes", cluster.account("nodes", rules))
    run = ansible.tasks(
        [{"ansible.builtin.include_role": {"name": "gpuops.kueue.kueue_gpu_nodes"}}], env={"KUBECONFIG": kubeconfig}
    )
    assert run.result("quota_plan")["plan"]["verdict"]["status"] == "unverified"
    assert cluster.api.get("Node", "gpu-1")["spec"]["taints"]
