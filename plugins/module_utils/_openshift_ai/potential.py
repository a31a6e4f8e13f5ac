"""The most that one workload could get from each ClusterQueue: now, or once a plan has been applied."""

from __future__ import annotations

from dataclasses import replace

from .._k8s.kinds import Obj, name_of
from .._k8s.quantity import amount_of
from .._kueue.api_versions import to_internal
from .._kueue.quota_tree import Node, add_up_quotas, cycle_above, join_cohorts
from .._kueue.specs import QuotaSpec

PotentialAvailable = dict[str, dict[str, dict[str, int]]]  # by ClusterQueue, flavor and resource


def potential_in_plan(plan: Obj) -> PotentialAvailable:
    potential: PotentialAvailable = {}
    for row in plan.get("quota") or ():
        if row["after"]:
            by_resource = potential.setdefault(row["cluster_queue"], {}).setdefault(row["flavor"], {})
            by_resource[row["resource"]] = amount_of(row["resource"], row["after"]["reach"])
    return potential


def potential_of(cluster_queues: list[Obj], cohorts: list[Obj]) -> PotentialAvailable:
    """Its own quota, and what it may borrow while its whole cohort tree is idle."""
    specs: dict[str, QuotaSpec] = {}
    for cohort in cohorts:
        name = name_of(cohort)
        specs[name] = QuotaSpec.of(to_internal(cohort))
        # Profiles outlast a cycle of cohorts, so it is cut where it closes.
        if cycle_above(name, specs):
            specs[name] = replace(specs[name], parent="")
    queues = [Node(name_of(queue), QuotaSpec.of(to_internal(queue))) for queue in cluster_queues]
    for root in join_cohorts(queues, specs):
        add_up_quotas(root)
    potential: PotentialAvailable = {}
    for queue in queues:
        for (flavor, resource), quota in queue.resources.items():
            potential.setdefault(queue.name, {}).setdefault(flavor, {})[resource] = quota.potential_available
    return potential
