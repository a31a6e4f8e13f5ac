"""The arithmetic of a cohort tree, on figures worked out by hand."""

import pytest

from plugins.module_utils._kueue.quota_tree import Node, add_up_quotas, ancestors, cycle_above, join_cohorts
from plugins.module_utils._kueue.specs import Quota, QuotaSpec

GPU = ("default", "gpu")


def spec(parent, nominal=None, borrowing_limit=None, lending_limit=None):
    return QuotaSpec(parent, {} if nominal is None else {GPU: Quota(nominal, borrowing_limit, lending_limit)}, 1.0)


def quotas(cohorts=None, **queues):
    """The GPUs of every queue and cohort, by name."""
    roots = join_cohorts([Node(name, one) for name, one in queues.items()], cohorts or {})
    for root in roots:
        add_up_quotas(root)
    return {node.name: node.resource(GPU) for root in roots for node in root.subtree()}


def test_limits_bound_what_is_potentially_available():
    tree = quotas(a=spec("pool", 2), b=spec("pool", 3, borrowing_limit=1), c=spec("pool", 10, lending_limit=4))
    assert (tree["pool"].subtree_quota, tree["c"].local_quota) == (9, 6)
    assert [tree[name].potential_available for name in "abc"] == [9, 4, 15]


def test_only_usage_beyond_the_local_quota_reaches_the_cohort():
    tree = quotas(a=spec("pool", 2), c=spec("pool", 10, lending_limit=4))
    tree["c"].add_usage(5)
    assert (tree["pool"].usage, tree["a"].available(), tree["c"].available()) == (0, 6, 7)
    tree["c"].add_usage(3)
    assert (tree["pool"].usage, tree["a"].available(), tree["c"].available()) == (2, 4, 4)
    tree["c"].add_usage(-8)
    assert (tree["pool"].usage, tree["a"].available()) == (0, 6)


def test_less_than_nothing_is_available_after_a_cut_below_usage():
    (alone,) = quotas(a=spec("", 2)).values()
    alone.add_usage(5)
    assert alone.available() == -3


def test_a_cohort_without_queues_lends_to_its_parent():
    assert quotas({"reserve": spec("pool", 5)}, a=spec("pool", 1))["a"].potential_available == 6


@pytest.mark.parametrize(("amount", "lowest"), [(1, "a"), (3, "left"), (7, "root"), (8, None)])
def test_the_lowest_subtree_that_fits(amount, lowest):
    tree = quotas({"left": spec("root", 2)}, a=spec("left", 1), b=spec("root", 4))
    assert tree["a"].lowest_subtree_that_fits(amount) is tree.get(lowest)


def test_a_queue_below_a_cycle_stands_alone():
    cohorts = {"leaf": spec("x", 9), "x": spec("y"), "y": spec("x"), "sound": spec("implicit")}
    assert ancestors("leaf", cohorts) == ["leaf", "x", "y"]
    assert [cycle_above(name, cohorts) for name in ("leaf", "y", "sound", "")] == [("x", "y"), ("y", "x"), (), ()]
    assert quotas(cohorts, a=spec("leaf", 1))["a"].potential_available == 1
