"""What must hold for every cluster, in every version of Kueue."""

import copy
import itertools
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

from plugins.plugin_utils._scheduler import cycle, settling, state
from plugins.plugin_utils._scheduler.simulation import Simulation
from tests.unit.plugin_utils._scheduler.builders import explain, job
from tests.unit.plugin_utils._scheduler.clusters import Cluster, seeded, view


def broken_limits(cluster, simulation):
    """Worked out from the manifests and the admissions alone."""
    specs = {
        each["metadata"]["name"]: each["spec"] for each in cluster.objects if each["kind"] in ("ClusterQueue", "Cohort")
    }
    specs["root"] = {}
    parents = {name: spec.get("cohortName") or spec.get("parentName") for name, spec in specs.items()}
    used, broken = Counter(), []
    for workload in view(simulation)[0].values():
        for pod_set in workload.admission.pod_sets if workload.admission else ():
            for resource, flavor in pod_set.flavors.items():
                used[workload.admission.cluster_queue, flavor, resource] += pod_set.usage[resource]

    def balance(name, flavor, resource):
        """What it has to spare for its parent; negative if it borrows."""
        quotas = [
            quota
            for group in specs[name].get("resourceGroups", ())
            for listed in group["flavors"]
            for quota in listed["resources"]
            if (listed["name"], quota["name"]) == (flavor, resource)
        ]
        quota = quotas[0] if quotas else {"nominalQuota": 0}
        spare = quota["nominalQuota"] - used[name, flavor, resource]
        spare += sum(balance(child, flavor, resource) for child in specs if parents[child] == name)
        if -spare > (quota.get("borrowingLimit", 10**9) if parents[name] else 0):
            broken.append((name, flavor, resource))
        return min(spare, quota.get("lendingLimit", 10**9))

    for root, flavor, resource in itertools.product(specs, cluster.flavors, cluster.resources):
        if not parents[root]:
            balance(root, flavor, resource)
    return broken


@seeded(200)
def test_admission_never_breaks_a_limit(seed):
    cluster = Cluster(seed)
    simulation = cluster.empty()
    for settled in cluster.history(simulation):
        assert not settled.gave_up
        assert broken_limits(cluster, simulation) == []


@seeded(60)
def test_an_estimate_breaks_no_limit_either(seed):
    cluster = Cluster(seed)
    simulation = cluster.empty()
    with mock.patch.multiple(settling, BASE_EFFORT=2, EFFORT_PER_WORKLOAD=0):
        for _settled in cluster.history(simulation):
            assert broken_limits(cluster, simulation) == []


@seeded(100)
def test_the_order_of_the_input_does_not_matter(seed):
    cluster = Cluster(seed)
    workloads = [*view(cluster.busy())[0].values(), *(cluster.job(f"twin-{number}") for number in range(6))]
    outcomes = []
    for _attempt in range(2):
        simulation = Simulation(cluster.installation, cluster.objects, workloads)
        settled = simulation.settle()
        waits = {key: explain(simulation, key) for key in sorted(simulation.keys())}
        outcomes.append((settled, view(simulation), simulation.exposures(), waits))
        cluster.random.shuffle(cluster.objects)
        cluster.random.shuffle(workloads)
    assert outcomes[0] == outcomes[1]


@seeded(40)
def test_inputs_are_never_altered(seed):
    cluster = Cluster(seed)
    inputs = (cluster.objects, list(view(cluster.busy())[0].values()), Cluster(seed + 1).objects)
    originals = copy.deepcopy(inputs)
    simulation = Simulation(cluster.installation, inputs[0], inputs[1])
    simulation.apply(inputs[2])
    list(cluster.history(simulation))
    assert inputs == originals


@seeded(80)
def test_a_fork_and_its_origin_go_their_own_ways(seed):
    cluster = Cluster(seed)
    origin, control = cluster.busy(), cluster.busy()
    wild, tame = origin.fork(), origin.fork()
    wild.apply(Cluster(seed + 1).objects)
    wild.reconfigure(replace(cluster.installation, fair_sharing=not cluster.installation.fair_sharing))
    list(cluster.history(wild))
    assert view(origin) == view(control)
    cluster.jobs = [cluster.job(f"later-{number}") for number in range(5)]
    expected = (list(cluster.history(control)), view(control))
    assert (list(cluster.history(origin)), view(origin)) == expected
    assert (list(cluster.history(tame)), view(tame)) == expected


@contextmanager
def without_shortcuts():
    def forgetful(queue, *arguments, **options):
        for table in (queue.tree.memo, queue.tree.indexes, queue.tree._unseen):
            table.clear()
        return False

    with (
        mock.patch.object(cycle, "is_surely_inadmissible", forgetful),
        mock.patch.object(state, "are_surely_inadmissible", forgetful),
    ):
        yield


@seeded(300)
def test_shortcuts_and_memos_change_no_decision(seed):
    cluster = Cluster(seed)
    quick, slow = cluster.empty(), cluster.empty()
    expected = [(settled, view(quick)) for settled in cluster.history(quick)]
    with without_shortcuts():
        assert [(settled, view(slow)) for settled in cluster.history(slow)] == expected


@seeded(40)
def test_skipping_a_backlog_changes_no_decision(seed):
    cluster = Cluster(seed)
    backlog = [cluster.job(f"backlog-{number}") for number in range(60)]
    other_quotas = [each for each in Cluster(seed + 1).objects if each["kind"] in ("ClusterQueue", "ResourceFlavor")]

    def story():
        simulation = cluster.busy()
        for workload in backlog:
            simulation.submit(replace(workload, pod_sets=workload.pod_sets[:1]))
        told = [simulation.settle()]
        for obj in other_quotas:
            simulation.apply([obj])
            told.append(simulation.settle())
        return told, view(simulation)

    expected = story()
    with without_shortcuts():
        assert story() == expected


@seeded(150)
def test_exposures_miss_no_victim_of_any_probe(seed):
    cluster = Cluster(seed)
    simulation = cluster.busy()
    if simulation.settle().loop:
        return
    # With work waiting, a probe could evict what only became exposed when that work got in.
    holding = [workload for workload in view(simulation)[0].values() if workload.admission]
    simulation = Simulation(cluster.installation, cluster.objects, holding)
    exposures = simulation.exposures()
    sizes = [
        (gpu, memory) for gpu in (0, 1, 2, 4, 7) for memory in ((0, 1, 4) if "memory" in cluster.resources else (0,))
    ]
    for name, priority, (gpu, memory) in itertools.product(cluster.names, (5, 100), sizes[1:]):
        probed = simulation.fork()
        probed.submit(job("probe", name, priority, **{key: n for key, n in (("gpu", gpu), ("memory", memory)) if n}))
        evictions = probed.settle().evictions
        for victim, _preemptor, _reason in itertools.takewhile(lambda each: each.preemptor == "probe", evictions):
            assert victim in exposures
            assert name in exposures[victim].by


@seeded(150)
def test_a_wait_is_permanent_only_if_an_idle_cluster_would_not_end_it(seed):
    cluster = Cluster(seed)
    simulation = cluster.busy()
    looping = simulation.settle().loop
    for key, workload in view(simulation)[0].items():
        if workload.admission:
            continue
        wait = explain(simulation, key)
        assert wait.permanent == simulation.never_admissible(key)
        assert looping or wait.reason != "NotSettled"
        assert 0 < len(wait.message) < 1500
        assert wait.remedy
        if wait.permanent and wait.reason != "BehindStrictFIFOHead":
            idle = cluster.empty()
            idle.submit(workload)
            idle.settle()
            assert idle.workload(key).admission is None
