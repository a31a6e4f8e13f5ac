import subprocess

import pytest
import yaml

from plugins.module_utils._k8s.content import same_content
from plugins.module_utils._k8s.kinds import OWNER_LABEL, WRITTEN_KINDS, labels_of
from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._kueue.installation import Installation
from plugins.plugin_utils._gitops.export import export
from plugins.plugin_utils._gitops.folder import carry_out, changes_in
from plugins.plugin_utils._gitops.render import render
from tests.sandbox.objects import namespace, node
from tests.sandbox.programs import find_program
from tests.unit.plugin_utils._inputs.loading import (
    ROOT,
    SOUND,
    desired,
    each_site,
    group,
    kueue,
    only,
    site_objects,
    snapshot_of,
    team,
)

LAB = yaml.safe_load((ROOT / "examples/lab/layout.yml").read_text())
NEWEST = (0, 18)


def every_kind():
    state = desired(SOUND["layout"], SOUND["manifests"], snapshot=snapshot_of(node("n", labels={"pool": "gpu"})))
    assert {ref.kind for ref in state.objects} == set(WRITTEN_KINDS)
    return state


def assert_same(read, objects):
    assert read.findings == []
    assert read.objects.keys() == objects.keys()
    assert [ref for ref, obj in objects.items() if not same_content(obj, read.objects[ref])] == []


def assert_renders_faithfully(state, folder, api=None):
    carry_out(changes_in(folder, render(state, NEWEST, api).files))
    built = subprocess.run([find_program("kustomize"), "build", folder], capture_output=True, check=True).stdout
    (folder / "built").write_bytes(built)
    assert_same(desired(manifests=[str(folder / "built")]), state.objects)
    return list(yaml.safe_load_all(built))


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


@pytest.mark.parametrize("api", ["v1beta1", "v1beta2"])
def test_kustomize_builds_the_desired_state(api, tmp_path):
    built = assert_renders_faithfully(every_kind(), tmp_path, api)
    assert {obj["apiVersion"] for obj in built if "kueue" in obj["apiVersion"]} == {f"kueue.x-k8s.io/{api}"}
    notes = {obj["kind"]: obj["metadata"]["annotations"] for obj in built}
    order = ("Topology", "ResourceFlavor", "Cohort", "ClusterQueue", "LocalQueue")
    assert [notes[kind]["argocd.argoproj.io/sync-wave"] for kind in order] == list("12345")
    assert "Prune=false" in notes["Namespace"]["argocd.argoproj.io/sync-options"]
    assert (notes["ClusterQueue"]["note"], "2Gi" in str(built), "2048Mi" in str(built)) == ("1e3", True, False)


def test_bytes_do_not_depend_on_the_order_of_the_input():
    backwards = {
        section: [dict(reversed(entry.items())) for entry in entries[::-1]] for section, entries in LAB.items()
    }
    assert render(desired(backwards), NEWEST).files == render(desired(LAB), NEWEST).files != {}


def test_api_version_follows_kueue():
    files = render(desired({"cohorts": [{"name": "c", "parent": "p"}], "teams": [team(cohort="c")]}), (0, 12)).files
    assert yaml.safe_load(files["clusterqueues.yaml"])["spec"]["cohort"] == "c"
    cohort = yaml.safe_load(files["cohorts.yaml"])
    assert (cohort["apiVersion"], cohort["spec"]) == ("kueue.x-k8s.io/v1alpha1", {"parent": "p"})


@pytest.mark.parametrize(
    ("layout", "version", "api", "words"),
    [
        ({}, NEWEST, None, "no objects"),
        (LAB, (0, 14), "v1beta2", "does not serve v1beta2"),
        (
            {"teams": [team(concurrent_admission_policy={"migration": {"mode": "TryPreferredFlavors"}})]},
            NEWEST,
            "v1beta1",
            "not a field of v1beta1",
        ),
    ],
)
def test_nothing_is_rendered(layout, version, api, words):
    files, findings = render(desired(layout), version, api)
    assert files == {}
    assert words in only(findings).message


def test_a_layout_comes_back_as_it_was_written(tmp_path):
    result = exported(desired(LAB).objects.values(), tmp_path)
    assert result.manifests == []
    assert result.layout == {section: sorted(entries, key=lambda one: one["name"]) for section, entries in LAB.items()}


def test_every_kind_is_exported(tmp_path):
    result = exported(every_kind().objects.values(), tmp_path)
    assert [entry["name"] for entry in result.layout["teams"]] == ["a"]
    assert next(obj for obj in result.manifests if obj["kind"] == "ClusterQueue")["metadata"]["labels"] == {"team": "b"}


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


def test_what_others_keep_is_left_out(tmp_path):
    objects = [
        kueue("Cohort", {}, "mine", labels={OWNER_LABEL: "default"}),
        kueue("Cohort", {}, "theirs", labels={OWNER_LABEL: "other"}),
        kueue("Cohort", {}, "going", deletionTimestamp="2026-01-01T00:00:00Z"),
        kueue("Cohort", {}, "kept", ownerReferences=[{"kind": "Tenant", "name": "t"}]),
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
