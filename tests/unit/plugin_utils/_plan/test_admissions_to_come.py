"""Work that is yet to be admitted, against the flavors that it could then get."""

import json

import pytest

from tests.sandbox.objects import node
from tests.unit.plugin_utils._plan.clusters import FRAMEWORKS, cluster, risks
from tests.unit.plugin_utils._plan.planning import (
    flavor,
    job,
    lab,
    local_queue,
    plan_of,
    queue,
    running,
    said,
    thing,
    waiting,
)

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


def with_spec(obj, **fields):
    return obj | {"spec": obj["spec"] | fields}


def on_hold(cluster_queue):
    return with_spec(cluster_queue, stopPolicy="Hold")


def mixed(tolerations=TOLERANT, tainted=True):
    """A pod of four GPUs runs on big, and on neither small nor tiny."""
    flavors = [on("big", "main", tolerations), on("small", "small", tolerations), on("tiny", "tiny", tolerations)]
    nodes = [pool("main", 8, tainted), pool("small", 2, tainted), pool("tiny", 1, tainted)]
    return [lab(), local_queue("a"), *flavors, *nodes]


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
    flavors, work = [on("old"), on("next", tolerations=tolerations)], waiting("w", "a", requests={GPU: 4})
    snapshot = cluster(lab(), *flavors, on_hold(offering(old=4)), local_queue("a"), pool("main"), work)
    assert said(plan_of(snapshot, [offering("b", next=4), local_queue("a", "b")]), "risk") == expected


def test_waiting_work_whose_local_queue_comes_with_the_taint():
    work = waiting("w", "a", requests={GPU: 4})
    snapshot = cluster(lab(), on("old", tolerations=[]), offering(old=4), pool("main", tainted=False), work)
    assert risks(plan_of(snapshot, [local_queue("a"), pool("main")])) == {"strands-pending-work": ["Workload/lab/w"]}


@pytest.mark.parametrize(
    ("had", "change", "expected"),
    [
        ({"small": 8, "big": 8}, [on("big2"), on("small2", "small"), offering(small2=8, big2=8)], {}),
        ({"tiny": 8, "small": 8, "big": 8}, [offering(small=8, big=8)], {}),
        ({"small": 8, "tiny": 8}, [offering(tiny=8)], {}),
        ({"small": 8, "big": 8}, [offering(small=8, big=2)], STRANDED),
        ({"small": 8, "big": 8}, [offering(small=8)], STRANDED),
        ({"small": 8, "tiny": 8, "big": 8}, [offering(small=8, tiny=8)], STRANDED),
    ],
)
def test_a_flavor_that_stranded_the_job_before_is_no_new_harm_while_a_better_one_is_left(had, change, expected):
    assert risks(plan_of(cluster(*mixed(), offering(**had), nightly()), change)) == expected


@pytest.mark.parametrize("tainting", [[], [pool("main"), pool("small", 2)]])
@pytest.mark.parametrize(
    "change",
    [[on("big"), on("small", "small")], [on("big2"), on("small2", "small"), offering(big2=8, small2=8)]],
)
def test_giving_the_flavors_the_toleration_is_harmless(change, tainting):
    snapshot = cluster(*mixed([], tainted=False), offering(big=8, small=8), nightly())
    assert risks(plan_of(snapshot, [*change, *tainting])) == {}


def test_each_of_two_like_flavors_is_named():
    snapshot = cluster(*mixed(), offering(big=4), nightly())
    plan = plan_of(snapshot, [on("x", tolerations=[]), on("y", tolerations=[]), offering(x=4, y=4)])
    assert said(plan, "risk") == [f"strands-pending-work:ResourceFlavor/{name}" for name in "xy"]


@pytest.mark.parametrize(("tolerations", "expected"), [([], ["Workload/lab/w"]), (TOLERANT, None)])
@pytest.mark.parametrize(
    "change", [[on_hold(offering(next=4))], [on_hold(offering("b", next=4)), local_queue("a", "b")]]
)
def test_work_that_still_waits_is_held_against_its_new_flavor(change, tolerations, expected):
    snapshot = cluster(*mixed(), on_hold(offering(big=4)), waiting("w", "a", requests={GPU: 4}))
    assert (
        risks(plan_of(snapshot, [on("next", tolerations=tolerations), *change])).get("strands-pending-work") == expected
    )


