"""Saving the way back and taking it, on the model."""

import json

import pytest

from plugins.module_utils._k8s.content import content_of
from plugins.module_utils._k8s.kinds import OWNER_LABEL, Ref
from plugins.module_utils._k8s.merge_patch import patched
from plugins.module_utils._kueue.quotas import nominal_of
from plugins.plugin_utils._action.base import ActionError
from plugins.plugin_utils._action.undoing import going_back, save_undo
from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._plan.plan import make_plan
from tests.unit.plugin_utils._plan.gradual.test_move import NEW, OLD, busy, go_on, quotas
from tests.unit.plugin_utils._plan.planning import finding, owned, request_for, said
from tests.unit.plugin_utils._plan.teams import KEY, Cluster, layout, team


@pytest.fixture
def path(tmp_path):
    return tmp_path / "undo.json"


def save(plan, path, check_mode=False, steps=()):
    save_undo(plan, {"undo_file": str(path), "_first_plan": {"steps": steps}}, Files(), check_mode)
    return plan


def apply(cluster, wanted, path, **options):
    cluster.write(save(cluster.plan(wanted, **options), path).writes)


def way_back(cluster, path, **options):
    return make_plan(
        going_back(
            request_for(cluster.snapshot(), scheduler=cluster.scheduler, settled_on=True, **options),
            path and str(path),
            Files(),
        )
    )


def specs(cluster):
    return {ref: content_of(obj) for ref, obj in cluster.objects.items() if ref.kind != "Namespace"}


def test_what_was_made_altered_and_deleted_is_as_it_was_and_a_second_run_has_nothing_to_do(path):
    cluster = Cluster(OLD)
    before = specs(cluster)
    wanted = layout(team("a", 2, queueing_strategy="StrictFIFO"), team("b", 14), team("d", 2, groups=["users"]))
    apply(cluster, wanted, path, prune=True)
    plan = way_back(cluster, path)
    assert (said(plan), "never deleted" in plan.findings[0].message) == (["cannot-undo:Namespace/d"], True)
    cluster.write(plan.writes)
    assert (specs(cluster), way_back(cluster, path).changes) == (before, [])
    assert cluster.queue("c")["metadata"]["labels"] == {OWNER_LABEL: "default"}


def test_it_names_the_work_that_depends_on_the_change_and_the_work_that_was_lost(path):
    cluster = busy()
    cluster.write(save(cluster.plan(NEW), path, steps=["settings", "queues"]).writes)
    plan = way_back(cluster, path)
    assert "Workload/b/b-6" in finding(plan, "exposes-running-work").workloads
    lasting = [one.message for one in plan.findings if one.code == "cannot-undo"]
    assert ("Workload/a/a-3" in lasting[0], lasting[1].endswith("these steps: settings.")) == (True, True)
    assert way_back(cluster, path, pace="gradual").obstacles(applying=True) == []


@pytest.mark.parametrize(
    ("patch", "words"),
    [
        ({"spec": {"cohortName": "other"}}, "changed in spec.cohortName"),
        ({"metadata": {"labels": {OWNER_LABEL: "others"}}}, "given another owner"),
        (None, "deleted"),
    ],
)
def test_a_later_edit_is_not_undone(path, patch, words):
    cluster = Cluster(OLD)
    apply(cluster, NEW, path)
    queue = cluster.objects.pop(Ref("ClusterQueue", "", "a-cq"))
    cluster.put(*[patched(queue, patch)] if patch else [])
    assert f"ClusterQueue/a-cq has been {words} since" in finding(way_back(cluster, path), "edited-since").message


def test_later_labels_and_edits_of_other_objects_stay(path):
    cluster = Cluster(OLD)
    apply(cluster, NEW, path)
    cluster.put(patched(cluster.queue("a"), {"metadata": {"labels": {"theirs": "x"}}}))
    cluster.put(patched(cluster.queue("c"), {"spec": {"queueingStrategy": "StrictFIFO"}}))
    plan = way_back(cluster, path)
    assert {field.path.rpartition(".")[2] for change in plan.changes for field in change.fields} == {"nominalQuota"}


def test_an_object_that_was_taken_over_goes_back_to_its_owner(path):
    cluster = Cluster(OLD)
    cluster.put(*owned(cluster.queue("a"), owner="others"))
    apply(cluster, NEW, path)
    cluster.write(way_back(cluster, path).writes)
    assert cluster.queue("a")["metadata"]["labels"][OWNER_LABEL] == "others"


def test_a_topology_cannot_be_taken_off_and_the_rest_goes_back(path):
    cluster = Cluster(OLD | {"flavors": [{"name": "h100", "node_labels": {"pool": "h100"}}]})
    flavors = [{"name": "h100", "node_labels": {"pool": "h100"}, "topology_name": "racks"}]
    apply(cluster, NEW | {"flavors": flavors, "topologies": [{"name": "racks", "levels": ["rack"]}]}, path)
    plan = way_back(cluster, path)
    assert "spec.topologyName of ResourceFlavor/h100 cannot" in finding(plan, "cannot-undo").message
    assert {change.ref.kind for change in plan.changes} == {"ClusterQueue"}


