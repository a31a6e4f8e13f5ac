"""What the recordings of pod sets cannot show: keys, settings, messages, and bad manifests."""

import copy
import gzip
import json
from pathlib import Path

import pytest

from plugins.module_utils._jobs.jobs import is_job, submit_all
from plugins.module_utils._k8s.kinds import PRIORITY_CLASS_LABEL, QUEUE_LABEL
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
    assert not is_job(job() | {"apiVersion": "batch.volcano.sh/v1alpha1"})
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


@pytest.mark.parametrize(
    ("spec", "fate"),
    [({}, "runs at once, outside any quota"), ({"suspend": True}, "was created suspended and is never resumed")],
)
def test_a_namespace_that_has_not_opted_in(spec, fate):
    reason, message = submitted(job(spec), opted_in=False).ignored

    assert reason == "NamespaceNotOptedIn"
    assert "Kueue ignores namespace team-a" in message
    assert f"Job train {fate}" in message
    assert "Label the namespace kueue.openshift.io/managed=true" in message


def test_a_leader_worker_set_is_charged_but_not_held_back_where_the_namespace_has_not_opted_in():
    submission = submitted(example("leaderworkerset"), opted_in=False)

    assert len(submission.workloads) == 2
    assert "its pods run at once" in submission.findings[0].message


def test_a_missing_priority_class_comes_with_the_nearest_name():
    classes = [named("WorkloadPriorityClass", name, value=1) for name in ("routine", "overnite")]

    reason, message = submitted(job(labels={PRIORITY_CLASS_LABEL: "overnight"}), *classes).refused

    assert reason == "PriorityClassNotFound"
    assert 'unknown priority class "overnight"' in message
    assert "creates no Workload" in message
    assert 'nearest name, "overnite"' in message


def test_a_framework_that_is_off():
    reason, message = submitted(job(), frameworks=frozenset({"RayCluster", "Pod"})).ignored

    assert reason == "FrameworkDisabled"
    assert "Add BatchJob" in message


def test_the_default_queue_takes_the_pods_of_a_job_whose_framework_is_off():
    default = named("LocalQueue", "default", "team-a")

    submission = submitted(job({"parallelism": 2}), default, frameworks=frozenset({"Pod"}))

    assert [(one.key, one.local_queue, one.pod_sets[0].count) for one in submission.workloads] == [
        ("Job/team-a/train/0", "default", 1),
        ("Job/team-a/train/1", "default", 1),
    ]
    assert submitted(job({"suspend": True}), default, frameworks=frozenset({"Pod"})).ignored


def test_a_queue_label_on_the_pod_template_alone_queues_the_pods():
    labelled = template() | {"metadata": {"labels": {QUEUE_LABEL: "main"}}}

    submission = submitted(manifest("apps/v1", "Deployment", {"template": labelled}, queue=""))

    assert [one.local_queue for one in submission.workloads] == ["main"]


def test_the_label_policy_decides_the_fate_of_a_job_that_names_no_queue():
    assert submitted(job(queue="")).ignored[0] == "NoQueueName"
    assert "stays suspended" in submitted(job(queue=""), manage_jobs_without_queue_name=True).refused[1]


def test_a_job_that_another_one_made_is_not_charged_twice():
    owner = {"kind": "JobSet", "name": "all", "controller": True}

    assert submitted(job(ownerReferences=[owner])).ignored[0] == "ManagedByOwner"
    assert submitted(job(ownerReferences=[owner | {"kind": "CronJob"}])).workloads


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
        (
            job(
                {
                    "template": template()
                    | {"metadata": {"annotations": {"kueue.x-k8s.io/podset-required-topology": "r"}}}
                }
            ),
            "TopologyAwareScheduling",
        ),
    ],
)
def test_features_that_the_model_lacks_are_named(obj, feature):
    assert submitted(obj).workloads[0].unmodelled == (feature,)
    assert submitted(job()).workloads[0].unmodelled == ()


def test_excluded_resources_are_not_charged():
    assert submitted(job(), excluded_resource_prefixes=("cp",)).workloads[0].pod_sets[0].requests == ()


def test_an_appwrapper_that_declares_too_few_pods():
    wrapper = example("wrapped-leaderworkerset")
    assert submitted(wrapper).findings == ()
    wrapper["spec"]["components"][0]["podSets"][1]["replicas"] = 3

    submission = submitted(wrapper)

    (finding,) = submission.findings
    assert (finding.code, finding.severity, finding.subject) == ("declared-count-too-low", "warning", submission.key)
    assert "3 nvidia.com/gpu for pods that request 4" in finding.message
    assert "8Gi memory for pods that request 10Gi" in finding.message
    assert "replicas: 4" in finding.remedy
    assert [pod_set.count for pod_set in submission.workloads[0].pod_sets] == [2, 3]


def test_cpu_is_compared_in_one_unit():
    wrapper = example("wrapped-leaderworkerset")
    wrapper["spec"]["components"][0]["podSets"][0]["replicas"] = 1

    assert "4500m cpu for pods that request 5000m" in submitted(wrapper).findings[0].message


def test_an_appwrapper_that_leaves_a_template_out():
    wrapper = example("wrapped-leaderworkerset")
    del wrapper["spec"]["components"][0]["podSets"][1]

    assert "0 nvidia.com/gpu for pods that request 4" in submitted(wrapper).findings[0].message


def test_an_appwrapper_must_agree_with_the_counts_that_it_infers():
    component = {"template": job({"parallelism": 3}), "podSets": [{"path": "template.spec.template", "replicas": 2}]}
    wrapper = manifest("workload.codeflare.dev/v1beta2", "AppWrapper", {"components": [component]})

    assert "3 for template.spec.template" in submitted(wrapper).refused[1]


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
