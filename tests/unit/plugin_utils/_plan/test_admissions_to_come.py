"""Work that is yet to be admitted, against the flavors that it could then get."""

import pytest

from tests.sandbox.objects import node
from tests.unit.plugin_utils._plan.clusters import cluster, risks
from tests.unit.plugin_utils._plan.planning import flavor, job, lab, local_queue, plan_of, queue, said, thing, waiting

GPU = "nvidia.com/gpu"
STRANDED = {"strands-pending-work": ["CronJob/lab/nightly"]}
TOLERANT = [{"key": GPU, "operator": "Exists"}]


def nightly(requests=None, **pod_spec):
    run = job("run", "a", requests or {GPU: 4})
    run["spec"]["template"]["spec"] |= pod_spec
    template = {"metadata": {"labels": run["metadata"]["labels"]}, "spec": run["spec"]}
    return thing("CronJob", "nightly", "lab", api="batch/v1", spec={"jobTemplate": template})


def pool(name, gpus=8, tainted=True):
    return node(name, gpus=gpus, labels={"pool": name}, taints=[{"key": GPU, "effect": "NoSchedule"}] * tainted)


def on(name, selected="main", tolerations=TOLERANT):
    return flavor(name, nodeLabels={"pool": selected}, tolerations=tolerations)


def offering(name="a", **gpus):
    flavors = [{"name": one, "resources": [{"name": GPU, "nominalQuota": str(quota)}]} for one, quota in gpus.items()]
    return queue(name, resourceGroups=[{"coveredResources": [GPU], "flavors": flavors}])


@pytest.mark.parametrize(("tolerations", "expected"), [([], STRANDED), (TOLERANT, {})])
@pytest.mark.parametrize(
    ("had", "change"),
    [
        ({"old": 4}, [offering(next=4)]),
        ({"old": 4}, [offering(next=4, old=0)]),
        ({"old": 4}, [offering(next=4, old=4)]),
        ({"old": 4, "next": 4}, [offering(next=4, old=4)]),
        ({"old": 4}, [offering("b", next=4), local_queue("a", "b")]),
        ({"old": 4, "next": 4}, [offering(next=4)]),
    ],
)
def test_a_cron_job_is_held_against_a_flavor_that_is_new_to_it(had, change, tolerations, expected):
    flavors = [on("old"), on("next", tolerations=tolerations)]
    snapshot = cluster(lab(), *flavors, offering(**had), local_queue("a"), pool("main"), nightly())
    assert risks(plan_of(snapshot, change)) == expected


@pytest.mark.parametrize(("tolerations", "expected"), [([], STRANDED), (TOLERANT, {})])
def test_the_new_flavor_may_come_with_the_taint(tolerations, expected):
    nodes = pool("main", tainted=False)
    snapshot = cluster(lab(), on("old", tolerations=[]), offering(old=4), local_queue("a"), nodes, nightly())
    assert risks(plan_of(snapshot, [on("next", tolerations=tolerations), offering(next=4), pool("main")])) == expected


@pytest.mark.parametrize(
    ("selector", "quota", "expected"), [({}, 4, STRANDED), ({"pool": "main"}, 4, {}), ({}, 1, {}), ({}, 0, {})]
)
def test_a_flavor_that_kueue_would_never_give_strands_nothing(selector, quota, expected):
    nodes = [pool("main"), pool("small", gpus=1)]
    snapshot = cluster(lab(), on("old"), offering(old=4), local_queue("a"), *nodes, nightly(nodeSelector=selector))
    assert risks(plan_of(snapshot, [on("big"), on("small", "small"), offering(big=4, small=quota)])) == expected


@pytest.mark.parametrize("work", [nightly({"cpu": 1, GPU: 4}), waiting("w", "a", requests={"cpu": 1, GPU: 4})])
@pytest.mark.parametrize(("tolerations", "expected"), [([], ["strands-pending-work:ResourceFlavor/g"]), (TOLERANT, [])])
def test_a_pod_has_the_tolerations_of_all_its_flavors(work, tolerations, expected):
    held = queue("a", quota={"c": {"cpu": 8}, "g": {GPU: 8}}, stopPolicy="Hold")
    flavors = [flavor("c"), on("g", tolerations=tolerations)]
    snapshot = cluster(lab(), *flavors, held, local_queue("a"), pool("main", tainted=False), work)
    assert said(plan_of(snapshot, [pool("main")]), "risk") == expected


@pytest.mark.parametrize(
    ("tolerations", "expected"), [([], ["strands-pending-work:ResourceFlavor/next"]), (TOLERANT, [])]
)
def test_waiting_work_that_is_admitted_in_another_queue(tolerations, expected):
    held = offering(old=4)
    held["spec"]["stopPolicy"] = "Hold"
    flavors, work = [on("old"), on("next", tolerations=tolerations)], waiting("w", "a", requests={GPU: 4})
    snapshot = cluster(lab(), *flavors, held, local_queue("a"), pool("main"), work)
    assert said(plan_of(snapshot, [offering("b", next=4), local_queue("a", "b")]), "risk") == expected


def test_waiting_work_whose_local_queue_comes_with_the_taint():
    work = waiting("w", "a", requests={GPU: 4})
    snapshot = cluster(lab(), on("old", tolerations=[]), offering(old=4), pool("main", tainted=False), work)
    assert risks(plan_of(snapshot, [local_queue("a"), pool("main")])) == {"strands-pending-work": ["Workload/lab/w"]}


@pytest.mark.parametrize(
    "change", [[on("big2"), on("small2", "small"), offering(small2=8, big2=8)], [offering(small=8, big=2)]]
)
def test_a_flavor_that_stranded_the_job_before_is_no_new_harm(change):
    objects = [on("big"), on("small", "small"), offering(small=8, big=8), pool("main"), pool("small", gpus=1)]
    assert risks(plan_of(cluster(lab(), *objects, local_queue("a"), nightly()), change)) == {}
