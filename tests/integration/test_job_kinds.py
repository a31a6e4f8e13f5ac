"""Jobs in the manifests of a real playbook, with what they name read from a real API server."""

from tests.integration.test_quota_plan import planning
from tests.sandbox.crd_sets import open_crd
from tests.sandbox.waiting import eventually
from tests.unit.plugin_utils._plan.planning import queue, running, site
from tests.unit.plugin_utils._plan.test_job_kinds import steps_of


def test_a_train_job_is_simulated_with_the_runtime_that_the_cluster_has(new_cluster, ansible):
    cluster = new_cluster(rhbok="1.4", frameworks=["BatchJob", "TrainJob"], crds=["kubeflow/TrainJob"])
    (*_, urgent, _sweep, runtime), (tune,) = steps_of("trainjob-evicts-unseen")
    tune["metadata"]["namespace"] = "lab"
    tune["metadata"]["labels"]["kueue.x-k8s.io/queue-name"] = "a"
    del tune["spec"]["trainer"]["resourcesPerNode"]
    full = queue("a", cpu=2, preemption={"withinClusterQueue": "LowerPriority"})
    cluster.api.apply(*site(full), urgent, running("sweep", "a", cpu=2))
    cluster.api.apply(open_crd("trainer.kubeflow.org", "v1alpha1", "Cluster", "ClusterTrainingRuntime"))
    eventually(lambda: any(each.plural == "clustertrainingruntimes" for each in cluster.api.discover()), "the CRD")
    cluster.api.apply(runtime)
    cluster.stand_in.settle()
    lost = tune | {"spec": {"runtimeRef": {"name": "absent"}}}

    run = ansible.tasks([planning("found", manifests=[tune]), planning("lost", manifests=[lost])])

    evictions = run.result("found")["plan"]["impact"]["evictions"]
    assert [(one["preemptor"], one["victim"]) for one in evictions] == [("TrainJob/lab/tune", "Workload/lab/sweep")]
    assert run.result("lost")["plan"]["verdict"]["status"] == "unverified"
    assert "job-not-simulated" in [one["code"] for one in run.result("lost")["plan"]["findings"]]
