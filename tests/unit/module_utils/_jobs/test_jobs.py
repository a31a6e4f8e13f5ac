"""What the recordings of pod sets cannot show: keys, settings, messages, and bad manifests."""

import copy
import gzip
import json
from pathlib import Path

import pytest

from plugins.module_utils._jobs.jobs import is_job, submit_all
from plugins.module_utils._k8s.kinds import PRIORITY_CLASS_LABEL
from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._kueue.installation import Installation
from tests.unit.module_utils._jobs.builders import example, job, manifest, named, submitted, template


def workload(**spec):
    pod_sets = [{"count": 2, "template": template()}]
    return manifest("kueue.x-k8s.io/v1beta2", "Workload", {"queueName": "main", "podSets": pod_sets, **spec}, queue="")


def keys(submission):
    return [one.key for one in submission.workloads]


def test_a_job_is_known_by_kind_and_group():
    assert is_job(job())
    assert is_job(workload())
    assert not is_job({"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job"})
    assert not is_job({"apiVersion": "v1", "kind": "Service"})


def test_replicas_that_are_admitted_alone_get_an_index():
    deployment = manifest("apps/v1", "Deployment", {"replicas": 2, "template": template()})

    assert keys(submitted(job())) == ["Job/team-a/train"]
    assert keys(submitted(deployment)) == ["Deployment/team-a/train/0", "Deployment/team-a/train/1"]
    assert keys(submitted(example("leaderworkerset"))) == [f"LeaderWorkerSet/team-a/sharded-model/{n}" for n in (0, 1)]


def test_the_pods_of_a_group_make_one_workload_and_other_jobs_keep_their_place():
    group = {
        "labels": {"kueue.x-k8s.io/pod-group-name": "pair"},
        "annotations": {"kueue.x-k8s.io/pod-group-total-count": "2"},
    }
    first, second = (manifest("v1", "Pod", template()["spec"], name=name, **group) for name in "ab")

    assert list(map(keys, submit_all([first, job(), second], Snapshot(), Installation(managed_namespaces={})))) == [
        ["Pod/team-a/pair"],
        ["Job/team-a/train"],
    ]
    assert "has 1 of its 2 Pods" in submitted(first).refused[1]


def test_a_missing_priority_class_comes_with_the_nearest_name():
    classes = [named("WorkloadPriorityClass", name, value=1) for name in ("routine", "overnite")]

    reason, message = submitted(job(labels={PRIORITY_CLASS_LABEL: "overnight"}), *classes).refused

    assert reason == "PriorityClassNotFound"
    assert 'unknown priority class "overnight"' in message
    assert "creates no Workload" in message
    assert 'nearest name, "overnite"' in message


def test_a_bare_workload_has_its_own_priority_or_that_of_its_class():
    urgent = named("WorkloadPriorityClass", "urgent", value=900)
    reference = {"kind": "WorkloadPriorityClass", "name": "urgent"}
    specs = [{}, {"priority": -3, "priorityClassRef": reference}, {"priorityClassRef": reference}]

    priorities = [submitted(workload(**spec), urgent, opted_in=False).workloads[0].priority for spec in specs]

    assert priorities == [0, -3, 900]
    assert submitted(workload(priorityClassName="urgent"), urgent).workloads[0].priority == 900
    assert submitted(workload(priorityClassName="absent")).refused[0] == "PriorityClassNotFound"


@pytest.mark.parametrize(
    ("obj", "feature"),
    [
        (job(annotations={"kueue.x-k8s.io/elastic-job": "true"}), "ElasticJobs"),
        (job({"template": template(resourceClaims=[{"name": "gpu"}])}), "DynamicResourceAllocation"),
    ],
)
def test_features_that_the_model_lacks_are_named(obj, feature):
    assert submitted(obj).workloads[0].unmodelled == (feature,)
    assert submitted(job()).workloads[0].unmodelled == ()


def test_excluded_resources_are_not_charged():
    assert submitted(job(), excluded_resource_prefixes=("cp",)).workloads[0].pod_sets[0].requests == ()


@pytest.mark.parametrize(
    ("obj", "words"),
    [
        (job(name=None), "metadata.name is missing"),
        (job(namespace=None), "metadata.namespace is missing"),
        (job({"parallelism": "many"}), 'spec.parallelism is "many"'),
        (job({"parallelism": -1}), "spec.parallelism is -1"),
        (job({"parallelism": True}), 'spec.parallelism is "true"'),
        (job({"template": template("24GB")}), 'spec.template.spec.containers[0].resources.requests.cpu is "24GB"'),
        (job({"template": template("-1")}), "requests.cpu is negative (-1)"),
        (job({"template": {"spec": {"containers": {"name": "main"}}}}), "containers must be a list, but is a mapping"),
        (job({"template": {"spec": {"containers": [{"resources": {"request": {}}}]}}}), "resources.request is not"),
        (
            manifest("apps/v1", "Deployment", {"replicas": 10**9, "template": template()}),
            'spec.replicas must be at most 50000, which is all that a plan simulates, but is "1000000000"',
        ),
        (workload(priority="high"), 'spec.priority is "high"'),
    ],
)
def test_a_malformed_job_gives_an_error_that_names_the_field(obj, words):
    submission = submitted(obj)

    (finding,) = submission.findings
    assert (finding.code, finding.severity, submission.workloads) == ("invalid-value", "error", ())
    assert words in finding.message


def places(value):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in list(children):
        yield value, key
        yield from places(child)


def one_job_of_each_kind():
    by_kind = {"Workload": workload(priorityClassRef={"name": "a"}, priority=1)}
    for path in sorted((Path(__file__).parents[3] / "conformance").glob("podsets*.jsonl.gz")):
        for line in gzip.decompress(path.read_bytes()).splitlines():
            if isinstance(obj := json.loads(line)["job"], dict):
                obj["metadata"]["namespace"] = "team-a"
                by_kind[obj["kind"]] = max(by_kind.get(obj["kind"], obj), obj, key=lambda one: len(str(one)))
    return by_kind


@pytest.mark.parametrize("original", [pytest.param(obj, id=kind) for kind, obj in one_job_of_each_kind().items()])
def test_no_wrong_value_anywhere_raises(original):
    obj = copy.deepcopy(original)
    errors = 0
    for holder, key in places(obj):
        right = holder[key]
        for wrong in (None, "x", -1, 1.5, True, [None], {1: []}):
            holder[key] = wrong
            errors += any(finding.code == "invalid-value" for finding in submitted(obj).findings)
        holder[key] = right
    assert errors > 20
