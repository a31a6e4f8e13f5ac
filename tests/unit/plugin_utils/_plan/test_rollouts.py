"""The extra pods of a rolling update, and the work that they evict."""

import pytest

from plugins.module_utils._jobs.trimming import trim_job
from plugins.module_utils._k8s.kinds import PRIORITY_CLASS_LABEL, QUEUE_LABEL
from plugins.module_utils._k8s.merge_patch import patched
from plugins.plugin_utils._report.plan.text import render_text
from tests.unit.plugin_utils._plan.clusters import cluster, deployment, of, replica, risks, verdict
from tests.unit.plugin_utils._plan.planning import (
    RECLAIM,
    finding,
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

EVICTS, LOW = "evicts-running-work", "Workload/lab/low0"
PREEMPTING = {"withinClusterQueue": "LowerPriority"}


def server(image="one", replicas=1, name="web", container=None, pod=None, **rolling):
    made = deployment(name, "a", replicas=replicas)
    made["spec"]["template"]["spec"]["containers"][0] |= {"image": image, **(container or {})}
    made["spec"]["template"]["spec"] |= pod or {}
    made["spec"]["strategy"] = {"rollingUpdate": rolling}
    return made


def beside(quota, *objects, lows=1):
    return [*site(queue("a", quota, preemption=PREEMPTING)), *objects, *many(running, "low", "a", lows, priority=-1)]


def live(quota, lows=1, cpu=1):
    """As a cluster gives a Deployment: with no image, and with a Workload for its pod."""
    admitted = of("Pod", "web-abc-0", running("pod-web", "a", cpu))
    return cluster(*beside(quota, trim_job(server()), replica("web", cpu=cpu), admitted, lows=lows))


def victims(outcome):
    return [one["victim"] for one in outcome["evictions"]]


def test_the_victim_is_among_the_plans_evictions():
    guards = [{"name": "Nothing is evicted", "query": "impact.evictions"}]
    plan = plan_of(beside(2, server()), [server("two")], guards=guards, allow=[EVICTS])
    (eviction,) = plan.data["impact"]["evictions"]
    assert (eviction["victim"], eviction["preemptor"]) == (LOW, "Deployment/lab/web")
    assert said(plan, "error") == ["guard-failed:Guard/Nothing is evicted"]
    assert f"evicted   {LOW}" in render_text(plan.data, lambda text, role: text)


@pytest.mark.parametrize(("expected", "status"), [([], "invalid"), (["lab/low0"], "safe")])
def test_an_expectation_counts_the_victim(expected, status):
    steps = [{"apply": server("two"), "expect": {"evicted": expected}}, {"finish": LOW, "expect": {"evicted": []}}]
    plan = plan_of(beside(2, server()), what_if=[{"name": "update", "steps": steps}])
    assert (verdict(plan), list(map(victims, plan.data["what_if"][0]["steps"]))) == (status, [[LOW], []])


@pytest.mark.parametrize(("image", "evicted"), [("one", ["Workload/lab/late"]), ("two", [])])
@pytest.mark.parametrize("in_manifests", [True, False])
def test_a_step_is_compared_with_what_was_applied_last(image, evicted, in_manifests):
    first = [server("two")]
    steps = [{"submit": waiting("late", "a", priority=-1)}, {"apply": server(image)}]
    what_if = [{"name": "again", "steps": steps if in_manifests else [{"apply": first}, *steps]}]
    plan = plan_of(beside(2, server(), lows=0), first * in_manifests, what_if=what_if)
    assert victims(plan.data["what_if"][0]["steps"][-1]) == evicted


def test_where_the_pods_may_not_change_an_expectation_is_unverified():
    steps = [{"apply": server("two"), "expect": {"evicted": []}}]
    plan = plan_of(live(2), what_if=[{"name": "update", "steps": steps}])
    assert (verdict(plan), victims(plan.data["what_if"][0]["steps"][0])) == ("unverified", [])


@pytest.mark.parametrize(
    ("replicas", "rolling", "spare", "evicted"),
    [
        # Kueue 0.18.6 evicted as many as these six say, under the real Deployment controller.
        (1, {"maxSurge": 0, "maxUnavailable": 1}, 0, 0),
        (1, {}, 1, 0),
        (3, {}, 1, 0),
        (8, {}, 1, 1),
        (2, {"maxSurge": "100%"}, 1, 1),
        (5, {"maxSurge": 1, "maxUnavailable": 0}, 1, 0),
        (5, {}, 1, 1),
        (2, {"maxSurge": 9}, 2, 0),
        (2, {"maxSurge": "lots"}, 1, 1),
    ],
)
def test_it_starts_as_many_extra_pods_as_its_surge(replicas, rolling, spare, evicted):
    objects = beside(2 * replicas + spare, server(replicas=replicas), lows=replicas)
    plan = plan_of(objects, [server("two", replicas, **rolling)])
    assert (verdict(plan), len(victims(plan.data["impact"]))) == ("refused" if evicted else "safe", evicted)


def test_two_updates_cannot_both_have_the_same_spare_quota():
    objects = beside(4, server(), server(name="api"))
    assert verdict(plan_of(objects, [server("two"), server(name="api")])) == "safe"
    plan = plan_of(objects, [server("two"), server("two", name="api")])
    assert risks(plan) == {EVICTS: [LOW]}
    assert "while Deployment/lab/web is updated too" in finding(plan, EVICTS).message


def test_one_that_also_scales_down_may_still_need_more_than_it_has():
    objects = beside(4, server(replicas=3))
    assert risks(plan_of(objects, [server("two", 2, maxSurge="100%")])) == {EVICTS: [LOW]}
    assert verdict(plan_of(objects, [server("two", 2)])) == "safe"


def test_what_the_victim_evicts_in_its_turn_counts():
    first, second = queue("a", 2, "all", preemption=PREEMPTING | RECLAIM), queue("b", 0, "all")
    second["spec"]["resourceGroups"][0]["flavors"][0]["name"] = "other"
    flavors = first["spec"]["resourceGroups"][0]["flavors"]
    flavors.append({"name": "other", "resources": [{"name": "cpu", "nominalQuota": "1"}]})
    objects = [
        *site(first, second),
        thing("ResourceFlavor", "plain", spec={"nodeLabels": {"pool": "plain"}}),
        thing("ResourceFlavor", "other", spec={"nodeLabels": {"pool": "other"}}),
        running("low0", "a", priority=-1),
        running("guest", "b", on="other"),
    ]
    del objects[1]
    pinned = {"nodeSelector": {"pool": "plain"}}
    plan = plan_of([*objects, server(pod=pinned)], [server("two", pod=pinned)])
    assert victims(plan.data["impact"]) == [LOW, "Workload/lab/guest"]


def test_work_that_only_this_plan_admits_is_no_running_work():
    plan = plan_of(beside(2, server(), lows=0), [waiting("low", "a", priority=-1), server("two")])
    assert said(plan, "risk") == []


def test_a_paused_deployment_is_not_updated():
    assert said(plan_of(beside(2, server()), [patched(server("two"), {"spec": {"paused": True}})])) == []


def settings(name):
    return {"volumes": [{"name": "settings", "configMap": {"name": name}}]}


def secret(name):
    return {"env": [{"name": "KEY", "valueFrom": {"secretKeyRef": {"name": name, "key": "key"}}}]}


@pytest.mark.parametrize(
    ("was", "now", "is_updated"),
    [
        ({"pod": settings("old")}, {"pod": settings("new")}, True),
        ({"pod": settings("old")}, {}, True),
        ({"container": secret("old")}, {"container": secret("new")}, True),
        ({"container": {"env": [{"name": "A", "value": "1"}]}}, {"container": {"env": [{"name": "A"}]}}, True),
        ({"container": {"args": ["1"]}}, {"container": {"args": ["1.0"]}}, True),
        ({}, {"container": {"envFrom": [{"configMapRef": {"name": "new"}}]}}, True),
        ({}, {"pod": {"serviceAccountName": "other"}}, True),
        ({}, {"container": {"resources": {"requests": {"cpu": "1"}, "limits": {"cpu": "2"}}}}, True),
        ({}, {"container": {"resources": {"requests": {"cpu": "1000m"}}}}, False),
        ({}, {"container": {"securityContext": {"allowPrivilegeEscalation": False}}}, True),
        (
            {"pod": {"securityContext": {"runAsUser": 0, "fsGroup": 1}}},
            {"pod": {"securityContext": {"fsGroup": 1}}},
            True,
        ),
        ({"pod": {"serviceAccountName": "own"}}, {}, True),
        ({"container": {"workingDir": "/srv"}}, {}, True),
        ({"pod": {"serviceAccountName": "own", "serviceAccount": "own"}}, {"pod": {"serviceAccount": "own"}}, False),
        ({}, {"container": {"stdin": False, "env": []}}, False),
        ({"pod": {"dnsPolicy": "ClusterFirst", "securityContext": {}}}, {}, False),
        (
            {"container": {"ports": [{"containerPort": 80, "protocol": "TCP"}]}},
            {"container": {"ports": [{"containerPort": 80}]}},
            False,
        ),
    ],
)
def test_any_edit_of_the_template_starts_it_but_not_what_a_server_fills_in(was, now, is_updated):
    assert risks(plan_of(beside(2, server(**was)), [server(**now)])) == ({EVICTS: [LOW]} if is_updated else {})


@pytest.mark.parametrize("section", ["labels", "annotations"])
@pytest.mark.parametrize(("key", "status"), [("team", "unverified"), ("kubectl.kubernetes.io/restartedAt", "safe")])
def test_a_key_that_the_manifest_no_longer_has_may_start_it(section, key, status):
    present = patched(server(), {"spec": {"template": {"metadata": {section: {key: "x"}}}}})
    assert verdict(plan_of(beside(2, present), [server()])) == status
    assert verdict(plan_of(beside(3, present), [server()])) == "safe"


def test_a_sidecar_that_a_webhook_has_added_is_no_edit_and_hides_no_eviction():
    plan = plan_of(live(3, cpu=2), [server()])
    assert (verdict(plan), finding(plan, "job-edited").workloads) == ("unverified", (LOW,))
    assert "rollout-stuck" not in str(plan.data)


def test_pods_that_the_plan_has_submitted_are_not_started_twice():
    high = thing("WorkloadPriorityClass", "high", value=9)
    wanted = patched(server(), {"metadata": {"labels": {PRIORITY_CLASS_LABEL: "high"}}})
    assert verdict(plan_of(live(3), [high, wanted])) == "safe"
    assert risks(plan_of(live(2), [high, wanted])) == {EVICTS: [LOW]}


def resized(cpu, strategy):
    return patched(server(container={"resources": {"requests": {"cpu": str(cpu)}}}), {"spec": {"strategy": strategy}})


POD, RECREATE = "Pod/lab/web-abc-0", {"type": "Recreate", "rollingUpdate": None}


@pytest.mark.parametrize("strategy", [RECREATE, {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}])
@pytest.mark.parametrize(("cpu", "evicted"), [(2, []), (3, [LOW]), (4, [POD])])
def test_without_a_surge_resized_pods_take_the_place_of_the_old_ones(strategy, cpu, evicted):
    plan = plan_of(live(3), [resized(cpu, strategy)])
    assert (verdict(plan), victims(plan.data["impact"])) == ("refused" if evicted else "safe", evicted)
    assert all(f"evicted   {key}" in render_text(plan.data, lambda text, role: text) for key in evicted)


def test_work_that_waits_may_take_the_quota_of_a_pod_that_is_recreated():
    plan = plan_of([*live(2, lows=0), waiting("next", "a", 2)], [resized(2, RECREATE)])
    assert risks(plan) == {EVICTS: [POD]}
    assert "stops its old pods first" in finding(plan, EVICTS).remedy


def test_a_later_step_can_give_recreated_pods_their_old_size():
    steps = [{"apply": resized(2, RECREATE)}, {"apply": resized(1, RECREATE)}]
    steps += [{"submit": waiting("next", "a"), "expect": {"admitted": ["lab/next"]}}]
    assert said(plan_of(live(2, lows=0), what_if=[{"name": "back", "steps": steps}]), "error") == []


def test_a_new_default_of_a_limit_range_is_no_edit_of_a_deployment():
    def limits(cpu):
        spec = {"limits": [{"type": "Container", "defaultRequest": {"cpu": cpu}}]}
        return thing("LimitRange", "caps", "lab", api="v1", spec=spec)

    same = patched(server(container={"resources": {}}), {"spec": {"strategy": RECREATE}})
    work = trim_job(same), replica("web"), of("Pod", "web-abc-0", running("pod-web", "a"))
    plan = plan_of(cluster(*beside(2, limits("1"), *work)), [limits("2"), same])
    assert (said(plan), plan.data["impact"]["workloads"]) == (["not-judged:LimitRange/lab/caps"], {})


def groups(image, **rolling):
    spec = {
        "leaderWorkerTemplate": {"size": 2, "workerTemplate": server(image)["spec"]["template"]},
        "rolloutStrategy": {"rollingUpdateConfiguration": rolling},
    }
    return thing("LeaderWorkerSet", "llm", "lab", {QUEUE_LABEL: "a"}, "leaderworkerset.x-k8s.io/v1", spec=spec)


@pytest.mark.parametrize(
    ("wanted", "evicts"),
    [(groups("two", maxSurge=1), True), (groups("two"), False), (groups("one", maxSurge=1), False)],
)
def test_a_leader_worker_set_starts_extra_groups_only_if_it_asks_to(wanted, evicts):
    plan = plan_of(beside(4, groups("one")), [wanted])
    assert said(plan) == [f"{EVICTS}:ClusterQueue/a"] * evicts
    assert all("LeaderWorkerSet's maxSurge" in one.remedy for one in plan.findings)


def test_a_gradual_move_does_not_spare_the_victim():
    def queues(of_a):
        return queue("a", of_a, preemption=PREEMPTING), queue("b", 4 - of_a)

    objects = [*owned(*site(*queues(3))), server(), running("low0", "a", priority=-1)]
    plan = plan_of(objects, [*queues(2), server("two")], pace="gradual")
    assert (risks(plan), victims(plan.data["impact"])) == ({EVICTS: [LOW]}, [LOW])
