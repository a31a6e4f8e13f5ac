import pytest

from plugins.module_utils._k8s.errors import BadInput
from plugins.module_utils._submit.submission import job_of
from plugins.modules.workload import ARGUMENT_SPEC

CONTAINER = {"image": "train:${TAG}", "args": ["${N}", "cd ${HOME}"], "env": [{"name": "N", "value": "${N}"}]}
JOB = {
    "apiVersion": "batch/v1",
    "kind": "Job",
    "metadata": {"name": "train-${N}", "labels": {"size": "${N}"}},
    "spec": {"parallelism": "${N}", "template": {"spec": {"containers": [CONTAINER]}}},
}


def sent(job=JOB, **options):
    return job_of(dict.fromkeys(ARGUMENT_SPEC) | {"definition": job, "_default_namespace": "a"} | options)


def test_a_number_becomes_text_only_where_the_api_needs_text():
    job = sent(variables={"N": 4, "TAG": "1.10"})
    assert job["metadata"] == {"name": "train-4", "namespace": "a", "labels": {"size": "4"}}
    assert job["spec"]["parallelism"] == 4
    assert job["spec"]["template"]["spec"]["containers"] == [
        {"image": "train:1.10", "args": ["4", "cd ${HOME}"], "env": [{"name": "N", "value": "4"}]}
    ]


def test_without_the_option_the_manifest_is_sent_as_it_is():
    assert sent()["spec"] == JOB["spec"]


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({}, r"\$\{N\} at metadata.name, .*; \$\{TAG\} at spec.template.spec.containers\[0\].image\."),
        ({"N": 4, "TAG": 1.10}, "Put the value of TAG in quotes"),
        ({"N": [4], "TAG": "a"}, r"variables\.N"),
    ],
)
def test_what_is_refused(variables, words):
    with pytest.raises(BadInput, match=words):
        sent(variables=variables)


def test_the_default_namespace_yields_to_the_manifest_and_that_to_the_option():
    job = JOB | {"metadata": {"name": "train", "namespace": "b"}}
    assert [sent(job, namespace=name)["metadata"]["namespace"] for name in (None, "c")] == ["b", "c"]
