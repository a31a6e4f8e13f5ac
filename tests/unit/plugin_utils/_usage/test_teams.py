"""What each team has, uses and waits for."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.plugin_utils._usage.teams import team_names
from tests.unit.plugin_utils._plan.planning import RECLAIM, plan_of, site, thing
from tests.unit.plugin_utils._usage.using import (
    GPU,
    cohort,
    queue,
    quota,
    running,
    said,
    table,
    two_pools,
    usage,
    waiting,
)

BALANCE = ("used", "borrowed", "lent", "idle", "over_quota")
CASES = {
    "lenders share a loan in proportion to what they do not use": (
        [queue("a", 2), queue("b", 8), queue("c", 6)],
        {"a": 8, "c": 2},
        {"a": (8, 6, 0, 0, 0), "b": (0, 0, 4, 4, 0), "c": (2, 0, 2, 2, 0)},
    ),
    "nobody lends more than its limit": (
        [queue("a", 0), queue("b", quota(8, lendingLimit=1)), queue("c", 3)],
        {"a": 4},
        {"a": (4, 4, 0, 0, 0), "b": (0, 0, 1, 7, 0), "c": (0, 0, 3, 0, 0)},
    ),
    "a cohort's own quota is lent first": (
        [queue("a", 0), queue("b", 4), cohort("all", 4)],
        {"a": 5},
        {"a": (5, 5, 0, 0, 0), "b": (0, 0, 1, 3, 0), "all": (0, 0, 4, 0, 0)},
    ),
    "the nearest cohort lends before the rest of the tree": (
        [
            queue("a", 0, "x"),
            queue("b", 4, "x"),
            queue("c", 8, "y"),
            cohort("x", parent="all"),
            cohort("y", parent="all"),
        ],
        {"a": 5},
        {"a": (5, 5, 0, 0, 0), "b": (0, 0, 4, 0, 0), "c": (0, 0, 1, 7, 0)},
    ),
    "a cohort's lending limit holds for its members": (
        [queue("a", 0), queue("b", 2), queue("c", 8, "y"), cohort("y", quota(0, lendingLimit=0), "all")],
        {"a": 2},
        {"a": (2, 2, 0, 0, 0), "b": (0, 0, 2, 0, 0), "c": (0, 0, 0, 8, 0), "y": (0, 0, 0, 0, 0)},
    ),
    "after a cut, what nobody can lend is over quota": (
        [queue("a", 2), queue("b", 4)],
        {"a": 8, "b": 3},
        {"a": (8, 1, 0, 0, 5), "b": (3, 0, 1, 0, 0)},
    ),
    "queues with no cohort neither borrow nor lend": (
        [queue("a", 2, None), queue("b", 4, None)],
        {"a": 3},
        {"a": (3, 0, 0, 0, 1), "b": (0, 0, 0, 4, 0)},
    ),
    "nor do those below a cycle of cohorts": (
        [queue("a", 2, "x"), queue("b", 4, "x"), cohort("x", parent="y"), cohort("y", parent="x")],
        {"a": 3},
        {"a": (3, 0, 0, 0, 1), "b": (0, 0, 0, 4, 0)},
    ),
    "work keeps its row when its queue is gone": (
        [queue("a", 2)],
        {"z": 3},
        {"a": (0, 0, 0, 2, 0), "z": (3, 0, 0, 0, 3)},
    ),
}


def cluster_of(holders, used):
    queues = [one for one in holders if one["kind"] == "ClusterQueue"]
    cohorts = [one for one in holders if one["kind"] == "Cohort"]
    return [*site(*queues), *cohorts, *(running(f"{name}-1", gpus) for name, gpus in used.items() if gpus)]


@pytest.mark.parametrize(("holders", "used", "expected"), CASES.values(), ids=CASES)
def test_balance(holders, used, expected):
    assert table(usage(*cluster_of(holders, used))["teams"], *BALANCE) == expected


@st.composite
def forests(draw):
    def amounts():
        gpus = draw(st.integers(0, 9))
        return quota(
            gpus,
            lendingLimit=draw(st.none() | st.integers(0, gpus)),
            borrowingLimit=draw(st.none() | st.integers(0, 5)),
        )

    names, holders = [], []
    for name in "wxyz"[: draw(st.integers(1, 4))]:
        parent = draw(st.sampled_from([*names, None]))
        own = amounts() if parent else draw(st.integers(0, 9))
        holders.append(cohort(name, draw(st.sampled_from([own, None])), parent))
        names.append(name)
    used = {name: draw(st.integers(0, 12)) for name in "abcdef"[: draw(st.integers(1, 6))]}
    for name in used:
        parent = draw(st.sampled_from([*names, None]))
        holders.append(queue(name, amounts() if parent else draw(st.integers(0, 9)), parent))
    return holders, used


@settings(max_examples=200, deadline=None, derandomize=True)
@given(forests())
def test_the_figures_add_up_in_any_forest(forest):
    holders, used = forest
    result = usage(*cluster_of(holders, used))
    specs = {one["metadata"]["name"]: one["spec"] for one in holders}

    def path(name):
        return [name, *path(specs[name].get("cohortName") or specs[name].get("parentName"))] if name else []

    rows = {row["team"] or row["cohort"]: row for row in result["teams"]}
    for name, row in rows.items():
        assert min(row[key] for key in BALANCE) >= 0
        assert row["nominal"] + row["borrowed"] + row["over_quota"] == row["used"] + row["lent"] + row["idle"]
        assert row["used"] == used.get(name, 0)
        assert row["borrowed"] + row["over_quota"] == max(row["used"] - row["nominal"], 0)
        assert row["guaranteed"] <= row["nominal"]
    for name, spec in specs.items():
        exported = sum(row["lent"] - row["borrowed"] for other, row in rows.items() if name in path(other))
        stated = spec["resourceGroups"][0]["flavors"][0]["resources"][0] if "resourceGroups" in spec else {}
        assert exported == 0 if path(name) == [name] else exported <= int(stated.get("lendingLimit", 999))
    for total in result["totals"]:
        assert total["used"] - total["over_quota"] + total["idle"] == total["nominal"]


def test_guaranteed_is_what_a_plan_says():
    objects = site(queue("a", 4, preemption=RECLAIM), queue("b", quota(4, lendingLimit=1)), queue("c", 4))
    guaranteed = table(usage(*objects)["teams"], "guaranteed")
    assert guaranteed == {"a": 4, "b": 3, "c": 0}
    assert guaranteed == {
        row["cluster_queue"]: int(row["after"]["guaranteed"]) for row in plan_of(objects).data["quota"]
    }


def test_a_waiting_workload_counts_once_under_a_flavor_that_could_hold_it():
    asleep = waiting("a-off", 1)
    asleep["spec"]["active"] = False
    work = [waiting("a-any", 1), waiting("a-big", 2, count=2), waiting("a-pinned", 1, pool="h100"), asleep]
    result = usage(*two_pools(), *work, waiting("a-lost", 3, pool="t4"), waiting("nowhere-1", 7))
    assert [(row["team"], row["flavor"], row["waiting"], row["waiting_workloads"]) for row in result["teams"]] == [
        ("a", "h100", 5, 2),
        ("a", "l4", 1, 1),
        ("a", None, 3, 1),
        ("lab/nowhere", None, 7, 1),
    ]
    assert result["totals"][0]["waiting"] == 16


def test_kinds_of_gpu_are_found_and_never_added_to_one_another():
    kinds = {"a": GPU, "b": "amd.com/gpu", "c": "nvidia.com/mig-1g.5gb", "d": "example.com/licence", "e": "cpu"}
    queues = site(*(queue(name, 4, resource=kind) for name, kind in kinds.items()))
    objects = [*queues, *(running(f"{name}-1", 1, kind) for name, kind in kinds.items())]
    assert table(usage(*objects)["totals"], "used", by="resource") == {kinds[name]: 1 for name in "abc"}
    assert list(table(usage(*objects, gpu_resources=["example.com/licence"])["teams"], "used")) == ["d"]


def test_devices_of_dra_and_the_charges_of_a_transformation_count():
    settings = """
    apiVersion: config.kueue.x-k8s.io/v1beta2
    kind: Configuration
    resources:
      deviceClassMappings: [{name: example.com/card, deviceClassNames: [card.example.com]}]
      transformations: [{input: nvidia.com/mig-1g.5gb, strategy: Replace, outputs: {example.com/vram: 5}}]
    """
    config = thing("ConfigMap", "kueue-manager-config", "kueue-system", api="v1")
    config["data"] = {"controller_manager_config.yaml": settings}
    queues = site(queue("a", 4, resource="example.com/card"), queue("b", 10, resource="example.com/vram"))
    work = [running("a-1", 3, "example.com/card"), waiting("b-1", 3, "nvidia.com/mig-1g.5gb")]
    assert table(usage(config, *queues, *work)["totals"], "used", "waiting", "on_nodes", by="resource") == {
        "example.com/card": (3, 0, None),
        "example.com/vram": (0, 15, None),
    }


@pytest.mark.parametrize("name", ["nvidia.com/gpus", "gpu", "cpu"])
def test_a_resource_that_is_no_device_here_is_an_error(name):
    assert said(usage(*site(queue("a", 4)), gpu_resources=[name])) == [("invalid-value", "error")]


def test_teams_have_their_layouts_names_and_no_two_have_the_same():
    assert team_names(["a-cq", "b", "b-cq", "x"], {"x": "speech"}) == {
        "a-cq": "a",
        "b": "b",
        "b-cq": "b-cq",
        "x": "speech",
    }


def test_a_layout_names_the_teams_and_leaves_the_clusters_quota_alone():
    team = {"name": "speech", "cluster_queue": "a", "quota": [{"flavor": "plain", "resources": {GPU: 99}}]}
    assert table(usage(*site(queue("a", 4)), layout={"teams": [team]})["teams"], "nominal") == {"speech": 4}
    assert said(usage(*site(queue("a", 4)), layout="missing.yml")) == [("unreadable-input", "error")]


def test_without_the_workloads_there_are_no_figures():
    result = usage(*site(queue("a", 4)), seen={"unreadable": {"Workload": "Forbidden."}})
    assert (result["verdict"]["status"], said(result)) == ("invalid", [("incomplete-snapshot", "error")])


def test_files_that_leave_the_work_out_do_not_pass_for_an_idle_cluster():
    result = usage(*site(queue("a", 4) | {"status": {"admittedWorkloads": 2}}))
    assert (result["verdict"]["status"], said(result)) == ("partial", [("incomplete-snapshot", "warning")])
