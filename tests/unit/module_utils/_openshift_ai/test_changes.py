import pytest

from plugins.module_utils._k8s.errors import BadInput, ClusterError
from plugins.module_utils._k8s.kinds import PLACEHOLDER_QUEUE
from plugins.module_utils._kueue.installation import opted_in_selector
from plugins.module_utils._openshift_ai.changes import AiState, DesiredAi, ai_changes
from plugins.module_utils._openshift_ai.queues import Queues
from tests.sandbox.objects import manifest, namespace

WHOLE_CLUSTER = manifest("ClusterQueue", "default", spec={"namespaceSelector": opted_in_selector()})
TEAM = manifest("ClusterQueue", "team", spec={})
ENTRY = manifest("LocalQueue", "default", "project", spec={"clusterQueue": "default"})
JOB = manifest("Workload", "train", "project", spec={"queueName": "default"})
CONNECTED = {"managementState": "Unmanaged", "autoCreateQueues": False}


def planned(component=CONNECTED, can_opt_out=True, cluster_queues=(), workloads=(), **desired):
    cluster = manifest("DataScienceCluster", "main", apiVersion="x/v2", spec={"components": {"kueue": component}})
    entries = [ENTRY] if WHOLE_CLUSTER in cluster_queues else []
    queues = Queues(cluster_queues=list(cluster_queues), local_queues=entries, workloads=list(workloads))
    state = AiState(cluster, can_opt_out, "apps", queues=queues, namespaces=[namespace("project")])
    return ai_changes(DesiredAi(**desired), state)


def lines(changes):
    return list(map(str, changes))


def test_a_connected_cluster_needs_no_change():
    assert planned(cluster_queues=[TEAM]).changes == []


def test_an_operator_that_cannot_opt_out_meets_a_closed_queue_under_its_name():
    placeholder, switch = planned({"managementState": "Removed"}, can_opt_out=False).switch

    assert (placeholder.ref.name, placeholder.after["spec"]) == (PLACEHOLDER_QUEUE, {"stopPolicy": "Hold"})
    assert switch.patch["spec"]["components"]["kueue"] == {
        "managementState": "Unmanaged",
        "defaultClusterQueueName": PLACEHOLDER_QUEUE,
        "defaultLocalQueueName": PLACEHOLDER_QUEUE,
    }


def test_an_idle_default_queue_is_closed_before_the_switch_and_its_entries_go_after():
    result = planned({"managementState": "Unmanaged"}, cluster_queues=[WHOLE_CLUSTER, TEAM])

    assert lines(result.switch) == ["patch ClusterQueue/default", "patch DataScienceCluster/main"]
    assert lines(result.changes) == [*lines(result.switch), "delete LocalQueue/project/default"]


@pytest.mark.parametrize(
    ("queues", "existing", "warning"),
    [([WHOLE_CLUSTER], "close_if_idle", "while there is no other queue"), ([WHOLE_CLUSTER, TEAM], "keep", "kept open")],
)
def test_the_default_queue_stays_open(queues, existing, warning):
    result = planned(cluster_queues=queues, existing_default_queue=existing)

    assert result.changes == []
    assert warning in result.warnings[0]


def test_a_default_queue_in_use_is_closed_only_on_request_and_keeps_its_entry():
    busy = {"cluster_queues": [WHOLE_CLUSTER, TEAM], "workloads": [JOB]}

    with pytest.raises(ClusterError, match="in use by Workload/project/train"):
        planned(**busy)
    assert lines(planned(**busy, existing_default_queue="close").changes) == ["patch ClusterQueue/default"]


def test_a_project_is_opted_in_and_a_mistyped_one_is_refused():
    result = planned(projects=("project",))

    assert lines(result.changes) == ["patch Namespace/project"]
    assert "No LocalQueue serves project" in result.warnings[0]
    with pytest.raises(BadInput, match=r"projcet does not exist \(did you mean project\?\)"):
        planned(projects=("projcet",))
