import pytest
import yaml

from plugins.plugin_utils._gitops.render import render
from tests.unit.plugin_utils._gitops.round_trips import LAB, NEWEST, assert_renders_faithfully, every_kind
from tests.unit.plugin_utils._inputs.loading import (
    desired,
    only,
    team,
)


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
