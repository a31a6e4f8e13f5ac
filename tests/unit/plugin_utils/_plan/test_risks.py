"""Each kind of harm is a risk, and its harmless neighbour is not."""

import pytest

from tests.sandbox.objects import node
from tests.unit.plugin_utils._plan.planning import (
    RECLAIM,
    finding,
    flavor,
    job,
    lab,
    local_queue,
    many,
    owned,
    plan_of,
    queue,
    running,
    said,
    site,
    thing,
    waiting,
)


def pair(a, b, **more):
    return site(queue("a", a, "all", preemption=RECLAIM), queue("b", b, "all", preemption=RECLAIM, **more))


def change(before, after, work=(), **options):
    return plan_of([*owned(*before), *work], after, **options)


def victims(outcome):
    return sorted(eviction["victim"].rpartition("/")[2] for eviction in outcome["evictions"])


def test_moving_quota_under_waiting_work_evicts_now():
    work = [*many(running, "a", "a", 8), *many(running, "b", "b", 8), *many(waiting, "next", "b", 4)]
    plan = change(pair(8, 8), pair(2, 14), work)
    assert victims(plan.data["impact"]) == ["a4", "a5", "a6", "a7"]
    risk = finding(plan, "evicts-running-work")
    assert (risk.severity, risk.subject, len(risk.workloads)) == ("risk", "ClusterQueue/a", 4)
    assert "by Workload/lab/next0, InCohortReclamation" in risk.message
    assert plan.data["verdict"]["status"] == "refused"


def test_moving_quota_with_nothing_waiting_evicts_at_the_next_submission():
    what_if = [{"name": "next", "steps": [{"submit": waiting("big", "b", 14)}]}]
    plan = change(pair(8, 8), pair(2, 14), many(running, "a", "a", 8), what_if=what_if)
    assert plan.data["impact"]["evictions"] == []
    assert len(victims(plan.data["what_if"][0]["steps"][0])) == 6
    assert sorted(said(plan, "risk")) == ["exposes-running-work:ClusterQueue/a", "over-quota:ClusterQueue/a"]
    assert "a submission to ClusterQueue b can evict" in finding(plan, "exposes-running-work").message


def test_moving_quota_that_nobody_uses_is_safe():
    plan = change(pair(8, 8), pair(2, 14), many(running, "a", "a", 2))
    assert (plan.findings, plan.data["verdict"]["status"]) == ([], "safe")


def test_a_deeper_cut_exposes_work_that_was_reclaimable_already():
    assert "exposes-running-work:ClusterQueue/a" in said(change(pair(6, 10), pair(2, 14), many(running, "a", "a", 8)))


def test_a_new_team_with_its_own_quota_adds_no_exposure_to_a_borrower():
    newcomer = queue("c", 4, "all", preemption=RECLAIM)
    plan = change(pair(6, 10), [*pair(6, 10), newcomer], many(running, "a", "a", 8))
    assert plan.findings == []


@pytest.mark.parametrize(
    ("policy", "by"),
    [({"withinClusterQueue": "LowerPriority"}, "a"), (RECLAIM, "b")],
)
def test_a_new_preemption_policy_exposes_running_work(policy, by):
    queues = {name: queue(name, 4, "all") for name in "ab"}
    changed = queues | {by: queue(by, 4, "all", preemption=policy)}
    plan = change(site(*queues.values()), site(*changed.values()), [running("big", "a", 6)])
    assert said(plan) == ["exposes-running-work:ClusterQueue/a"]


def test_taking_away_an_idle_lender_exposes_the_borrower_to_the_other_queues():
    def three(spare):
        return [*pair(0, 4), queue("spare", spare, "all")]

    plan = change(three(4), three(0), many(running, "a", "a", 4))
    assert said(plan) == ["exposes-running-work:ClusterQueue/a"]


