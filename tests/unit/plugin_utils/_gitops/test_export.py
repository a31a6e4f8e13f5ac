import pytest

from plugins.module_utils._k8s.kinds import OWNER_LABEL, PLACEHOLDER_QUEUE, WRITTEN_KINDS, Ref, labels_of
from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._kueue.api_versions import INTERNAL_VERSION
from plugins.module_utils._kueue.installation import Installation
from plugins.plugin_utils._action.saving import carry_out, changes_in
from plugins.plugin_utils._gitops.export import export
from tests.sandbox.objects import manifest, namespace
from tests.unit.plugin_utils._gitops.round_trips import LAB, assert_renders_faithfully, assert_same, every_kind
from tests.unit.plugin_utils._inputs.loading import (
    desired,
    each_site,
    group,
    kueue,
    only,
    site_objects,
    snapshot_of,
)
from tests.unit.plugin_utils._plan import pools


def exported(objects, folder):
    """Checks on the way that the files mean exactly these objects, and opt in no further namespace."""
    snapshot = snapshot_of(*objects)
    result = export(snapshot, Installation(), "default")
    assert (result.obstacles, result.warnings) == ([], [])
    carry_out(changes_in(folder, result.files()))
    read = desired(str(folder / "layout.yml"), [str(folder / "manifests.yml")])
    for ref in [ref for ref in read.objects if ref.kind == "Namespace"]:
        assert labels_of(read.objects.pop(ref)).items() <= labels_of(snapshot.get(ref)).items()
    kinds = WRITTEN_KINDS.keys() - {"Namespace"}
    assert_same(
        read, {ref: obj for kind in kinds for ref, obj in snapshot.of(kind).items() if str(ref) not in result.left_out}
    )
    return result


def test_a_layout_comes_back_as_it_was_written(tmp_path):
    result = exported(desired(LAB).objects.values(), tmp_path)
    assert result.manifests == []
    assert result.layout == {section: sorted(entries, key=lambda one: one["name"]) for section, entries in LAB.items()}


def test_every_kind_is_exported(tmp_path):
    result = exported(every_kind().objects.values(), tmp_path)
    assert [entry["name"] for entry in result.layout["teams"]] == ["a"]
    assert next(obj for obj in result.manifests if obj["kind"] == "ClusterQueue")["metadata"]["labels"] == {"team": "b"}


@pytest.mark.parametrize(
    "fields",
    [
        {"topology_name": "racks", "autoscaled": True},
        {"maintenance": True},
        {"maintenance": True, "tolerations": [{"operator": "Exists"}]},
        {"maintenance": True, "tolerations": [{"operator": "Exists"}], "topology_name": "racks"},
    ],
)
def test_topologies_checks_and_maintenance_come_back_as_they_were_written(fields, tmp_path):
    layout = pools.layout(**fields) | {"admission_checks": [{"name": "budget", "controller_name": "example.com/b"}]}
    state = desired(layout)
    assert_renders_faithfully(state, tmp_path / "overlay")
    result = exported(state.objects.values(), tmp_path)
    assert (result.layout, result.manifests) == (layout, [])


def test_maintenance_that_was_tampered_with_is_exported_as_it_is(tmp_path):
    objects = desired(pools.layout(maintenance=True)).objects
    objects[Ref("ResourceFlavor", "", "big")]["spec"]["nodeTaints"].pop()
    assert "maintenance" not in exported(objects.values(), tmp_path).layout["flavors"][0]


def test_export_opts_no_namespace_in_and_opens_no_queue(tmp_path):
    objects = [
        namespace("in", managed=True),
        namespace("out"),
        kueue("ClusterQueue", {"namespaceSelector": {}}, "open"),
        kueue("ClusterQueue", {}, "open-cq"),
        *(kueue("LocalQueue", {"clusterQueue": "open"}, "q", namespace=name) for name in ("in", "out")),
        kueue("LocalQueue", {"clusterQueue": "open-cq"}, "closed", namespace="in"),
    ]
    assert exported(objects, tmp_path).layout["teams"] == [
        {"name": "open", "namespaces": ["in"], "cluster_queue": "open", "local_queue": "q", "namespace_selector": {}},
        {"name": "open-2", "namespaces": [], "cluster_queue": "open-cq"},
    ]


def test_what_others_own_is_left_out(tmp_path):
    objects = [
        kueue("Cohort", {}, "mine", labels={OWNER_LABEL: "default"}),
        kueue("Cohort", {}, "theirs", labels={OWNER_LABEL: "other"}),
        kueue("Cohort", {}, "going", deletionTimestamp="2026-01-01T00:00:00Z"),
        kueue("Cohort", {}, "owned", ownerReferences=[{"kind": "Tenant", "name": "t"}]),
    ]
    assert exported(objects, tmp_path).layout == {"cohorts": [{"name": "mine"}]}


def test_object_that_breaks_a_webhook_rule_is_exported_with_a_warning():
    result = export(
        snapshot_of(kueue("ClusterQueue", {"resourceGroups": [group(lendingLimit=1)]})), Installation(), "x"
    )
    assert (result.layout, len(result.manifests)) == ({}, 1)
    assert "no cohort" in only(result.warnings)


@pytest.mark.parametrize(("unreadable", "words"), [({}, "no queues"), ({"Cohort": "forbidden"}, "incomplete")])
def test_empty_or_partial_export_is_refused(unreadable, words):
    assert words in only(export(Snapshot(unreadable=unreadable), Installation(), "default").obstacles).message


@each_site
def test_real_sites_round_trip(site, tmp_path):
    state = desired(manifests=site_objects(site))
    assert_renders_faithfully(state, tmp_path / "overlay")
    names = {ref.namespace for ref in state.objects} - {""}
    opted_in = [namespace(name, managed=True) for name in names]
    others = [obj for obj in state.objects.values() if obj["kind"] != "Namespace"]
    assert exported([*opted_in, *others], tmp_path).layout


def test_an_export_never_hands_the_placeholder_to_a_layout():
    fields = {"apiVersion": INTERNAL_VERSION}
    objects = [
        manifest("ResourceFlavor", "cpus", spec={}, **fields),
        manifest("ClusterQueue", PLACEHOLDER_QUEUE, spec={"stopPolicy": "Hold"}, **fields),
        manifest("LocalQueue", PLACEHOLDER_QUEUE, "team-a", spec={"clusterQueue": PLACEHOLDER_QUEUE}, **fields),
    ]
    result = export(Snapshot().changed(objects), Installation(), "default")
    assert (result.layout, result.manifests) == ({"flavors": [{"name": "cpus"}]}, [])
    assert len(result.left_out) == 2
