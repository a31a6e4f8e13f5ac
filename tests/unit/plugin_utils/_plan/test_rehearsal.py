import pytest

from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._kueue.installation import Installation
from plugins.plugin_utils._plan.rehearsal import world_of
from tests.sandbox.objects import deployment, namespace
from tests.unit.plugin_utils._plan.planning import owned, plan_of, queue, site, thing


@pytest.mark.parametrize(
    ("name", "jobs"), [("kueue-controller-manager", 0), ("prod-kueue-controller-manager", 0), ("server", 1)]
)
def test_kueue_s_own_deployment_is_no_job_under_any_name(name, jobs):
    objects = [namespace("system"), deployment(name, "system", labels={"app.kubernetes.io/name": "kueue"})]

    assert len(world_of(Snapshot().changed(objects), Installation()).jobs) == jobs


@pytest.mark.parametrize(("status", "active"), [({}, True), ({"status": {"conditions": []}}, False)])
def test_an_edit_leaves_an_admission_check_as_active_as_it_was(status, active):
    checked = site(queue("a", 1, admissionChecksStrategy={"admissionChecks": [{"name": "check"}]}))
    check = thing("AdmissionCheck", "check", spec={"controllerName": "example.com/check"})

    plan = plan_of([*owned(*checked), check | status], [check])

    assert [str(change) for change in plan.changes] == ["update AdmissionCheck/check"]
    assert plan.data["impact"]["cluster_queues"]["a"]["active"] is active