def test_half_of_a_move_goes_back_with_all_its_pauses(path):
    cluster = busy()
    before = specs(cluster)
    save(cluster.plan(NEW, pace="gradual"), path)
    saved = path.read_text()
    save(go_on(cluster), path)
    cluster.write(way_back(cluster, path).writes)
    assert (specs(cluster), path.read_text(), cluster.evicted) == (before, saved, [])


def test_a_run_that_finishes_another_keeps_its_file_and_a_new_change_replaces_it(path):
    cluster = Cluster(OLD)
    cluster.write(save(cluster.plan(NEW), path).writes[:1])
    for _run in range(2):
        apply(cluster, NEW, path)
    assert len(way_back(cluster, path).changes) == 2
    apply(cluster, layout(team("a", 2), team("b", 14), team("c", 3)), path)
    assert [change.ref.name for change in way_back(cluster, path).changes] == ["c-cq"]


def test_another_file_is_never_overwritten(path):
    cluster = Cluster(OLD)
    path.write_text("teams: []")
    with pytest.raises(ActionError, match="is not an undo file"):
        save(cluster.plan(NEW), path, check_mode=True)
    path.write_text("")
    save(cluster.plan(NEW, seen={"cluster_id": "one"}), path)
    with pytest.raises(ActionError, match="is the way back for"):
        save(cluster.plan(NEW, seen={"cluster_id": "two"}), path)
    assert "another cluster" in finding(way_back(cluster, path, seen={"cluster_id": "two"}), "invalid-value").message


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ({"format": 2}, "is 2, and this release reads format 1"),
        ({"kind": "Snapshot"}, "is not an undo file"),
        ({"objects": [{"before": None, "after": None}]}, "is not one object"),
        ({"objects": [{"before": {"kind": "ClusterQueue"}}]}, "apiVersion"),
        ({"owner": None}, "owner is missing"),
    ],
)
def test_a_damaged_file_is_an_error_and_changes_nothing(path, damage, words):
    cluster = Cluster(OLD)
    apply(cluster, NEW, path)
    path.write_text(json.dumps(json.loads(path.read_text()) | damage))
    plan = way_back(cluster, path)
    assert (words in plan.findings[0].message, plan.data["verdict"]["status"], plan.changes) == (True, "invalid", [])


def test_going_back_needs_a_file():
    assert said(way_back(Cluster(OLD), None)) == ["invalid-value:undo_file"]


@pytest.mark.parametrize("gpus", [8, 14])
def test_quota_that_a_later_change_has_passed_on_is_not_made_anew(path, gpus):
    cluster = Cluster(OLD)
    apply(cluster, layout(team("a", 2), team("b", gpus), team("c", 2)), path)
    cluster.write(cluster.plan(layout(team("a", 2), team("b", 8), team("c", 8))).writes)
    assert said(way_back(cluster, path), "error") == ["edited-since:ResourceFlavor/h100"]


def test_half_of_a_later_move_is_not_written(path):
    cluster = busy()
    apply(cluster, OLD | {"priority_classes": [{"name": "high", "value": 1}]}, path)
    go_on(cluster)
    assert "later gradual move" in finding(way_back(cluster, path), "edited-since").message


def test_a_run_in_the_middle_of_another_move_saves_the_quota_that_is_there(path):
    cluster = busy()
    cluster.write(cluster.plan(NEW, pace="gradual").writes)
    cluster.write(cluster.plan(NEW, pace="gradual").writes[:1])
    save(cluster.plan(layout(team("a", 6), team("b", 10), team("c", 2)), pace="gradual"), path)
    saved = [nominal_of(entry["before"]) for entry in json.loads(path.read_text())["objects"]]
    assert sorted(sum(one.values()) for one in saved) == sorted(quotas(cluster, "abc")) == [2, 2, 8]


def test_a_new_team_elsewhere_is_no_obstacle_to_going_back_from_half_a_move(path):
    cluster = busy()
    cluster.write(save(cluster.plan(NEW, pace="gradual"), path).writes[:1])
    cluster.write(cluster.plan(layout(team("z", 4, cohort="other")), owner="others").writes[1:])
    assert way_back(cluster, path).obstacles(applying=True) == []


def test_a_move_that_began_before_the_file_is_no_later_change(path):
    cluster, wanted = busy(), layout(team("a", 2), team("b", 12), team("c", 4))
    go_on(cluster)
    save(cluster.plan(wanted, pace="gradual"), path)
    go_on(cluster, wanted)
    assert way_back(cluster, path, pace="gradual").obstacles(applying=True) == []


