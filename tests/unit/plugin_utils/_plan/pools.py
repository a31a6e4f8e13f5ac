"""Two pools of GPUs and two teams, for the tests of capacity, maintenance and lost nodes."""

from pathlib import Path

import yaml

from tests.sandbox.objects import node
from tests.unit.plugin_utils._inputs.loading import desired
from tests.unit.plugin_utils._plan.planning import job, owned, plan_of, thing

GPU = "nvidia.com/gpu"
FAULTS = Path(__file__).parents[3] / "faults"
TOPOLOGIES = [{"name": "racks", "levels": ["rack", "kubernetes.io/hostname"]}]


def plan_of_fault(variables, **options):
    path = FAULTS / (variables if variables.endswith(".yml") else f"{variables}/vars.yml")
    given = {name.removeprefix("kueue_"): value for name, value in yaml.safe_load(path.read_text()).items()}
    files = {key: [str(path.parent / name) for name in given.get(key, ())] for key in ("snapshot", "manifests")}
    return plan_of(**given | files | {"layout": str(path.parent / given["layout"])} | options)


def gpu_node(name, gpus=4, rack="1", cordoned=False, **more):
    made = node(name, gpus=gpus, labels={"pool": name.partition("-")[0], "rack": rack}, **more)
    return made | {"spec": made["spec"] | {"unschedulable": cordoned}}


def nodes():
    return [gpu_node("big-1"), gpu_node("big-2", rack="2"), gpu_node("small-1", 2)]


def team(name, big=4, small=None, **fields):
    quota = [
        {"flavor": flavor, "resources": {GPU: n}} for flavor, n in (("big", big), ("small", small)) if n is not None
    ]
    shared = {"namespaces": ["lab"], "local_queue": name, "cluster_queue": name, "cohort": "all"}
    return {"name": name, **shared, "preemption": {"reclaim_within_cohort": "Any"}, "quota": quota, **fields}


def layout(*teams, **of_big):
    flavors = [
        {"name": "big", "node_labels": {"pool": "big"}, **of_big},
        {"name": "small", "node_labels": {"pool": "small"}},
    ]
    topologies = {"topologies": TOPOLOGIES} if "topology_name" in of_big else {}
    return {**topologies, "flavors": flavors, "teams": list(teams or (team("a"), team("b", small=2)))}


def applied(wanted, version=(0, 18)):
    """The objects of a cluster that has the layout."""
    state = desired(wanted, version=version)
    assert state.findings == []
    return owned(*state.objects.values())


def gpu_job(name, to, gpus=4, **pod):
    made = job(name, to, {GPU: gpus})
    made["spec"]["template"]["spec"] |= pod
    return made


def gpu_pod(name, on, gpus=4, owner=None):
    spec = {"nodeName": on, "containers": [{"name": "main", "resources": {"limits": {GPU: str(gpus)}}}]}
    made = thing("Pod", name, "lab", api="v1", spec=spec, status={"phase": "Running"})
    if owner:
        made["metadata"]["ownerReferences"] = [
            {"apiVersion": "batch/v1", "kind": "Job", "name": owner, "controller": True}
        ]
    return made
