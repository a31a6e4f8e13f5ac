import copy

import pytest
from ansible.errors import AnsibleFilterError

from plugins.filter.appwrapper import appwrapper
from plugins.module_utils._k8s.kinds import PRIORITY_CLASS_LABEL, QUEUE_LABEL
from tests.unit.module_utils._jobs.builders import example, job, manifest, submitted, template

SERVICE = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": {"ports": [{"port": 80}]}}


def custom(spec, name="train"):
    return manifest("example.com/v1", "Thing", spec, name)


def counts(wrapper):
    return [
        {pod_set["path"]: pod_set["replicas"] for pod_set in component.get("podSets", [])}
        for component in wrapper["spec"]["components"]
    ]


def test_the_wrapped_example_is_what_the_filter_makes_and_the_input_stays():
    plain = example("leaderworkerset")
    untouched = copy.deepcopy(plain)

    assert appwrapper(plain) == example("wrapped-leaderworkerset")
    assert plain == untouched


def test_a_leader_worker_set_without_a_leader_template_has_only_workers():
    plain = example("leaderworkerset")
    del plain["spec"]["leaderWorkerTemplate"]["leaderTemplate"]

    assert counts(appwrapper(plain)) == [{"template.spec.leaderWorkerTemplate.workerTemplate": 6}]


def test_a_list_is_charged_as_one_workload():
    pod = manifest("v1", "Pod", template()["spec"], "helper") | {"status": {"phase": "Running"}}

    wrapper = appwrapper([SERVICE, None, job({"parallelism": 5, "completions": 3}), pod], priority_class="high")

    assert counts(wrapper) == [{}, {"template.spec.template": 3}, {"template": 1}]
    assert wrapper["metadata"] == {
        "name": "train",
        "namespace": "team-a",
        "labels": {QUEUE_LABEL: "main", PRIORITY_CLASS_LABEL: "high"},
    }
    assert "status" not in wrapper["spec"]["components"][2]["template"]
    del wrapper["metadata"]["labels"][PRIORITY_CLASS_LABEL]
    submission = submitted(wrapper)
    assert ([pod_set.count for pod_set in submission.workloads[0].pod_sets], submission.findings) == ([3, 1], ())


def test_an_unknown_kind_that_states_its_replicas():
    thing = custom({"tasks": [{"replicas": 1, "template": template()}, {"replicas": 4, "template": template()}]})

    assert counts(appwrapper(thing)) == [{"template.spec.tasks[0].template": 1, "template.spec.tasks[1].template": 4}]


def test_counts_can_be_given_for_all_objects_or_for_one():
    things = [custom({"template": template()}, name) for name in "ab"]
    given = {"template.spec.template": "2", "Thing/b:template.spec.template": 5}

    assert counts(appwrapper(things, counts=given)) == [{"template.spec.template": 2}, {"template.spec.template": 5}]


@pytest.mark.parametrize(
    ("objects", "options", "words"),
    [
        (custom({"template": template()}), {}, "counts={'template.spec.template': 2}"),
        (custom({"replicas": 2, "size": 3, "template": template()}), {}, "does not say plainly"),
        (custom({"replicas": 2, "group": {"replicas": 3, "template": template()}}), {}, "does not say plainly"),
        ([job(), custom({"predictor": {"containers": []}})], {}, "has containers but no pod template"),
        (job(), {"counts": {"spec.template": 1}}, "The input has template.spec.template"),
        (job(), {"counts": {"template.spec.template": 9}}, "must be 1"),
        (SERVICE, {}, "has 0 pod templates"),
        ([job()] * 9, {}, "has 9 pod templates"),
        ([job(), job(queue="other")], {}, "more than one queue: main and other"),
        ([job(), job(namespace="other")], {}, "more than one namespace"),
        (example("wrapped-leaderworkerset"), {}, "cannot be nested"),
        ("kind: Job", {}, "from_yaml_all"),
        (job({"template": template("lots")}), {}, 'requests.cpu is "lots"'),
    ],
)
def test_it_fails_rather_than_guess(objects, options, words):
    with pytest.raises(AnsibleFilterError) as raised:
        appwrapper(objects, **options)

    assert words in str(raised.value)