def test_evictions_that_need_no_change_are_not_blamed_on_it():
    work = [running("borrower", "a", 16), waiting("owner", "b", 8)]
    plan = change(pair(8, 8), [*pair(8, 8), flavor("unrelated")], work)
    assert (plan.data["impact"]["evictions"], plan.data["impact"]["workloads"]) == ([], {})
    assert said(plan) == ["eviction-under-way:ClusterQueue/a"]


def test_an_eviction_between_two_writes_is_a_risk():
    def layout(a, stop):
        return site(queue("a", 0, "all"), queue("b", a, "all", preemption=RECLAIM, stopPolicy=stop))

    # The LocalQueue is opened before its ClusterQueue is held, so there is a moment in which b can reclaim.
    before = layout(4, "None")
    before[-1]["spec"]["stopPolicy"] = "Hold"
    plan = change(before, layout(4, "Hold"), [running("borrower", "a", 4), waiting("owner", "b", 4)])
    assert plan.data["impact"]["evictions"] == []
    assert "between two of the writes" in finding(plan, "evicts-running-work").message


@pytest.mark.parametrize(("version", "evicted"), [("0.18", ["old"]), ("0.14", [])])
def test_a_new_priority_value_reaches_existing_workloads_from_0_16(version, evicted):
    def layout(value):
        preempting = queue("a", 1, preemption={"withinClusterQueue": "LowerPriority"})
        return [*site(preempting), thing("WorkloadPriorityClass", "batch", value=value)]

    work = [running("old", "a", priority=100, priority_class="batch"), waiting("new", "a", priority=50)]
    plan = change(layout(100), layout(10), work, scheduler={"version": version})
    assert victims(plan.data["impact"]) == evicted
    assert ("evicts-running-work:ClusterQueue/a" in said(plan, "risk")) == bool(evicted)


def test_draining_evicts():
    plan = change(pair(8, 8), pair(8, 8, stopPolicy="HoldAndDrain"), [running("one", "b")])
    assert plan.data["impact"]["evictions"] == [
        {"victim": "Workload/lab/one", "preemptor": None, "reason": "ClusterQueueStopped", "gpus": 0, "gpu_hours": 0}
    ]
    assert "evicts-running-work:ClusterQueue/b" in said(plan, "risk")


def test_a_job_in_the_manifests_that_evicts_running_work_is_a_risk():
    plan = change(pair(8, 8), [*pair(8, 8), job("train", "b", {"cpu": 8})], [running("borrower", "a", 12)])
    assert said(plan, "risk") == ["evicts-running-work:ClusterQueue/a"]
    assert plan.changes == []


@pytest.mark.parametrize(("after", "severity"), [(2, "risk"), (3, "warning"), (4, "warning")])
def test_a_queue_above_its_quota_blocks_only_what_makes_it_worse(after, severity):
    plan = change(site(queue("a", 3)), site(queue("a", after)), [running("one", "a", 6)])
    assert (finding(plan, "over-quota").severity, finding(plan, "over-quota").old) == (severity, severity == "warning")


def test_a_borrower_is_over_quota_when_its_lender_leaves():
    borrower = queue("a", 0, "all")
    plan = change(site(borrower, queue("b", 8, "all")), site(borrower, queue("b", 8)), [running("one", "a", 6)])
    assert said(plan, "risk") == ["over-quota:ClusterQueue/a"]


def test_stranding_pending_work_is_a_risk_once():
    work = [running("one", "a", 4), waiting("big", "a", 8)]
    assert said(change(site(queue("a", 8)), site(queue("a", 6)), work)) == ["strands-pending-work:ClusterQueue/a"]
    assert said(change(site(queue("a", 6)), site(queue("a", 7)), work)) == ["never-admitted:ClusterQueue/a"]


