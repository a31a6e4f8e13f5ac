"""Pods that a change of nodes or flavors stops, or leaves without a node, whether Kueue manages them or not."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.capacity import is_accelerator
from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import Ref
from ....module_utils._k8s.node import CORDON
from ....module_utils._k8s.wording import listing
from ..capacity import on_demand
from ..pods.census import Census, Maker, Place, Pods
from ..pods.node_change import NodeChange
from ..pods.stranding import held_back, outraced, without_a_node, without_room
from ..pods.ties import Tie
from ..world import Transition, charged_to
from .gpu_driver import is_judged_as_driver
from .taint_evictions import evictions_by_node, pods_on_failed_nodes

_REMEDIES = {
    Maker.ADMISSION: (
        "An admitted job keeps the tolerations and node labels of its admission. Apply the flavor that suits the new "
        "nodes first, with kueue_gpu_nodes_enabled=false, and change the nodes when these jobs have ended."
    ),
    Maker.FLAVOR: "Give the flavor tolerations and node labels that suit its nodes, in this same run.",
    Maker.TEMPLATE: "Outside Kueue, first give the pod template the toleration or selector, or leave some nodes out.",
    Maker.NOTHING: "A pod that exists keeps its tolerations and selector: change the nodes once it has one.",
}
_SPARE_NODES = "Keep enough spare nodes in that pool, or take fewer out at a time."


def harm_to_pods(transition: Transition) -> Iterator[Finding]:
    change = NodeChange(transition.before, transition.after)
    if not change:
        return
    census = Census(change, is_step=transition.owner is None)
    elastic = on_demand(change.after).autoscaled if change.failed else set()
    needy = [pods for pods in census.pods if _needs_a_node(pods) and not _gets_a_new_node(change, pods, elastic)]
    nowhere = without_a_node(change, needy)
    evictions = list(evictions_by_node(change, census, {pods.key for pods in nowhere}))
    yield from evictions
    yield from pods_on_failed_nodes(change, census)
    # What Kueue evicts starts anew, on the flavor as it will be.
    stopped = {key for finding in evictions for key in finding.workloads} | transition.after.victims
    known = stopped | {pods.key for pods in nowhere}
    crowded = without_room(change, [pods for pods in needy if pods.key not in known], census.used)
    known |= {pods.key for pods in crowded}
    raced = list(outraced(change, [pods for pods in needy if pods.key not in stopped], census.used))
    held = [(pods, tie) for pods, tie in held_back(change, needy, census.used) if pods.key not in known]
    outcomes = [
        *((pods, "no node, or too few") for pods in nowhere if pods.key not in stopped),
        *((pods, "no room on the nodes that are left") for pods in crowded),
        *((pods, "no room if other pods get to their new node first") for pods in raced),
        *((pods, f"no node left that suits pods with {tie.what}") for pods, tie in held if tie.is_strict),
    ]
    yield from _stranded(change, needy, outcomes)
    yield from _perhaps_stranded([(pods, tie) for pods, tie in held if not tie.is_strict])
    daemons = [pods for pods in census.pods if pods.maker is Maker.DAEMON_SET and pods.key not in stopped]
    yield from _daemons_kept_off(change, daemons)
    if change.narrows and change.before.snapshot.lacks("Pod"):
        yield Finding(
            "not-judged",
            "warning",
            "Node",
            "The nodes change, and the snapshot has no pods. Work was judged by its Workloads, so harm to pods "
            "outside Kueue cannot be ruled out.",
            "Take a new snapshot, with the right to list pods in the whole cluster.",
            doubt="the pods on the nodes that change could not be seen",
        )
    elif change.narrows and (unseen := [kind for kind in ("CronJob", "Job") if change.before.snapshot.lacks(kind)]):
        yield Finding(
            "not-judged",
            "warning",
            "Node",
            f"The nodes change, and the snapshot has no {listing(unseen)} objects. One that has no pod just now may "
            "find no node for its next.",
            "Take a new snapshot, with the right to list them in the whole cluster.",
            doubt="the jobs that are between two pods could not be seen",
        )


def _needs_a_node(pods: Pods) -> bool:
    return pods.maker is not Maker.DAEMON_SET and (pods.maker is not Maker.NOTHING or pods.place is Place.WAITING)


def _gets_a_new_node(change: NodeChange, pods: Pods, autoscaled: set[str]) -> bool:
    """An autoscaler replaces a lost node for the pods that wait for it. Kueue's own placement waits for none."""
    workload = change.before.workloads.get(pods.key) if autoscaled and not change.gained else None
    flavors = {flavor for flavor, _resource in charged_to(workload)} if workload else set()
    return not autoscaled.isdisjoint(flavors) and not change.before.simulation.topologies.flavor_of(flavors)


