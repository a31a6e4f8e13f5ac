from tests.unit.module_utils._jobs.builders import example, job, manifest, submitted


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


def test_an_appwrapper_cannot_hold_another():
    inner = example("wrapped-leaderworkerset")
    wrapper = manifest(inner["apiVersion"], "AppWrapper", {"components": [{"template": inner}]})

    assert "must not be another AppWrapper" in submitted(wrapper).refused[1]