@pytest.mark.parametrize(("gpus", "expected"), [(4, {"strands-pending-work": ["Workload/lab/w"]}), (2, {})])
@pytest.mark.parametrize("quota", [0, 4])
def test_more_quota_on_a_listed_flavor_admits_work_that_cannot_run_there(quota, gpus, expected):
    busy = [running("one", "a", on="big", requests={GPU: 4}), running("two", "a", on="small", requests={GPU: quota})]
    work = [*busy[: 1 + bool(quota)], waiting("w", "a", requests={GPU: gpus})]
    snapshot = cluster(*mixed(), offering(big=4, small=quota), *work)
    assert risks(plan_of(snapshot, [offering(big=4, small=8)])) == expected


@pytest.mark.parametrize(("selected", "expected"), [("small", STRANDED), ("main", {})])
def test_a_first_installation_gives_a_cron_job_a_flavor(selected, expected):
    snapshot = cluster(lab(), pool("main", 8, False), pool("small", 2, False), nightly(), installed=False)
    assert risks(plan_of(snapshot, [on("only", selected), offering(only=8), local_queue("a")])) == expected


@pytest.mark.parametrize(("name", "expected"), [("small", STRANDED), ("big", {})])
def test_a_new_framework_gives_a_cron_job_a_flavor(name, expected):
    snapshot = cluster(*mixed(tainted=False), offering(**{name: 8}), nightly(), frameworks=["RayJob"])
    assert risks(plan_of(snapshot, [local_queue("a")], scheduler={"frameworks": ["RayJob", "BatchJob"]})) == expected


@pytest.mark.parametrize(("tolerations", "expected"), [([], {"strands-pending-work": ["Job/lab/j"]}), (TOLERANT, {})])
def test_a_job_that_a_first_installation_admits_is_held_against_the_taint(tolerations, expected):
    snapshot = cluster(lab(), pool("main", tainted=False), job("j", "a", {GPU: 4}), installed=False)
    change = [on("only", tolerations=tolerations), offering(only=8), local_queue("a"), pool("main")]
    assert risks(plan_of(snapshot, change)) == expected


@pytest.mark.parametrize("had", [{"x": 8, "big": 8}, {"big": 8, "x": 8}])
@pytest.mark.parametrize(
    ("edit", "expected"), [(on("x", "small"), STRANDED), (on("x", "main", []), STRANDED), (on("x"), {})]
)
def test_a_flavor_is_judged_when_it_first_selects_nodes(had, edit, expected):
    assert risks(plan_of(cluster(*mixed(), on("x", "on-demand"), offering(**had), nightly()), [edit])) == expected


def test_a_flavor_whose_nodes_come_on_demand_keeps_the_fallback_behind_it():
    snapshot = cluster(*mixed(), offering(big=8, small=8), nightly())
    assert risks(plan_of(snapshot, [on("auto", "on-demand"), offering(auto=8, small=8)])) == {}


def test_work_that_kueue_never_admits_is_held_against_no_flavor():
    stray = waiting("w", "a", requests={"cpu": 1, GPU: 4})
    assert risks(plan_of(cluster(*mixed(), offering(big=8), stray), [offering(small=8)])) == {}


def test_all_of_a_backlog_is_named_and_no_smaller_job():
    backlog = [waiting(name, "a", requests={GPU: gpus}) for name, gpus in (("one", 4), ("two", 4), ("fits", 2))]
    plan = plan_of(cluster(*mixed(), on_hold(offering(big=8)), *backlog), [on_hold(offering(small=8))])
    assert risks(plan) == {"strands-pending-work": ["Workload/lab/one", "Workload/lab/two"]}


@pytest.mark.parametrize(("quota", "expected"), [({"big": 8, "small": 8}, {}), ({"small": 8, "big": 8}, STRANDED)])
def test_a_first_installation_is_not_refused_over_a_fallback(quota, expected):
    snapshot = cluster(lab(), pool("main", 8, False), pool("small", 2, False), nightly(), installed=False)
    assert risks(plan_of(snapshot, [on("big"), on("small", "small"), offering(**quota), local_queue("a")])) == expected


def test_a_new_team_is_not_refused_over_the_fallback_of_another():
    ours, theirs = offering(big=8, small=0), offering("b", small=4)
    ours["spec"]["cohortName"] = theirs["spec"]["cohortName"] = "all"
    assert risks(plan_of(cluster(*mixed(), ours, nightly()), [theirs, local_queue("b")])) == {}


def test_work_that_waited_for_nodes_on_demand_is_admitted_where_it_cannot_run():
    objects = [*mixed(), on("auto", "on-demand"), on_hold(offering(auto=8, big=0))]
    plan = plan_of(cluster(*objects, waiting("w", "a", requests={GPU: 4})), [offering(small=8)])
    assert risks(plan) == {"strands-pending-work": ["Workload/lab/w"]}


