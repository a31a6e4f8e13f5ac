"""What the one writer does for every subject, shown on plain changes."""

import pytest

from plugins.module_utils._k8s.change import Change, delete, edit
from plugins.module_utils._k8s.errors import Conflict, Forbidden, NotFound
from plugins.module_utils._write.writer import Writer
from tests.integration.planned_writes import client_for
from tests.sandbox import fault_proxy as faults
from tests.sandbox.objects import manifest, namespace, node

TAINT = {"key": "ours", "effect": "NoSchedule"}
THEIRS = {"key": "theirs", "effect": "NoSchedule"}


@pytest.fixture
def cluster(new_cluster):
    cluster = new_cluster()
    cluster.api.apply(node("a"), node("b"))
    return cluster


def nodes(client):
    return client.list_if_served("", "Node")


def tainting(client):
    changes = []
    for each in nodes(client):
        if TAINT not in (taints := each["spec"].get("taints", [])):
            changes += edit(each, {"spec": {"taints": [*taints, TAINT]}})
    return changes


def test_a_stale_patch_is_worked_out_again_and_loses_nothing(cluster):
    client = client_for(cluster)
    stale = tainting(client)
    cluster.api.patch("Node", "b", {"spec": {"taints": [THEIRS]}})

    with Writer(client) as writer:
        writer.write(stale, lambda: tainting(client))

    assert list(map(str, writer.written)) == ["patch Node/a", "patch Node/b"]
    assert cluster.api.get("Node", "b")["spec"]["taints"] == [THEIRS, TAINT]


def test_a_failure_carries_the_record(cluster):
    client = client_for(cluster)
    stale = tainting(client)
    cluster.api.patch("Node", "b", {"spec": {"taints": [THEIRS]}})

    with pytest.raises(Conflict, match="Written before this: patch Node/a") as failure, Writer(client) as writer:
        writer.write(stale)

    assert failure.value.result == {"changed": True, "changes": ["patch Node/a"]}


def test_a_patch_whose_reply_is_lost_is_recorded_once(cluster):
    with faults.FaultProxy(cluster) as proxy:
        client = client_for(cluster, host=proxy.url)
        rule = proxy.inject(faults.lose_reply, "PATCH")
        with Writer(client) as writer:
            writer.converge(lambda: tainting(client))

    assert (rule.hits, list(map(str, writer.written))) == (1, ["patch Node/a", "patch Node/b"])


def test_only_a_forced_deletion_removes_what_has_changed_since_it_was_read(cluster):
    client = client_for(cluster)
    seen = nodes(client)[0]
    cluster.api.patch("Node", "a", {"spec": {"taints": [THEIRS]}})

    with pytest.raises(Conflict):
        Writer(client).write(delete(seen))
    Writer(client).write(delete(seen, force=True))

    assert cluster.api.get("Node", "a") is None


def test_a_missing_right_stops_the_changes_before_it_too(cluster):
    rules = [{"apiGroups": [""], "resources": ["nodes"], "verbs": ["list", "patch"]}]
    client, audit = client_for(cluster, api_key=cluster.account("tainter", rules)), cluster.audit()

    with pytest.raises(Forbidden, match=r"rights: create namespaces\..*Nothing was written"), Writer(client) as writer:
        writer.write([*tainting(client), Change.create(namespace("new"))])

    assert audit.changes == []


def test_a_missing_namespace_is_not_taken_for_a_conflict(cluster):
    change = Change.create(manifest("ConfigMap", "settings", "nowhere", apiVersion="v1"))

    with pytest.raises(NotFound, match="nowhere"):
        Writer(client_for(cluster)).converge(lambda: [change])


def test_a_create_in_a_namespace_that_has_just_gone_is_worked_out_again(cluster):
    writer = Writer(client_for(cluster))

    writer.write([Change.create(manifest("ConfigMap", "settings", "gone", apiVersion="v1"))], afresh=list)

    assert writer.written == []
