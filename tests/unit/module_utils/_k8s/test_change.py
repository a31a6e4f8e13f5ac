from plugins.module_utils._k8s.change import Change, delete, edit
from tests.sandbox.objects import manifest

QUEUE = manifest("LocalQueue", "main", "team-a", labels={"a": "1"}, spec={"clusterQueue": "gpus"})


def test_an_edit_holds_only_what_differs():
    [change] = edit(QUEUE, {"metadata": {"labels": {"a": "1", "b": "2", "absent": None}}, "spec": QUEUE["spec"]})

    assert (str(change), change.patch) == ("patch LocalQueue/team-a/main", {"metadata": {"labels": {"b": "2"}}})
    assert change.after["metadata"]["labels"] == {"a": "1", "b": "2"}
    assert QUEUE["metadata"]["labels"] == {"a": "1"}


def test_an_edit_that_changes_nothing_is_none():
    assert edit(QUEUE, {"spec": {"clusterQueue": "gpus", "stopPolicy": None}, "status": {}}) == []


def test_what_is_gone_or_going_is_not_deleted_again():
    going = QUEUE | {"metadata": QUEUE["metadata"] | {"deletionTimestamp": "2026-01-01T00:00:00Z"}}

    assert [(change.before, change.after) for change in delete(None, going, QUEUE)] == [(QUEUE, None)]


def test_an_entry_has_null_for_no_namespace():
    entry = Change.create(manifest("ClusterQueue", "gpus", "ignored")).as_entry()

    assert entry == {"action": "create", "kind": "ClusterQueue", "name": "gpus", "namespace": None}
