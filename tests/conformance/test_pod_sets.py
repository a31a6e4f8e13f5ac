"""The Workloads that the real Kueue derived from job manifests, against ours."""

import gzip
import json
from pathlib import Path

import pytest

from plugins.module_utils._objects.installation import Installation
from plugins.module_utils._objects.jobs import submit
from plugins.module_utils._objects.quantity import amount_of
from plugins.module_utils._objects.selectors import Toleration
from plugins.module_utils._objects.snapshot import Snapshot

RECORDINGS = [
    json.loads(line)
    for path in sorted(Path(__file__).parent.glob("podsets*.jsonl.gz"))
    for line in gzip.decompress(path.read_bytes()).splitlines()
]


def in_namespace(obj):
    return obj | {"metadata": obj["metadata"] | {"namespace": "team"}}


def recorded(pod_set):
    return {
        "name": pod_set["name"],
        "count": pod_set["count"],
        "min_count": pod_set.get("minCount"),
        "total": {resource: amount_of(resource, total) for resource, total in pod_set["total"].items()},
        "node_selector": pod_set.get("nodeSelector", {}),
        "tolerations": [Toleration.of(toleration) for toleration in pod_set.get("tolerations", [])],
    }


def derived(pod_set):
    return {
        "name": pod_set.name,
        "count": pod_set.count,
        "min_count": pod_set.min_count,
        "total": {resource: amount * pod_set.count for resource, amount in pod_set.requests},
        "node_selector": dict(pod_set.node_selector),
        "tolerations": list(pod_set.tolerations),
    }


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda recording: f"{recording['kueue']}-{recording['id']}")
def test_derives_the_workloads_that_kueue_did(recording):
    major, minor = recording["kueue"].split(".")[:2]
    installation = Installation(version=(int(major), int(minor)), managed_namespaces={})
    context = [
        in_namespace(obj) if obj["kind"] in ("LimitRange", "LocalQueue") else obj for obj in recording["context"]
    ]

    submission = submit(in_namespace(recording["job"]), Snapshot().changed(context), installation)

    assert [(workload.priority, list(map(derived, workload.pod_sets))) for workload in submission.workloads] == [
        (workload["priority"], list(map(recorded, workload["podSets"]))) for workload in recording.get("workloads", [])
    ]
    assert bool(submission.refused or submission.ignored) == (not recording.get("workloads"))
    if "refused" in recording:
        assert submission.refused
