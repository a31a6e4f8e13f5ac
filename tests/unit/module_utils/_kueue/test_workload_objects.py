import json

import pytest

from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._kueue.installation import Installation
from plugins.module_utils._kueue.workload_objects import trim_workload
from plugins.module_utils._kueue.workload_reading import read_workloads
from tests.unit.module_utils._jobs.builders import manifest, named, template

CREATED, LATER = "2026-01-01T00:00:00Z", "2026-01-01T00:01:40Z"
EPOCH_CREATED = 1_767_225_600
ADMISSION = {
    "clusterQueue": "team-a-cq",
    "podSetAssignments": [{"name": "main", "count": 4, "flavors": {"cpu": "plain"}, "resourceUsage": {"cpu": "4"}}],
}


def condition(kind, status="True", reason="Done"):
    return {"type": kind, "status": status, "reason": reason, "lastTransitionTime": LATER, "message": "SECRET"}


def live(name="one", spec=(), status=None, **metadata):
    spec = {"queueName": "main", "podSets": [{"name": "main", "count": 4, "template": template()}], **dict(spec)}
    obj = manifest("kueue.x-k8s.io/v1beta2", "Workload", spec, name, creationTimestamp=CREATED, **metadata)
    return obj | {"status": status}


def read(*objects):
    """Also checks that trimming loses nothing that is read."""
    trimmed = [trim_workload(trim_workload(obj)) if obj["kind"] == "Workload" else obj for obj in objects]
    whole, cut = (read_workloads(Snapshot().changed(each), Installation()) for each in (objects, trimmed))
    assert whole == cut
    return whole


def test_a_trimmed_workload_keeps_where_it_may_run_and_nothing_private():
    container = {
        "image": "SECRET",
        "command": ["SECRET"],
        "args": ["SECRET"],
        "env": [{"name": "SECRET", "value": "SECRET"}],
        "resources": {"limits": {"nvidia.com/gpu": "2"}},
    }
    terms = [{"matchExpressions": [{"key": "zone", "operator": "In", "values": ["a"]}]}]
    pod = {
        "containers": [container],
        "initContainers": [container | {"restartPolicy": "Always"}],
        "volumes": [{"secret": {"secretName": "SECRET"}}],
        "nodeSelector": {"pool": "gpu"},
        "tolerations": [{"key": "gpu", "operator": "Exists"}],
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}},
    }
    pod_sets = [{"name": "main", "template": {"metadata": {"annotations": {"a": "SECRET"}}, "spec": pod}}]
    checks = [{"name": "c", "state": "Ready", "message": "SECRET", "podSetUpdates": [{"labels": {"a": "SECRET"}}]}]
    status = {"conditions": [condition("Admitted")], "admissionChecks": checks}
    obj = live(spec={"podSets": pod_sets}, status=status, annotations={"a": "SECRET"}, labels={"b": "SECRET"})

    assert "SECRET" not in json.dumps(trim_workload(obj))
    (pod_set,) = read(obj)[0].pod_sets
    assert pod_set.requests == (("nvidia.com/gpu", 4),)
    assert (pod_set.node_selector, pod_set.affinity) == ((("pool", "gpu"),), ((("zone", "In", ("a",)),),))
    assert pod_set.tolerations[0].key == "gpu"


def test_an_admitted_workload_has_its_real_ages_and_flavors():
    (workload,) = read(live(status={"admission": ADMISSION, "conditions": [condition("QuotaReserved")]}))

    assert (workload.queued_at, workload.admission.reserved_at) == (EPOCH_CREATED, EPOCH_CREATED + 100)
    assert workload.admission.checks_passed
    assert (workload.admission.pod_sets[0].flavors, workload.admission.pod_sets[0].usage) == (
        {"cpu": "plain"},
        {"cpu": 4000},
    )


def test_reclaimable_pods_give_their_quota_back_without_touching_an_equal_workload():
    status = {"admission": ADMISSION}

    reclaiming, equal = read(
        live("a", status=status | {"reclaimablePods": [{"name": "main", "count": 3}]}), live("b", status=status)
    )

    assert (reclaiming.pod_sets[0].count, reclaiming.admission.pod_sets[0].usage) == (1, {"cpu": 1000})
    assert (equal.pod_sets[0].count, equal.admission.pod_sets[0].usage) == (4, {"cpu": 4000})