def test_renaming_a_flavor_runs_twice_the_quota():
    renamed = [*site(queue("a", quota={"fresh": {"cpu": 4}})), flavor("fresh")]
    plan = change(site(queue("a", 4)), renamed, [*many(running, "old", "a", 4), *many(waiting, "new", "a", 4)])
    assert [one["state"] for one in plan.data["impact"]["workloads"].values()] == ["admitted"] * 4
    assert said(plan, "risk") == ["uncounts-running-work:ClusterQueue/a"]
    assert len(finding(plan, "uncounts-running-work").workloads) == 4


@pytest.mark.parametrize(
    ("work", "risks"), [([running("one", "a")], ["uncounts-running-work:LocalQueue/lab/a"]), ([], [])]
)
def test_repointing_a_local_queue(work, risks):
    objects = [lab(), flavor(), queue("a", 4), queue("b", 4)]
    plan = change([*objects, local_queue("a")], [*objects, local_queue("a", "b")], work)
    assert [one.action for one in plan.changes] == ["replace"]
    assert said(plan) == risks


@pytest.mark.parametrize(("old_pool", "risky"), [("x", True), ("typo", False)])
def test_moving_a_flavor_off_the_nodes_of_its_running_work(old_pool, risky):
    def layout(pool):
        return [lab(), flavor(nodeLabels={"pool": pool}), queue("a", 4), local_queue("a")]

    work = [running("one", "a"), node("x", labels={"pool": "x"}), node("y", labels={"pool": "y"})]
    plan = change(layout(old_pool), layout("y"), work)
    assert said(plan, "risk") == ["uncounts-running-work:ResourceFlavor/plain"] * risky


def test_deleting_a_cohort_or_a_priority_class_in_use():
    extras = [thing("Cohort", "all", spec={}), thing("WorkloadPriorityClass", "batch", value=1)]
    plan = change([*pair(8, 8), *extras], pair(8, 8), [running("one", "a", priority_class="batch")], prune=True)
    assert said(plan, "risk") == ["deletes-in-use:Cohort/all", "deletes-in-use:WorkloadPriorityClass/batch"]


@pytest.mark.parametrize(
    ("labels", "annotations", "cpu", "expected"),
    [
        ({}, {}, 4, ["warning"]),
        ({}, {}, 8, ["risk"]),
        ({"gpuops.kueue/owner": "research"}, {}, 4, ["risk"]),
        ({"app.kubernetes.io/instance": "queues"}, {}, 4, ["risk"]),
        ({}, {"argocd.argoproj.io/tracking-id": "queues:kueue.x-k8s.io/ClusterQueue:/a"}, 4, ["risk"]),
        ({"gpuops.kueue/owner": "default"}, {"argocd.argoproj.io/tracking-id": "queues:x"}, 8, ["risk"]),
        ({"gpuops.kueue/owner": "default"}, {}, 8, []),
    ],
)
def test_taking_over_an_object(labels, annotations, cpu, expected):
    theirs = queue("a", 4)
    theirs["metadata"] |= {"labels": labels, "annotations": annotations}
    plan = plan_of([theirs, *owned(flavor())], [flavor(), queue("a", cpu)])
    assert [one.severity for one in plan.findings] == expected
    assert {one.code for one in plan.findings} <= {"takes-over-object", "adopts-object"}


def test_a_namespace_gains_labels_freely_but_overwriting_one_is_a_takeover():
    assert said(plan_of([thing("Namespace", "lab", api="v1")], [lab()])) == []
    opted_out = thing("Namespace", "lab", labels={"kueue.openshift.io/managed": "false"}, api="v1")
    assert said(plan_of([opted_out], [lab()])) == ["takes-over-object:Namespace/lab"]


@pytest.mark.parametrize(("work", "risks"), [([running("one", "a")], ["enables-fair-sharing:Kueue/cluster"]), ([], [])])
def test_turning_on_fair_sharing(work, risks):
    config = {"integrations": {"frameworks": ["BatchJob"]}}
    classical = thing("Kueue", "cluster", api="kueue.openshift.io/v1", spec={"config": config})
    plan = change(pair(8, 8), pair(8, 8), [classical, *work], scheduler={"preemption_policy": "FairSharing"})
    assert said(plan, "risk") == risks


