from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._kueue.priorities import PriorityClassRef, default_priority, value_of_class
from tests.unit.module_utils._jobs.builders import named


def test_only_pods_have_built_in_classes():
    refs = [PriorityClassRef(kind, "system-node-critical") for kind in ("PriorityClass", "WorkloadPriorityClass")]

    assert [value_of_class(ref, Snapshot()) for ref in refs] == [2_000_001_000, None]


def test_the_lowest_global_default_counts():
    classes = [named("PriorityClass", f"p{value}", value=value, globalDefault=value > 1) for value in (1, 5, 9)]

    assert (default_priority(Snapshot()), default_priority(Snapshot().changed(classes))) == (0, 5)
