import pytest

from plugins.module_utils._jobs.kinds import JOB_KINDS, job_kind_of
from plugins.module_utils._jobs.status import has_ended
from plugins.module_utils._k8s.kinds import group_of
from plugins.module_utils._kueue.frameworks import FRAMEWORKS


@pytest.mark.parametrize("name", JOB_KINDS)
def test_every_kind_is_in_the_group_of_its_framework(name):
    job = {"apiVersion": JOB_KINDS[name].api_version, "kind": name}

    assert FRAMEWORKS[job_kind_of(job).framework].group == (group_of(job) if "." in group_of(job) else "")


@pytest.mark.parametrize(
    ("status", "ended"),
    [
        ({"phase": "Succeeded"}, True),
        ({"jobDeploymentStatus": "Failed"}, True),
        ({"conditions": [{"type": "Complete", "status": "True"}]}, True),
        ({"phase": "Running", "conditions": [{"type": "Failed", "status": "False"}]}, False),
        (None, False),
    ],
)
def test_each_family_says_in_its_own_way_that_a_job_has_ended(status, ended):
    assert has_ended({"status": status}) is ended
