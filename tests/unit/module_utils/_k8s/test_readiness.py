import pytest

from plugins.module_utils._k8s.errors import ClusterError
from plugins.module_utils._k8s.readiness import why_unready
from tests.sandbox.objects import deployment, manifest

ROLLED_OUT = {"observedGeneration": 2, "replicas": 2, "updatedReplicas": 2, "availableReplicas": 2}


def rollout(**status):
    obj = deployment("controller", "system", replicas=2) | {"status": ROLLED_OUT | status}
    obj["metadata"]["generation"] = 2
    return obj


def crd(**conditions):
    status = {"conditions": [{"type": name, "status": value, "message": "taken"} for name, value in conditions.items()]}
    return manifest("CustomResourceDefinition", "a.example.com", apiVersion="apiextensions.k8s.io/v1", status=status)


@pytest.mark.parametrize(
    ("obj", "why"),
    [
        (rollout(), ""),
        (rollout(observedGeneration=1), "its rollout has not begun"),
        (rollout(replicas=3), "2 of 2 pods are up to date, 1 are old, and 2 are available"),
        (rollout(availableReplicas=1), "2 of 2 pods are up to date, 0 are old, and 1 are available"),
        (crd(Established="True"), ""),
        (crd(), "not established"),
        (manifest("Deployment", "other", apiVersion="example.com/v1"), ""),
    ],
)
def test_why_an_object_is_not_ready(obj, why):
    assert why_unready(obj) == why


@pytest.mark.parametrize(
    ("obj", "said"),
    [
        (crd(NamesAccepted="False"), "is not accepted: taken"),
        (
            rollout(updatedReplicas=1, conditions=[{"type": "Progressing", "reason": "ProgressDeadlineExceeded"}]),
            "has failed",
        ),
    ],
)
def test_what_waiting_cannot_mend_is_an_error(obj, said):
    with pytest.raises(ClusterError, match=said):
        why_unready(obj)
