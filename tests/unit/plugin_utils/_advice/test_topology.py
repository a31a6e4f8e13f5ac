"""Advice where a job needs a whole rack."""

from plugins.module_utils._k8s.capacity import HOSTNAME_LABEL
from tests.unit.plugin_utils._advice.asking import advice_for
from tests.unit.plugin_utils._plan.racks import NODES, RACK, gang, placed
from tests.unit.plugin_utils._plan.teams import Cluster, layout, team

TODAY = layout(
    *(
        team(name, gpus, namespaces=["lab"], local_queue=name, cluster_queue=name)
        for name, gpus in zip("xyzw", (4, 4, 8, 0), strict=True)
    ),
    topologies=[{"name": "racks", "levels": [RACK, HOSTNAME_LABEL]}],
) | {"flavors": [{"name": "h100", "node_labels": {"nvidia.com/gpu.present": "true"}, "topology_name": "racks"}]}


def racks_with(goal):
    """Two racks of two nodes. The two youngest jobs are in different ones."""
    cluster = Cluster(TODAY, others=NODES)
    for name, to, host in (("z1", "z", "a1"), ("z2", "z", "b1"), ("x1", "x", "a2"), ("y1", "y", "b2")):
        workload, *pods = placed(name, to, [host])
        (assignment,) = workload["status"]["admission"]["podSetAssignments"]
        assignment["flavors"] = dict.fromkeys(assignment["flavors"], "h100")
        cluster.put(workload, *pods)
    cluster.put(goal)
    return cluster


def test_the_victims_are_in_one_rack_though_others_have_less_to_lose():
    options = advice_for(racks_with(gang("big", "w", 2)), TODAY, {"admit": "lab/big"}).data["options"]
    assert sorted(one["victim"] for one in options[0]["harm"]["evictions"]) == ["Job/lab/y1", "Job/lab/z2"]
    assert options[0]["admitted"]["Workload/lab/big"]["pod_sets"]["main"]["placement"] == {"b1": 1, "b2": 1}


def test_no_quota_helps_a_gang_that_is_wider_than_a_rack():
    advice = advice_for(racks_with(gang("big", "w", 3)), TODAY, {"admit": "lab/big"}).data
    assert ([one["reason"] for one in advice["obstacles"]], advice["complete"]) == (["ExceedsTopology"], True)
