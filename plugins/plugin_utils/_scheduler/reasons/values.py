"""Why a workload is not admitted, as data. The package _explain has the words."""

from __future__ import annotations

from enum import Enum, auto
from typing import Literal, NamedTuple

from ....module_utils._k8s.selectors import Taint
from ....module_utils._kueue.specs import FlavorResource
from ....module_utils._kueue.topology import Slice
from ....module_utils._kueue.workload import ClaimFault, Violation
from ..configuration import Inactivity, LocalQueueKey
from ..requests import TopologyMismatch


class WorkloadStatus(NamedTuple):
    """A state that needs no figures. `Parked` is inadmissible, though there is room for it by now."""

    code: Literal["Admitted", "Deactivated", "BackingOff", "Parked", "NotSettled", "SearchRestarts", "EmptyPlacement"]


class AwaitsChecks(NamedTuple):
    checks: tuple[str, ...]  # none if only its placement is left


class AwaitsPods(NamedTuple):
    """The scheduler stands still until the pods of these workloads are ready."""

    unready: tuple[str, ...]
    unstarted: tuple[str, ...]  # of those, the ones that wait for admission checks, to which no timeout applies
    timeout: int


class NoRoute(NamedTuple):
    code: Literal["LocalQueueNotFound", "LocalQueueStopped", "ClusterQueueNotFound", "NamespaceNotSelected"]
    local_queue: LocalQueueKey


class InactiveQueue(NamedTuple):
    inactivity: Inactivity
    reserving: tuple[str, ...]  # the keys of the workloads that hold a terminating queue


class NotCovered(NamedTuple):
    resources: tuple[str, ...]  # empty if the queue has no resource groups


class InvalidResources(NamedTuple):
    violation: Violation | None  # None if it has no pods


class Excess(NamedTuple):
    """A request above what is potentially available."""

    key: FlavorResource
    requested: int
    potential_available: int
    at_borrowing_limit: bool
    limited_lenders: tuple[str, ...]  # other members of the tree, whose lendingLimit holds some back
    unlisted_flavor: str | None  # the cohort has enough of it


class Mismatch(NamedTuple):
    flavor: str
    taint: Taint | None  # one that the pods do not tolerate
    topology: TopologyMismatch | None = None  # without either, it is the node labels that do not match
    levels: tuple[str, ...] = ()  # those that the pods ask for


class NoFlavor(NamedTuple):
    pod_set: str | None  # None if it is the only one
    excesses: tuple[Excess, ...]
    mismatches: tuple[Mismatch, ...]


class PodSetsExceedTogether(NamedTuple):
    excesses: tuple[Excess, ...]


class Protection(Enum):
    """Why a workload in the way is not preempted."""

    NEVER_WITHIN_QUEUE = auto()
    NEVER_WITHIN_QUEUE_NOR_OUTRANKED = auto()
    PRIORITY_WITHIN_QUEUE = auto()
    REQUEST_ABOVE_NOMINAL = auto()
    NOT_BORROWING = auto()
    INACTIVE_QUEUE = auto()
    NEVER_RECLAIMED = auto()
    PRIORITY_IN_RECLAIM = auto()
    COHORT_NOT_BORROWING = auto()
    FAIR_SHARE = auto()
    NEVER_WHILE_BORROWING = auto()
    PRIORITY_WHILE_BORROWING = auto()
    ABOVE_THRESHOLD = auto()
    TOO_FEW_CANDIDATES = auto()
    OTHER_COHORT = auto()
    OTHER_FLAVOR = auto()


class Blockers(NamedTuple):
    """Workloads of one ClusterQueue that are in the way, and are protected alike."""

    keys: tuple[str, ...]
    queue: str
    protection: Protection
    usage: int  # of the queue, in what is short
    nominal: int
    inactive: Inactivity | None
    cohort: str | None  # one above the queue, and not above the preemptor, that does not borrow


class Shortage(NamedTuple):
    key: FlavorResource
    requested: int
    available: int
    usage: int
    nominal: int
    potential_available: int
    borrowing_limit: int | None  # only where it is what limits the available amount
    blockers: tuple[Blockers, ...]  # a sample


class InsufficientQuota(NamedTuple):
    priority: int
    shortages: tuple[Shortage, ...]


class Obstacles(NamedTuple):
    """Counts of a flavor's nodes."""

    nodes: int  # in its topology
    closed: int  # of those, the ones that the pods may not use
    unlabelled: int  # left out, for lack of a level's label


class Misfit(NamedTuple):
    """What a pod set needs of a topology, against the domain that comes closest."""

    flavor: str
    topology: str
    pod_set: str | None  # None if it is the only one
    level: str  # at which one domain must hold it; empty if it may be spread
    slices: tuple[Slice, ...]
    is_malformed: bool
    resource: str
    pods: int
    per_pod: int
    has_leader: bool
    needed: int  # the leader's too
    domain: str  # empty for the whole flavor
    free: int
    fitting: int  # pods
    obstacles: Obstacles


class NeverPlaced(NamedTuple):
    misfits: tuple[Misfit, ...]  # were every node in service and empty


class NoOneTopology(NamedTuple):
    pod_set: str
    flavors: tuple[str, ...]


class Scarcity(NamedTuple):
    misfit: Misfit
    blockers: tuple[Blockers, ...]  # a sample of what Kueue has placed in that domain
    held_outside: int  # there, by pods that it has not placed
    out_of_service: tuple[str, ...]  # nodes


class NoRoom(NamedTuple):
    priority: int
    scarcities: tuple[Scarcity, ...]


class BlockedHead(NamedTuple):
    """It is nominated in every cycle, and fails the last check of whether it fits."""

    quota: InsufficientQuota | None


class QuotaHeldBack(NamedTuple):
    heads: tuple[str, ...]  # of other queues


class BehindHead(NamedTuple):
    head: str
    reason: Reason  # the head's own


Impossible = (
    NoRoute
    | InactiveQueue
    | NotCovered
    | InvalidResources
    | NoFlavor
    | PodSetsExceedTogether
    | NeverPlaced
    | NoOneTopology
    | ClaimFault
)
Reason = (
    WorkloadStatus
    | AwaitsChecks
    | AwaitsPods
    | Impossible
    | InsufficientQuota
    | NoRoom
    | BlockedHead
    | QuotaHeldBack
    | BehindHead
)
