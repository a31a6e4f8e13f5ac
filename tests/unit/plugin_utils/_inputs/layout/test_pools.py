"""Topologies, admission checks and maintenance in a layout."""

import jsonschema
import pytest

from plugins.module_utils._k8s.kinds import Ref
from plugins.plugin_utils._inputs.layout.json_schema import json_schema
from tests.unit.plugin_utils._inputs.loading import desired, only, said

PARAMETERS = {"api_group": "kueue.x-k8s.io", "kind": "ProvisioningRequestConfig", "name": "burst"}
LAYOUT = {
    "topologies": [{"name": "racks", "levels": ["example.com/rack", "kubernetes.io/hostname"]}],
    "admission_checks": [{"name": "nodes", "controller_name": "example.com/nodes", "parameters": PARAMETERS}],
    "flavors": [{"name": "f", "percent_of": "usable", "maintenance": False, "autoscaled": False}],
}


def test_they_become_kueues_objects_and_leave_nothing_of_their_own_there():
    jsonschema.validate(LAYOUT, json_schema())
    objects = desired(LAYOUT).objects
    assert {ref.kind: obj["spec"] for ref, obj in objects.items()} == {
        "Topology": {"levels": [{"nodeLabel": "example.com/rack"}, {"nodeLabel": "kubernetes.io/hostname"}]},
        "AdmissionCheck": {
            "controllerName": "example.com/nodes",
            "parameters": {"apiGroup": "kueue.x-k8s.io", "kind": "ProvisioningRequestConfig", "name": "burst"},
        },
        "ResourceFlavor": {},
    }
    assert objects[Ref("ResourceFlavor", "", "f")]["metadata"] == {"name": "f"}


@pytest.mark.parametrize(
    ("section", "fields", "words"),
    [
        ("topologies", {}, "levels"),
        ("topologies", {"levels": []}, "is empty"),
        ("topologies", {"levels": ["rack", "rack"]}, "repeats"),
        ("topologies", {"levels": ["kubernetes.io/hostname", "rack"]}, "Move it last"),
        ("topologies", {"levels": [{"node_label": "rack"}]}, "levels[0]"),
        ("topologies", {"levels": [f"l{number}" for number in range(17)]}, "at most 16"),
        ("admission_checks", {}, "Add `controller_name`"),
        ("admission_checks", {"controllerName": "x"}, "Use `controller_name`"),
        ("admission_checks", {"controller_name": "x", "parameters": {"kind": "K", "name": "n"}}, "Add `api_group`"),
        ("flavors", {"percent_of": "ready"}, "all, usable"),
        ("flavors", {"maintenance": "soon"}, "true or false"),
        (
            "flavors",
            {"maintenance": True, "node_taints": [{"key": "gpuops.kueue/maintenance", "effect": "NoSchedule"}]},
            "Remove it",
        ),
    ],
)
def test_a_mistake_is_placed_and_explained(section, fields, words):
    state = desired({section: [{"name": "x", **fields}]})
    assert words in said(only(state.findings))
    assert (state.findings[0].place.startswith(f"layout.{section}[0]"), state.objects) == (True, {})
