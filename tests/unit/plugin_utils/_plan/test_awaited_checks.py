"""Work with quota that waits for admission checks: on whom, and what a change does to it."""

import pytest

from plugins.module_utils._kueue.specs import MULTIKUEUE, PROVISIONING
from tests.unit.plugin_utils._plan.features import PREEMPTS, entry, states, steps_of, verdict, victims
from tests.unit.plugin_utils._plan.planning import owned, plan_of, queue, running, said, site, thing, waiting


def check(controller, active=True, name="gate"):
    kind = "MultiKueueConfig" if controller == MULTIKUEUE else "ProvisioningRequestConfig"
    spec = {"controllerName": controller, "parameters": {"apiGroup": "kueue.x-k8s.io", "kind": kind, "name": "pool"}}
    return thing("AdmissionCheck", name, spec=spec, status={"conditions": [{"type": "Active", "status": str(active)}]})


def config(*managed):
    spec = {"provisioningClassName": "example.com", "managedResources": list(managed)}
    return thing("ProvisioningRequestConfig", "pool", spec=spec)


def checked(cpu=2, names=("gate",), **spec):
    return site(queue("a", cpu, admissionChecksStrategy={"admissionChecks": [{"name": one} for one in names]}, **spec))


def reserved(name, cpu=1, **answers):
    workload = running(name, "a", cpu)
    del workload["status"]["conditions"][1:]
    workload["status"]["admissionChecks"] = [{"name": key, "state": state} for key, state in answers.items()]
    return workload


@pytest.mark.parametrize(
    ("controller", "party"),
    [
        (PROVISIONING, "autoscaler"),
        (MULTIKUEUE, "worker cluster of MultiKueueConfig pool"),
        ("a.io/b", "controller a.io/b"),
    ],
)
def test_reserved_work_says_on_whom_it_waits(controller, party):
    (step,) = steps_of([*checked(), check(controller), config()], {"submit": waiting("w", "a")})
    assert (states(step), step["unmodelled"]) == ({"w": "reserved"}, [])
    assert party in entry(step, "w")["message"]


@pytest.mark.parametrize(("managed", "state"), [("nvidia.com/gpu", "admitted"), ("cpu", "reserved")])
def test_kueue_itself_passes_work_that_needs_no_provisioning(managed, state):
    (step,) = steps_of([*checked(), check(PROVISIONING), config(managed)], {"submit": waiting("w", "a")})
    assert states(step) == {"w": state}


def test_taking_the_last_open_check_away_admits():
    checks = [check("a.io/b"), check("a.io/c", name="other")]
    work = [reserved("half", gate="Pending", other="Ready"), reserved("none", gate="Pending", other="Pending")]
    plan = plan_of([*checked(names=("gate", "other")), *checks, *work], checked(names=("other",)))
    assert states(plan.data["impact"]) == {"half": "admitted"}


@pytest.mark.parametrize("answer", ["Retry", "Rejected"])
def test_refused_work_gives_its_quota_up_and_may_come_back(answer):
    snapshot = [*checked(), check("a.io/b"), reserved("refused", 2, gate=answer)]
    (step,) = steps_of(snapshot, {"submit": waiting("next", "a")})
    assert (states(step), step["unmodelled"]) == ({"next": "reserved", "refused": "pending"}, ["AdmissionChecks"])


def test_the_config_that_a_check_lacked_wakes_its_queue():
    work = [running("old", "a", 2), waiting("urgent", "a", priority=9)]
    plan = plan_of([*checked(preemption=PREEMPTS), check(PROVISIONING, active=False), *work], [config()])
    assert (verdict(plan), victims(plan.data["impact"])) == ("refused", ["old"])


@pytest.mark.parametrize(("controller", "status"), [("a.io/b", "safe"), (MULTIKUEUE, "unverified")])
def test_only_a_worker_cluster_may_preempt_for_work_that_gets_its_quota(controller, status):
    named = [config(), thing("MultiKueueConfig", "pool", spec={"clusters": ["east"]})]
    named.append(thing("MultiKueueCluster", "east", spec={"clusterSource": {"kubeConfig": {"location": "east"}}}))
    snapshot = [*owned(*checked()), check(controller), *named, running("old", "a", 2), waiting("next", "a")]
    assert verdict(plan_of(snapshot, checked(3))) == status


def test_a_retry_with_a_delay_keeps_its_quota():
    delayed = reserved("refused", 2, gate="Retry")
    delayed["status"]["admissionChecks"][0]["requeueAfterSeconds"] = 600
    (step,) = steps_of([*checked(), check("a.io/b"), delayed], {"submit": waiting("next", "a")})
    assert (states(step), step["unmodelled"]) == ({"next": "pending"}, ["AdmissionChecks"])


@pytest.mark.parametrize("controller", [PROVISIONING, MULTIKUEUE])
@pytest.mark.parametrize("is_new", [True, False])
@pytest.mark.parametrize("fault", [{"kind": "ProvisioningConfig"}, {"apiGroup": "example.com"}, None])
def test_parameters_that_its_controller_cannot_use_are_an_error(controller, is_new, fault):
    spec = check(controller)["spec"]
    parameters = {"parameters": spec["parameters"] | fault} if fault else {}
    broken = thing("AdmissionCheck", "gate", spec={"controllerName": controller, **parameters})
    configs = [config(), thing("MultiKueueConfig", "pool", spec={"clusters": ["far"]})]
    plan = plan_of([] if is_new else [*owned(*checked(), check(controller)), *configs], [*checked(), broken])
    assert "unusable-admission-check:AdmissionCheck/gate" in said(plan, "error")
