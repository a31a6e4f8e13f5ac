"""The options of quota_plan become a request."""

import pytest

from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.plugin_utils._action.planning import PLAN_SPEC, request_of
from plugins.plugin_utils._inputs.files.locating import Files
from tests.sandbox.objects import node


def request(*objects, **options):
    defaults = {name: spec.get("default") for name, spec in PLAN_SPEC.items()}
    return request_of(defaults | options, Snapshot().changed(objects), [], Files())


@pytest.mark.parametrize(
    ("options", "places"),
    [
        ({"owner": "Team_a.1"}, []),
        ({"owner": ""}, ["owner"]),
        ({"owner": "a" * 64}, ["owner"]),
        ({"owner": "a b", "approved_digest": " "}, ["approved_digest", "owner"]),
        ({"apply": True, "snapshot": []}, ["apply"]),
        ({"upcoming": [{"kind": "Node", "metadata": {"name": "absent"}}]}, ["upcoming[0]"]),
    ],
)
def test_each_bad_option_is_named(options, places):
    assert [finding.place for finding in request(**options).findings] == places


def test_an_approval_counts_only_when_applying():
    assert [request(approved_digest=" d\n", apply=apply).approved_digest for apply in (True, False)] == ["d", None]


def test_upcoming_patches_apply_in_order_to_each_of_their_names():
    patches = [
        {"kind": "Node", "names": ["one", "two"], "metadata": {"labels": {"pool": "gpu"}}},
        {"kind": "Node", "metadata": {"name": "two", "labels": {"pool": None}}},
    ]
    nodes = [obj["metadata"] for obj in request(node("one"), node("two"), upcoming=patches).upcoming]
    assert {one["name"]: one.get("labels", {}).get("pool") for one in nodes} == {"one": "gpu", "two": None}


def test_a_setting_that_the_cluster_does_not_state_is_no_change():
    made = request(scheduler={"preemption_policy": "FairSharing"})
    assert (made.installation.fair_sharing, made.intended.fair_sharing) == (True, True)
