import pytest

from plugins.module_utils._submit.standing import standing_of
from tests.sandbox.objects import manifest


def with_conditions(kind, spec=None, **conditions):
    status = {"conditions": [{"type": name, "status": str(holds)} for name, holds in conditions.items()]}
    return manifest(kind, "a", "team", spec=spec or {}, status=status)


JOB, ADMITTED = with_conditions("Job"), with_conditions("Workload", Admitted=True)


@pytest.mark.parametrize(
    ("job", "workloads", "state", "reason"),
    [
        (JOB, [], "pending", "NoWorkload"),
        (JOB, [with_conditions("Workload")], "pending", "Queued"),
        (JOB, [with_conditions("Workload", QuotaReserved=False)], "pending", "Pending"),
        (JOB, [with_conditions("Workload", QuotaReserved=True)], "pending", "AdmissionChecks"),
        (JOB, [with_conditions("Workload", {"active": False})], "pending", "Deactivated"),
        (JOB, [ADMITTED], "admitted", ""),
        (JOB, [with_conditions("Workload", Finished=True)], "finished", ""),
        (with_conditions("Job", Complete=True), [], "finished", ""),
        (with_conditions("Deployment", {"replicas": 2}), [ADMITTED], "pending", "NoWorkload"),
        (with_conditions("StatefulSet", {"replicas": 2}), [ADMITTED], "admitted", ""),
        (with_conditions("StatefulSet", {"replicas": 0}), [], "admitted", ""),
    ],
)
def test_how_far_a_job_has_come(job, workloads, state, reason):
    standing = standing_of(job, workloads)
    assert (standing.state, standing.reason) == (state, reason)
