"""Short ways to write the objects and workloads of a simulation."""

from plugins.module_utils._kueue.installation import Installation
from plugins.module_utils._kueue.workload import Admission, PodSet, PodSetAssignment, Workload
from plugins.plugin_utils._explain.explainer import Explainer
from plugins.plugin_utils._scheduler.simulation import Simulation

RECLAIM_ANY = {"reclaimWithinCohort": "Any"}


def obj(kind, name, namespace=None, **spec):
    return {"kind": kind, "metadata": {"name": name, **({"namespace": namespace} if namespace else {})}, "spec": spec}


def flavor(name="default", **spec):
    return obj("ResourceFlavor", name, **spec)


def group(**flavors):
    """Each flavor maps resources to a nominal quota, or to the fields of a quota."""
    return {
        "coveredResources": list(next(iter(flavors.values()))),
        "flavors": [
            {
                "name": name,
                "resources": [
                    {"name": resource, **(quota if isinstance(quota, dict) else {"nominalQuota": quota})}
                    for resource, quota in quotas.items()
                ],
            }
            for name, quotas in flavors.items()
        ],
    }


def team(name, gpu=None, cohort="pool", **spec):
    """A ClusterQueue, and the LocalQueue `main` in the namespace of the same name."""
    groups = [] if gpu is None else [group(default={"gpu": gpu})]
    spec = {"namespaceSelector": {}, "cohortName": cohort, "resourceGroups": groups, **spec}
    return [obj("ClusterQueue", name, **spec), obj("LocalQueue", "main", name, clusterQueue=name)]


def pods(count=1, name="main", min_count=None, **requests):
    return PodSet(name, count, tuple(sorted(requests.items())), min_count)


def job(key, namespace, priority=0, pod_sets=None, **fields):
    requests = {name: fields.pop(name) for name in ("gpu", "cpu", "memory") if name in fields}
    return Workload(
        key, namespace, fields.pop("local_queue", "main"), priority, pod_sets or (pods(**requests),), **fields
    )


def running(key, namespace, gpu, priority=0, reserved_at=0, checks_passed=True, **fields):
    assignment = PodSetAssignment("main", 1, {"gpu": "default"}, {"gpu": gpu})
    admission = Admission(namespace, (assignment,), reserved_at, checks_passed)
    return job(key, namespace, priority, gpu=gpu, admission=admission, **fields)


def simulate(objects, workloads=(), **installation):
    return Simulation(Installation(**installation), [flavor(), *objects], workloads)


def play(simulation, *workloads):
    """Submit each in turn and let it settle. Returns all evictions."""
    evictions = []
    for workload in workloads:
        simulation.submit(workload)
        evictions += simulation.settle().evictions
    return evictions


def admitted(simulation):
    keys = simulation.keys()
    return {key for key in keys if simulation.workload(key).admission}


def explain(simulation, key):
    return Explainer(simulation).explain(key)
