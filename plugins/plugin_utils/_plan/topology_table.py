"""Who sits on which node of each topology-aware flavor, before and after."""

from __future__ import annotations

from collections import Counter

from ...module_utils._k8s.capacity import is_accelerator
from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.quantity import format_amount
from .._scheduler.topology.rooms import Topologies
from .world import World

_Path = tuple[str, ...]


def topology_rows(before: World, after: World, changes_only: bool = False) -> list[Obj]:
    """One for each flavor. Its domains are those of the lowest level, and the racks with a change come first."""
    was, now = before.simulation.topologies, after.simulation.topologies
    rows = []
    for name, flavor in now.flavors.items() if now.nodes.are_known else ():
        resource = _main_resource(now, name)
        new = _leaves(now, name, resource)
        is_comparable = name in was.flavors and was.flavors[name].levels == flavor.levels and was.nodes.are_known
        old = new if was is now else _leaves(was, name, resource) if is_comparable else {}
        paths = old.keys() | new.keys()
        changed = {path[:-1] or path for path in paths if old.get(path) != new.get(path)}
        shown = [path for path in paths if not changes_only or (path[:-1] or path) in changed]
        shown.sort(key=lambda path: ((path[:-1] or path) not in changed, path))
        if shown:
            rows.append(
                {
                    "flavor": name,
                    "levels": list(flavor.levels),
                    "resource": resource,
                    "estimate": now.is_estimate,
                    "domains": [
                        {"path": list(path), "before": old.get(path), "after": new.get(path)} for path in shown
                    ],
                }
            )
    return rows


def _main_resource(topologies: Topologies, flavor: str) -> str:
    offered: Counter[str] = Counter()
    for allocatable in topologies.at_best[flavor].tree.allocatable.values():
        offered.update({resource: amount for resource, amount in allocatable.items() if is_accelerator(resource)})
    return min(+offered, key=lambda resource: (-offered[resource], resource), default="cpu")


def _leaves(topologies: Topologies, flavor: str, resource: str) -> dict[_Path, Obj]:
    whole, idle = topologies.at_best[flavor].tree, topologies.idle[flavor]
    seated = _seated(topologies, flavor, resource)
    leaves = {}
    for name, leaf in whole.leaf_named.items():
        usable = idle.tree.leaf_named.get(name)
        offered = 0 if usable is None else idle.tree.allocatable[usable].get(resource, 0)
        amounts = {
            "allocatable": whole.allocatable[leaf].get(resource, 0),
            "usable": offered,
            "other_pods": 0 if usable is None else offered - idle.free[usable].get(resource, 0),
        }
        leaves[whole.paths[leaf]] = {key: format_amount(resource, amount) for key, amount in amounts.items()} | {
            "workloads": {key: format_amount(resource, amount) for key, amount in sorted(seated.get(name, {}).items())}
        }
    return leaves


def _seated(topologies: Topologies, flavor: str, resource: str) -> dict[str, dict[str, int]]:
    """By the name of a leaf, what each workload takes there. It may have come through another flavor."""
    seated: dict[str, dict[str, int]] = {}
    for key, occupancies in topologies.held.items():
        for held in occupancies:
            if held.flavor == flavor or topologies.at_best[flavor].tree.has_hosts:
                each = dict(held.requests).get(resource, 0)
                for name, pods in held.placement:
                    there = seated.setdefault(name, {})
                    there[key] = there.get(key, 0) + each * pods
    return seated
