"""Work that has room, and waits only because the pods of other work are not ready."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.wording import listing
from ..._explain.outside import AWAITS_PODS
from ..world import Transition, World


def blocked_keys(world: World) -> list[str]:
    if world.simulation.present is None:
        return []
    waiting = (one.key for one in world.reserving if not world.present.workload(one.key).admission)
    return [key for key in waiting if world.wait_of(key).reason == AWAITS_PODS]


def blocked_admission(world: World, keys: list[str]) -> Iterator[Finding]:
    if keys:
        wait = world.wait_of(keys[0])
        message = f"There is quota for {listing(keys)}, but {wait.cause}"
        finding = Finding("admission-blocked", "warning", wait.blockers[0], message, wait.remedy)
        yield finding.naming(keys, also=wait.blockers)


def newly_blocked_admission(transition: Transition) -> Iterator[Finding]:
    known = set(blocked_keys(transition.before))
    yield from blocked_admission(transition.after, [key for key in blocked_keys(transition.after) if key not in known])
