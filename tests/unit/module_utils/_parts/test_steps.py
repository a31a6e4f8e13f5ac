import json

from plugins.module_utils._k8s.change import Change, edit, of_manifests, with_fields
from plugins.module_utils._parts.steps import add_on_frameworks, change_of, entry_of, steps_from
from tests.sandbox.objects import node

SECRET = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a", "namespace": "b"}, "data": {"key": "hidden"}}


def test_a_patch_crosses_with_its_fields():
    (change,) = edit(node("gpu-1"), {"spec": {"taints": [{"key": "a"}]}})
    crossed = change_of(json.loads(json.dumps(entry_of(with_fields(change, "nodes")))))
    assert (crossed.step, str(crossed)) == ("nodes", "patch Node/gpu-1")
    assert crossed.fields == (("spec.taints", [], [{"key": "a"}]),)


def test_an_object_of_a_manifest_crosses_with_nothing_of_its_content_but_a_fingerprint():
    other = SECRET | {"data": {"key": "other"}}
    entries = list(map(entry_of, of_manifests(map(Change.create, (SECRET, other)), "viz")))
    assert "hidden" not in json.dumps(entries)
    assert entries[0]["fingerprint"] != entries[1]["fingerprint"]


def test_openshift_ai_asks_for_frameworks_only_where_it_is_installed():
    parts = {"lws": {"frameworks": ["A"]}, "openshift_ai": {"frameworks": ["B"], "frameworks_if_available": ["C"]}}
    assert (add_on_frameworks(parts, True), add_on_frameworks(parts, False)) == ((["A", "B"], ["C"]), (["A"], []))


def test_the_taints_come_after_the_queues_and_the_slices_before():
    assert [step in steps_from("queues") for step in ("slices", "queues", "nodes")] == [False, True, True]
