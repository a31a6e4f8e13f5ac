"""Specs have the API's defaults, and Kueue's integers."""

import pytest

from plugins.module_utils._kueue.specs import (
    NEVER,
    UNLIMITED,
    CheckSpec,
    ClusterQueueSpec,
    LocalQueueSpec,
    Quota,
    QuotaSpec,
)

CPU = {"name": "cpu", "nominalQuota": "1500m", "lendingLimit": 0}
GROUPS = [{"coveredResources": ["cpu"], "flavors": [{"name": "plain", "resources": [CPU]}]}]


def test_an_empty_cluster_queue_selects_nothing_and_preempts_nothing():
    spec = ClusterQueueSpec.of({})
    assert (spec.within_cluster_queue, spec.reclaim_within_cohort, spec.borrow_within_cohort) == (NEVER, NEVER, False)
    assert (spec.parent, spec.weight, spec.strict_fifo, spec.max_priority_threshold) == ("", 1, False, UNLIMITED)
    assert not spec.selects({})
    assert ClusterQueueSpec.of({"spec": {"namespaceSelector": {}}}).selects({})


def test_a_threshold_of_zero_is_a_threshold():
    preemption = {"borrowWithinCohort": {"policy": "LowerPriority", "maxPriorityThreshold": 0}}
    spec = ClusterQueueSpec.of({"spec": {"preemption": preemption}})
    assert (spec.borrow_within_cohort, spec.max_priority_threshold) == (True, 0)


@pytest.mark.parametrize(("parser", "field"), [(ClusterQueueSpec, "cohortName"), (QuotaSpec, "parentName")])
def test_queues_and_cohorts_have_their_quotas_alike(parser, field):
    spec = parser.of({"spec": {field: "pool", "resourceGroups": GROUPS, "fairSharing": {"weight": "500m"}}})
    assert (spec.parent, spec.quotas, spec.weight) == ("pool", {("plain", "cpu"): Quota(1500, None, 0)}, 0.5)


@pytest.mark.parametrize("parser", [ClusterQueueSpec, LocalQueueSpec])
def test_the_stop_policy_none_is_no_stop(parser):
    policies = [parser.of({"spec": {"stopPolicy": stated}}).stop_policy for stated in (None, "None", "Hold")]
    assert policies == ["", "", "Hold"]


def test_a_manifest_leaves_an_admission_check_as_active_as_it_was():
    inactive = CheckSpec.of({"status": {}}, None)
    assert [one.active for one in (inactive, CheckSpec.of({}, inactive), CheckSpec.of({}, None))] == [
        False,
        False,
        True,
    ]
