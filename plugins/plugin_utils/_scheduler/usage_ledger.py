"""Admission fair sharing: what each LocalQueue has used, and where the clock could change the order that follows."""

from __future__ import annotations

import copy
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

from ...module_utils._k8s.kinds import dig
from ...module_utils._k8s.quantity import value_of
from ...module_utils._kueue.installation import AdmissionFairSharing, Installation
from ...module_utils._kueue.specs import LocalQueueSpec
from ...module_utils._kueue.workload import Workload
from ...module_utils._kueue.workload_objects import seconds_of
from .cache import ClusterQueue
from .configuration import ClusterConfiguration, LocalQueueKey
from .pending_queue import UsageOrder

ADMISSION_FAIR_SHARING = "AdmissionFairSharing"  # in `unmodelled`

_Amounts = Mapping[str, float]  # in whole units, by resource
# Work that came and went since the last sample has left a penalty, and no trace in a snapshot. It is taken to be at
# most this many times all that its ClusterQueue holds.
_TURNOVERS = 2
_CLOSE = 1e-3  # two usages this near to one another, as a ratio, are told apart by the seconds between admissions


class UsageLedger:
    """It has no clock. Each usage has a margin, for how far Kueue's next sample may move it."""

    def __init__(self, settings: AdmissionFairSharing, installation: Installation) -> None:
        self._settings, self._weights = settings, dict(settings.resource_weights)
        self._features = installation.features
        self._consumed: dict[LocalQueueKey, _Amounts] = {}  # with the entry penalties
        self._margins: dict[LocalQueueKey, tuple[float, float]] = {}  # down and up, before the LocalQueue's weight
        self._unsettled: dict[str, _Amounts] = {}  # the penalties of workloads that wait for their checks
        self._ordered: dict[str, bool] = {}  # as each ClusterQueue asked when Kueue first saw it, for it heeds no edit
        self._in_doubt: set[str] = set()  # the ClusterQueues in which something was decided by a close order
        self._usages: dict[LocalQueueKey, float] = {}
        self._queues: Mapping[str, ClusterQueue] = {}
        self._configuration = ClusterConfiguration()
        self._workloads: Mapping[str, Workload] = {}

    @classmethod
    def at_start(
        cls, installation: Installation, configuration: ClusterConfiguration, workloads: Mapping[str, Workload]
    ) -> UsageLedger | None:
        if not (settings := installation.usage_settings):
            return None
        ledger, holders = cls(settings, installation), _holders(workloads.values())
        in_queue: dict[str, float] = {}
        for workload in (one for held in holders.values() for one in held):
            name = workload.admission.cluster_queue if workload.admission else ""
            in_queue[name] = in_queue.get(name, 0.0) + ledger._weighed(_held_by(workload))
        for local_key, spec in configuration.local_queues.items():
            queue, sample, held = configuration.queues.get(spec.cluster_queue), spec.sample, holders.get(local_key, [])
            ledger._consumed[local_key] = _sampled(spec)
            unseen = _TURNOVERS * settings.alpha * in_queue.get(spec.cluster_queue, 0.0) if sample else 0.0
            ledger._margins[local_key] = (0.0, math.inf if sample is None or (held and not sample) else unseen)
            ledger._widen(local_key, held)
            for workload in held if sample and queue and queue.usage_based else ():
                ledger._add_unsampled(workload, seconds_of(dig(sample, "lastUpdate")))
        return ledger

    @classmethod
    def at_restart(
        cls, old: UsageLedger | None, installation: Installation, workloads: Mapping[str, Workload]
    ) -> UsageLedger | None:
        if not (settings := installation.usage_settings):
            return None
        ledger = cls(settings, installation)
        holders = _holders(workloads.values())
        ledger._in_doubt = set(old._in_doubt if old else ())
        if not ledger._features.usage_survives_a_restart:
            # It starts from what each LocalQueue holds, as far as Kueue has loaded that by then.
            for local_key, held in holders.items():
                for workload in held:
                    ledger._add(local_key, _held_by(workload))
                ledger._margins[local_key] = (math.inf, 0.0)
        elif old:
            ledger._consumed, ledger._margins = dict(old._consumed), dict(old._margins)
        for local_key in holders.keys() | ledger._consumed.keys():
            ledger._widen(local_key, holders.get(local_key, []))
        return ledger

    def copy(self) -> UsageLedger:
        twin = copy.copy(self)
        twin._consumed, twin._unsettled, twin._in_doubt = (
            dict(self._consumed),
            dict(self._unsettled),
            set(self._in_doubt),
        )
        return twin

    def attach(
        self, queues: Mapping[str, ClusterQueue], configuration: ClusterConfiguration, workloads: Mapping[str, Workload]
    ) -> None:
        """Has these queues, which are newly built, go by it."""
        self._queues, self._configuration, self._workloads, self._usages = queues, configuration, workloads, {}
        self._ordered = {name: self._ordered.get(name, queue.spec.usage_based) for name, queue in queues.items()}
        # Kueue may start from the status of a LocalQueue that is new to it, and forgets one that is deleted.
        reads_status = self._features.usage_survives_a_restart
        self._consumed = {
            local_key: self._consumed.get(local_key) or (_sampled(local) if reads_status else {})
            for local_key, local in configuration.local_queues.items()
        }
        names: dict[str, set[str]] = {}
        for (_namespace, name), local in configuration.local_queues.items():
            names.setdefault(local.cluster_queue, set()).add(name)
        for name, queue in queues.items():
            queue.pending.order = UsageOrder(self._local_key, self.usage_of) if self._ordered[name] else None
            # Kueue tells the LocalQueues of two candidates apart by name, whatever their namespaces.
            if queue.spec.usage_based and len(names.get(name, ())) > 1:
                queue.usage_behind, queue.tree.orders_victims_by_usage = self._usage_behind, True

    def usage_of(self, local_key: LocalQueueKey) -> float:
        if local_key not in self._usages:
            self._usages[local_key] = self._per_weight(local_key, self._weighed(self._consumed.get(local_key, {})))
        return self._usages[local_key]

    def charge(self, queue: ClusterQueue, workload: Workload) -> None:
        """It has just got its quota, and left the queue."""
        self._note_turn(queue, workload)
        if queue.spec.usage_based:
            self.forget(workload)
            self._add_penalty(workload)

    def forget(self, workload: Workload) -> None:
        """A penalty is for good only once its workload is admitted."""
        penalty = self._unsettled.pop(workload.key, None)
        if penalty and not (workload.admission and workload.admission.checks_passed):
            self._add(_local_key(workload), {name: -amount for name, amount in penalty.items()})

    def note_preemption(self, victim: Workload, preemptor: Workload) -> None:
        theirs = self._queues.get(victim.admission.cluster_queue if victim.admission else "")
        ours = self._queues.get(self._configuration.served_by(_local_key(preemptor)) or "")
        if ours:
            self._note_turn(ours, preemptor)
        if not (theirs and ours) or ours.name in self._in_doubt:
            return
        sources = [
            one for one in ours.tree.active if one is ours or (theirs is not ours and one.borrows(one.resources))
        ]
        for queue in (one for one in sources if one.usage_behind):
            local_keys = {self._local_key(one.key) for one in queue.workloads}
            # Among namesakes, or with a second borrower's candidates between them, Kueue's order is not a total one.
            has_rival = queue is not ours and len(sources) > 2 and not ours.tree.fair_sharing
            is_partial = has_rival or 1 < len({name for _namespace, name in local_keys}) < len(local_keys)
            in_order = sorted(local_keys, key=lambda local_key: tuple(self._range_of(local_key)))
            if any(is_partial or self._is_close(*pair) for pair in pairwise(in_order)):
                self._in_doubt.add(ours.name)

    def is_estimate(self, queue: ClusterQueue) -> bool:
        if queue.name in self._in_doubt or (queue.spec.usage_based and not self._features.usage_orders_admission):
            return True
        head = queue.pending.head()  # one that stays there keeps the others waiting
        return head is not None and self._has_close_rival(queue, self._local_key(head.key))

    def _note_turn(self, queue: ClusterQueue, workload: Workload) -> None:
        if queue.name not in self._in_doubt and self._has_close_rival(queue, _local_key(workload)):
            self._in_doubt.add(queue.name)

    def _has_close_rival(self, queue: ClusterQueue, own: LocalQueueKey) -> bool:
        order = queue.pending.order
        if order is None or order.head(queue.pending) is None:
            return False
        return any(heap and other != own and self._is_close(own, other) for other, heap in (order.heaps or {}).items())

    def _is_close(self, first: LocalQueueKey, second: LocalQueueKey) -> bool:
        (low, high), (other_low, other_high) = self._range_of(first), self._range_of(second)
        return bool(high or other_high) and max(low, other_low) <= min(high, other_high) * (1 + _CLOSE)

    def _range_of(self, local_key: LocalQueueKey) -> Iterator[float]:
        consumed, (down, up) = self._weighed(self._consumed.get(local_key, {})), self._margins.get(local_key, (0, 0))
        # What a weight of zero makes of no usage differs between releases.
        yield self._per_weight(local_key, consumed - down) if consumed > down else 0.0
        yield self._per_weight(local_key, consumed + up)

    def _widen(self, local_key: LocalQueueKey, holders: list[Workload]) -> None:
        """A sample moves the usage towards what the LocalQueue holds."""
        held = sum(self._weighed(_held_by(one)) for one in holders)
        drift = (held - self._weighed(self._consumed.get(local_key, {}))) * self._settings.alpha
        down, up = self._margins.get(local_key, (0.0, 0.0))
        self._margins[local_key] = (max(down, -drift), max(up, drift))

    def _add_unsampled(self, workload: Workload, sampled_at: int) -> None:
        """The status lacks the penalties since its last sample. Whether it has one of that very second is not known."""
        admission, local_key = workload.admission, _local_key(workload)
        if admission and (admission.reserved_at >= sampled_at or not admission.checks_passed):
            penalty, (down, up) = self._add_penalty(workload), self._margins[local_key]
            if admission.reserved_at == sampled_at:
                self._margins[local_key] = (down + self._weighed(penalty), up)

    def _add_penalty(self, workload: Workload) -> _Amounts:
        penalty = {name: amount * self._settings.alpha for name, amount in _held_by(workload).items() if name != "pods"}
        if not self._features.penalties_are_not_rounded:
            penalty = {name: math.floor(amount * 1000) / 1000 for name, amount in penalty.items()}
        if workload.admission and not workload.admission.checks_passed:
            self._unsettled[workload.key] = penalty
        self._add(_local_key(workload), penalty)
        return penalty

    def _add(self, local_key: LocalQueueKey, amounts: _Amounts) -> None:
        consumed = self._consumed.get(local_key, {})
        self._consumed[local_key] = {**consumed, **{name: consumed.get(name, 0) + one for name, one in amounts.items()}}
        self._usages.pop(local_key, None)

    def _weighed(self, amounts: _Amounts) -> float:
        return sum(self._weights.get(name, 1.0) * amounts[name] for name in sorted(amounts))

    def _per_weight(self, local_key: LocalQueueKey, usage: float) -> float:
        local = self._configuration.local_queues.get(local_key)
        weight = local.weight if local else 1.0
        return usage / weight if weight > 0 else math.inf

    def _local_key(self, key: str) -> LocalQueueKey:
        return _local_key(self._workloads[key])

    def _usage_behind(self, key: str) -> float:
        return self.usage_of(self._local_key(key))


def _local_key(workload: Workload) -> LocalQueueKey:
    return workload.namespace, workload.local_queue


def _sampled(local: LocalQueueSpec) -> _Amounts:
    return {name: float(value_of(amount)) for name, amount in (dig(local.sample, "consumedResources") or {}).items()}


def _holders(workloads: Iterable[Workload]) -> dict[LocalQueueKey, list[Workload]]:
    holders: dict[LocalQueueKey, list[Workload]] = {}
    for workload in workloads:
        if workload.admission:
            holders.setdefault(_local_key(workload), []).append(workload)
    return holders


def _held_by(workload: Workload) -> _Amounts:
    held = Counter[str]()
    for pod_set in workload.admission.pod_sets if workload.admission else ():
        held.update(pod_set.usage)
    return {name: amount / 1000 if name == "cpu" else amount for name, amount in held.items()}
