"""What-ifs that lose, cordon and add nodes."""

import pytest

from tests.unit.plugin_utils._plan.clusters import of
from tests.unit.plugin_utils._plan.planning import finding, plan_of, running, said
from tests.unit.plugin_utils._plan.pools import GPU, applied, gpu_job, gpu_node, gpu_pod, layout, nodes, team

WORK = [of("Job", name, running(name, to, on="big", requests={GPU: 4})) for name, to in (("one", "a"), ("two", "b"))]
PODS = [gpu_pod("one-0", "big-1", owner="one"), gpu_pod("two-0", "big-2", owner="two")]
for pod in PODS:
    pod["spec"]["nodeSelector"] = {"pool": "big"}


def played(*steps, pods=PODS, hardware=None):
    objects = [*(nodes() if hardware is None else hardware), *applied(layout()), *WORK, *pods]
    return plan_of(objects, layout=layout(), what_if=[{"name": "outage", "steps": list(steps)}])


def found(plan, step=-1):
    return {one["code"]: one for one in plan.data["what_if"][0]["steps"][step]["findings"]}


@pytest.mark.parametrize(
    "step",
    [
        {"lose_nodes": "big-2"},
        {"lose_nodes": ["big-2"]},
        {"lose_nodes": {"labels": {"rack": "2"}}},
        {"delete": [{"kind": "Node", "name": "big-2"}]},
        {"apply": [gpu_node("big-2", rack="2", ready=False)]},
    ],
)
def test_a_lost_node_takes_its_pods_and_leaves_no_room_for_them(step):
    plan = played(step)
    findings = found(plan)
    assert findings["evicts-running-work"]["message"] == "With the loss of big-2, Job/lab/two loses 1 pod."
    assert findings["strands-running-work"]["workloads"] == ["Job/lab/two"]
    assert {"quota-above-capacity", "admitted-above-capacity"} < findings.keys()
    assert (said(plan), plan.data["verdict"]["status"]) == ([], "safe")


def test_an_added_node_takes_the_pods_of_a_lost_one():
    plan = played(
        {"add_nodes": {"like": "big-1", "labels": {"rack": "3"}}}, {"lose_nodes": "big-2", "expect": {"stranded": []}}
    )
    assert [step["step"] for step in plan.data["what_if"][0]["steps"]] == ["add 1 node like big-1", "lose big-2"]
    assert (list(found(plan, 0)), list(found(plan)), said(plan)) == (["gpus-in-no-quota"], ["evicts-running-work"], [])


def test_added_nodes_are_ready_and_have_names_of_their_own():
    add = {"add_nodes": {"like": "big-3", "count": 2}}
    plan = played(
        add, add, {"lose_nodes": "big-3-new-4"}, hardware=[*nodes(), gpu_node("big-3", ready=False, cordoned=True)]
    )
    assert found(plan, 1)["gpus-in-no-quota"]["message"].startswith("16 of the 24")
    assert said(plan) == []


def test_a_cordon_ends_no_pod_and_can_be_lifted():
    plan = played(
        {"cordon_nodes": "big-2", "expect": {"stranded": ["lab/two"]}},
        {"uncordon_nodes": "big-2"},
        {"cordon_nodes": "big-2"},
    )
    assert sorted(found(plan, 0)) == sorted(found(plan, 2)) == ["quota-above-capacity", "strands-running-work"]
    assert "their nodes are cordoned" in found(plan, 0)["strands-running-work"]["message"]
    assert (found(plan, 1), said(plan)) == ({}, [])


@pytest.mark.parametrize("spare", [[], [gpu_node("big-3", rack="2")]])
def test_on_a_topology_kueue_moves_the_pods_of_a_lost_node_or_evicts_their_work(spare):
    wanted = layout(team("a"), team("b"), topology_name="racks")
    submit = [{"submit": gpu_job(name, to)} for name, to in (("one", "a"), ("two", "b"))]
    steps = [*submit, {"lose_nodes": "big-1"}]
    plan = plan_of([*nodes(), *spare, *applied(wanted)], layout=wanted, what_if=[{"name": "outage", "steps": steps}])
    step = plan.data["what_if"][0]["steps"][-1]
    assert [one["reason"] for one in step["evictions"]] == ([] if spare else ["NodeFailures"])
    assert "strands-running-work" not in found(plan)
    assert "With the loss of big-1, Job/lab/one loses 1 pod." in [one["message"] for one in step["findings"]]


def test_without_pods_all_work_of_the_pool_may_be_hit():
    message = found(played({"lose_nodes": "big-2"}, pods=[]))["evicts-running-work"]["message"]
    assert "Job/lab/one and Job/lab/two may lose pods" in message
    assert "evicts-running-work" not in found(played({"lose_nodes": "small-1"}, pods=[]))


@pytest.mark.parametrize(
    ("names", "words"), [([], "leaves Job/lab/two stranded"), (["lab/one"], "lab/one was expected")]
)
def test_an_expectation_of_who_is_stranded(names, words):
    assert (
        words in finding(played({"lose_nodes": "big-2", "expect": {"stranded": names}}), "expectation-failed").message
    )


@pytest.mark.parametrize(
    ("step", "code", "words"),
    [
        ({"lose_nodes": "big2"}, "invalid-step", "Did you mean big-2?"),
        ({"cordon_nodes": {"labels": {"rack": "9"}}}, "invalid-step", "No node has rack=9"),
        ({"add_nodes": {"like": "nothing"}}, "invalid-step", "There is no node nothing"),
        ({"lose_nodes": []}, "invalid-value", "is empty"),
        ({"lose_nodes": ""}, "invalid-value", "lose_nodes"),
        ({"lose_nodes": None}, "invalid-value", "does nothing"),
        ({"lose_nodes": {"labels": {}}}, "invalid-value", "exactly one of"),
        ({"add_nodes": {"like": "big-1", "count": 0}}, "invalid-value", "out of range"),
        ({"add_nodes": 2}, "invalid-value", "a mapping"),
        ({"lose_nodes": "big-1", "cordon_nodes": "big-2"}, "invalid-value", "Make a step of each"),
    ],
)
def test_a_bad_step_says_where_and_why(step, code, words):
    error = finding(played(step), code)
    assert words in f"{error.message} {error.remedy}"
    assert error.place.startswith("what_if[0].steps[0]")


@pytest.mark.parametrize("autoscaled", [True, False])
def test_an_autoscaler_replaces_a_lost_node(autoscaled):
    wanted = layout(autoscaled=autoscaled)
    what_if = [{"name": "outage", "steps": [{"lose_nodes": "big-2"}]}]
    codes = found(plan_of([*nodes(), *applied(wanted), *WORK, *PODS], layout=wanted, what_if=what_if))
    assert ("evicts-running-work" in codes, "strands-running-work" in codes) == (True, not autoscaled)


def test_a_new_node_may_be_like_one_that_was_lost():
    plan = played({"lose_nodes": "big-2"}, {"add_nodes": {"like": "big-2", "count": 1}})
    assert (said(plan, "error"), plan.data["what_if"][0]["steps"][-1]["step"]) == ([], "add 1 node like big-2")
