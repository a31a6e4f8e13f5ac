"""That an option works where it is applied: on the nodes, for the givers, and at the pace that it names."""

import pytest

from plugins.plugin_utils._report.advice import render_text
from tests.sandbox.objects import node
from tests.unit.plugin_utils._advice.asking import admit, advice_for, guarantee
from tests.unit.plugin_utils._advice.test_advice import summaries
from tests.unit.plugin_utils._plan.planning import job, said, waiting
from tests.unit.plugin_utils._plan.teams import AT, GPU, Cluster, key, layout, team

ALONE = {"cohort": None, "preemption": None}


def pools(*teams, **sections):
    flavors = [{"name": name, "node_labels": {"pool": name}} for name in ("h100", "a100")]
    return layout(*teams, **sections) | {"flavors": flavors}


def with_a100(entry, gpus):
    return entry | {"quota": [*entry["quota"], {"flavor": "a100", "resources": {GPU: gpus}}]}


def nodes(pool, count, gpus=8, **fields):
    return [node(f"{pool}-{number}", gpus=gpus, labels={"pool": pool}, **fields) for number in range(count)]


def transfer(giver, receiver, gpus, start, end):
    period = {"start": f"{start}T00:00:00Z", "end": f"{end}T00:00:00Z"}
    return {"from": giver, "to": receiver, "flavor": "h100", "resources": {GPU: gpus}, **period}


def amounts(option, resource):
    return [entry["quota"][0]["resources"][resource] for entry in option["layout"]["teams"]]


@pytest.mark.parametrize("a100", [nodes("a100", 1, ready=False), nodes("a100", 2, gpus=4)], ids=["down", "too small"])
def test_a_flavor_on_which_the_pods_would_find_no_node_comes_last(a100):
    first = pools(with_a100(team("a", 0, **ALONE), 0), with_a100(team("b", 8, **ALONE), 8))
    cluster = Cluster(first, others=[*a100, *nodes("h100", 1)])
    cluster.submit("a", 8)
    advice = advice_for(cluster, first, admit("a-0"))
    assert summaries(advice) == ["Move 8 GPUs of h100 quota from b to a.", "Move 8 GPUs of a100 quota from b to a."]
    assert "no node" not in advice.data["verdict"]["summary"]
    cluster.put(*nodes("h100", 1, ready=False))
    summary = advice_for(cluster, first, admit("a-0")).data["verdict"]["summary"]
    assert summary.endswith("The pods of Workload/a/a-0 would find no node.")


@pytest.mark.parametrize(("cpu_of_a_node", "cpus"), [(32, [48, 24]), (20, [48, 12])])
def test_gpus_in_no_quota_bring_their_cpu_as_far_as_the_nodes_have_it(cpu_of_a_node, cpus):
    first = pools(team("a", 8, cpu=24, **ALONE), team("b", 8, cpu=24, **ALONE))
    cluster = Cluster(first, others=nodes("h100", 3, cpu=cpu_of_a_node))
    cluster.submit("b", 8, cpu=12)
    cluster.submit("a", 8, 4, 4, cpu=16)
    option = advice_for(cluster, first, admit("a-1"), admit("a-2")).data["options"][0]
    assert (amounts(option, GPU), amounts(option, "cpu"), option["allow"]) == ([16, 8], cpus, [])


def test_a_giver_keeps_cpu_for_the_gpus_that_it_keeps():
    first = layout(team("a", 0, cpu=0, **ALONE), team("b", 8, cpu=32, **ALONE), team("c", 8, cpu=96, **ALONE))
    cluster = Cluster(first)
    cluster.submit("c", 8, cpu=16)
    cluster.submit("a", 4, cpu=48)
    option = advice_for(cluster, first, admit("a-0")).data["options"][0]
    assert (amounts(option, GPU), amounts(option, "cpu")) == ([4, 4, 8], [48, 16, 64])


def test_in_a_large_cohort_the_cpu_comes_from_those_who_give_the_gpus():
    first = layout(*(team(name, 8, cpu=96) for name in "abcdefghij"))
    cluster = Cluster(first)
    for name in "abcdefghij":
        cluster.submit(name, 8, cpu=61)
    cluster.submit("a", 16, cpu=180)
    option = advice_for(cluster, first, admit("a-1")).data["options"][0]
    givers = [{row["team"] for row in option["moves"] if row["resource"] == name} for name in (GPU, "cpu")]
    assert givers == [{"a", "i", "j"}] * 2


