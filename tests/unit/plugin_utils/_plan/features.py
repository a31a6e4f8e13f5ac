"""What the tests of transformations, devices, usage, checks and blocked admission share."""

from tests.conformance.recordings import config_map_of
from tests.unit.plugin_utils._plan.planning import API, plan_of, thing

PREEMPTS = {"withinClusterQueue": "LowerPriority"}
SERVED = {"ClusterQueue": API, "Pod": "v1"}


def settings(**sections):
    return config_map_of({"settings": sections})


def kueue_resource(**config):
    spec = {"config": {"integrations": {"frameworks": ["BatchJob"]}, **config}}
    return thing("Kueue", "cluster", api="kueue.openshift.io/v1", spec=spec)


def steps_of(snapshot, *steps, **options):
    plan = plan_of(snapshot, what_if=[{"name": "try", "steps": list(steps)}], **options)
    assert [one.message for one in plan.findings if one.severity == "error"] == []
    return plan.data["what_if"][0]["steps"]


def states(outcome):
    return {key.rpartition("/")[2]: one["state"] for key, one in outcome["workloads"].items()}


def entry(outcome, name):
    (found,) = [one for key, one in outcome["workloads"].items() if key.endswith(f"/{name}")]
    return found


def victims(outcome):
    return [one["victim"].rpartition("/")[2] for one in outcome["evictions"]]


def verdict(plan):
    return plan.data["verdict"]["status"]
