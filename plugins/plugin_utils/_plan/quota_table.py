"""Who is promised what, and what there is."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.quantity import format_amount
from ...module_utils._k8s.wording import moment_text
from ...module_utils._kueue.specs import FlavorResource
from .._inputs.desired_state import Transfer
from .._scheduler.simulation import QueueStatus
from .capacity import capacity_of, nominal_totals
from .world import World


def quota_rows(before: World, after: World, teams: Mapping[str, str]) -> list[Obj]:
    rows = []
    for name in sorted(before.queues.keys() | after.queues.keys()):
        was = before.queues.get(name)
        will_be = after.queues.get(name) if name in after.queue_specs else None
        spec = after.queue_specs.get(name) or before.queue_specs.get(name)
        for flavor, resource in {**(will_be.nominal if will_be else {}), **(was.nominal if was else {})}:
            old = _row(was, (flavor, resource))
            rows.append(
                {
                    "cluster_queue": name,
                    "team": teams.get(name),
                    "cohort": (spec and spec.parent) or None,
                    "flavor": flavor,
                    "resource": resource,
                    "before": old,
                    "after": old if will_be is was else _row(will_be, (flavor, resource)),
                }
            )
    return rows


def transfer_rows(transfers: Iterable[Transfer], now: int) -> list[Obj]:
    return [
        {
            "from": one.giver,
            "to": one.receiver,
            "flavor": next(iter(one.amounts))[0],
            "resources": {name: format_amount(name, amount) for (_flavor, name), amount in one.amounts.items()},
            "start": moment_text(one.start),
            "end": moment_text(one.end),
            "reason": one.reason,
            "state": "active" if one.holds_at(now) else "upcoming" if now < one.start else "ended",
        }
        for one in sorted(transfers, key=lambda one: (one.start, one.end))
    ]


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
            "usable": (
                format_amount(resource, capacity_of(world, hardware.reached(flavor, resource), resource).usable)
                if hardware and not hardware.is_counter(resource)
                else None
            ),
            "nominal": format_amount(resource, nominal),
        }
        for (flavor, resource), nominal in sorted(nominal_totals(world, "ClusterQueue", "Cohort").items())
    ]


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
