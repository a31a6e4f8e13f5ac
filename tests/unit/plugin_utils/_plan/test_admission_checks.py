import pytest

from tests.unit.plugin_utils._plan.planning import flavor, owned, plan_of, queue, running, said, site, thing, waiting

EXPOSED = ["exposes-running-work:ClusterQueue/a"]
KUEUE = "kueue.x-k8s.io"


def check(controller="example.com/budget", **parameters):
    spec = {"controllerName": controller} | ({"parameters": {"apiGroup": KUEUE, **parameters}} if parameters else {})
    return thing("AdmissionCheck", "gate", spec=spec)


def checked(*others, **rule):
    return [*site(queue("a", 4, admissionChecksStrategy={"admissionChecks": [{"name": "gate", **rule}]})), *others]


def unchecked(*others):
    return [*site(queue("a", 4)), *others]


def provisioning(**spec):
    config = thing("ProvisioningRequestConfig", "up", spec={"provisioningClassName": "atomic", **spec})
    return check(f"{KUEUE}/provisioning-request", kind="ProvisioningRequestConfig", name="up"), config


def remote(*names, secret="one"):
    source = {"clusterSource": {"kubeConfig": {"location": secret}}}
    clusters = [thing("MultiKueueCluster", name, spec=source) for name in names]
    config = thing("MultiKueueConfig", "fleet", spec={"clusters": list(names)})
    return check(f"{KUEUE}/multikueue", kind="MultiKueueConfig", name="fleet"), config, *clusters


@pytest.mark.parametrize(
    ("before", "after", "risks"),
    [
        (unchecked(check()), checked(check()), EXPOSED),
        (checked(check()), unchecked(check()), []),
        (checked(*provisioning()), unchecked(*provisioning()), EXPOSED),
        (checked(*provisioning()), checked(*provisioning(parameters={"size": "large"})), EXPOSED),
        (checked(*provisioning()), checked(*provisioning(retryStrategy={"backoffLimitCount": 9})), []),
        (checked(*remote("east")), checked(*remote("east", "west")), []),
        (checked(*remote("east", "west")), checked(*remote("east")), EXPOSED),
        (checked(*remote("east")), checked(*remote("east", secret="two")), EXPOSED),
    ],
)
def test_a_check_that_changes_under_running_work(before, after, risks):
    plan = plan_of([*owned(*before), running("one", "a")], after)
    assert (said(plan, "risk"), plan.data["verdict"]["status"]) == (risks, "refused" if risks else "safe")


def test_a_check_on_another_flavor_leaves_running_work_alone():
    after = checked(check(), flavor("burst"), onFlavors=["burst"])
    (cluster_queue,) = [obj for obj in after if obj["kind"] == "ClusterQueue"]
    flavors = cluster_queue["spec"]["resourceGroups"][0]["flavors"]
    flavors.append(flavors[0] | {"name": "burst"})
    plan = plan_of([*owned(*unchecked(check())), running("one", "a")], after)
    assert (said(plan), plan.data["verdict"]["status"]) == ([], "safe")


@pytest.mark.parametrize(
    ("work", "findings"), [([], []), ([waiting("one", "a", 9)], ["not-judged:AdmissionCheck/gate"])]
)
def test_a_new_check_is_only_assumed_to_become_active(work, findings):
    plan = plan_of([*owned(*unchecked()), *work], checked(check()))
    assert [one for one in said(plan) if not one.startswith("never-admitted")] == findings
    assert plan.data["verdict"]["status"] == ("unverified" if work else "safe")