def _stranded(change: NodeChange, needy: list[Pods], outcomes: list[tuple[Pods, str]]) -> Iterator[Finding]:
    started = {pods.key for pods in needy if pods.admitted or pods.node}
    is_outage = change.failed or (change.gained and all(taints == [CORDON] for taints in change.gained.values()))
    groups: dict[tuple[bool, str], dict[str, tuple[Pods, str]]] = {}
    for pods, outcome in outcomes:
        namespace = pods.key.split("/")[1]
        groups.setdefault((pods.key in started, namespace), {}).setdefault(pods.key, (pods, outcome))
    for (runs, namespace), victims in sorted(groups.items()):
        by_fate: dict[str, list[str]] = {}
        for key, (pods, outcome) in sorted(victims.items()):
            verb = "may" if pods.place is Place.UNKNOWN else "would"
            volume = ", and only some nodes have their volume" if pods.has_local_volume else ""
            by_fate.setdefault(f"{verb} find {outcome}: {change.cause(pods.was, pods.will)}{volume}", []).append(key)
        sentences = [f"The next pods of {listing(keys)} {fate}." for fate, keys in by_fate.items()]
        if runs and not change.failed:
            sentences.append("The pods that run now go on until they end or are replaced.")
        makers = {pods.maker for pods, _outcome in victims.values()}
        yield Finding(
            "strands-running-work" if runs else "strands-pending-work",
            "risk",
            str(Ref("Namespace", "", namespace)),
            " ".join(sentences),
            _SPARE_NODES if is_outage else " ".join(remedy for maker, remedy in _REMEDIES.items() if maker in makers),
        ).naming(*by_fate.values())


def _perhaps_stranded(held: list[tuple[Pods, Tie]]) -> Iterator[Finding]:
    by_tie: dict[str, set[str]] = {}
    for pods, tie in held:
        by_tie.setdefault(tie.what, set()).add(pods.key)
    for what, keys in sorted(by_tie.items()):
        yield Finding(
            "not-judged",
            "warning",
            "Node",
            f"The next pods of {listing(sorted(keys))} must go to other nodes. They have {what}, and the plan "
            "cannot tell whether that lets them.",
            "Check that they can run on the nodes that are left, or first let them stay on theirs.",
            doubt="some pods may be tied to the nodes that change",
        ).naming(sorted(keys))


def _daemons_kept_off(change: NodeChange, daemons: list[Pods]) -> Iterator[Finding]:
    """To keep such pods off is what a taint is for, and OpenShift's own DNS cache and canary are among them."""
    before, after = change.lasting
    kept_off: dict[str, list[Pods]] = {}
    for pods in daemons:
        if pods.node in before.pool(pods.was.demand).names and pods.node not in after.pool(pods.will.demand).names:
            kept_off.setdefault(pods.key, []).append(pods)
    for key, found in sorted(kept_off.items()):
        if not is_judged_as_driver(change.after, key) or _uses_gpus(found[0]):
            nodes = sorted({pods.node for pods in found})
            message = (
                f"The pods of {key} stay on {listing(nodes)}, but once replaced, as by its next update, they do not "
                f"come back there: {change.cause(found[0].was, found[0].will)}."
            )
            remedy = "If work on these nodes needs them, as it does a storage driver, add the toleration first."
            if _uses_gpus(found[0]):
                yield Finding("strands-running-work", "risk", key, message, remedy).naming([key])
            else:
                yield Finding("taint-keeps-daemons-off", "warning", key, message, remedy).naming([key])


def _uses_gpus(pods: Pods) -> bool:
    return any(map(is_accelerator, pods.was.demand.resources))
