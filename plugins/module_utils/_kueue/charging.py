"""From what a pod requests to what Kueue charges for it: exclusions, transformations and devices."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import NamedTuple

from .._k8s.kinds import Obj
from .._k8s.snapshot import Snapshot
from .devices import DRA, Devices
from .installation import Installation
from .releases import features_of
from .workload import ClaimFault

# Billionths of a unit, by resource. Kueue adds up a pod exactly and rounds once, at the end.
Exact = dict[str, int]

NANO = 10**9
TRANSFORMATIONS = "ResourceTransformations"  # in `unmodelled`


class Charge(NamedTuple):
    amounts: Exact
    fault: ClaimFault | None = None
    unmodelled: tuple[str, ...] = ()


class Charging:
    def __init__(self, snapshot: Snapshot, installation: Installation) -> None:
        self._installation = installation
        self._features = features_of(installation.version)
        is_on = installation.gate("ConfigurableResourceTransformations", True)
        self._transformations = {one.input: one for one in installation.transformations if is_on}
        self._devices = Devices(snapshot, installation)

    def of(self, requests: Exact, pod_spec: Obj, namespace: str) -> Charge:
        excluded = self._installation.excluded_resource_prefixes
        amounts = {name: value for name, value in requests.items() if not name.startswith(excluded)}
        doubts, fault = {}, None
        if not self._transformations.keys().isdisjoint(amounts):
            amounts, doubts[TRANSFORMATIONS] = self._transformed(amounts)
        devices: Exact = {}
        for name, value in requests.items() if self._devices.backs_requests else ():
            resource, is_estimate = self._devices.backing(name) if value else ("", False)
            doubts[DRA] = doubts.get(DRA, False) or is_estimate
            if resource:
                amounts.pop(name, None)
                devices[resource] = devices.get(resource, 0) + value
        if pod_spec.get("resourceClaims"):
            claimed = self._devices.claimed_by(pod_spec, namespace)
            fault, doubts[DRA] = claimed.fault, doubts.get(DRA, False) or claimed.is_estimate
            devices |= {name: devices.get(name, 0) + count * NANO for name, count in claimed.counts.items()}
        amounts |= {name: amounts.get(name, 0) + value for name, value in devices.items()}
        return Charge(amounts, fault, tuple(sorted(name for name, in_doubt in doubts.items() if in_doubt)))

    def _transformed(self, requests: Exact) -> tuple[Exact, bool]:
        """With whether the result rests on the order in which Kueue happens to walk a map."""
        features = self._features
        kept: Exact = {}
        made: dict[str, Fraction] = {}
        for name, value in requests.items():
            rule = self._transformations.get(name)
            if rule and rule.multiply_by in requests and features.transformations_multiply:
                value = math.ceil(value * self._factor(requests[rule.multiply_by]))
            for output, per_unit in rule.outputs if rule else ():
                made[output] = made.get(output, 0) + per_unit * self._factor(value) * NANO
            if not (rule and rule.replaces):
                kept[name] = requests[name] if features.outputs_add_to_requests else value
        in_doubt = not features.outputs_add_to_requests and any(name in kept or made[name] < 0 for name in made)
        return kept | {name: kept.get(name, 0) + max(math.ceil(value), 0) for name, value in made.items()}, in_doubt

    def _factor(self, nanos: int) -> Fraction:
        exact = Fraction(nanos, NANO)
        return exact if self._features.transformations_take_fractions else Fraction(math.ceil(exact))