@pytest.mark.parametrize(
    ("had", "has", "expected"),
    [
        (2, 2, {}),
        (4, 4, {"strands-pending-work": ["Workload/lab/w"]}),
        (2, 4, {"strands-pending-work": ["Workload/lab/w"]}),
    ],
)
def test_a_flavor_may_lose_its_toleration_under_work_that_is_larger_than_all_quota(had, has, expected):
    snapshot = cluster(*mixed(), on_hold(offering(big=had)), waiting("w", "a", requests={GPU: 4}))
    assert risks(plan_of(snapshot, [on("big", tolerations=[]), on_hold(offering(big=has))])) == expected


def test_work_that_is_larger_than_all_quota_gets_a_warning_which_release_1_0_approved_as_a_risk():
    def planned(gpus):
        snapshot = cluster(*mixed(), on_hold(offering(big=2)), waiting("w", "a", requests={GPU: gpus}))
        return plan_of(snapshot, [on("big", tolerations=[])])

    assert "strands-pending-work:ResourceFlavor/big" in said(planned(4), "warning")
    assert said(planned(2), "risk") == ["strands-pending-work:ResourceFlavor/big"]
    assert planned(2).released_digests[0] in planned(4).released_digests


def test_release_1_0_may_have_approved_only_some_of_the_warnings_as_risks():
    def planned(*work):
        queues = [on_hold(offering(big=2)), on_hold(offering("b", other=2)), local_queue("b"), on("other")]
        return plan_of(cluster(*mixed(), *queues, *work), [on("big", tolerations=[]), on("other", tolerations=[])])

    warned = planned(waiting("w", "a", requests={GPU: 4}), waiting("x", "b", requests={GPU: 4}))
    assert planned(waiting("w", "a", requests={GPU: 2})).released_digests[0] in warned.released_digests


BAD_FLAVORS = [
    pytest.param(lambda **spec: on("big", tolerations=[]), id="a toleration goes"),
    pytest.param(lambda **spec: with_spec(offering(small=8), **spec), id="another flavor"),
]


@pytest.mark.parametrize("bad", BAD_FLAVORS)
def test_work_that_waits_only_for_the_head_of_its_queue_is_at_risk(bad):
    strict = {"queueingStrategy": "StrictFIFO"}
    work = [waiting("head", "a", requests={GPU: 16}), waiting("next", "a", requests={GPU: 4})]
    plan = plan_of(cluster(*mixed(), with_spec(offering(big=8), **strict), *work), [bad(**strict)])
    assert risks(plan) == {"strands-pending-work": ["Workload/lab/next"]}


@pytest.mark.parametrize("bad", BAD_FLAVORS)
def test_deactivated_work_gets_a_warning_and_its_like_a_risk(bad):
    paused, alike = (waiting(name, "a", requests={GPU: 4}) for name in ("paused", "unpaused"))
    snapshot = cluster(*mixed(), on_hold(offering(big=8)), with_spec(paused, active=False), alike)
    plan = plan_of(snapshot, [bad(stopPolicy="Hold")])
    named = {one.severity: one.workloads for one in plan.findings if one.code == "strands-pending-work"}
    assert named == {"risk": ("Workload/lab/unpaused",), "warning": ("Workload/lab/paused",)}


def test_work_that_fitted_until_the_change_is_at_risk_on_its_flavor():
    snapshot = cluster(*mixed(), on_hold(offering(big=4)), waiting("w", "a", requests={GPU: 4}))
    plan = plan_of(snapshot, [on("big", tolerations=[]), on_hold(offering(big=2))])
    assert "strands-pending-work:ResourceFlavor/big" in said(plan, "risk")


@pytest.mark.parametrize("is_held", [False, True])
@pytest.mark.parametrize(
    ("flavors", "offered", "is_stranded"),
    [
        ([on("big", tolerations=[])], {"big": 8}, True),
        ([on("big", tolerations=[])], {"big": 2}, False),
        ([], {"small": 8}, True),
        ([], {"big": 4, "small": 0}, False),
    ],
)
def test_a_job_that_the_change_takes_on_is_held_against_its_flavor(flavors, offered, is_stranded, is_held):
    was, will_be = (
        with_spec(offering(**one), stopPolicy="Hold" if is_held else "None") for one in ({"big": 8}, offered)
    )
    snapshot = cluster(*mixed(), was, job("late", "a", {GPU: 4}))
    plan = plan_of(snapshot, [*flavors, will_be], scheduler={"frameworks": [*FRAMEWORKS, "RayJob"]})
    assert risks(plan) == ({"strands-pending-work": ["Job/lab/late"]} if is_stranded else {})


