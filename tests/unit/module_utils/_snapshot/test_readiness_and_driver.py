import pytest

from plugins.module_utils._snapshot.trimming import trim_cluster_policy
from plugins.module_utils._snapshot.work import trim_pod
from tests.sandbox.objects import manifest


@pytest.mark.parametrize(("ready", "kept"), [("True", None), ("False", [{"type": "Ready", "status": "False"}])])
def test_a_pod_that_runs_and_is_not_ready_says_so(ready, kept):
    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": ready, "message": "private"}]}
    pod = manifest("Pod", "a", "b", apiVersion="v1", spec={"containers": [{"name": "main"}]}, status=status)
    assert trim_pod(pod)["status"].get("conditions") == kept


def test_a_cluster_policy_keeps_whether_its_driver_upgrades_by_itself():
    driver = {"enabled": True, "env": [{"name": "A", "value": "private"}], "upgradePolicy": {"autoUpgrade": True}}
    policy = manifest("ClusterPolicy", "gpu", apiVersion="nvidia.com/v1", spec={"driver": driver})
    assert trim_cluster_policy(policy)["spec"]["driver"] == {"enabled": True, "upgradePolicy": {"autoUpgrade": True}}
