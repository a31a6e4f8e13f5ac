"""The two layouts of a forecast, and where each sends the history's work."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._k8s.wording import listing, nearest
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.priorities import POD_PRIORITY_CLASS, WORKLOAD_PRIORITY_CLASS
from ...module_utils._kueue.validation.problems import AMBIGUOUS, INVALID, quoted
from .._inputs.history.records import History, Work
from .._plan.rehearsal import world_of
from .._plan.world import CONFIGURATION_KINDS
from .._scheduler.topology.nodes import is_lasting

SIDES = ("baseline", "proposed")
LAYOUT_KINDS = ("Namespace", WORKLOAD_PRIORITY_CLASS, *CONFIGURATION_KINDS)

Address = tuple[str, str]  # the namespace and name of a LocalQueue


class Destination(NamedTuple):
    """What a history says about a workload's queue. Any two may be empty."""

    team: str
    namespace: str
    queue: str

    @classmethod
    def of(cls, work: Work) -> Destination:
        return cls(work.team, work.workload.namespace, work.workload.local_queue)

    def __str__(self) -> str:
        return " and ".join(f"{part} {quoted(word)}" for part, word in self._asdict().items() if word)


class Side:
    """An idle cluster with one layout."""

    def __init__(self, snapshot: Snapshot, installation: Installation, teams: Mapping[str, str]) -> None:
        kinds = (*LAYOUT_KINDS, POD_PRIORITY_CLASS, "Node")
        pods = {ref: pod for ref, pod in snapshot.of("Pod").items() if is_lasting(pod)}
        objects = {kind: snapshot.of(kind) for kind in kinds} | {"Pod": pods}
        self.world = world_of(replace(snapshot, objects=objects), installation)
        self.teams = teams  # by ClusterQueue
        self.priorities = {
            name: int(priority_class.get("value") or 0)
            for kind in (POD_PRIORITY_CLASS, WORKLOAD_PRIORITY_CLASS)
            for name, priority_class in snapshot.named(kind).items()
        }
        self.queues = {(ref.namespace, ref.name): spec.cluster_queue for ref, spec in self.world.local_queues.items()}
        self.by_word: dict[str, list[Address]] = {}
        for address, queue in self.queues.items():
            for word in {*address, "/".join(address), queue, teams.get(queue, "")} - {""}:
                self.by_word.setdefault(word, []).append(address)

    def addresses(self, destination: Destination) -> list[Address]:
        """One for each ClusterQueue that it could mean."""
        team, namespace, queue = (word.lower() for word in destination)
        if (namespace, queue) in self.queues:
            return [(namespace, queue)]
        matches = [
            address
            for address in self.by_word.get(namespace or team or queue, ())
            if namespace in ("", address[0])
            and queue in ("", address[1], "/".join(address), self.queues[address], self.teams.get(self.queues[address]))
        ]
        of_team = [address for address in matches if self.teams.get(self.queues[address]) == team]
        return list({self.queues[address]: address for address in reversed(of_team or matches)}.values())[::-1]


class Routed(NamedTuple):
    work: list[list[Work]]  # for each side, in the order of the history
    findings: list[Finding]


def route(history: History, sides: Sequence[Side]) -> Routed:
    """The work with its LocalQueue and its priority on each side."""
    routed = Routed([[] for _side in sides], [])
    addresses: dict[Destination, list[Address]] = {}
    priorities: dict[tuple[str, int], list[int]] = {}
    for work in history.work:
        destination, workload = Destination.of(work), work.workload
        urgency = (workload.priority_class, workload.priority)
        if destination not in addresses:
            addresses[destination] = _addresses(work, sides, history.source, routed.findings)
        if urgency not in priorities:
            priorities[urgency] = _priorities(work, sides, history.source, routed.findings)
        for of_side, address, priority in zip(routed.work, addresses[destination], priorities[urgency], strict=True):
            if (*address, priority) != (workload.namespace, workload.local_queue, workload.priority):
                workload = replace(workload, namespace=address[0], local_queue=address[1], priority=priority)
            of_side.append(work._replace(workload=workload))
    return routed