@pytest.mark.parametrize(
    ("had", "has", "expected"),
    [
        (["auto"], ["small"], STRANDED),
        (["auto"], ["small", "auto"], STRANDED),
        (["auto"], ["big"], {}),
        (["small", "auto"], ["small"], STRANDED),
        (["auto", "small"], ["auto", "small", "big"], {}),
        (["auto", "big", "small"], ["auto", "small", "big"], STRANDED),
        (["auto", "small", "big"], ["auto", "big", "small"], {}),
    ],
)
def test_nodes_on_demand_are_taken_to_suit_the_work(had, has, expected):
    was, will_be = (offering(**dict.fromkeys(names, 8)) for names in (had, has))
    assert risks(plan_of(cluster(*mixed(), on("auto", "on-demand"), was, nightly()), [will_be])) == expected


def test_work_that_differs_only_in_its_runtime_class_is_judged_apart():
    pinned, free = (waiting(name, "a", requests={GPU: 1}) for name in ("pinned", "free"))
    pinned["spec"]["podSets"][0]["template"]["spec"]["runtimeClassName"] = "main"
    runtime = thing("RuntimeClass", "main", api="node.k8s.io/v1", scheduling={"nodeSelector": {"pool": "main"}})
    snapshot = cluster(*mixed(), runtime, on_hold(offering(big=8)), free, pinned)
    assert risks(plan_of(snapshot, [on_hold(offering(small=8))])) == {"strands-pending-work": ["Workload/lab/pinned"]}


@pytest.mark.parametrize(("selected", "expected"), [("small", STRANDED), ("main", {}), ("elsewhere", {})])
def test_a_flavor_for_nodes_on_demand_gets_other_labels(selected, expected):
    snapshot = cluster(*mixed(), on("auto", "on-demand"), offering(auto=8), nightly())
    assert risks(plan_of(snapshot, [on("auto", selected)])) == expected


def test_work_may_leave_nodes_on_demand_for_a_pool_that_takes_some_of_its_pods():
    wide = nightly({GPU: 8})
    wide["spec"]["jobTemplate"]["spec"]["parallelism"] = 2
    snapshot = cluster(*mixed(), on("auto", "on-demand"), offering(auto=32, big=32), wide)
    assert risks(plan_of(snapshot, [offering(big=32)])) == {}


@pytest.mark.parametrize(
    ("spec", "pod_sets"),
    [({"namespaceSelector": {"matchLabels": {"team": "other"}}}, ["main"]), ({}, ["head", "workers"])],
    ids=["its namespace is not selected", "its pod sets are too large together"],
)
def test_work_that_its_queue_does_not_take_gets_a_warning(spec, pod_sets):
    stray = waiting("w", "a", requests={GPU: 4})
    stray = with_spec(stray, podSets=[stray["spec"]["podSets"][0] | {"name": name} for name in pod_sets])
    plan = plan_of(cluster(*mixed(), with_spec(offering(big=6), **spec), stray), [with_spec(offering(small=6), **spec)])
    assert risks(plan) == {}
    assert "strands-pending-work:ResourceFlavor/small" in said(plan, "warning")


@pytest.mark.parametrize(
    ("resources", "is_stranded"), [({}, False), ({"quotaCheckStrategy": "IgnoreUndeclared"}, True)]
)
def test_an_estimate_that_work_is_never_admitted_lowers_no_risk(resources, is_stranded):
    settings = {"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration", "resources": resources}
    data = {"controller_manager_config.yaml": json.dumps(settings)}
    config = thing("ConfigMap", "kueue-manager-config", "kueue-system", api="v1", data=data)
    (snapshot,) = cluster(*mixed(), offering(big=8), waiting("w", "a", requests={"cpu": 1, GPU: 4}))
    snapshot["items"] = [config, *(obj for obj in snapshot["items"] if obj["kind"] != "Kueue")]
    plan = plan_of([snapshot], [on("big", tolerations=[])])
    assert "strands-pending-work:ResourceFlavor/big" in said(plan, "risk" if is_stranded else "warning")


@pytest.mark.parametrize(("name", "expected"), [("small", {"strands-pending-work": ["Workload/lab/w"]}), ("big", {})])
def test_work_that_had_only_nodes_on_demand_is_admitted_on_another_flavor(name, expected):
    objects = [*mixed(), on("auto", "on-demand"), on_hold(offering(auto=8)), waiting("w", "a", requests={GPU: 4})]
    assert risks(plan_of(cluster(*objects), [offering(**{name: 8})])) == expected