def test_a_guarantee_says_if_its_gpus_come_with_no_cpu():
    first = pools(team("a", 4, cpu=48, **ALONE), team("b", 16, cpu=192, **ALONE))
    first["teams"][0]["quota"][0]["flavor"] = "a100"
    bare, whole = (advice_for(Cluster(first), first, guarantee("a", 8, **more)) for more in ({}, {"cpu": 96}))
    assert "a then has GPUs of h100 and no cpu beside them" in bare.data["options"][0]["notes"][0]
    assert whole.data["options"][0]["notes"] == []


def test_of_two_equal_moves_the_one_that_strands_nobody_comes_first():
    first = layout(team("a", 0, **ALONE), team("b", 8, **ALONE), team("c", 8, **ALONE))
    cluster = Cluster(first)
    for name, gpus in (("b", 4), ("b", 8), ("c", 4), ("a", 4)):
        cluster.submit(name, gpus)
    advice = advice_for(cluster, first, admit("a-0"))
    assert summaries(advice) == ["Move 4 GPUs of h100 quota from c to a.", "Move 4 GPUs of h100 quota from b to a."]
    assert [option["allow"] for option in advice.data["options"]] == [[], ["strands-pending-work:ClusterQueue/b-cq"]]


def test_an_option_names_what_its_gradual_move_has_to_allow():
    first = layout(team("a", 0), team("b", {"nominal": 8, "borrowing_limit": 0}))
    cluster = Cluster(first)
    cluster.submit("b", 4, 4, 8)
    cluster.submit("a", 4)
    advice = advice_for(cluster, first, admit("a-0")).data
    (option,) = advice["options"]
    risks = said(cluster.plan(option["layout"], pace="gradual", at=AT), "risk")
    assert option["allow_if_gradual"] == risks == ["strands-pending-work:ClusterQueue/b-cq"]
    assert "To apply it with `pace: gradual` (-e kueue_pace=gradual), add strands" in render_text(
        advice, lambda text, role: text
    )


def test_no_wait_is_promised_for_work_that_stays_exposed():
    first = layout(team("a", 1, "right"), team("b", 2, "right"), team("c", 2, "left"))
    cluster = Cluster(first)
    cluster.submit("c", 2)
    cluster.submit("b", 1)
    cluster.submit("b", 1, 2, priority=10)
    (option,) = advice_for(cluster, first, admit("b-2"), protect=["b/b-0"]).data["options"]
    assert option["notes"][0] == "It does not evict Workload/b/b-0, but a later submission could."


def test_changing_nothing_is_of_the_cluster_and_not_of_a_layout_that_is_yet_to_be_applied():
    old, new = (layout(team("a", n, **ALONE), team("b", 12 - n, **ALONE)) for n in (4, 8))
    cluster = Cluster(old)
    cluster.submit("a", 4, 8)
    assert advice_for(cluster, new, admit("a-1")).data["wait_for"] is None
    cluster.write(cluster.plan(new).writes)
    assert advice_for(cluster, new, admit("a-1")).data["wait_for"] == [key("a-0")]


def test_the_head_that_blocks_a_strict_queue_gets_its_quota_too():
    first = pools(
        with_a100(team("a", 4, queueing_strategy="StrictFIFO", **ALONE), 0), with_a100(team("b", 4, **ALONE), 8)
    )
    cluster = Cluster(first)
    for day, pool in enumerate(("a100", "h100")):
        workload = waiting(f"a-{day}", "local-queue", requests={GPU: 4})
        workload["metadata"] |= {"namespace": "a", "creationTimestamp": f"2027-01-2{day}T00:00:00Z"}
        workload["spec"]["podSets"][0]["template"]["spec"]["nodeSelector"] = {"pool": pool}
        cluster.put(workload)
    assert summaries(advice_for(cluster, first, admit("a-1"))) == ["Move 4 GPUs of a100 quota from b to a."]


@pytest.mark.parametrize(("gpus", "is_named"), [(8, True), (4, False)])
def test_an_idle_flavor_that_the_team_does_not_list_is_named_if_it_is_enough(gpus, is_named):
    first = pools(team("a", 8), team("b", 8))
    cluster = Cluster(first, others=[*nodes("h100", 2), *nodes("a100", 1, gpus)])
    cluster.submit("b", 8)
    cluster.submit("a", 8, 8)
    notes = advice_for(cluster, first, admit("a-1")).data["notes"]
    assert [one.partition(". ")[0] for one in notes] == is_named * [
        f"8 {GPU} of a100 are idle, and a does not list that flavor"
    ]


