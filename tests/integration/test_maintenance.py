"""Maintenance on a real API server, whose CRDs decide what a flavor with a topology may change."""

import pytest

from tests.unit.plugin_utils._plan.planning import running
from tests.unit.plugin_utils._plan.pools import GPU, layout, nodes


def stored(cluster):
    objects = (obj for kind in ("ResourceFlavor", "ClusterQueue") for obj in cluster.api.list(kind))
    return [(obj["metadata"]["uid"], obj["metadata"].get("annotations"), obj["spec"]) for obj in objects]


def apply(wanted):
    return {"gpuops.kueue.quota_plan": {"layout": wanted, "apply": True}}


@pytest.mark.usefixtures("real_crds")
@pytest.mark.parametrize(("rhbok", "taints", "quota"), [("1.3", 0, "0"), ("1.4", 2, "4")])
def test_a_topology_flavor_is_closed_and_restored(new_cluster, ansible, rhbok, taints, quota):
    cluster = new_cluster(rhbok=rhbok)
    cluster.api.apply(*nodes())
    opened, closed = (layout(topology_name="racks", maintenance=state) for state in (False, True))
    ansible.tasks([apply(opened)])
    before = stored(cluster)
    cluster.api.apply(*(running(f"in-{to}", to, on="big", requests={GPU: 2}) for to in "ab"))

    first, second = ansible.tasks([apply(closed), apply(closed)]).results("quota_plan")
    assert (first["changed"], second["changed"]) == (True, False)
    assert [one["code"] for one in first["plan"]["findings"]] == ["under-maintenance"]
    assert len(cluster.api.get("ResourceFlavor", "big")["spec"].get("nodeTaints", [])) == taints
    (resource,) = cluster.api.get("ClusterQueue", "a")["spec"]["resourceGroups"][0]["flavors"][0]["resources"]
    assert (resource["name"], resource["nominalQuota"]) == (GPU, quota)

    assert ansible.tasks([apply(opened)]).result("quota_plan")["plan"]["findings"] == []
    assert stored(cluster) == before
