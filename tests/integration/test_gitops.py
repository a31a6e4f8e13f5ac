"""render.yml and export.yml, through ansible-playbook."""

import subprocess

import yaml

from tests.sandbox.objects import namespace
from tests.sandbox.programs import find_program
from tests.sandbox.runner import Ansible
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

    ansible = Ansible(tmp_path)
    run = ansible.tasks(
        [
            render("check", {"check_mode": True, "diff": True}),
            render("first"),
            render("again"),
            render("fewer", layout={"flavors": [{"name": "f", "node_labels": {"gpu": True}}]}),
            render("bad input", {"ignore_errors": True}, layout={"teams": [{"name": "a", "cohort_name": "c"}]}),
            render("foreign", {"ignore_errors": True}, dest=str(taken)),
        ]
    )
    assert [run.result(name)["changed"] for name in ("check", "first", "again", "fewer")] == [True, True, False, True]
    assert "+kind: ClusterQueue" in run.output
    assert str(overlay / "clusterqueues.yaml") in run.result("fewer")["removed"]
    assert {path.name for path in overlay.iterdir()} == {"cohorts.yaml", "kustomization.yaml", "resourceflavors.yaml"}
    assert "layout.teams[0].cohort_name" in run.result("bad input")["msg"]
    assert "was not written by quota_render" in run.result("foreign")["msg"]
    assert [path.read_text() for path in (overlay / "cohorts.yaml", *taken.iterdir())] == ["by hand"] * 2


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
    assert "Set `force`" in run.result("edited")["msg"]
    assert (queues / "layout.yml").read_text().endswith("# edited\n")
    assert audit.writes == []
