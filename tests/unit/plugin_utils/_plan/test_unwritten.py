"""Manifests that a plan does not write."""

from pathlib import Path

import pytest
import yaml

from tests.sandbox.objects import node
from tests.unit.plugin_utils._plan.planning import (
    RECLAIM,
    finding,
    job,
    owned,
    plan_of,
    queue,
    running,
    said,
    site,
    thing,
    waiting,
)

CASE = Path(__file__).parents[3] / "cases" / "kueue-resource-changes-in-manifests.yaml"
QUEUES = site(queue("a", 4))
BUSY = [*owned(*QUEUES), running("one", "a")]
FAIR = ["enables-fair-sharing:Kueue/cluster"]


def resource(**config):
    spec = {"config": {"integrations": {"frameworks": ["BatchJob"]}, **config}}
    return thing("Kueue", "cluster", api="kueue.openshift.io/v1", spec=spec)


def configuration(**fields):
    return {"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration", **fields}


def config_map(config, name="kueue-manager-config"):
    text = config if isinstance(config, str) else yaml.safe_dump(config)
    return thing("ConfigMap", name, "kueue-system", api="v1", data={"controller_manager_config.yaml": text})


def verdict(plan):
    return plan.data["verdict"]["status"]


def test_the_kueue_resource_is_judged_as_the_settings_that_it_states():
    *cluster, changed = yaml.safe_load_all(CASE.read_text())
    plan = plan_of(cluster, [changed])
    assert (verdict(plan), plan.changes, plan.data["skipped"]) == ("refused", [], ["Kueue/cluster"])
    assert said(plan, "risk") == said(plan_of(cluster, scheduler=SAME), "risk")
    assert said(plan, "risk") == [*FAIR, "suspends-unmanaged-jobs:Namespace/ledger"]


SAME = {"preemption_policy": "FairSharing", "label_policy": "None"}
SHARING = {"preemptionStrategies": ["LessThanInitialShare"]}


@pytest.mark.parametrize("form", [lambda config: config, config_map, lambda config: config_map(config, "helm-config")])
@pytest.mark.parametrize(
    ("fields", "findings", "status"),
    [
        ({}, [], "safe"),
        ({"clientConnection": {"qps": 100}}, [], "safe"),
        ({"fairSharing": SHARING}, ["enables-fair-sharing"], "refused"),
        ({"resources": {"excludeResourcePrefixes": ["cpu"]}}, [], "safe"),
        ({"resources": {"quotaCheckStrategy": "IgnoreUndeclared"}}, ["not-judged"], "unverified"),
        ({"somethingNew": True}, ["not-judged"], "unverified"),
        ({"manageJobsWithoutQueueName": [1]}, ["not-judged"], "unverified"),
    ],
)
def test_kueues_file_in_each_form(form, fields, findings, status):
    plan = plan_of([*BUSY, config_map(configuration())], [form(configuration(**fields))])
    assert ([one.code for one in plan.findings], verdict(plan)) == (findings, status)


def test_a_resource_is_held_against_the_resource_and_not_against_the_operators_file():
    operators = config_map(configuration(resources={"excludeResourcePrefixes": ["x.io"]}))
    assert verdict(plan_of([*BUSY, resource(), operators], [resource()])) == "safe"


@pytest.mark.parametrize(
    "manifest", [resource(multiKueue={"externalFrameworks": [{"group": "a.io"}]}), resource(preemption="FairSharing")]
)
def test_settings_that_are_not_simulated_or_malformed(manifest):
    plan = plan_of([*BUSY, resource()], [manifest])
    assert (said(plan), verdict(plan)) == (["not-judged:Kueue/cluster"], "unverified")


@pytest.mark.parametrize(("cluster", "status"), [(BUSY, "unverified"), ([], "safe")])
def test_settings_that_the_cluster_does_not_state(cluster, status):
    plan = plan_of(cluster, [*QUEUES, resource(preemption={"preemptionPolicy": "FairSharing"})])
    assert (verdict(plan), plan.data["cluster"]["preemption_policy"]) == (status, "FairSharing")


def test_jobs_meet_the_settings_of_the_manifests():
    rays_only = resource(integrations={"frameworks": ["RayJob"]})
    plan = plan_of([], [*QUEUES, rays_only, job("train", "a", {"cpu": 1})])
    assert plan.data["impact"]["workloads"]["Job/lab/train"]["state"] == "ignored"


def test_the_queues_must_be_safe_without_the_settings_too():
    """Only fair sharing lets the borrower a preempt. The manifests turn it off, but the plan does not."""

    def layout(**spec):
        return site(queue("a", 0, "all", **spec), queue("b", 0, "all"), queue("lender", 4, "all"))

    fair = resource(preemption={"preemptionPolicy": "FairSharing"})
    work = [fair, running("big", "b", 4), waiting("small", "a", 1)]
    plan = plan_of([*owned(*layout()), *work], [*layout(preemption=RECLAIM), resource()])
    assert plan.data["impact"]["evictions"] == []
    assert finding(plan, "evicts-running-work").workloads == ("Workload/lab/big",)


