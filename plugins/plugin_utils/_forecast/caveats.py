"""What a reader must know before trusting a forecast's figures."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._k8s.wording import grant_listing, listing
from ...module_utils._kueue.charging import TRANSFORMATIONS
from ...module_utils._kueue.installation import Installation
from .._explain.explanation import Explanation
from .._inputs.history.records import History
from .._plan.world import World
from .._scheduler.usage_ledger import ADMISSION_FAIR_SHARING
from .replay import Fate, Replayed
from .sides import LAYOUT_KINDS, Team

_UNDER = {"baseline": "Under the baseline", "proposed": "Under the proposal"}


def assumptions_of(history: History, installation: Installation, gpus: Collection[str], resume: bool) -> list[str]:
    uncounted = sorted(name for name in _requested(history) if "/" in name and name not in gpus)
    assumptions = [
        "An evicted workload goes on where it stopped, and loses nothing unless it never finishes."
        if resume
        else "An evicted workload starts again from the beginning, and all that it had run is lost.",
        "The cluster is idle at the first arrival. The same work arrives at the same times under both layouts, "
        "and nobody gives up waiting.",
        "Kueue decides at once, admitted pods start at once, and evicted ones stop at once.",
        "Only quota holds work back: there is always a node, and work runs equally long on every flavor.",
        "A wait is all the time in the queue, after preemptions too. Work that never finishes has none, "
        "and is counted apart.",
        "Use of quota is GPU time held, lost time included, over nominal quota, for the period of the history. "
        "Above 100% a team borrows.",
        f"GPUs are {listing(gpus)}." + (f" Not counted as GPUs: {listing(uncounted)}." if uncounted else ""),
        *history.assumptions,
    ]
    if "fair_sharing" in installation.assumed:
        assumptions.append("Kueue's settings were neither read nor given, so preemption is taken to be Classical.")
    return assumptions


def unmodelled_on(world: World, history: History) -> Iterator[str]:
    """The model lets no past usage fade, which matters wherever that puts LocalQueues in order.

    The rows of a file are charged as they are written.
    """
    members = Counter(local.cluster_queue for local in world.local_queues.values())
    is_ordered = any(spec.usage_based and members[name] > 1 for name, spec in world.queue_specs.items())
    if is_ordered and world.installation.may_order_by_usage:
        yield ADMISSION_FAIR_SHARING
    inputs = {one.input for one in world.installation.transformations}
    if history.source and inputs and not inputs.isdisjoint(_requested(history)):
        yield TRANSFORMATIONS


def _requested(history: History) -> set[str]:
    return {name for work in history.work for pods in work.workload.pod_sets for name, _amount in pods.requests}


def unreadable_kinds(snapshot: Snapshot, needs_workloads: bool) -> Iterator[Finding]:
    for kind, why in sorted(snapshot.unreadable.items()):
        if kind in LAYOUT_KINDS or (needs_workloads and kind in ("Workload", "LimitRange", "RuntimeClass")):
            essential = kind in ("Workload", "Namespace", "ClusterQueue", "Cohort", "LocalQueue", "ResourceFlavor")
            message = f"{kind} objects could not be read, and the forecast depends on them. {why}"
            remedy = grant_listing(kind)
            yield Finding("incomplete-snapshot", "error" if essential else "warning", kind, message, remedy)


def stuck_work(side: str, replayed: Replayed, teams: Sequence[Team]) -> Iterator[Finding]:
    """By team: eviction loops, and the work that is left at the end, by its reason."""
    for team in teams:
        fates = [replayed.fates[position] for position in team.members]
        if looping := [key for key in _keys(fates) if key in replayed.looping]:
            yield Finding(
                "eviction-loop",
                "warning",
                team.name,
                f"{_UNDER[side]}, Kueue keeps admitting and evicting {listing(looping)}. The forecast breaks the loop "
                "off until work arrives or ends, so there would be more preemptions than it counts.",
                "Give them different priorities, take out partial admission, or let one of the queues preempt less.",
            ).naming(looping)
        by_reason: dict[str, tuple[Explanation, list[Fate]]] = {}
        for fate in fates:
            if fate.obstacle:
                by_reason.setdefault(fate.obstacle.reason, (fate.obstacle, []))[1].append(fate)
        for obstacle, stuck in by_reason.values():
            keys, place = _keys(stuck), stuck[0].work.place
            evicted = any(fate.runs or fate.instant_preemptions for fate in stuck)
            outcome = "left waiting for ever" if evicted else "never admitted"
            count = "1 workload is" if len(keys) == 1 else f"{len(keys):,} workloads are"
            message = f"{_UNDER[side]}, {count} {outcome}. For {keys[0]}: {obstacle.message}"
            named = (keys[0], *(key for key in keys[1:] if obstacle.permanent and key in obstacle.blockers))
            yield Finding("never-admitted", "warning", team.name, message, obstacle.remedy, place, tuple(keys), named)


def _keys(fates: Sequence[Fate]) -> list[str]:
    return [fate.work.workload.key for fate in fates]