def test_finished_workloads_are_left_out():
    assert read(live(status={"admission": ADMISSION, "conditions": [condition("Finished")]})) == []


def test_a_workload_waits_for_its_admission_checks():
    status = {"admission": ADMISSION, "admissionChecks": [{"name": "nodes", "state": "Pending"}]}

    assert not read(live(status=status))[0].admission.checks_passed


@pytest.mark.parametrize(
    ("spec", "status", "expected"),
    [
        ({"active": False}, {}, (False, False, False, 0)),
        ({}, {"conditions": [condition("QuotaReserved", "False", "OnHold")]}, (False, False, False, 0)),
        (
            {},
            {"admission": ADMISSION, "conditions": [condition("Evicted", reason="Preempted")]},
            (True, True, False, 0),
        ),
        ({}, {"conditions": [condition("Evicted", reason="Preempted")]}, (True, False, False, 0)),
        ({}, {"conditions": [condition("Requeued", "False", "ClusterQueueStopped")]}, (True, False, False, 0)),
        (
            {},
            {
                "conditions": [
                    condition(*pair, "PodsReadyTimeout") for pair in (("Evicted", "True"), ("Requeued", "False"))
                ]
            },
            (True, False, True, 100),
        ),
    ],
    ids=["deactivated", "on hold", "being evicted", "evicted and queued again", "drained", "backing off"],
)
def test_the_state_of_a_workload_that_does_not_simply_run_or_wait(spec, status, expected):
    (one,) = read(live(spec=spec, status=status))

    assert (one.active, one.evicted, one.backing_off, one.queued_at - EPOCH_CREATED) == expected


def test_keys_are_those_of_the_jobs_and_always_unique():
    def owned(name, *owners, **metadata):
        return live(name, ownerReferences=[{"kind": kind, "name": owner} for kind, owner in owners], **metadata)

    workloads = read(
        live("a-bare"),
        owned("b", ("Job", "train")),
        owned("c-serve-12-0a1b2", ("Pod", "serve-12"), ("LeaderWorkerSet", "serve")),
        owned("d", ("LeaderWorkerSet", "serve"), annotations={"kueue.x-k8s.io/component-workload-index": "3"}),
        owned("e-group", ("Pod", "x"), ("Pod", "y"), annotations={"kueue.x-k8s.io/is-group-workload": "true"}),
        owned("f-slice", ("Job", "elastic")),
        owned("g-slice", ("Job", "elastic")),
    )

    assert [workload.key for workload in workloads] == [
        "Workload/team-a/a-bare",
        "Job/team-a/train",
        "LeaderWorkerSet/team-a/serve/12",
        "LeaderWorkerSet/team-a/serve/3",
        "Pod/team-a/e-group",
        "Workload/team-a/f-slice",
        "Workload/team-a/g-slice",
    ]


def test_a_limit_range_reaches_only_its_own_namespace_and_equal_pod_sets_are_shared():
    limits = named("LimitRange", "l", "team-b", spec={"limits": [{"type": "Container", "default": {"memory": "1Ki"}}]})

    first, second, limited = read(live("a"), live("b"), live("c", namespace="team-b"), limits)

    assert first.pod_sets is second.pod_sets
    assert first.pod_sets[0].requests == (("cpu", 1000),)
    assert limited.pod_sets[0].requests == (("cpu", 1000), ("memory", 1024))


def test_a_priority_class_stands_in_for_a_missing_priority_in_both_api_versions():
    classes = [named("WorkloadPriorityClass", "high", value=9), named("PriorityClass", "high", value=7)]
    specs = [
        {"priorityClassRef": {"kind": "WorkloadPriorityClass", "name": "high"}},
        {"priorityClassName": "high", "priorityClassSource": "scheduling.k8s.io/priorityclass"},
        {"priorityClassName": "high", "priority": 0},
    ]

    workloads = read(*(live(str(number), spec) for number, spec in enumerate(specs)), *classes)

    assert [(one.priority, one.priority_class) for one in workloads] == [(9, "high"), (7, ""), (0, "high")]
