"""Who is promised what, and what there is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from ...module_utils._k8s.content import quotas_of
from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.quantity import amount_of, format_amount
from ...module_utils._kueue.specs import FlavorResource
from .._scheduler.simulation import QueueStatus
from .references import parent_of
from .world import World, queue_ref


def quota_rows(before: World, after: World, teams: Mapping[str, str]) -> list[Obj]:
    rows = []
    for name in sorted(before.queues.keys() | after.queues.keys()):
        was = before.queues.get(name)
        queue = after.snapshot.get(queue_ref(name))
        will_be = after.queues.get(name) if queue else None
        cohort = parent_of(queue or before.snapshot.get(queue_ref(name)) or {"kind": "ClusterQueue"})
        for flavor, resource in {**(will_be.nominal if will_be else {}), **(was.nominal if was else {})}:
            old = _row(was, (flavor, resource))
            rows.append(
                {
                    "cluster_queue": name,
                    "team": teams.get(name),
                    "cohort": cohort or None,
                    "flavor": flavor,
                    "resource": resource,
                    "before": old,
                    "after": old if will_be is was else _row(will_be, (flavor, resource)),
                }
            )
    return rows


def cohort_rows(world: World) -> list[Obj]:
    return [{"name": name, "parent": parent or None} for name, parent in world.cohort_parents.items()]


def capacity_rows(world: World) -> list[Obj]:
    hardware = world.hardware
    return [
        {
            "flavor": flavor,
            "resource": resource,
            "nodes": len(hardware.of_flavor.get(flavor, ())) if hardware else None,
            "allocatable": (
                format_amount(resource, hardware.allocatable(flavor, resource))
                if hardware and not hardware.is_counter(resource)
                else None
            ),
            "nominal": format_amount(resource, nominal),
        }
        for (flavor, resource), nominal in sorted(nominal_totals(world, "ClusterQueue", "Cohort").items())
    ]


def nominal_totals(world: World, *kinds: str) -> Counter[FlavorResource]:
    totals: Counter[FlavorResource] = Counter()
    for holder in world.objects(*kinds):
        totals.update(nominal_of(holder))
    return totals


def nominal_of(holder: Obj) -> dict[FlavorResource, int]:
    return {(flavor, name): amount_of(name, quota["nominalQuota"]) for flavor, name, quota in quotas_of(holder)}


def _row(status: QueueStatus | None, key: FlavorResource) -> Obj | None:
    if status is None or key not in status.nominal:
        return None
    columns = {
        "nominal": status.nominal,
        "guaranteed": status.guaranteed,
        "reach": status.potential_available,
        "used": status.usage,
        "borrowed": status.borrowed,
    }
    return {column: format_amount(key[1], amounts.get(key, 0)) for column, amounts in columns.items()}
