"""The benchmark's own arithmetic, and that its plan has real work to do."""

from benchmarks import population
from benchmarks.measuring import Cost, median_of
from benchmarks.parts import NO_CHANGE
from benchmarks.targets import verdicts
from benchmarks.tools import K8S, KUBECTL, OURS
from benchmarks.work import GPU
from tests.unit.plugin_utils._plan.planning import plan_of


def test_each_target_that_was_measured_is_met_or_missed():
    costs = {
        (NO_CHANGE, 1000, OURS): Cost(2, 2, 100, requests=41, writes=0),
        (NO_CHANGE, 1000, K8S): Cost(20, 9, 100, 8000, 5000),
        (NO_CHANGE, 1000, KUBECTL): Cost(5.9, 3, 100, 3001, 3001),
    }
    assert [(one.figure, one.target, one.met) for one in verdicts(costs)] == [
        ("10.00", "at least 10", True),
        ("2.95", "at least 3", False),
        ("41", "at most 40", False),
        ("0", "at most 0", True),
    ]


def test_times_are_medians_and_counts_are_the_worst_run():
    assert median_of([Cost(1, 9, 5, 20, 0), Cost(9, 2, 6, 50, 1), Cost(2, 1, 70, 20, 0)]) == Cost(2, 2, 6, 50, 1, 3)


def test_the_busy_cluster_is_at_rest_until_quota_moves():
    cluster = [*population.objects_of(population.layout_of(4)), *population.running_of(4)]
    assert [sum(obj["kind"] == kind for obj in cluster) for kind in ("Workload", "Job", "Pod")] == [200] * 3
    cluster = [obj for obj in cluster if obj["kind"] not in ("Job", "Deployment")]
    unchanged = plan_of(cluster, layout=population.layout_of(4)).data
    moved = plan_of(cluster, layout=population.layout_of(4, moved=4)).data

    assert (unchanged["changes"], unchanged["findings"], unchanged["impact"]["workloads"]) == ([], [], {})
    gpus = [row["before"]["used"] for row in unchanged["quota"] if row["resource"] == GPU]
    assert gpus == ["20", "12", "20", "12"]
    assert len(moved["impact"]["evictions"]) == 8
