"""The compact form of a Workload: all that admission depends on, in integers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .._k8s.kinds import Obj, Ref
from .._k8s.quantity import format_amount
from .._k8s.selectors import Requirement, Toleration
from .topology import Placement, TopologyRequest


class ClaimFault(NamedTuple):
    """Why Kueue cannot charge a workload for its devices, and so puts it in no queue."""

    code: Literal["DeviceClassNotMapped", "ClaimTemplateNotFound", "ClaimNotSupported", "SharedClaim", "DRADisabled"]
    name: str = ""  # of the claim or its template
    detail: str = ""  # the DeviceClass, or the field that is not supported


class Violation(NamedTuple):
    """Why Kueue never admits a pod, whatever the quota."""

    code: Literal["AboveLimit", "AboveMaximum", "BelowMinimum"]
    who: Literal["a container", "an init container", "the pod"]
    resource: str
    amount: int
    bound: int
    bound_source: Ref | None = None  # a LimitRange; None for a limit that the pod states itself
    request_source: Ref | None = None  # the LimitRange whose default the amount is

    @property
    def is_of_pod(self) -> bool:
        return self.who == "the pod"

    def __str__(self) -> str:
        amount, bound = (format_amount(self.resource, each) for each in (self.amount, self.bound))
        if self.code == "AboveLimit":
            return f"{self.who} requests {amount} {self.resource}, above its limit of {bound}"
        side = "above the maximum" if self.code == "AboveMaximum" else "below the minimum"
        return f"{self.who} asks for {amount} {self.resource}, {side} of {bound}"


class AddedRequest(NamedTuple):
    """A part of a pod's charge that its own spec does not ask for."""

    resource: str
    amount: int  # for each container where a LimitRange gives it, or else for the pod
    source: Ref | None  # a LimitRange or a RuntimeClass; None for Kueue's settings
    is_stated: bool = False  # the spec has that very amount, as a Pod does once the API server has filled it in


class IgnoredLabel(NamedTuple):
    """A queue or a priority class that a job names where Kueue does not look."""

    label: str  # the one that was meant
    value: str
    place: str  # such as spec.template.metadata.labels; empty if only the job's Workload was read
    written: str  # the key there
    is_on_pod_template: bool = True
    belongs: str = "metadata.labels"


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
    violation: Violation | None = None
    pod_spec: Obj = field(default_factory=dict, compare=False, repr=False)  # for what Kueue does not look at
    topology: TopologyRequest | None = None
    node_requests: tuple[tuple[str, int], ...] | None = None  # what one pod takes of a node, if that is not `requests`
    node_fields: tuple[tuple[Requirement, ...], ...] = ()  # the matchFields of each term of `affinity`, if any has some
    claim_fault: ClaimFault | None = field(default=None, compare=False)
    unmodelled: tuple[str, ...] = field(default=(), compare=False)  # the features that put `requests` in doubt
    is_adjusted: bool = field(default=False, compare=False)  # Kueue fills in requests that the pod does not state
    added: tuple[AddedRequest, ...] = field(default=(), compare=False)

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
    # The LocalQueue `default` took it for naming none. None if it may have: Kueue writes that name into the job.
    by_default: bool | None = field(default=False, compare=False)
    ignored_labels: tuple[IgnoredLabel, ...] = field(default=(), compare=False)

    @property
    def local_queue_ref(self) -> Ref:
        return Ref("LocalQueue", self.namespace, self.local_queue)


def job_of_key(key: str) -> Ref:
    """What a workload's key names, less the index of a replica."""
    return Ref(*key.split("/")[:3])
