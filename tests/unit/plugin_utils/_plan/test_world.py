"""A world's specs are those of its snapshot, and are parsed once."""

from plugins.module_utils._k8s.change import Change
from plugins.module_utils._k8s.kinds import ref_of
from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._kueue.installation import Installation
from plugins.plugin_utils._plan.rehearsal import Rehearsal, as_stored, world_of
from plugins.plugin_utils._plan.world import queue_ref
from tests.unit.plugin_utils._plan.planning import lab, queue, running, site, thing


def world(*objects):
    return world_of(Snapshot().changed(objects), Installation())


def test_specs_are_the_models_own_and_outlast_other_changes():
    before = world(*site(queue("a", 1), queue("b", 1)))
    rehearsal = Rehearsal(before)
    rehearsal.put([queue("b", 2, stopPolicy="Hold")])
    after = rehearsal.world()
    assert after.queue_specs["a"] is before.queue_specs["a"] is before.simulation.configuration.queues["a"]
    assert (before.stopped, after.stopped) == (set(), {queue_ref("b")})


def test_a_deleted_queue_has_no_spec_though_a_finalizer_holds_it():
    rehearsal = Rehearsal(world(*site(queue("a", 1)), running("w", "a")))
    rehearsal.delete([queue_ref("a")])
    after = rehearsal.world()
    assert (list(after.queues), after.queue_specs) == (["a"], {})


def test_a_terminating_queue_keeps_its_spec_when_the_model_has_let_it_go():
    ending = queue("a", 1, "pool")
    ending["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
    rehearsal = Rehearsal(world(*site(ending)))
    rehearsal.put([lab()])
    after = rehearsal.world()
    assert (after.queues, after.queue_specs["a"].parent) == ({}, "pool")


def test_whether_a_namespace_is_managed_may_be_unknown():
    cluster = world(lab(), thing("Namespace", "other", api="v1"))
    assert [cluster.manages(name) for name in ("lab", "other", "absent")] == [True, False, None]


def test_a_write_keeps_other_labels():
    live, wanted = (thing("Namespace", "lab", labels=labels) for labels in ({"a": "1", "b": "1"}, {"b": "2"}))
    assert as_stored(Change("update", ref_of(live), live, wanted)).after["metadata"]["labels"] == {"a": "1", "b": "2"}
    assert as_stored(Change.create(wanted)).after == wanted