def test_a_transfer_that_is_to_come_is_named_and_one_that_has_ended_if_it_is_in_the_way():
    ended, coming = transfer("a", "b", 8, "2026-01-01", "2026-02-01"), transfer("a", "b", 2, "2027-03-01", "2027-04-01")
    first = layout(team("a", 8), team("b", 8), transfers=[ended, coming])
    soon, stale = advice_for(Cluster(first), first, guarantee("b", 12)).data["notes"]
    assert soon.startswith(f"From 2027-03-01T00:00:00Z the transfer at layout.transfers[1] gives b 2 {GPU} of h100.")
    assert stale.startswith("The transfer at layout.transfers[0] has ended, and still keeps the quota of a")
    advice = advice_for(Cluster(first), first | {"transfers": [coming]}, guarantee("b", 12))
    assert (summaries(advice), len(advice.data["notes"])) == (["Move 4 GPUs of h100 quota from a to b."], 1)


def test_a_transfer_that_has_ended_is_not_named_if_its_giver_is_protected_anyway():
    first = layout(team("a", 8), team("b", 8), transfers=[transfer("a", "b", 8, "2026-01-01", "2026-02-01")])
    assert advice_for(Cluster(first), first, guarantee("b", 12), protect=["a"]).data["notes"] == []


@pytest.mark.parametrize("sizes", [[1] * 6, [1, 2, 4, 8, 16]])
def test_all_that_waits_in_a_strict_queue_can_go_to_an_idle_flavor(sizes):
    mine = with_a100(team("a", 0, queueing_strategy="StrictFIFO", **ALONE), 0)
    first = pools(mine, *(with_a100(team(name, 8, **ALONE), 8) for name in "bcdefghi"))
    cluster = Cluster(first)
    for name in "bcdefghi":
        cluster.submit(name, 8)
    cluster.submit("a", *sizes)
    best = advice_for(cluster, first, admit(f"a-{len(sizes) - 1}")).data["options"][0]
    assert ({row["flavor"] for row in best["moves"]}, best["allow"]) == ({"a100"}, [])


def test_an_option_names_the_risks_of_the_rest_of_its_layout_at_either_pace():
    cluster = Cluster(layout(team("a", 0), team("b", 8), team("c", 4, **ALONE)))
    for name, gpus, priority in (("b", 8, 0), ("c", 4, 0), ("c", 4, 10), ("a", 4, 0)):
        cluster.submit(name, gpus, priority=priority)
    edited = layout(team("a", 0), team("b", 8), team("c", 4, None, {"within_cluster_queue": "LowerPriority"}))
    option = advice_for(cluster, edited, admit("a-0"), protect=["c"]).data["options"][0]
    risks = said(cluster.plan(option["layout"], pace="gradual", at=AT), "risk")
    assert (option["allow_if_gradual"], option["wait_for"]) == (risks, None)
    assert "evicts-running-work:ClusterQueue/c-cq" in risks


def test_what_a_job_would_evict_without_the_move_is_no_risk_of_the_move():
    first = layout(team("a", 4), team("b", 4), team("c", 8, **ALONE))
    cluster = Cluster(first)
    cluster.submit("b", 4, 4)
    manifest = job("new", "local-queue", {GPU: 4})
    manifest["metadata"]["namespace"] = "a"
    best = advice_for(cluster, first, {"admit": manifest}).data["options"][0]
    assert (best["moves"] != [], best["allow"], best["allow_if_gradual"]) == (True, [], [])


def test_an_option_that_is_written_at_once_at_either_pace_has_the_same_risks_at_both():
    cluster = Cluster(layout(team("a", 4, **ALONE), team("b", 8, **ALONE)))
    cluster.submit("a", 4)
    cluster.submit("a", 4, priority=10)
    edited = layout(team("a", 8, None, {"within_cluster_queue": "LowerPriority"}), team("b", 8, **ALONE))
    option = advice_for(cluster, edited, admit("a-1"), protect=["a/a-0"]).data["options"][0]
    risks = said(cluster.plan(option["layout"], pace="gradual", at=AT), "risk")
    assert option["allow_if_gradual"] == option["allow"] == risks
    assert "evicts-running-work:ClusterQueue/a-cq" not in risks
