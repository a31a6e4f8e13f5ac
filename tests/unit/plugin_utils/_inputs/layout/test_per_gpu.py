"""Quota that follows a team's GPUs."""

import pytest

from plugins.module_utils._k8s.content import same_content
from plugins.module_utils._k8s.kinds import Ref
from tests.sandbox.objects import node
from tests.unit.plugin_utils._inputs.layout.test_transfers import day, transfer
from tests.unit.plugin_utils._inputs.loading import desired, only, said, snapshot_of
from tests.unit.plugin_utils._plan.planning import plan_of
from tests.unit.plugin_utils._plan.teams import GPU, Cluster, team

PER_GPU = {"cpu": 12, "memory": "96Gi"}
MIG = "nvidia.com/mig-1g.10gb"


def with_per_gpu(*teams, per_gpu=PER_GPU, **sections):
    return {"flavors": [{"name": "h100", "per_gpu": per_gpu}], "teams": list(teams), **sections}


def holder(**quota):
    return {"name": "a", "cohort": "c", "quota": [{"flavor": name, "resources": one} for name, one in quota.items()]}


def quotas(layout, at=None):
    rows = plan_of(layout=layout, at=at).data["quota"]
    return {(row["cluster_queue"][0], row["resource"]): row["after"]["nominal"] for row in rows}


@pytest.mark.parametrize(
    ("written", "added"),
    [
        ({GPU: 8}, {"cpu": 96, "memory": "768Gi"}),
        ({GPU: 0}, {"cpu": 0, "memory": 0}),
        ({GPU: "50%"}, {"cpu": 36, "memory": "288Gi"}),
        ({GPU: 8, "cpu": 0}, {"memory": "768Gi"}),
        ({"amd.com/gpu": 1, "rdma/ib": 4}, {"cpu": 12, "memory": "96Gi"}),
        ({"habana.ai/gaudi": 2}, {"cpu": 24, "memory": "192Gi"}),
        ({GPU: 1, MIG: 7, "cpu": 1, "memory": 1}, {}),
        ({"cpu": 4}, {}),
        (
            {GPU: {"nominal": 4, "borrowing_limit": 2, "lending_limit": 0}, "memory": "1Gi"},
            {"cpu": {"nominal": 48, "borrowing_limit": 24, "lending_limit": 0}},
        ),
    ],
)
def test_it_is_as_if_the_team_had_named_them(written, added):
    nodes, ref = snapshot_of(node("n", gpus=7)), Ref("ClusterQueue", "", "a-cq")
    found = desired(with_per_gpu(holder(h100=written)), snapshot=nodes)
    meant = desired(with_per_gpu(holder(h100=written | added), per_gpu=None), snapshot=nodes)
    assert found.findings == []
    assert same_content(found.objects[ref], meant.objects[ref])


def test_parts_of_a_core_add_up_and_a_cohorts_own_quota_follows_too():
    cohort = {"name": "c", "quota": holder(h100={GPU: 3})["quota"]}
    found = desired(with_per_gpu(per_gpu={"cpu": "2.5"}, cohorts=[cohort])).objects[Ref("Cohort", "", "c")]
    assert found["spec"]["resourceGroups"][0]["flavors"][0]["resources"][1] == {"name": "cpu", "nominalQuota": "7500m"}


@pytest.mark.parametrize(
    ("other", "groups"),
    [
        ({"cpu": 1, "memory": 1}, [["cpu", "memory"], [GPU]]),
        ({"cpu": 1}, [["cpu"], [GPU, "memory"]]),
        ({"memory": 1, GPU: 0, "cpu": 1}, [["memory", GPU, "cpu"]]),
    ],
)
def test_a_resource_stays_in_the_group_in_which_the_team_names_it(other, groups):
    queue = desired(with_per_gpu(holder(plain=other, h100={GPU: 2}))).objects[Ref("ClusterQueue", "", "a-cq")]
    assert [group["coveredResources"] for group in queue["spec"]["resourceGroups"]] == groups