def cluster_policy(*keys):
    tolerations = [{"key": key, "operator": "Exists"} for key in keys]
    return thing("ClusterPolicy", "gpu", api="nvidia.com/v1", spec={"daemonsets": {"tolerations": tolerations}})


@pytest.mark.parametrize(
    ("key", "present", "upcoming", "risks"),
    [
        ("nvidia.com/gpu", [cluster_policy()], [], []),
        ("tenant", [cluster_policy()], [], ["taint-blocks-gpu-driver:ClusterPolicy/gpu"]),
        ("tenant", [cluster_policy()], [cluster_policy("tenant", "nvidia.com/gpu")], []),
        ("nvidia.com/gpu", [cluster_policy("tenant")], [], ["taint-blocks-gpu-driver:ClusterPolicy/gpu"]),
        ("tenant", [], [], ["taint-blocks-gpu-driver:ClusterPolicy/default"]),
    ],
)
def test_a_taint_that_shuts_out_the_driver(key, present, upcoming, risks):
    tainted = thing("Node", "gpu-1", api="v1", spec={"taints": [{"key": key, "effect": "NoSchedule"}]})
    assert said(plan_of([node("gpu-1", gpus=4), *present], upcoming=[tainted, *upcoming])) == risks


def test_a_driver_that_was_not_seen_is_not_spoken_of_as_if_it_were_there():
    tainted = thing("Node", "gpu-1", api="v1", spec={"taints": [{"key": "tenant", "effect": "NoSchedule"}]})
    (found,) = plan_of([node("gpu-1", gpus=4)], upcoming=[tainted]).findings
    assert found.message.startswith("No ClusterPolicy or GPU driver was found.")


@pytest.mark.parametrize(
    ("kind", "severity", "status"),
    [("Workload", "risk", "refused"), ("Node", "risk", "refused"), ("LimitRange", "warning", "unverified")],
)
def test_a_plan_that_could_not_read_everything_is_never_safe(kind, severity, status):
    plan = change(pair(8, 8), pair(8, 9), seen={"unreadable": {kind: "Forbidden."}})
    assert (said(plan, severity), plan.data["verdict"]["status"]) == ([f"incomplete-snapshot:{kind}"], status)


def test_queues_that_count_workloads_which_the_files_lack():
    busy = queue("a", 8) | {"status": {"reservingWorkloads": 3, "admittedWorkloads": 3}}
    assert said(change(site(busy), site(queue("a", 2))), "risk") == ["incomplete-snapshot:Workload"]


def test_an_unmodelled_feature_makes_the_plan_an_estimate():
    topology = thing("Topology", "racks", spec={"levels": [{"nodeLabel": "rack"}]})
    racked = flavor(nodeLabels={"pool": "x"}, topologyName="racks")

    def layout(cpu):
        return [lab(), topology, racked, queue("a", cpu), local_queue("a")]

    plan = change(layout(4), layout(8), [running("one", "a")]).data
    assert (plan["impact"]["unmodelled"], plan["impact"]["estimate"]) == (["TopologyAwareScheduling"], True)
    assert plan["verdict"]["status"] == "unverified"


@pytest.mark.parametrize(
    ("lender", "borrowers"), [({"nominalQuota": 8, "lendingLimit": 4}, {}), (0, {"stopPolicy": "Hold"})]
)
def test_borrowers_that_are_together_above_what_is_lent(lender, borrowers):
    others = [queue(name, 0, "all", **borrowers) for name in "bd"]
    work = [running("one", "b", 4), running("two", "d", 4)]
    plan = change(site(queue("a", 8, "all"), *others), site(queue("a", lender, "all"), *others), work)
    assert said(plan, "risk") == ["over-quota:ClusterQueue/b", "over-quota:ClusterQueue/d"]


