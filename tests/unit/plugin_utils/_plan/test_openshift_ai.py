"""What OpenShift AI's operator and its webhook do to work once it is connected."""

import pytest

from plugins.module_utils._k8s.kinds import MANAGED_LABEL
from tests.sandbox.objects import namespace
from tests.unit.module_utils._openshift_ai.connecting import Cluster, layout, team
from tests.unit.plugin_utils._plan.planning import finding, flavor, job, local_queue, queue, said, thing

REMOVED = {"managementState": "Removed"}
POD = {"spec": {"containers": [{"name": "pytorch", "image": "x", "resources": {"requests": {"cpu": "1"}}}]}}
TRAINING = thing(
    "PyTorchJob", "train", "a", api="kubeflow.org/v1", spec={"pytorchReplicaSpecs": {"Master": {"template": POD}}}
)
NOTEBOOK = thing("Notebook", "bench", "a", api="kubeflow.org/v1", spec={"template": POD})


@pytest.mark.parametrize(
    ("release", "warns"), [("2.25.8", True), ("2.25.11", False), ("3.0.0", True), ("3.3.4", True), ("3.4.0", False)]
)
def test_connecting_warns_where_the_webhook_will_refuse_unlabelled_work(release, warns):
    cluster = Cluster(namespace("a", managed=True), namespace("other"), TRAINING, release=release, component=REMOVED)
    found = [one.message for one in cluster.run().findings if one.code == "queue-label-required"]
    assert ["In namespace a, " in text and "PyTorchJob/a/train" in text for text in found] == [True] * warns


def test_on_a_connected_cluster_only_a_namespace_that_opts_in_is_warned_of():
    cluster = Cluster(release="3.3.0", component=REMOVED)
    cluster.run(layout(team(gpus=4)))
    assert said(cluster.run(layout(team(gpus=4)))) == []
    assert "In namespace b, " in finding(cluster.run(layout(team(), team("b"))), "queue-label-required").message


@pytest.mark.parametrize(("release", "refuses"), [("3.3.0", True), ("3.4.0", False)])
def test_a_simulated_job_without_a_queue_hears_of_the_webhook(release, refuses):
    def said_of(manifest, queue):
        cluster = Cluster(release=release, component=REMOVED)
        cluster.run(layout(team(gpus=4, local_queue=queue)))
        return " ".join(one.message for one in cluster.plan(manifests=[manifest]).findings)

    assert ("OpenShift AI refuses to create" in said_of(TRAINING, "main")) == refuses
    assert said_of(TRAINING, "default") == ""  # Kueue labels it first
    assert ("OpenShift AI refuses a Notebook" in said_of(NOTEBOOK, "default")) == refuses


@pytest.mark.parametrize(
    ("release", "labels", "opts_in"),
    [("3.4.0", {}, True), ("3.4.0", {MANAGED_LABEL: "false"}, False), ("3.5.0", {}, False)],
)
def test_the_operator_opts_in_a_namespace_with_its_older_label_and_so_stops_its_jobs(release, labels, opts_in):
    old = thing("Namespace", "lab", labels={"kueue-managed": "true", **labels}, api="v1")
    busy = job("busy", "q", {"cpu": 2})
    busy = busy | {"spec": busy["spec"] | {"suspend": False}, "status": {"active": 1}}
    cluster = Cluster(old, flavor(), queue("q", 1), local_queue("q"), busy, release=release, component=REMOVED)
    assert said(cluster.plan(), "risk") == ["suspends-unmanaged-jobs:Namespace/lab"] * opts_in