def _addresses(work: Work, sides: Sequence[Side], file: str, findings: list[Finding]) -> list[Address]:
    """Where one side has no queue for it, it goes where it does on the other, and is never admitted."""
    destination = Destination.of(work)
    as_written = (destination.namespace, destination.queue)
    matches = [side.addresses(destination) if file else [as_written] for side in sides]
    known = [address for of_side in matches for address in of_side]
    if several := next((of_side for of_side in matches if len(of_side) > 1), None):
        message = f"Work for {destination} can go to the LocalQueue {listing(map('/'.join, several))}."
        remedy = "Give its namespace and its queue, each in a column."
        findings.append(Finding(AMBIGUOUS, "error", file, message, remedy, work.place))
    elif not known and not all(as_written):
        words = {word for side in sides for word in side.by_word}
        remedy = _corrected(next(filter(None, destination)), words, "Correct the name, or add the team to a layout.")
        message = f"Neither layout has a queue for {destination}."
        findings.append(Finding(INVALID, "error", file, message, remedy, work.place))
    return [next(iter(of_side or known), as_written) for of_side in matches]


def _priorities(work: Work, sides: Sequence[Side], file: str, findings: list[Finding]) -> list[int]:
    """A class has the value that the side gives it, or else the one that it had, or else the other side's."""
    name, priority = work.workload.priority_class, work.workload.priority
    values = [side.priorities[name] for side in sides if name in side.priorities]
    if file and name and not values:
        classes = {known for side in sides for known in side.priorities}
        remedy = _corrected(name, classes, "Write a number, or the name of a priority class.")
        message = f"The priority {quoted(name)} is no number, and neither layout has a class of that name."
        findings.append(Finding(INVALID, "error", file, message, remedy, work.place))
    return [side.priorities.get(name, values[0] if file and values else priority) for side in sides]


def _corrected(word: str, known: Iterable[str], remedy: str) -> str:
    near = nearest(word[:100].lower(), known)
    return f'{remedy} The closest is "{near}".' if near and near != word else remedy


class Team(NamedTuple):
    name: str
    queues: tuple[str, ...]  # its ClusterQueue on each side, or an empty string
    members: list[int]  # positions in the history


def teams_of(sides: Sequence[Side], routed: Routed) -> list[Team]:
    """Work belongs together if it shares a queue on both sides, so that a row compares the same work."""
    groups: dict[tuple[str, ...], tuple[list[str], list[int]]] = {}

    def members(addresses: Sequence[Address]) -> list[int]:
        today, proposed = (side.queues.get(address, "") for side, address in zip(sides, addresses, strict=True))
        lost = "/".join(addresses[0])
        queues, positions = groups.setdefault((today or proposed or lost, proposed or today or lost), (["", ""], []))
        queues[:] = queues[0] or today, queues[1] or proposed
        return positions

    for position, versions in enumerate(zip(*routed.work, strict=True)):
        members([(one.workload.namespace, one.workload.local_queue) for one in versions]).append(position)
    # A queue without work has a row too: its quota lies idle.
    busy = {queue for pair in groups for queue in pair}
    for side in sides:
        for address, queue in side.queues.items():
            if queue not in busy:
                members([address, address])
    names = _names(list(groups), {**sides[0].teams, **sides[1].teams})
    return sorted(Team(name, tuple(queues), work) for name, (queues, work) in zip(names, groups.values(), strict=True))


def _names(pairs: list[tuple[str, ...]], teams: Mapping[str, str]) -> list[str]:
    """After the proposed queue, unless several are merged into it."""
    uses = [Counter(pair[side] for pair in pairs) for side in (0, 1)]
    chosen = [new if uses[1][new] == 1 else old if uses[0][old] == 1 else f"{old} to {new}" for old, new in pairs]
    named = [teams.get(queue, queue) for queue in chosen]
    counts = Counter(named)
    return [
        name if counts[name] == 1 else " to ".join(dict.fromkeys(pair)) for name, pair in zip(named, pairs, strict=True)
    ]
