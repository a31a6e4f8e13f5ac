"""Workbenches and served models. No recording has KServe or OpenShift AI's webhooks: these follow their sources."""

import copy

import pytest

from plugins.module_utils._k8s.kinds import QUEUE_LABEL
from tests.unit.module_utils._jobs.builders import manifest, named, submitted, template
from tests.unit.module_utils._jobs.test_jobs import places

GPU, MI = "nvidia.com/gpu", 2**20
WITH_PROFILE = {"opendatahub.io/hardware-profile-name": "gpu", "opendatahub.io/hardware-profile-namespace": "ai"}
PROFILE = named(
    "HardwareProfile",
    "gpu",
    "ai",
    spec={
        "identifiers": [{"identifier": "cpu", "defaultCount": 4}, {"identifier": GPU, "defaultCount": "2"}],
        "scheduling": {"kueue": {"localQueueName": "of-profile"}},
    },
)


def notebook(**metadata):
    return manifest("kubeflow.org/v1", "Notebook", {"template": template()}, **metadata)


def runtime(name="vllm", namespace="team-a", **spec):
    server = {"name": "kserve-container", "resources": {"requests": {"cpu": "1", "memory": "1Gi"}}}
    formats = [{"name": "vLLM", "autoSelect": True}]
    spec = {"containers": [server], "supportedModelFormats": formats, **spec}
    return named("ServingRuntime" if namespace else "ClusterServingRuntime", name, namespace, spec=spec)


def service(model=(), predictor=(), spec=(), **metadata):
    model = {"modelFormat": {"name": "vLLM"}, "runtime": "vllm", "resources": {"limits": {GPU: 1}}, **dict(model)}
    spec = {"predictor": {"model": model, **dict(predictor)}, **dict(spec)}
    return manifest("serving.kserve.io/v1beta1", "InferenceService", spec, **metadata)


def charges(submission):
    return [dict(workload.pod_sets[0].requests) for workload in submission.workloads]


@pytest.mark.parametrize(
    ("annotations", "charge"),
    [
        ({"inject-auth": "false"}, {"cpu": 1000}),
        ({"inject-oauth": "true"}, {"cpu": 1100, "memory": 64 * MI}),
        ({"inject-auth": "true", "auth-sidecar-cpu-request": "50m"}, {"cpu": 1050, "memory": 64 * MI}),
    ],
)
def test_a_workbench_is_charged_for_its_proxy(annotations, charge):
    annotations = {f"notebooks.opendatahub.io/{key}": value for key, value in annotations.items()}
    assert charges(submitted(notebook(annotations=annotations))) == [charge]


def test_a_proxy_that_was_injected_already_counts_once():
    saved = notebook(annotations={"notebooks.opendatahub.io/inject-auth": "true"})
    proxy = {"name": "kube-rbac-proxy", "resources": {"requests": {"cpu": "100m"}}}
    saved["spec"]["template"]["spec"]["containers"].append(proxy)
    assert charges(submitted(saved))[0]["cpu"] == 1100


def test_a_profile_gives_the_queue_and_the_resources_that_are_not_asked_for():
    submission = submitted(notebook(annotations=WITH_PROFILE), PROFILE)
    assert (submission.workloads[0].local_queue, charges(submission)) == ("of-profile", [{"cpu": 1000, GPU: 2}])
    assert not submission.findings


def test_without_its_profile_a_workbench_is_an_estimate():
    submission = submitted(notebook(annotations=WITH_PROFILE))
    assert charges(submission) == [{"cpu": 1000}]
    assert [bool(finding.doubt) for finding in submission.findings] == [True]


def test_a_profile_that_is_missing_may_hold_the_queue():
    assert submitted(notebook(annotations=WITH_PROFILE, queue=None)).refused[0] == "NotSimulated"
    outside = submitted(notebook(annotations=WITH_PROFILE, queue=None), opted_in=False)
    assert (outside.ignored[0], outside.findings) == ("NamespaceNotOptedIn", ())


def test_each_replica_of_a_model_is_charged_for_its_runtime_and_its_proxy():
    submission = submitted(
        service({"resources": {"requests": {"cpu": 2}, "limits": {GPU: 1}}}, {"minReplicas": 2}), runtime()
    )
    assert [workload.key for workload in submission.workloads] == [f"InferenceService/team-a/train/{n}" for n in "01"]
    assert charges(submission) == [{"cpu": 2100, "memory": (1024 + 64) * MI, GPU: 1}] * 2