def test_a_policy_that_is_edited_during_a_move_costs_no_other(path):
    cluster = busy()
    save(cluster.plan(NEW, pace="gradual"), path)
    go_on(cluster)
    cluster.put(patched(cluster.queue("c"), {"spec": {"preemption": {"withinClusterQueue": "LowerPriority"}}}))
    cluster.write(way_back(cluster, path).writes)
    assert cluster.queue("c")["spec"]["preemption"] == {
        "reclaimWithinCohort": "Any",
        "withinClusterQueue": "LowerPriority",
    }


@pytest.mark.parametrize("first", [layout(team("a", 8), team("b", 8)), layout(team("b", 16))], ids=["altered", "made"])
def test_a_queue_that_a_later_move_prunes_does_not_get_its_quota_back(path, first):
    cluster = Cluster(first | {"teams": [*first["teams"], team("c", 0)]})
    apply(cluster, layout(team("a", 8, queueing_strategy="StrictFIFO"), team("b", 8), team("c", 0)), path)
    cluster.submit("a", 8)
    go_on(cluster, layout(team("b", 8), team("c", 8)), prune=True, allow=["deletes-in-use"])
    assert "edited-since:ResourceFlavor/h100" in said(way_back(cluster, path), "error")


def test_quota_that_has_come_from_other_queues_since_is_not_lost(path):
    cluster = Cluster(layout(team("a", 8), team("b", 8), team("c", 6)))
    apply(cluster, layout(team("a", 2), team("b", 14), team("c", 6)), path)
    cluster.write(cluster.plan(layout(team("a", 8), team("b", 14), team("c", 0))).writes)
    cluster.write(cluster.plan(layout(team("z", 1, cohort="other")), owner="others").writes[1:])
    assert "would leave 6 in no quota" in finding(way_back(cluster, path), "edited-since").message


@pytest.mark.parametrize("later", [{"autoscaled": True}, {"maintenance": True}])
def test_a_later_mark_on_a_flavor_is_not_taken_off(path, later):
    taints = [{"key": f"k{number}", "effect": "PreferNoSchedule"} for number in range(7)]

    def with_flavor(**fields):
        return OLD | {"flavors": [{"name": "h100", "node_taints": taints, **fields}]}

    cluster = Cluster(with_flavor())
    apply(cluster, with_flavor(node_labels={"pool": "h100"}), path)
    cluster.write(cluster.plan(with_flavor(node_labels={"pool": "h100"}, **later)).writes)
    assert said(way_back(cluster, path), "error") == ["edited-since:ResourceFlavor/h100"]


def apart(a, b):
    return layout(team("a", a, "left"), team("b", b, "right"))


def test_quota_on_its_way_back_is_no_new_quota_when_another_team_comes(path):
    cluster = Cluster(apart(8, 8))
    cluster.submit("a", 4, 4)
    cluster.submit("b", 8, 4)
    save(cluster.plan(apart(2, 14), pace="gradual"), path)
    go_on(cluster, apart(2, 14))
    cluster.finish("a-0")
    go_on(cluster, apart(2, 14))
    cluster.finish("a-1")
    cluster.submit("a", 4)
    cluster.submit("b", 2)
    while (back := way_back(cluster, path, pace="gradual")).writes:
        cluster.write(back.writes)
    assert (bool(back.progress), quotas(cluster)) == (True, [4, 8])
    cluster.write(cluster.plan(layout(team("z", 4, cohort="other")), owner="others").writes[1:])
    assert way_back(cluster, path, pace="gradual").obstacles(applying=True) == []


def test_going_back_into_the_middle_of_a_move_says_that_the_move_is_not_taken_up(path):
    cluster = Cluster(apart(8, 8))
    cluster.submit("a", 8)
    go_on(cluster, apart(2, 14))
    save(cluster.plan(apart(4, 12), pace="gradual"), path)
    go_on(cluster, apart(4, 12))
    message = finding(way_back(cluster, path, pace="gradual"), "cannot-undo").message
    assert "when quota was still on its way to ClusterQueue/b-cq" in message


@pytest.mark.parametrize("steps", [0, 1])
def test_a_queue_on_its_way_out_is_not_taken_for_one_that_waits_for_quota(path, steps):
    cluster, options = busy(), {"prune": True, "allow": ["deletes-in-use"], "pace": "gradual"}
    go_on(cluster, layout(team("a", 8), team("b", 10)), prune=True, allow=options["allow"])
    assert nominal_of(cluster.queue("c")) == {KEY: 0}
    other = layout(team("a", 4), team("b", 14))
    for _step in range(steps):
        cluster.write(cluster.plan(other, **options).writes)
    save(cluster.plan(other, **options), path)
    go_on(cluster, other, prune=True, allow=options["allow"])
    back = way_back(cluster, path, pace="gradual")
    assert not any("on its way to" in one.message for one in back.findings)
