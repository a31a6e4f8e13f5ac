"""What could meet the goals with less harm, and is outside the search."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._k8s.capacity import is_accelerator
from ...module_utils._k8s.quantity import format_amount
from ...module_utils._k8s.wording import listing, moment_text, option_text
from ...module_utils._kueue.specs import FlavorResource
from .._inputs.layout.transfers import pledged
from .._plan.capacity import capacity_of, nominal_totals
from .._plan.maintenance import under_maintenance
from .._plan.world import World
from .outsiders import passed_over
from .situation import Situation


def hints_of(situation: Situation, is_harmless: bool, is_met: bool = False) -> Iterator[str]:
    """`is_harmless` if the best option evicts nothing and needs no wait, and `is_met` if it also moves nothing."""
    slots = situation.wanted
    if not is_met:
        yield from passed_over(situation)
    yield from _coming(situation, {(situation.holders[ref], key) for ref, key in slots})
    if not is_harmless:
        yield from _ended(situation, {key for _ref, key in slots})
        yield from _unlisted_flavors(situation)


def _coming(situation: Situation, wanted: set[tuple[str, FlavorResource]]) -> Iterator[str]:
    for one in sorted(situation.request.desired.transfers, key=lambda one: one.start):
        keys = [key for key in one.amounts if (one.receiver, key) in wanted]
        if keys and one.start > situation.request.now:
            amounts = listing(f"{format_amount(key[1], one.amounts[key])} {key[1]}" for key in keys)
            yield (
                f"From {moment_text(one.start)} the transfer at {one.place} gives {one.receiver} {amounts} of "
                f"{keys[0][0]}. Ask with {option_text('at')} set to that time to see if it is enough."
            )


def _ended(situation: Situation, keys: set[FlavorResource]) -> Iterator[str]:
    """A layout is valid only if each team has what its transfers take, also those of the past."""
    transfers, now = situation.request.desired.transfers, situation.request.now
    kept = pledged(transfers, now) - pledged([one for one in transfers if one.end > now], now)
    for one in transfers:
        is_in_the_way = any(kept[one.giver, key] for key in keys & one.amounts.keys())
        if one.end <= now and is_in_the_way and one.giver not in situation.protected_teams:
            yield (
                f"The transfer at {one.place} has ended, and still keeps the quota of {one.giver} from being cut. "
                "Take it out of the layout, and ask again."
            )


def _unlisted_flavors(situation: Situation) -> Iterator[str]:
    """Whether other hardware will do for a team is not for a search to decide."""
    world = situation.unmoved
    for workload in (world.workloads[key] for key in situation.to_admit if key in world.workloads):
        ref = situation.queue_of(workload.key)
        if ref not in situation.holders:
            continue
        pod_sets = [one for one in workload.pod_sets if any(is_accelerator(name) for name, _amount in one.requests)]
        resources = {name for one in pod_sets for name, _amount in one.requests if is_accelerator(name)}
        unlisted = world.flavors.keys() - {*world.queue_specs[ref.name].flavors, *under_maintenance(world)}
        for key in sorted((flavor, name) for flavor in unlisted for name in resources):
            asked = sum(one.count * dict(one.requests).get(key[1], 0) for one in pod_sets)
            if all(situation.suits(key[0], one) for one in pod_sets) and (idle := _idle(world, key)) >= asked > 0:
                yield (
                    f"{idle} {key[1]} of {key[0]} are idle, and {situation.holders[ref]} does not list that flavor. "
                    f"If {workload.key} can run there, add the flavor to the team's quota with 0, and ask again."
                )


def _idle(world: World, key: FlavorResource) -> int:
    """A flavor without labels selects every node, which says nothing of what it has."""
    nodes = world.hardware.reached(*key) if world.flavors[key[0]].labels else []
    sharing = [name for name in world.flavors if not set(nodes).isdisjoint(world.hardware.of_flavor.get(name, ()))]
    there = capacity_of(world, nodes, key[1]).usable if nodes else nominal_totals(world, "ClusterQueue", "Cohort")[key]
    used = {(name, key[1]) for name in (key[0], *(name for name in sharing if world.flavors[name].labels))}
    return there - sum(status.usage.get(each, 0) for status in world.queues.values() for each in used)
