import pytest
import yaml

from plugins.plugin_utils._gitops.render import doubts, render
from tests.unit.plugin_utils._gitops.round_trips import LAB, NEWEST, assert_renders_faithfully, awkward, every_kind
from tests.unit.plugin_utils._inputs.loading import (
    ROOT,
    desired,
    only,
    team,
)

CASE = "v1beta1-render-drifts"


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
    ("version", "is_assumed", "words"),
    [
        ((0, 14), False, ["Borrow", "Preempt"]),
        ((0, 16), False, ["MayStopSearch"] * 2),
        ((0, 18), False, ["MayStopSearch"] * 2),
        ((0, 18), True, ["Borrow", "Preempt"]),
    ],
)
def test_v1beta1_has_the_words_that_this_kueue_gives_back(version, is_assumed, words):
    state = desired(manifests=[str(ROOT / "tests/cases" / f"{CASE}.yaml")], version=version)
    spec = yaml.safe_load(render(state, version, "v1beta1", is_assumed).files["clusterqueues.yaml"])["spec"]
    assert list(spec["flavorFungibility"].values()) == words
    assert spec["resourceGroups"][0]["flavors"][0]["resources"][0]["nominalQuota"] == "1k"
    assert ["ClusterQueue q " in one for one in doubts(state, "v1beta1", is_assumed)] == [True] * is_assumed
    assert doubts(state, None, is_assumed) == []


def test_kustomize_keeps_awkward_text(tmp_path):
    state = awkward(NEWEST)
    (queue,) = [obj for obj in assert_renders_faithfully(state, tmp_path) if obj["metadata"]["name"] == "gpus-cq"]
    assert queue["metadata"]["labels"] == {"cost": "4711", "answer": "y", "empty": "", "octal": "0o7"}
    assert (
        queue["metadata"]["annotations"].items() >= {"note": "two\nlines ", "empty": "", "when": "2027-01-04"}.items()
    )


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
