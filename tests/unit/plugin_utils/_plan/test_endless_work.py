"""Servers and workbenches give no quota back, whoever counts on that."""

import pytest

from tests.unit.plugin_utils._plan.clusters import GATED, cluster, deployment, of, replica
from tests.unit.plugin_utils._plan.planning import finding, owned, plan_of, queue, running, said, site, waiting
from tests.unit.plugin_utils._plan.test_causes import server


@pytest.mark.parametrize("maker", [None, "InferenceService"])
def test_a_rolling_update_gets_no_quota_from_a_pod_of_a_server_whatever_made_its_deployment(maker):
    model, pod = deployment("model", "a"), replica("model", labels={GATED: "true"})
    work = [of(maker, "llm", model) if maker else model, pod, of("Pod", "model-abc-0", running("of-model", "a"))]
    own = [server(), replica("rush", labels={GATED: "true"}), of("Pod", "rush-abc-0", running("of-rush", "a"))]
    plan = plan_of(cluster(*site(queue("a", 2)), *own, *work), [server("two")])
    assert said(plan, "warning") == ["rollout-stuck:Deployment/lab/rush"]
    assert "never ends by itself: Pod/lab/model-abc-0" in finding(plan, "rollout-stuck").message


@pytest.mark.parametrize(
    ("kind", "is_offered"),
    [("Job", True), ("Pod", False), ("RayCluster", False), ("StatefulSet", False), ("Deployment", False)],
)
def test_a_gradual_move_is_offered_only_where_the_work_in_its_way_will_end(kind, is_offered):
    def queues(of_a, of_b):
        return [queue("a", of_a, "all"), queue("b", of_b, "all", preemption={"reclaimWithinCohort": "Any"})]

    work = [of(kind, "hog", running("hog", "a", 2)), waiting("next", "b", 2)]
    plan = plan_of([*owned(*site(*queues(2, 0))), *work], queues(0, 2))
    assert ("pace: gradual" in finding(plan, "evicts-running-work").remedy) == is_offered