@pytest.mark.parametrize(
    ("layout", "words"),
    [
        (with_per_gpu(team("a", 1), per_gpu={GPU: 1}), f"flavors[0].per_gpu.{GPU} is a GPU itself"),
        (
            with_per_gpu(team("a", 1), per_gpu={"cpu": "10%"}),
            'flavors[0].per_gpu.cpu is "10%", which is not a quantity',
        ),
        (with_per_gpu(team("a", 1), per_gpu={"cpu": -1}), "per_gpu.cpu is negative"),
        (with_per_gpu(team("a", 1), per_gpu={"memory": "96GB"}), "Write 96Gi"),
        (with_per_gpu(team("a", 1), per_gpu={"rdma/ib": "0.5"}), "counts only whole ones"),
        (with_per_gpu(team("a", 1), per_gpu=["cpu"]), "per_gpu must be a mapping"),
        (with_per_gpu(team("a", "many")), f'resources.{GPU} is "many"'),
        (with_per_gpu(team("a", -1)), f"resources.{GPU} is negative"),
        (with_per_gpu(team("a", "50%")), "no Nodes are known"),
        (with_per_gpu(team("a", {"nominal": 1, "lending_limit": 2})), f"resources.{GPU}.lending_limit"),
        (with_per_gpu(team("a", {"nominal": 1, "borrowing_limit": 2}, cohort=None)), f"{GPU}.borrowing_limit"),
        (with_per_gpu(holder(h100={GPU: 1, MIG: 7})), "not clear which of them `per_gpu` of h100 counts. Name cpu"),
        (with_per_gpu(holder(h100={GPU: 1}, a100={GPU: 1})), "`per_gpu` of h100 counts too"),
    ],
)
def test_a_fault_is_told_once_at_what_was_written(layout, words):
    assert words in said(only(desired(layout).findings))


@pytest.mark.parametrize(
    ("resources", "cpu_of_b", "cpu", "memory"),
    [
        ({GPU: 6}, None, ("24", "168"), ("192Gi", "1344Gi")),
        ({GPU: 6}, 50, ("24", "50"), ("192Gi", "1344Gi")),
        ({GPU: 6, "cpu": 6}, None, ("90", "102"), ("192Gi", "1344Gi")),
        ({"cpu": 6}, None, ("90", "102"), ("768Gi", "768Gi")),
    ],
)
def test_it_follows_a_transfer_unless_the_team_or_the_transfer_names_it(resources, cpu_of_b, cpu, memory):
    layout = with_per_gpu(team("a", 8), team("b", 8, cpu=cpu_of_b), transfers=[transfer(resources=resources)])
    found = quotas(layout, day(12))
    assert [(found["a", name], found["b", name]) for name in ("cpu", "memory")] == [cpu, memory]
    assert quotas(layout, day(25)) == quotas(layout | {"transfers": []})


def test_what_follows_counts_when_transfers_take_too_much():
    transfers = [transfer(resources={"cpu": 90}), transfer(gpus=1, start=12)]
    finding = only(desired(with_per_gpu(team("a", 8), team("b", 8), transfers=transfers)).findings)
    assert "transfers[1] takes 102 cpu of h100 from a" in finding.message


def test_maintenance_by_quota_closes_all_of_it_and_gives_all_of_it_back():
    layout = with_per_gpu(team("a", 8))
    layout["flavors"][0]["node_taints"] = [{"key": f"k{index}", "effect": "NoSchedule"} for index in range(8)]
    closed = layout | {"flavors": [layout["flavors"][0] | {"maintenance": True}]}
    assert set(quotas(closed).values()) == {"0"}
    cluster = Cluster(closed)
    cluster.write(cluster.plan(layout).writes)
    assert same_content(cluster.queue("a"), Cluster(layout).queue("a"))


def test_a_gradual_move_takes_it_along_and_evicts_nothing():
    cluster, wanted = Cluster(with_per_gpu(team("a", 8), team("b", 8))), with_per_gpu(team("a", 4), team("b", 12))
    for name, sizes in (("a", (4, 4)), ("b", (8, 4))):
        for gpus in sizes:
            cluster.submit(name, gpus, cpu=12 * gpus)
    assert cluster.plan(wanted).data["verdict"]["status"] == "refused"
    for ending in ((), ("a-1",)):
        cluster.finish(*ending)
        while writes := cluster.plan(wanted, pace="gradual").writes:
            cluster.write(writes)
    assert (cluster.evicted, cluster.running("b"), cluster.plan(wanted).changes) == ([], ["b-0", "b-1"], [])