def test_a_hold_does_not_hide_that_work_is_stranded():
    held = site(queue("a", 8, stopPolicy="Hold"))
    for after in (queue("a", 2), queue("a", 2, stopPolicy="Hold")):
        assert said(change(held, site(after), [waiting("big", "a", 6)])) == ["strands-pending-work:ClusterQueue/a"]
    assert said(change(held, site(queue("a", 8)), [waiting("big", "a", 6)])) == []


def test_a_flavor_that_loses_its_nodes_strands_waiting_work():
    def layout(pool):
        return [lab(), flavor(nodeLabels={"pool": pool}), queue("a", 4), local_queue("a")]

    cluster = [node("x", labels={"pool": "x"}), running("one", "a", 4), waiting("next", "a")]
    assert "strands-pending-work:ResourceFlavor/plain" in said(change(layout("x"), layout("typo"), cluster), "risk")
    assert said(change(layout("typo"), layout("x"), cluster), "risk") == []


@pytest.mark.parametrize(
    ("effect", "risks"),
    [
        ("NoExecute", ["evicts-running-work:Node/x"]),
        ("NoSchedule", ["strands-running-work:Namespace/lab"]),
        ("PreferNoSchedule", []),
    ],
)
def test_a_taint_that_evicts(effect, risks):
    tainted = thing("Node", "x", api="v1", spec={"taints": [{"key": "repair", "effect": effect}]})
    plan = change(pair(8, 8), pair(8, 8), [node("x"), running("one", "a")], upcoming=[tainted])
    assert said(plan, "risk") == risks


def test_a_scheduler_option_that_the_cluster_contradicts_hides_no_risk():
    config = {"integrations": {"frameworks": ["BatchJob"]}, "preemption": {"preemptionPolicy": "FairSharing"}}
    fair = thing("Kueue", "cluster", api="kueue.openshift.io/v1", spec={"config": config})

    def layout(**policy):
        return site(queue("a", 0, "all", **policy), queue("b", 0, "all"), queue("spare", 8, "all"))

    work = [fair, *many(running, "b", "b", 8), waiting("next", "a", 2)]
    plan = change(layout(), layout(preemption=RECLAIM), work, scheduler={"preemption_policy": "Classical"})
    assert "evicts-running-work:ClusterQueue/b" in said(plan, "risk")


@pytest.mark.parametrize("kind", ["ClusterQueue", "LocalQueue", "ResourceFlavor"])
def test_files_with_workloads_but_without_their_queues(kind):
    partial = [obj for obj in pair(8, 8) if obj["kind"] != kind]
    assert f"incomplete-snapshot:{kind}" in said(change(partial, [], [running("one", "a")]), "risk")


@pytest.mark.parametrize(
    ("opted_in", "has_queue", "policies", "severities"),
    [
        (True, True, ("QueueName", "None"), ["risk"]),
        (True, True, ("None", "None"), []),
        (False, False, ("None", "None"), ["risk"]),
        (False, True, ("QueueName", "QueueName"), ["warning"]),
        (False, False, ("QueueName", "QueueName"), []),
    ],
)
def test_kueue_starts_to_manage_jobs_that_may_be_running(opted_in, has_queue, policies, severities):
    config = {"integrations": {"frameworks": ["BatchJob"]}, "workloadManagement": {"labelPolicy": policies[0]}}
    kueue = thing("Kueue", "cluster", api="kueue.openshift.io/v1", spec={"config": config})
    before = [lab() if opted_in else thing("Namespace", "lab", api="v1"), *site(queue("a", 1))[1:] * has_queue]
    plan = change(before, site(queue("a", 1)), [kueue], scheduler={"label_policy": policies[1]})
    assert [(one.code, one.severity) for one in plan.findings] == [
        ("suspends-unmanaged-jobs", one) for one in severities
    ]
