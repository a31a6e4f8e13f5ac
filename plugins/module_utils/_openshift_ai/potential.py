"""The most that one workload could get from each ClusterQueue: now, or once a plan has been applied."""

from __future__ import annotations

from collections import defaultdict
from functools import cache

from .._k8s.content import quotas_of
from .._k8s.kinds import Obj, dig, name_of
from .._k8s.quantity import amount_of
from .._kueue.api_versions import to_internal

Reach = dict[str, dict[str, dict[str, int]]]  # by ClusterQueue, flavor and resource

_Member = tuple[str, str]  # kind and name


def reach_in_plan(plan: Obj) -> Reach:
    reach: Reach = {}
    for row in plan.get("quota") or ():
        if row["after"]:
            by_resource = reach.setdefault(row["cluster_queue"], {}).setdefault(row["flavor"], {})
            by_resource[row["resource"]] = amount_of(row["resource"], row["after"]["reach"])
    return reach


def reach_of(cluster_queues: list[Obj], cohorts: list[Obj]) -> Reach:
    """Its own quota, and what it may borrow while its whole cohort tree is idle."""
    quotas: dict[tuple[_Member, str, str], Obj] = {}
    parents: dict[_Member, _Member] = {}
    children: dict[_Member, list[_Member]] = defaultdict(list)
    for obj in map(to_internal, (*cluster_queues, *cohorts)):
        member = obj["kind"], name_of(obj)
        quotas.update(((member, flavor, resource), quota) for flavor, resource, quota in quotas_of(obj))
        parent = dig(obj, "spec", "cohortName") or dig(obj, "spec", "parentName")
        if parent and not _descends_from(("Cohort", parent), member, parents):
            parents[member] = "Cohort", parent
            children["Cohort", parent].append(member)

    def stated(name: str, member: _Member, flavor: str, resource: str) -> int | None:
        quantity = quotas.get((member, flavor, resource), {}).get(name)
        return None if quantity is None else amount_of(resource, quantity)

    @cache
    def held(member: _Member, *pair: str) -> int:
        return (stated("nominalQuota", member, *pair) or 0) + sum(lent(child, *pair) for child in children[member])

    def lent(member: _Member, *pair: str) -> int:
        limit = stated("lendingLimit", member, *pair)
        return held(member, *pair) if limit is None else min(limit, held(member, *pair))

    def most(member: _Member, *pair: str) -> int:
        if member not in parents:
            return held(member, *pair)
        available = held(member, *pair) - lent(member, *pair) + most(parents[member], *pair)
        limit = stated("borrowingLimit", member, *pair)
        return available if limit is None else min(available, held(member, *pair) + limit)

    reach: Reach = {}
    for member, flavor, resource in quotas:
        if member[0] == "ClusterQueue":
            reach.setdefault(member[1], {}).setdefault(flavor, {})[resource] = most(member, flavor, resource)
    return reach


def _descends_from(member: _Member, ancestor: _Member, parents: dict[_Member, _Member]) -> bool:
    """Nothing keeps a cycle of cohorts out of a cluster."""
    while member != ancestor and member in parents:
        member = parents[member]
    return member == ancestor
