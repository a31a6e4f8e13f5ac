import pytest

from tests.unit.plugin_utils._plan.planning import finding, flavor, owned, plan_of, queue, running, said, site, thing

OPEN = site(queue("a", 4))
OLD_SNAPSHOT = {"served": {"ClusterQueue": "kueue.x-k8s.io/v1beta2"}}
NEW_SNAPSHOT = {"served": OLD_SNAPSHOT["served"] | {"Pod": "v1"}}
REPLICA_SET = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web-5d", "controller": True}
HELD = site(queue("a", 4, stopPolicy="Hold"))


def planned(after, before=OPEN, owners=(REPLICA_SET,), seen=NEW_SNAPSHOT):
    workload = running("pod-web", "a")
    workload["metadata"]["ownerReferences"] = [{"apiVersion": "v1", "kind": "Pod", "name": "web-5d-x"}]
    pod = thing("Pod", "web-5d-x", "lab", {"pod-template-hash": "5d"}, "v1", spec={"containers": [{"name": "main"}]})
    pod["metadata"]["ownerReferences"] = list(owners)
    return plan_of([*owned(*before), workload, *[pod] * (seen is NEW_SNAPSHOT)], after, seen=seen)


@pytest.mark.parametrize(
    "after",
    [
        HELD,
        site(queue("a", 4, namespaceSelector={"matchLabels": {"team": "other"}})),
        [flavor(nodeTaints=[{"key": "spot", "effect": "NoSchedule"}])],
    ],
    ids=["hold", "selector", "taint of the flavor"],
)
def test_a_deployment_whose_next_pod_is_never_admitted(after):
    risk = finding(planned(after), "strands-running-work")
    assert (risk.severity, risk.subject, risk.workloads) == ("risk", "ClusterQueue/a", ("Deployment/lab/web",))


def test_nothing_replaces_a_bare_pod():
    assert said(planned(HELD, owners=()), "risk") == []


@pytest.mark.parametrize(
    ("before", "after"), [(OPEN, site(queue("a", 2))), (HELD, site(queue("a", 8, stopPolicy="Hold")))]
)
def test_a_change_that_makes_it_no_worse(before, after):
    assert said(planned(after, before), "risk") == []


def test_without_pods_it_cannot_be_told():
    plan = planned(HELD, seen=OLD_SNAPSHOT)
    assert finding(plan, "not-judged").workloads == ("Pod/lab/web-5d-x",)
    assert plan.data["verdict"]["status"] == "unverified"
