"""render.yml and export.yml, through ansible-playbook."""

import subprocess

import pytest
import yaml

from tests.sandbox.objects import namespace
from tests.sandbox.programs import find_program
from tests.sandbox.runner import Ansible
from tests.unit.plugin_utils._gitops.round_trips import awkward, drift, rendered_objects
from tests.unit.plugin_utils._inputs.loading import group, kueue

LAB = "examples/lab/layout.yml"


def test_render_keeps_its_folder_current_and_spares_other_files(tmp_path):
    overlay, taken = tmp_path / "overlay", tmp_path / "taken"
    for folder, name in ((overlay, "cohorts.yaml"), (taken, "kustomization.yaml")):
        folder.mkdir()
        (folder / name).write_text("by hand")

    def render(name, keywords=None, **options):
        return {
            "name": name,
            "gpuops.kueue.quota_render": {"layout": LAB, "dest": str(overlay), **options},
            **(keywords or {}),
        }

    ansible, case = Ansible(tmp_path), {"layout": {}, "manifests": ["tests/cases/v1beta1-render-drifts.yaml"]}
    run = ansible.tasks(
        [
            render("check", {"check_mode": True, "diff": True}),
            render("first"),
            render("again"),
            render("fewer", layout={"flavors": [{"name": "f", "node_labels": {"gpu": True}}]}),
            render("bad input", {"ignore_errors": True}, layout={"teams": [{"name": "a", "cohort_name": "c"}]}),
            render("old words", dest=str(tmp_path / "old"), api_version="v1beta1", **case),
            render(
                "new words", dest=str(tmp_path / "new"), api_version="v1beta1", scheduler={"version": "0.16"}, **case
            ),
            render("foreign", {"ignore_errors": True}, dest=str(taken)),
        ]
    )
    assert [run.result(name)["changed"] for name in ("check", "first", "again", "fewer")] == [True, True, False, True]
    assert "+kind: ClusterQueue" in run.output
    assert str(overlay / "clusterqueues.yaml") in run.result("fewer")["removed"]
    assert {path.name for path in overlay.iterdir()} == {"cohorts.yaml", "kustomization.yaml", "resourceflavors.yaml"}
    assert "layout.teams[0].cohort_name" in run.result("bad input")["msg"]
    assert "whenCanPreempt: Preempt" in (tmp_path / "old/clusterqueues.yaml").read_text()
    assert " ".join(run.output.split()).count("which Argo CD shows as drift") == 1
    assert "whenCanPreempt: MayStopSearch" in (tmp_path / "new/clusterqueues.yaml").read_text()
    assert "was not written by quota_render" in run.result("foreign")["msg"]
    assert [path.read_text() for path in (overlay / "cohorts.yaml", *taken.iterdir())] == ["by hand"] * 2


@pytest.mark.parametrize("minor", [11, 12, 14, 16, 18])
def test_the_server_gives_an_overlay_back_as_it_is(new_cluster, real_crds, minor):
    """In the version that it stores. The sandbox has no Kueue to convert between versions or to rewrite quantities."""
    cluster, objects = new_cluster(crds=[f"kueue-0.{minor}"]), rendered_objects(awkward((0, minor)), (0, minor))
    assert len(objects) == 25
    assert [found for obj in objects for found in drift(obj, cluster.api.create(obj), obj["kind"])] == []


def test_rendered_and_hand_built_queues_are_adopted_without_a_change_of_spec(new_cluster, ansible, tmp_path):
    cluster = new_cluster(rhbok="1.0")
    overlay, queues = tmp_path / "overlay", tmp_path / "queues"
    ansible.playbook(
        "playbooks/render.yml", {"kueue_layout": LAB, "kueue_dest": overlay, "kueue_api_version": "v1beta1"}
    )
    built = subprocess.run([find_program("kustomize"), "build", overlay], capture_output=True, check=True).stdout
    by_hand = {"cohort": "c", "namespaceSelector": {}, "resourceGroups": [group(["cpu-flavor"], nominalQuota="6000m")]}
    cluster.api.apply(
        *yaml.safe_load_all(built),
        namespace("plain"),
        kueue("ClusterQueue", by_hand, "by-hand", api="v1beta1"),
        kueue("LocalQueue", {"clusterQueue": "by-hand"}, api="v1beta1", namespace="plain"),
    )
    audit = cluster.audit()
    assert ansible.playbook("playbooks/export.yml", {"kueue_dest": queues}).changed == 1
    assert "cluster_queue: by-hand" in (queues / "layout.yml").read_text()

    export = {"gpuops.kueue.quota_export": {"dest": str(queues)}}
    run = ansible.tasks(
        [
            {"gpuops.kueue.quota_plan": {"layout": f"{queues}/layout.yml", "manifests": [f"{queues}/manifests.yml"]}},
            {"name": "again", **export},
            {"ansible.builtin.lineinfile": {"path": f"{queues}/layout.yml", "line": "# edited"}},
            {"name": "edited", "ignore_errors": True, **export},
        ]
    )
    changes = run.result("quota_plan")["plan"]["changes"]
    assert len(changes) == 12
    assert {field["path"] for change in changes for field in change["fields"]} == {"metadata.labels.gpuops.kueue/owner"}
    assert not run.result("again")["changed"]
    assert "-e kueue_force=true" in run.result("edited")["msg"]
    assert (queues / "layout.yml").read_text().endswith("# edited\n")
    assert audit.writes == []