LIMITS = thing("LimitRange", "limits", "lab", api="v1", spec={"limits": [{"type": "Pod", "max": {"cpu": "8"}}]})
CLASS = thing("PriorityClass", "high", api="scheduling.k8s.io/v1", value=10)
RUNTIME = thing("RuntimeClass", "kata", api="node.k8s.io/v1", handler="kata")
POLICY = thing("ClusterPolicy", "gpus", api="nvidia.com/v1", spec={"devicePlugin": {"config": {"name": "slices"}}})
SURROUNDINGS = [LIMITS, CLASS, RUNTIME, POLICY, node("one")]


@pytest.mark.parametrize(
    "manifest",
    [
        LIMITS | {"spec": {"limits": [{"type": "Pod", "max": {"cpu": "1"}}]}},
        LIMITS | {"spec": {"limits": "all"}},
        CLASS | {"globalDefault": True},
        RUNTIME | {"overhead": {"podFixed": {"cpu": "1"}}},
        thing("ResourceQuota", "cap", "lab", api="v1", spec={"hard": {"pods": "10"}}),
        thing("Node", "one", labels={"nvidia.com/mig.config": "all-1g.5gb"}, api="v1"),
        thing("ClusterPolicy", "gpus", api="nvidia.com/v1", spec={"driver": {"version": "580"}}),
        thing("ConfigMap", "slices", "nvidia", api="v1", data={"any": "replicas: 2"}),
        thing("Subscription", "kueue", "operators", api="operators.coreos.com/v1alpha1", spec={"channel": "next"}),
        thing("MachineConfig", "kernel", api="machineconfiguration.openshift.io/v1"),
    ],
    ids=lambda manifest: manifest["kind"],
)
def test_what_could_matter_is_not_safe_under_work(manifest):
    plan = plan_of([*BUSY, *SURROUNDINGS], [manifest])
    assert (verdict(plan), finding(plan, "not-judged").subject) == ("unverified", *plan.data["skipped"])
    assert verdict(plan_of([*owned(*QUEUES), *SURROUNDINGS], [manifest])) == "safe"


@pytest.mark.parametrize(
    "manifest",
    [
        *SURROUNDINGS,
        node("new"),
        CLASS | {"description": "For serving."},
        LIMITS | {"metadata": {"name": "limits", "namespace": "idle"}},
        thing("Service", "web", "lab", api="v1"),
        thing("ClusterRole", "viewer", api="rbac.authorization.k8s.io/v1"),
        config_map("apiVersion: config.jobset.x-k8s.io/v1alpha1\nkind: Configuration", "jobset-manager-config"),
    ],
    ids=lambda manifest: manifest["kind"],
)
def test_what_is_the_same_or_cannot_matter_stays_skipped(manifest):
    plan = plan_of([*BUSY, *SURROUNDINGS], [manifest])
    assert (said(plan), verdict(plan), len(plan.data["skipped"])) == ([], "safe", 1)


def test_a_taint_in_the_manifests_is_judged():
    tainted = thing("Node", "one", api="v1", spec={"taints": [{"key": "repair", "effect": "NoExecute"}]})
    patch = {"kind": "Node", "metadata": {"name": "one"}, "spec": tainted["spec"]}
    cluster = [*BUSY, node("one")]
    assert said(plan_of(cluster, [tainted]), "risk") == said(plan_of(cluster, upcoming=[patch]), "risk") != []


def test_a_cordon_in_the_manifests_is_judged():
    plan = plan_of([*BUSY, node("one")], [thing("Node", "one", api="v1", spec={"unschedulable": True})])
    assert said(plan, "risk") == ["strands-running-work:Namespace/lab"]


def test_malformed_settings_in_a_what_if_are_an_error():
    plan = plan_of(BUSY, what_if=[{"name": "x", "steps": [{"apply": resource(preemption="FairSharing")}]}])
    assert finding(plan, "invalid-value").place == "what_if[0].steps[0].apply"


def test_any_new_setting_restarts_kueue_which_wakes_waiting_work():
    layout = site(queue("a", 4, preemption={"withinClusterQueue": "LowerPriority"}))
    cluster = [*owned(*layout), resource(), running("low", "a", 4), waiting("high", "a", 4, priority=1)]
    verbose = resource()
    verbose["spec"]["logLevel"] = "Debug"
    assert said(plan_of(cluster, [resource()]), "risk") == []
    assert said(plan_of(cluster, [verbose]), "risk") == ["evicts-running-work:ClusterQueue/a"]


@pytest.mark.parametrize(
    ("image", "replicas", "status"),
    [("v0.17.8", 1, "safe"), ("v0.18.6", 1, "unverified"), ("v0.17.8", 0, "unverified")],
)
def test_another_controller_in_the_manifests_is_not_safe(image, replicas, status):
    def controller(tag, **spec):
        spec["template"] = {"spec": {"containers": [{"name": "manager", "image": f"kueue:{tag}"}]}}
        return thing("Deployment", "kueue-controller-manager", "kueue-system", api="apps/v1", spec=spec)

    assert verdict(plan_of([*BUSY, controller("v0.17.8")], [controller(image, replicas=replicas)])) == status
