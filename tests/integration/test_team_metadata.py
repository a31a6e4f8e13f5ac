"""A layout's defaults, per_gpu and labels on a real API server."""

import json

from tests.sandbox.objects import namespace

FLAVORS = [{"name": "h100", "per_gpu": {"cpu": 12, "memory": "96Gi"}}]
DEFAULTS = {
    "cohort": "gpus",
    "labels": {"org": "ml"},
    "quota": [{"flavor": "h100", "resources": {"nvidia.com/gpu": 2}}],
}
FIRST = [
    {"name": "a", "labels": {"cost": 4711}, "annotations": {"lead": "a@example.com"}},
    {"name": "b", "cohort": None},
]
SECOND = [{"name": "a", "labels": {"cost": 42, "org": None}}]


def test_labels_come_go_and_come_back_beside_those_of_others(new_cluster, ansible, tmp_path):
    cluster, undo = new_cluster(rhbok="1.4"), str(tmp_path / "undo.json")
    cluster.api.apply(*(namespace(name) for name in "ab"))
    for name in "ab":
        cluster.api.patch("Namespace", name, {"metadata": {"labels": {"theirs": "1"}, "annotations": {"note": "1"}}})

    def plan(name, teams, **options):
        layout = {"defaults": DEFAULTS, "flavors": FLAVORS, "teams": teams}
        return {"name": name, "gpuops.kueue.quota_plan": {"layout": layout, "apply": True, **options}}

    def marks(kind, name, inside=None):
        metadata = cluster.api.get(kind, name, inside)["metadata"]
        return {key: one for part in ("labels", "annotations") for key, one in metadata[part].items() if "/" not in key}

    run = ansible.tasks(
        [
            plan("first", FIRST),
            plan("same", FIRST),
            plan("second", SECOND, prune=True, undo_file=undo),
            plan("again", SECOND, prune=True),
        ]
    )
    theirs = {"theirs": "1", "note": "1"}
    assert [run.result(name)["changed"] for name in ("first", "same", "second", "again")] == [True, False, True, False]
    assert [marks("Namespace", name) for name in "ab"] == [theirs | {"cost": "42"}, theirs]
    assert marks("ClusterQueue", "a-cq") == marks("LocalQueue", "local-queue", "a") == {"cost": "42"}
    assert '"nominalQuota": "192Gi"' in json.dumps(cluster.api.get("ClusterQueue", "a-cq")["spec"])

    ansible.playbook("playbooks/rollback.yml", {"kueue_undo_file": undo})
    of_a = {"org": "ml", "cost": "4711", "lead": "a@example.com"}
    assert [marks("Namespace", name) for name in "ab"] == [theirs | of_a, theirs | {"org": "ml"}]
    assert (marks("ClusterQueue", "a-cq"), marks("ClusterQueue", "b-cq")) == (of_a, {"org": "ml"})
    assert "cohortName" not in cluster.api.get("ClusterQueue", "b-cq")["spec"]