@pytest.mark.parametrize(
    ("model", "predictor", "cpu"),
    [
        ({"storageUri": "s3://models/a"}, {}, 1100),
        ({"storageUri": "oci://example.com/a"}, {}, 1110),
        ({}, {"logger": {"mode": "all"}}, 1200),
        ({}, {"minReplicas": 0}, 1100),
        ({}, {"containers": [{"name": "cache", "resources": {"limits": {"cpu": "3"}}}]}, 4100),
    ],
)
def test_what_kserve_adds_to_a_pod_is_charged(model, predictor, cpu):
    assert [charge["cpu"] for charge in charges(submitted(service(model, predictor), runtime()))] == [cpu]


def test_the_predictor_is_placed_by_its_own_fields_over_those_of_its_runtime():
    placed = runtime(nodeSelector={"pool": "a", "zone": "x"}, tolerations=[{"key": GPU, "operator": "Exists"}])
    (pod_set,) = submitted(service(predictor={"nodeSelector": {"pool": "b"}}), placed).workloads[0].pod_sets
    assert (dict(pod_set.node_selector), pod_set.tolerations[0].key) == ({"pool": "b", "zone": "x"}, GPU)


def test_a_transformer_has_pods_and_may_have_a_queue_of_its_own():
    transformer = {"labels": {QUEUE_LABEL: "small"}, **template("3")["spec"]}
    submission = submitted(service(spec={"transformer": transformer}), runtime())
    assert [(one.key[-1], one.local_queue) for one in submission.workloads] == [("0", "main"), ("1", "small")]
    assert charges(submission)[1] == {"cpu": 3000}


def test_a_runtime_is_found_by_name_or_as_the_only_one_for_the_format():
    unnamed = service({"runtime": None})
    assert charges(submitted(service(), runtime(namespace=None)))[0]["cpu"] == 1100
    assert charges(submitted(unnamed, runtime(), runtime("off", disabled=True)))[0]["cpu"] == 1100
    assert submitted(unnamed, runtime(), runtime("other")).refused[0] == "NotSimulated"


def test_without_its_runtime_a_model_is_an_estimate():
    submission = submitted(service())
    assert charges(submission)[0][GPU] == 1
    assert 'ServingRuntime "vllm"' in submission.findings[0].message


@pytest.mark.parametrize(
    "obj",
    [
        service(predictor={"workerSpec": {}}),
        service(spec={"canary": [{"trafficPercent": 10}]}),
        service(annotations={"serving.kserve.io/deploymentMode": "Serverless"}),
    ],
)
def test_what_is_not_modelled_of_a_model_is_said(obj):
    submission = submitted(obj, runtime())
    assert (submission.refused[0], submission.findings[0].code) == ("NotSimulated", "job-not-simulated")


@pytest.mark.parametrize(("gpus", "replicas", "new", "doubts"), [(1, 2, 0, 0), (1, 3, 1, 0), (2, 2, 0, 1)])
def test_a_model_that_is_served_already_does_not_count_twice(gpus, replicas, new, doubts):
    requests = {"cpu": "1100m", "memory": "1088Mi", GPU: "1"}
    spec = {"replicas": 2, "template": {"spec": {"containers": [{"resources": {"requests": requests}}]}}}
    stored = manifest("apps/v1", "Deployment", spec, "train-predictor")
    wanted = service({"resources": {"limits": {GPU: gpus}}}, {"minReplicas": replicas})
    submission = submitted(wanted, runtime(), stored)
    assert (len(submission.workloads), len(submission.findings)) == (new, doubts)


def test_a_stopped_model_has_no_pods():
    submission = submitted(service(annotations={"serving.kserve.io/stop": "true"}), runtime())
    assert (submission.workloads, submission.refused, submission.findings) == ((), None, ())


@pytest.mark.parametrize("make", [notebook, service])
def test_no_wrong_value_in_it_or_in_what_it_names_raises(make):
    placed = {"nodeSelector": {"a": "b"}, "tolerations": [{"key": "a"}]}
    obj, profile, serving = copy.deepcopy((make(annotations=WITH_PROFILE), PROFILE, runtime(**placed)))
    profile["spec"]["scheduling"]["node"] = copy.deepcopy(placed)
    errors = 0
    for holder, key in [place for part in (obj, profile["spec"], serving["spec"]) for place in places(part)]:
        right = holder[key]
        for wrong in (None, "x", -1, 1.5, True, [None], {1: []}):
            holder[key] = wrong
            errors += any(finding.code == "invalid-value" for finding in submitted(obj, profile, serving).findings)
        holder[key] = right
    assert errors > 50
