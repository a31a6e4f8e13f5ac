"""DRA from a real API server: what a snapshot keeps, and what a plan makes of it with and without the right to it."""

from tests.integration.planned_writes import flavor, local_queue, queue
from tests.sandbox.aap import RBAC
from tests.sandbox.objects import namespace
from tests.unit.plugin_utils._plan.test_charges import claiming, job, template


def test_a_plan_reads_the_templates_of_claims_or_says_that_it_could_not(new_cluster, ansible):
    cluster = new_cluster(rhbok="1.4")
    cluster.api.apply(namespace("lab", managed=True), flavor(), queue("lab"), local_queue("lab"), template(count=2))
    cluster.stand_in.settle()
    (rules,) = [
        each["rules"] for each in RBAC if (each["kind"], each["metadata"]["name"]) == ("ClusterRole", "gpu-queues-plan")
    ]
    accounts = {"current": rules, "former": [rule for rule in rules if rule["apiGroups"] != ["resource.k8s.io"]]}
    local = local_queue("lab")["metadata"]["name"]
    mapped = {"device_class_mappings": [{"name": "cpu", "device_class_names": ["gpu.example.com"]}]}
    options = {
        "scheduler": mapped,
        "what_if": [{"name": "claim", "steps": [{"submit": claiming(job("j", local, {}))}]}],
    }
    configs = [cluster.kubeconfig_for(name, cluster.account(name, given)) for name, given in accounts.items()]

    run = ansible.tasks([{"gpuops.kueue.quota_plan": options | {"kubeconfig": config}} for config in configs])

    seen, unseen = (result["plan"]["what_if"][0]["steps"][0] for result in run.results("quota_plan"))
    assert (list(seen["cluster_queues"]["lab"]["usage"].values()), seen["unmodelled"]) == ([{"cpu": "2"}], [])
    assert unseen["unmodelled"] == ["DynamicResourceAllocation"]
