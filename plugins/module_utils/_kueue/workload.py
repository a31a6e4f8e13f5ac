"""The compact form of a Workload: all that admission depends on, in integers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .._k8s.kinds import Obj
from .._k8s.selectors import Requirement, Toleration
from .topology import Placement, TopologyRequest


class ClaimFault(NamedTuple):
    """Why Kueue cannot charge a workload for its devices, and so puts it in no queue."""

    code: Literal["DeviceClassNotMapped", "ClaimTemplateNotFound", "ClaimNotSupported", "SharedClaim", "DRADisabled"]
    name: str = ""  # of the claim or its template
    detail: str = ""  # the DeviceClass, or the field that is not supported


@dataclass(frozen=True, slots=True)
class PodSet:
    """Hashable, so that equal workloads can be judged once."""

    name: str
    count: int  # less the pods that were reported reclaimable
    requests: tuple[tuple[str, int], ...]  # of one pod, sorted by resource; see quantity.amount_of
    min_count: int | None = None
    node_selector: tuple[tuple[str, str], ...] = ()
    affinity: tuple[tuple[Requirement, ...], ...] = ()  # the required terms, of which one must hold
    tolerations: tuple[Toleration, ...] = ()
    group: str = ""  # pod sets of one group get the same flavors
    violation: str = ""  # why Kueue never admits it, whatever the quota: a request above its limit, or a LimitRange
    pod_spec: Obj = field(default_factory=dict, compare=False, repr=False)  # for what Kueue does not look at
    topology: TopologyRequest | None = None
    node_requests: tuple[tuple[str, int], ...] | None = None  # what one pod takes of a node, if that is not `requests`
    node_fields: tuple[tuple[Requirement, ...], ...] = ()  # the matchFields of each term of `affinity`, if any has some
    claim_fault: ClaimFault | None = field(default=None, compare=False)
    unmodelled: tuple[str, ...] = field(default=(), compare=False)  # the features that put `requests` in doubt
    is_adjusted: bool = field(default=False, compare=False)  # Kueue fills in requests that the pod does not state

    @property
    def on_node(self) -> tuple[tuple[str, int], ...]:
        """What one pod requests, whatever Kueue charges for it."""
        return self.requests if self.node_requests is None else self.node_requests


@dataclass(frozen=True, slots=True)
class PodSetAssignment:
    name: str
    count: int
    flavors: Mapping[str, str]  # by resource
    usage: Mapping[str, int]  # by resource, for all pods that still hold quota
    placement: Placement | None = None  # on a topology-aware flavor, if it is known
    placed_later: bool = False  # only once its admission checks have passed


@dataclass(frozen=True, slots=True)
class Admission:
    cluster_queue: str
    pod_sets: tuple[PodSetAssignment, ...]
    reserved_at: int  # on the clock of Workload.queued_at
    checks_passed: bool = True
    unhealthy_nodes: tuple[str, ...] = ()  # of its placement, for which Kueue is to find others
    check_states: tuple[tuple[str, str], ...] = ()  # by name, as they were read, unless all have passed
    pods_ready: bool = False


@dataclass(frozen=True, slots=True)
class Workload:
    key: str  # Kind/namespace/name of its job, or its own; with /index where a job has one per replica
    namespace: str
    local_queue: str
    priority: int
    pod_sets: tuple[PodSet, ...]
    queued_at: int = 0  # seconds since the epoch: its creation, or what Kueue orders it by instead
    uid: str = ""  # Kueue's last tie-break among victims
    admission: Admission | None = None
    active: bool = True
    evicted: bool = False  # marked for eviction, and holding its quota until its job has stopped
    backing_off: bool = False  # evicted for its pods or a check, and not yet back in the queue
    unmodelled: tuple[str, ...] = ()  # features it uses that the model lacks
    priority_class: str = ""  # the WorkloadPriorityClass that its priority came from
    claim_fault: ClaimFault | None = None  # the first of its pod sets'
