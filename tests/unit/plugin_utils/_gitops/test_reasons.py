"""What an export says of the objects that it could not put into the layout."""

import pytest

from plugins.module_utils._k8s.kinds import Ref, annotations_of, ref_of
from plugins.module_utils._kueue.installation import Installation
from plugins.plugin_utils._gitops.export import export
from plugins.plugin_utils._gitops.reasons import Reason, in_words
from tests.sandbox.objects import namespace
from tests.unit.plugin_utils._gitops.round_trips import LAB, every_kind
from tests.unit.plugin_utils._inputs.loading import desired, each_site, group, kueue, only, site_objects, snapshot_of
from tests.unit.plugin_utils._plan.teams import Cluster, layout, team

OPEN = {"namespaceSelector": {}}


def exported(*objects):
    return export(snapshot_of(*objects), Installation(), "default")


def local_queue(space, name="main", spec=None, **metadata):
    return kueue("LocalQueue", {"clusterQueue": "q"} | (spec or {}), name, namespace=space, **metadata)


def test_an_annotated_queue_and_its_local_queue_each_have_their_reason():
    queue = kueue("ClusterQueue", OPEN, "q", annotations={"ticket": "OPS-123"})
    first, second = exported(namespace("a", managed=True), queue, local_queue("a")).why_manifests
    assert first.startswith("ClusterQueue/q (ticket): It has labels or annotations that no layout set")
    assert "To make it a team" in first
    assert second.startswith("LocalQueue/a/main: Its ClusterQueue is no team")


def test_a_team_written_by_hand_keeps_the_annotation_of_its_former_manifest():
    ref, cluster = Ref("ClusterQueue", "", "a-cq"), Cluster(layout(team("a", 8)))
    queue = desired(layout(team("a", 8))).objects[ref]
    queue["metadata"]["annotations"] = {"ticket": "OPS-123"}
    cluster.write(cluster.plan(manifests=[queue]).writes)
    cluster.write(cluster.plan(layout(team("a", 6))).writes)
    assert annotations_of(cluster.objects[ref])["ticket"] == "OPS-123"


@pytest.mark.parametrize(
    ("odd", "words"),
    [
        (local_queue("b", "playground"), "LocalQueue/b/playground: A team has one name for all its LocalQueues"),
        (local_queue("out"), "LocalQueue/out/main: Its namespace lacks the label kueue.openshift.io/managed"),
        (local_queue("b", spec={"stopPolicy": "Hold"}), "LocalQueue/b/main (stopPolicy): "),
        (local_queue("b", labels={"tier": "1"}), "LocalQueue/b/main (tier): It has labels"),
        (kueue("Cohort", {}, "c", labels={"tier": "1"}), "Cohort/c (tier): It has labels"),
        (kueue("ClusterQueue", {"resourceGroups": [group(lendingLimit=1)]}, "x"), "ClusterQueue/x: A layout would"),
    ],
)
def test_each_cause_is_told_apart(odd, words):
    spaces = namespace("a", managed=True), namespace("b", managed=True), namespace("out")
    result = exported(*spaces, kueue("ClusterQueue", OPEN, "q"), local_queue("a"), odd)
    assert ref_of(only(result.manifests)) == ref_of(odd)
    assert only(result.why_manifests).startswith(words)


def test_a_queue_without_a_selector_has_no_local_queue_in_its_team():
    result = exported(namespace("a", managed=True), kueue("ClusterQueue", {}, "q"), local_queue("a"))
    assert "has no namespaceSelector" in only(result.why_manifests)


def test_a_namespace_that_lost_its_teams_label_is_the_reason():
    objects = desired(layout(team("a", 8, labels={"cost": "1"}))).objects
    del objects[Ref("Namespace", "", "a")]["metadata"]["labels"]["cost"]
    assert "ClusterQueue/a-cq: Its team's labels" in exported(*objects.values()).why_manifests[0]


def test_only_kinds_that_a_layout_can_hold_need_a_reason():
    assert exported(*desired(LAB).objects.values()).why_manifests == []
    assert "MultiKueue" not in " ".join(exported(*every_kind().objects.values()).why_manifests)


def test_like_reasons_are_one_line_and_long_lists_are_cut():
    cohorts = (kueue("Cohort", {}, f"c{number}", labels={f"k{number}": "1"}) for number in range(9))
    assert "Cohort/c4 (k4) and 4 more: " in only(exported(*cohorts).why_manifests)
    lines = in_words({Ref("Cohort", "", f"c{number}"): Reason(f"Reason {number}.") for number in range(23)})
    assert (len(lines), lines[-1]) == (21, "And 3 more objects, for other reasons.")


@each_site
def test_a_real_site_gets_reasons_if_any_queue_is_a_manifest(site):
    result = exported(*desired(manifests=site_objects(site)).objects.values())
    queues = [ref_of(obj) for obj in result.manifests if obj["kind"] == "ClusterQueue"]
    assert all(str(ref) in " ".join(result.why_manifests) for ref in queues[:5])
