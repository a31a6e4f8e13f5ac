import pytest

from plugins.module_utils._health import components
from plugins.module_utils._k8s.readiness import NotYet
from plugins.module_utils._olm.packages import OperatorState
from tests.sandbox.objects import deployment, kueue_resource, manifest

CONTROLLER = deployment("prod-kueue-controller-manager", "gpus")


@pytest.mark.parametrize(("phase", "state"), [("Succeeded", "doubtful"), ("Failed", "broken")])
def test_an_operator_without_a_subscription(phase, state):
    csv = manifest("ClusterServiceVersion", "kueue-operator.v1.4.0", "home", status={"phase": phase})
    assert components.of_operator(OperatorState("home", csvs=[csv])).state == state


def test_an_operator_without_a_group_is_broken():
    operator = OperatorState("home", subscription=manifest("Subscription", "kueue-operator", "home"))
    assert components.of_operator(operator)[:2] == ("broken", "Subscription/home/kueue-operator")


@pytest.mark.parametrize(("reason", "state"), [("UnavailableReplicas", "unready"), ("MissingDependencies", "broken")])
def test_a_degraded_resource_is_excused_only_while_it_rolls_out(reason, state):
    resource = kueue_resource() | {"status": {"conditions": [{"type": "Degraded", "status": "True", "reason": reason}]}}
    assert components.of_resource(resource, None).state == state


def test_crashing_pods_do_not_renew_a_controllers_grace():
    crashing = deployment("a", "home") | {"status": {"conditions": [{"lastUpdateTime": "1970-01-01T01:00:00Z"}]}}
    crashing["metadata"] |= {"creationTimestamp": "1970-01-01T00:01:00Z", "generation": 1}
    component = components.of_deployment(crashing)
    assert (component.state, component.since) == ("unready", 60)


@pytest.mark.parametrize(
    ("endpoints", "state"), [(None, "unready"), ([{"conditions": {"ready": False}}], "unready"), ([{}], "ready")]
)
def test_the_webhook_needs_an_endpoint_that_is_not_known_to_be_unready(endpoints, state):
    component = components.of_webhook(CONTROLLER, [{"endpoints": endpoints}])
    assert (component.state, component.subject) == (state, "Service/gpus/prod-kueue-webhook-service")


@pytest.mark.parametrize(
    ("managed", "readiness", "state"),
    [("Removed", True, "doubtful"), ("Unmanaged", NotYet("it failed"), "unready"), ("Unmanaged", True, "ready")],
)
def test_openshift_ai(managed, readiness, state):
    cluster = manifest("DataScienceCluster", "ai", spec={"components": {"kueue": {"managementState": managed}}})
    assert components.of_openshift_ai(cluster, lambda: readiness).state == state
