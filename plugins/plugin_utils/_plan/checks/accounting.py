"""Running work that no longer fits its quota, or that Kueue stops counting."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import Ref
from ....module_utils._k8s.quantity import format_amount
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.pauses import pause_of
from ....module_utils._kueue.specs import FlavorResource
from ..gradual.lifting import unpaused
from ..maintenance import closed_by_quota
from ..world import Transition, World, charged_to, queue_ref


def over_quota(world: World) -> Iterator[Finding]:
    """Queues that use more than they could be given, even with all that their cohort has free."""
    statuses = unpaused(world).queues
    for name in world.running:
        if queue_ref(name) in world.trees:
            consequence = "It admits nothing new that needs this until enough of its work ends."
            yield from _over(world, name, statuses[name].excess, "more than it can have", consequence)


def cuts_below_usage(transition: Transition) -> Iterator[Finding]:
    """Queues that can borrow what they lose. Those that cannot are found by over_quota."""
    before, after = transition.before, transition.after
    for name in sorted(after.running.keys() & before.queues.keys() & after.queues.keys()):
        was, now = before.queues[name], after.queues[name]
        excess = {
            key: min(used, was.usage.get(key, 0)) - now.nominal[key]
            for key, used in now.usage.items()
            if key in now.nominal and now.nominal[key] < was.nominal.get(key, 0)
        }
        consequence = "That much is borrowed from its cohort until the work ends, and its new owner may have to wait."
        yield from _over(after, name, excess, "above its new nominal quota", consequence)


def admitted_between_writes(transition: Transition) -> Iterator[Finding]:
    """Between a raise and its cut there is more quota than either state has."""
    stepwise, after = transition.stepwise, transition.after
    if stepwise is None:
        return
    admitted = {one.key for world in (transition.before, after) for one in world.reserving}
    overdrawn = {
        stepwise.tree_of_queue(name)
        for name, status in stepwise.queues.items()
        if name in after.queues and sum(status.excess.values()) > sum(after.queues[name].excess.values())
    }
    for name, workloads in stepwise.running.items():
        ref = queue_ref(name)
        keys = [one.key for one in workloads if one.key not in admitted]
        if keys and stepwise.tree_of_queue(name) in overdrawn:
            yield Finding(
                "admitted-between-writes",
                "warning",
                str(ref),
                f"If Kueue acts between a raise and its cut, it admits {listing(keys)} on quota that is then taken "
                "away. The cohort stays above its quota until work ends, and some pods may find no node.",
                "To rule that out, apply the cut in one run and the raise in the next.",
            ).naming(keys)


def admitted_at_restart(transition: Transition) -> Iterator[Finding]:
    """Kueue starts to schedule while it still loads its queues, and until it has a borrower, the loan looks free."""
    before = transition.before
    if not transition.restarts and before.installation == transition.after.installation:
        return
    borrowers: dict[Ref | None, set[str]] = {}
    for name in (name for name, status in before.queues.items() if any(status.borrowed.values())):
        borrowers.setdefault(before.tree_of_queue(name), set()).add(name)
    waiting: dict[str, list[str]] = {}
    for workload in before.pending if borrowers else ():
        name = before.simulation.queue_of(workload.key) or ""
        others = borrowers.get(before.tree_of_queue(name), set())
        if len(others) > (name in others) and not before.simulation.never_admissible(workload.key):
            waiting.setdefault(name, []).append(workload.key)
    for name, keys in sorted(waiting.items()):
        yield Finding(
            "admitted-at-restart",
            "warning",
            str(queue_ref(name)),
            f"This change restarts Kueue. If it schedules before it has loaded every queue, it may admit "
            f"{listing(keys)} on quota that another queue has borrowed. The cohort then stays above its quota until "
            "work ends, and some pods may find no node.",
            "To rule that out, hold the queue in an earlier run, and lift the hold in a later one.",
        ).naming(keys)


def uncounted_work(world: World) -> Iterator[Finding]:
    for name, workloads in world.running.items():
        if queue_ref(name) not in world.trees:
            continue
        listed = world.queues[name].nominal.keys()
        lost = {workload.key: unlisted for workload in workloads if (unlisted := charged_to(workload) - listed)}
        if lost:
            pairs = sorted({f"{resource} of flavor {flavor}" for one in lost.values() for flavor, resource in one})
            yield _uncounted(
                queue_ref(name),
                list(lost),
                f"ClusterQueue {name} no longer lists {listing(pairs)}, on which {listing(lost)} runs. Kueue counts "
                "that work against none of the queue's quota, and admits a full quota's worth beside it.",
                "Keep the old flavor listed, and add the new one with a quota of 0, until that work has ended.",
                {f"{key} {pair}": 1 for key, unlisted in lost.items() for pair in unlisted},
            )


def redirected_work(transition: Transition) -> Iterator[Finding]:
    for change in transition.changes:
        if change.before and change.after and change.ref.kind == "LocalQueue" and change.action == "replace":
            yield from _repointed(transition, change.ref)
        elif change.before and change.after and change.ref.kind == "ResourceFlavor":
            yield from _relabelled(transition, change.ref)


def _repointed(transition: Transition, ref: Ref) -> Iterator[Finding]:
    old, new = (world.local_queues[ref].cluster_queue for world in (transition.before, transition.after))
    running = transition.after.running.get(old, ())
    keys = [one.key for one in running if (one.namespace, one.local_queue) == (ref.namespace, ref.name)]
    if keys:
        yield _uncounted(
            ref,
            keys,
            f"{ref} is deleted and made again to point at {new}. Its running work ({listing(keys)}) stays charged "
            f"to {old} and is not counted in {new}, which admits a full quota's worth beside it.",
            "Add a LocalQueue with a new name, and remove this one when its work has ended.",
        )


def _relabelled(transition: Transition, ref: Ref) -> Iterator[Finding]:
    before, after, name = transition.before, transition.after, ref.name
    if after.flavors[name].labels.items() <= before.flavors[name].labels.items():
        return
    old, new = ({node.name for node in world.hardware.of_flavor[name]} for world in (before, after))
    left = old - new
    if before.hardware and not left:
        return
    keys = [one.key for one in before.reserving if any(flavor == name for flavor, _resource in charged_to(one))]
    if keys:
        yield _uncounted(
            ref,
            keys,
            f"Flavor {name} stops selecting {listing(sorted(left)) or 'the nodes of its old labels'}, where "
            f"{listing(keys)} may run. That work stays charged to {name}, and to no flavor that selects those nodes.",
            "Add a flavor with the new labels, and remove this one when its work has ended.",
        )


def _uncounted(
    ref: Ref, keys: list[str], message: str, remedy: str, extent: Mapping[str, int] | None = None
) -> Finding:
    return Finding("uncounts-running-work", "risk", str(ref), message, remedy, extent=extent or {}).naming(keys)


def _over(world: World, name: str, amounts: Mapping[FlavorResource, int], what: str, then: str) -> Iterator[Finding]:
    excess = {key: amount for key, amount in sorted(amounts.items()) if amount > 0}
    if excess:  # to have work run out on no quota is what maintenance and a gradual move ask for
        closed, pause = closed_by_quota(world), pause_of(world.snapshot.get(queue_ref(name)))
        draining = pause.borrowing.keys() | pause.awaited.keys()
        excess = {key: amount for key, amount in excess.items() if key[0] not in closed and key not in draining}
    if not excess:
        return
    status = world.queues[name]
    facts = [
        f"{format_amount(key[1], status.usage[key])} {key[1]} of flavor {key[0]} on a quota of "
        f"{format_amount(key[1], status.nominal[key])}, {format_amount(key[1], amount)} {what}"
        for key, amount in excess.items()
    ]
    keys = [workload.key for workload in world.running[name] if not excess.keys().isdisjoint(charged_to(workload))]
    yield Finding(
        "over-quota",
        "risk",
        str(queue_ref(name)),
        f"ClusterQueue {name} uses {'; '.join(facts)} ({listing(keys)}). A cut evicts nothing by itself. {then}",
        "Cut the quota in steps as that work ends.",
        extent={"/".join(key): amount for key, amount in excess.items()},
    ).naming(keys)
