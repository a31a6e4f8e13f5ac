"""Pods that a volume, a device or other pods hold to the nodes that change."""

import pytest

from plugins.module_utils._snapshot.ties import trim_volume
from plugins.module_utils._snapshot.work import trim_pod
from tests.sandbox.objects import node
from tests.unit.plugin_utils._plan.planning import finding, said, thing
from tests.unit.plugin_utils._plan.test_node_changes import (
    STRANDED,
    TOLERATION,
    WITH_PODS,
    admitted,
    layout,
    plan,
    pod,
    taint,
)

HOST, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
NODES = [
    node("cpu-1", labels={ZONE: "a"}),
    node("cpu-2", labels={ZONE: "a"}),
    node("gpu-1", gpus=4, labels={ZONE: "a"}),
    node("gpu-2", gpus=4, labels={ZONE: "b"}),
]
CLAIM = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}
HOST_PORT = {"containers": [{"name": "main", "ports": [{"containerPort": 80, "hostPort": 80}]}]}


def volume(label, value, phase="Bound"):
    terms = [{"matchExpressions": [{"key": label, "operator": "In", "values": [value]}]}]
    spec = {
        "claimRef": {"namespace": "lab", "name": "data"},
        "nodeAffinity": {"required": {"nodeSelectorTerms": terms}},
    }
    return thing("PersistentVolume", "disk", api="v1", spec=spec, status={"phase": phase})


def term(label, app="db"):
    return {"topologyKey": label, "labelSelector": {"matchLabels": {"app": app}}}


def apart(label, app="db"):
    return {"affinity": {"podAntiAffinity": {REQUIRED: [term(label, app)]}}}


def beside(label):
    return {"affinity": {"podAffinity": {REQUIRED: [term(label, "cache")]}}}


def spread(label, otherwise="DoNotSchedule"):
    return {"topologySpreadConstraints": [term(label) | {"maxSkew": 1, "whenUnsatisfiable": otherwise}]}


def replicas(*nodes, **spec):
    return [pod(f"db-{at}", on, "StatefulSet/db", {"app": "db"}, cpu=1, **spec) for at, on in enumerate(nodes)]


@pytest.fixture(params=["as served", "as saved"])
def tainted(request):
    def saved(work):
        trims = {"Pod": trim_pod, "PersistentVolume": trim_volume}
        items = list(filter(None, (trims.get(one["kind"], dict)(one) for one in work)))
        return [{"apiVersion": "gpuops.kueue/v1", "kind": "Snapshot", "format": 2, "items": items}]

    form = saved if request.param == "as saved" else list
    return lambda work, **options: plan(form(work), taint(), **{"nodes": NODES} | options)


@pytest.mark.parametrize(
    ("work", "words"),
    [
        ([volume(HOST, "gpu-1"), *replicas("gpu-1", **CLAIM)], "only some nodes have their volume"),
        ([volume(ZONE, "b"), *replicas("gpu-2", **CLAIM)], "only some nodes have their volume"),
        (replicas("cpu-1", "gpu-1", "gpu-2", **apart(HOST)), "anti-affinity"),
        (replicas("cpu-1", "gpu-2", **apart(ZONE)), "anti-affinity"),
        (replicas("cpu-1", "cpu-2", "gpu-1", **HOST_PORT), "host port"),
        ([*replicas("cpu-1", "gpu-1", **apart(HOST)), pod("large", "cpu-2", cpu=32)], "anti-affinity"),
    ],
)
def test_a_tie_that_holds_on_no_other_node_strands_the_pod(tainted, work, words):
    made = tainted(work)
    found = finding(made, "strands-running-work")
    assert (said(made, "risk"), found.workloads) == (STRANDED, ("StatefulSet/lab/db",))
    assert words in found.message


@pytest.mark.parametrize(
    "work",
    [
        replicas("gpu-1", **beside(HOST)),
        replicas("gpu-2", **beside(ZONE)),
        replicas("gpu-1", **apart(HOST, "cache")),
        replicas("cpu-1", "cpu-2", "gpu-1", **spread(HOST)),
        replicas("gpu-1", resourceClaims=[{"name": "gpu"}]),
    ],
)
def test_a_tie_that_may_not_hold_elsewhere_is_not_judged(tainted, work):
    made = tainted(work)
    assert made.data["verdict"]["status"] == "unverified"
    assert finding(made, "not-judged").workloads == ("StatefulSet/lab/db",)


@pytest.mark.parametrize(
    "work",
    [
        replicas("gpu-1", **CLAIM),
        [volume(ZONE, "a"), *replicas("gpu-1", **CLAIM)],
        [volume(HOST, "gpu-1", "Released"), *replicas("gpu-1", **CLAIM)],
        [volume(HOST, "gpu-1"), *replicas("gpu-1", tolerations=[TOLERATION], **CLAIM)],
        replicas("gpu-1", "gpu-2", **apart(HOST)),
        replicas("cpu-1", None, **apart("kubernetes.io/os")),
        replicas("cpu-1", "gpu-1", **HOST_PORT),
        replicas("cpu-1", "gpu-1", **spread(HOST)),
        replicas("cpu-1", "cpu-2", "gpu-1", **spread(HOST, "ScheduleAnyway")),
        replicas("gpu-1", **beside(ZONE)),
        replicas("cpu-1", **beside(HOST)),
    ],
)
def test_a_tie_that_holds_on_a_node_that_is_left_is_safe(tainted, work):
    assert tainted(work).data["verdict"]["status"] == "safe"


def test_volumes_that_cannot_be_seen_matter_only_to_pods_that_must_move(tainted):
    seen = WITH_PODS | {"unseen": {"PersistentVolume": "403"}}
    assert tainted(replicas("gpu-1", **CLAIM), seen=seen).data["verdict"]["status"] == "unverified"
    assert (
        tainted([*replicas("cpu-1", **CLAIM), pod("x", "gpu-1", "Job/x")], seen=seen).data["verdict"]["status"]
        == "safe"
    )


def test_a_workbench_keeps_its_volume_when_its_flavor_moves_to_other_nodes():
    its_pod = pod("bench-0", "gpu-1", "StatefulSet/bench", {"kueue.x-k8s.io/managed": "true"}, gpus=2, **CLAIM)
    work, moved = [admitted("StatefulSet/bench"), its_pod], layout(nodeLabels={ZONE: "b"})
    assert STRANDED[0] not in said(plan(work, after=moved, nodes=NODES))
    assert STRANDED[0] in said(plan([volume(ZONE, "a"), *work], after=moved, nodes=NODES))
