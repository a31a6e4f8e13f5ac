import pytest

from plugins.module_utils._k8s.errors import Conflict
from plugins.module_utils._k8s.kinds import ref_of
from plugins.module_utils._manifests.changes import Defined, changes_to_present, in_order_of_removal
from plugins.module_utils._manifests.drift import to_apply
from tests.sandbox.objects import deployment, manifest, namespace

IN_ORDER = [
    namespace("system"),
    manifest("ServiceAccount", "manager", "system", apiVersion="v1"),
    manifest("RoleBinding", "manager", "system", apiVersion="rbac.authorization.k8s.io/v1"),
    deployment("controller", "system"),
    manifest("ValidatingWebhookConfiguration", "hooks", apiVersion="admissionregistration.k8s.io/v1"),
    manifest("Deployment", "not-the-built-in-one", "system", apiVersion="example.com/v1"),
]


def defined(definition, live=None):
    return Defined(ref_of(definition), definition, live)


def test_servers_come_before_their_webhooks_and_custom_resources_last():
    changes = changes_to_present(map(defined, reversed(IN_ORDER)))

    assert [(change.action, change.ref, change.force) for change in changes] == [
        ("create", ref_of(obj), True) for obj in IN_ORDER
    ]
    assert in_order_of_removal([defined(IN_ORDER[0]), *(defined(obj, obj) for obj in IN_ORDER)]) == IN_ORDER[::-1]


@pytest.mark.parametrize(
    ("limits", "more", "actions"),
    [
        ({"cpu": "500m"}, {"strategy": {"type": "RollingUpdate"}}, []),
        ({"cpu": "600m"}, {}, ["update"]),
        ({"cpu": "500m"}, {"replicas": 0}, ["update"]),
    ],
)
def test_defaults_and_other_spellings_are_no_drift(limits, more, actions):
    live = deployment("controller", "system", resources={"limits": limits})
    live["spec"] |= more
    wanted = deployment("controller", "system", resources={"limits": {"cpu": 0.5}})

    assert [change.action for change in changes_to_present([defined(wanted, live)])] == actions


def test_an_item_taken_out_of_a_definition_is_drift():
    live = to_apply(deployment("controller", "system", args=["--verbose"]), None)

    assert len(changes_to_present([defined(deployment("controller", "system"), live)])) == 1


def test_an_object_that_is_being_deleted_cannot_be_made_present():
    live = namespace("system")
    live["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"

    with pytest.raises(Conflict, match="Namespace/system is being deleted"):
        changes_to_present([defined(namespace("system"), live)])
