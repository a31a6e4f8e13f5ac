import json

import pytest

from plugins.module_utils._jobs.kinds import JOB_KINDS
from plugins.module_utils._jobs.references import is_referenced
from plugins.module_utils._jobs.status import has_ended
from plugins.module_utils._jobs.trimming import SPEC_FIELDS, trim_job, trim_runtime
from tests.conformance.test_pod_sets import RECORDINGS

SECRET = "hunter2"
JOBS = {
    f"{recording['id']}-{index}": job
    for recording in RECORDINGS
    for index, job in enumerate(recording["job"] if isinstance(recording["job"], list) else [recording["job"]])
    if job["kind"] in SPEC_FIELDS
}
OF_USERS = ("nodeSelector", "requests", "limits", "overhead", "tolerations", "clusterSelector", "nodeSelectorTerms")


def with_secrets(value):
    """In every mapping but those that scheduling reads whole."""
    if isinstance(value, list):
        return list(map(with_secrets, value))
    if not isinstance(value, dict):
        return value
    secrets = dict.fromkeys(("env", "command", "args", "volumes", "imagePullSecrets", "example.com/note"), SECRET)
    kept = {
        key: part if key in OF_USERS or key.startswith("required") else with_secrets(part)
        for key, part in value.items()
    }
    return kept | secrets


def test_every_kind_of_job_can_be_trimmed():
    assert SPEC_FIELDS.keys() == {*JOB_KINDS, "CronJob"}


@pytest.mark.parametrize("name", JOBS)
def test_no_secret_gets_in(name):
    assert SECRET not in json.dumps(trim_job(with_secrets(JOBS[name])))


@pytest.mark.parametrize(
    "status",
    [
        {"conditions": [{"type": "Failed", "status": "True", "message": SECRET}]},
        {"phase": "Succeeded"},
        {"jobDeploymentStatus": "Complete"},
        {"applicationState": {"state": "FAILED", "errorMessage": SECRET}},
    ],
)
def test_the_end_is_kept_without_its_message(status):
    trimmed = trim_job({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "a"}, "status": status})

    assert has_ended(trimmed)
    assert SECRET not in json.dumps(trimmed)


def test_no_secret_of_a_runtime_gets_in():
    runtimes = [obj for recording in RECORDINGS for obj in recording["context"] if is_referenced(obj)]
    serving = {"kind": "ServingRuntime", "metadata": {"name": "a"}, "spec": {"containers": [{"name": "a"}]}}

    assert runtimes
    assert SECRET not in json.dumps([trim_runtime(with_secrets(obj)) for obj in (*runtimes, serving)])
