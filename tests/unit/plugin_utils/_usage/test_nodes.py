"""GPUs that Kueue's work cannot get."""

from tests.unit.plugin_utils._plan.clusters import of
from tests.unit.plugin_utils._plan.planning import flavor, site, thing
from tests.unit.plugin_utils._usage.using import GPU, node, queue, queue_of_flavors, running, said, table, usage

ON_NODES = ("on_nodes", "usable", "outside_kueue", "dead", "cordoned")


def pod(name, on, gpus):
    spec = {"nodeName": on, "containers": [{"name": "main", "resources": {"limits": {GPU: str(gpus)}}}]}
    return thing("Pod", name, "lab", api="v1", spec=spec)


def test_every_gpu_of_the_nodes_is_in_one_class():
    nodes = [node("fine"), node("down", ready=False), node("emptied", 0, False, 8), node("ailing", 7, installed=8)]
    pods = [pod("stray", "fine", 2), pod("lost", "down", 1), of("Job", "train", pod("queued", "fine", 4))]
    work = of("Job", "train", running("a-1", 4))
    result = usage(*site(queue("a", 13)), *nodes, node("closed", unschedulable=True), *pods, work)
    assert table(result["flavors"], *ON_NODES, by="flavor") == {"plain": (40, 13, 2, 17, 8)}
    assert result["outside_kueue"] == [{"job": "Pod/lab/stray", "resource": GPU, "gpus": 2}]
    assert table(result["unavailable_nodes"], "state", "gpus", by="node") == {
        "down": ("not_ready", 8),
        "emptied": ("not_ready", 8),
        "ailing": ("unhealthy", 1),
        "closed": ("cordoned", 8),
    }
    assert "2 held outside Kueue, 17 dead and 8 cordoned" in result["verdict"]["summary"]


def test_the_total_counts_once_a_node_of_two_flavors_and_one_of_none():
    flavors = [flavor(name, nodeLabels={"pool": "x"}) for name in ("day", "night")]
    nodes = [node("both", labels={"pool": "x"}), node("neither", 2)]
    result = usage(*site(queue_of_flavors("a", day=4, night=4)), *flavors, *nodes)
    assert table(result["flavors"], "on_nodes", by="flavor") == {"day": 8, "night": 8}
    assert (result["totals"][0]["on_nodes"], said(result)) == (10, [("gpus-in-no-quota", "warning")])


def test_slices_are_told_from_whole_gpus():
    sliced = [{"nvidia.com/gpu.replicas": "4"}, {"nvidia.com/gpu.product": "A100-MIG-1g.5gb"}]
    nodes = [node("time", 32, labels=sliced[0]), node("mig", 7, labels=sliced[1]), node("whole")]
    result = usage(*site(queue("a", 47)), *nodes)
    assert table(result["totals"], "on_nodes", "slices", by="resource") == {GPU: (47, 39)}
    assert "39 are slices" in result["verdict"]["summary"]


def test_what_was_not_seen_is_unknown_and_not_zero():
    assert table(usage(*site(queue("a", 8)))["totals"], *ON_NODES, by="resource") == {GPU: (None,) * 5}
    result = usage(*site(queue("a", 8)), node("fine"), seen={"unseen": {"Pod": "Forbidden."}})
    assert (result["totals"][0]["outside_kueue"], result["verdict"]["status"]) == (None, "partial")
    assert said(result) == [("incomplete-snapshot", "warning")]
