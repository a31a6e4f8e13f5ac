"""Pods that Kubernetes deletes when their node changes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

from ....module_utils._k8s.capacity import HOSTNAME_LABEL
from ....module_utils._k8s.finding import MOST_LISTED, Finding
from ....module_utils._k8s.selectors import Taint, untolerated
from ....module_utils._k8s.wording import counted, listing
from ....module_utils._kueue.workload import Workload
from ..pods.census import Census, Maker, Place, Pods
from ..pods.node_change import NodeChange
from ..pods.node_pools import ANY_TAINT, Demand, selects
from ..pods.shapes import Patience
from .gpu_driver import tolerations_from_policy


def evictions_by_node(change: NodeChange, census: Census, stranded: set[str]) -> Iterator[Finding]:
    evicting = {
        node: found
        for node, taints in change.gained.items()
        if (found := tuple(taint for taint in taints if taint.effect == "NoExecute")) and node not in change.failed
    }
    certain = _on_their_nodes(change, census.pods, evicting)
    unseen = [pods for pods in (*census.pods, *census.newcomers()) if pods.place is Place.UNKNOWN] if evicting else []
    possible = _wherever_they_may_be(change, unseen, evicting)
    told: set[int] = set()
    for node in sorted(certain.keys() | possible.keys()):
        victims, suspects = certain.get(node, {}), possible.get(node, [])
        what = f"The taint {listing(evicting[node])}" if node in evicting else "The change of labels"
        fates = [f"{key} (after {counted(wait, 'second')})" if wait else key for key, wait in sorted(victims.items())]
        sentences = [f"{what} evicts the pods of {listing(fates)} from {node}."] if victims else []
        if stuck := sorted(key for key in victims if key in stranded):
            sentences.append(f"The next pods of {listing(stuck)} would then find no node, or too few.")
        if suspects:
            sentences.append(f"{what} evicts the pods on {node}, where {listing(suspects)} may run.")
        remedy = "Use the effect NoSchedule, or wait until that work has finished."
        if node not in evicting:
            remedy = "First give the DaemonSet a node selector that matches the new labels too."
        finding = Finding("evicts-running-work", "risk", f"Node/{node}", " ".join(sentences), remedy)
        # Every node with every workload would be quadratic. The first of the nodes that share them has them all.
        listed = suspects[:MOST_LISTED] if id(suspects) in told else suspects
        told.add(id(suspects))
        yield replace(finding, extent={"workloads": len(victims) + len(suspects)}).naming(
            sorted(victims), listed, also=stuck[:MOST_LISTED]
        )


def pods_on_failed_nodes(change: NodeChange, census: Census) -> Iterator[Finding]:
    """One finding for all the nodes, since a rack has many and one job spans them."""
    failed, pools = change.failed, change.lasting[0]
    lost: Counter[str] = Counter()
    suspects = set()
    overlaps = cache(lambda pool: not failed.isdisjoint(pool.names))
    for pods in census.pods if failed else ():
        if pods.place is Place.BOUND and pods.node in failed and pods.maker is not Maker.DAEMON_SET:
            lost[pods.key] += pods.count
        elif pods.place is Place.UNKNOWN and overlaps(pools.pool(pods.was.demand)) and _runs(change, pods.key):
            suspects.add(pods.key)
    hosts = {node.labels.get(HOSTNAME_LABEL): name for name, node in pools.nodes.items()} if suspects else {}
    for key in sorted(suspects):
        if (nodes := _placed_on(change.before.workloads[key], hosts)) is not None:
            suspects.remove(key)
            if pods_lost := sum(count for node, count in nodes if node in failed):
                lost[key] = pods_lost
    if not (lost or suspects):
        return
    certain, possible = sorted(lost), sorted(suspects - lost.keys())
    fates = (f"{key} loses {counted(lost[key], 'pod')}" for key in certain)
    clauses = [listing(fates)] if lost else []
    clauses += [f"{listing(possible)} may lose pods: the snapshot does not show their nodes"] if possible else []
    yield Finding(
        "evicts-running-work",
        "risk",
        f"Node/{min(failed)}",
        f"With the loss of {listing(sorted(failed))}, {', and '.join(clauses)}.",
        "Cordon the nodes first, and let that work end or reach a checkpoint.",
    ).naming(certain, possible)


def _placed_on(workload: Workload, hosts: Mapping[str | None, str]) -> list[tuple[str, int]] | None:
    """Its pods by node, if Kueue has given every one a node."""
    placements = [one.placement for one in workload.admission.pod_sets if one.count] if workload.admission else []
    domains = [domain for placement in placements for domain in placement or ()]
    is_known = all(placements) and all(name in hosts for name, _count in domains)
    return [(hosts[name], count) for name, count in domains] if is_known else None


def _runs(change: NodeChange, key: str) -> bool:
    admission = change.before.workloads[key].admission
    return bool(admission and admission.checks_passed)


def _on_their_nodes(
    change: NodeChange, census: list[Pods], evicting: dict[str, tuple[Taint, ...]]
) -> dict[str, dict[str, int]]:
    """By node, the seconds that each victim has left."""
    before, after = change.lasting
    victims: dict[str, dict[str, int]] = {}
    for pods in census:
        if pods.place is not Place.BOUND or pods.node not in before.nodes or pods.node not in after.nodes:
            continue
        taints = evicting.get(pods.node, ())
        seconds = pods.patience.seconds_under(taints)
        if pods.maker is Maker.DAEMON_SET:
            if seconds is not None and not untolerated(taints, tolerations_from_policy(change.after, pods.key)):
                seconds = None  # the GPU operator puts one that tolerates it in its place
            if selects(pods.was.demand, before.nodes[pods.node]) and not selects(
                pods.was.demand, after.nodes[pods.node]
            ):
                seconds = 0
        if seconds is not None:
            on_node = victims.setdefault(pods.node, {})
            on_node[pods.key] = min(seconds, on_node.get(pods.key, seconds))
    return victims


def _wherever_they_may_be(
    change: NodeChange, unseen: list[Pods], evicting: dict[str, tuple[Taint, ...]]
) -> dict[str, list[str]]:
    """By node. A pod may be older than the taints of its node, so those rule nothing out."""
    alike: dict[tuple[Demand, Patience], list[str]] = {}
    for pods in unseen:
        for shape in dict.fromkeys((pods.was, pods.will)):
            alike.setdefault((shape.demand._replace(tolerations=ANY_TAINT), pods.patience), []).append(pods.key)
    groups = list(alike.values())
    groups_on: dict[str, list[int]] = {}
    for number, (demand, patience) in enumerate(alike):
        for node in {name for pools in change.lasting for name in pools.pool(demand).names if name in evicting}:
            if patience.seconds_under(evicting[node]) is not None:
                groups_on.setdefault(node, []).append(number)
    shared = {
        numbers: sorted({key for number in numbers for key in groups[number]})
        for numbers in set(map(tuple, groups_on.values()))
    }
    return {node: shared[tuple(numbers)] for node, numbers in groups_on.items()}
