"""How Kueue is set up on a cluster, as far as that bears on its decisions."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

from .._k8s.kinds import MANAGED_LABEL, Obj
from .releases import DEFAULT_KUEUE, Features, Version, features_of

PREEMPTION_STRATEGIES = ("LessThanOrEqualToFinalShare", "LessThanInitialShare")
TOPOLOGIES_OFF = "TopologyAwareScheduling=false"  # in `unmodelled`
PODS_READY_SECONDS = 300  # fixed in the Red Hat build, until gang scheduling became the default
# The gates that the model follows either way.
MODELLED_GATES = (
    "AdmissionFairSharing",
    "ConfigurableResourceTransformations",
    "DRAExtendedResources",
    "DynamicResourceAllocation",
    "KueueDRAIntegration",
    "KueueDRAIntegrationExtendedResource",
    "KueueDRARejectWorkloadsWhenDRADisabled",
)


class Transformation(NamedTuple):
    input: str
    outputs: tuple[tuple[str, Fraction], ...]  # for each unit of the input
    replaces: bool = False
    multiply_by: str = ""


class DeviceClassMapping(NamedTuple):
    device_class: str
    resource: str
    has_sources: bool = False  # then a device is charged by what its driver publishes, and not as one


class AdmissionFairSharing(NamedTuple):
    half_life: int  # seconds
    sampling_interval: int
    resource_weights: tuple[tuple[str, float], ...] = ()

    @property
    def alpha(self) -> float:
        """How much of the past usage one sample replaces."""
        return 1 - 0.5 ** (self.sampling_interval / self.half_life) if self.half_life else 0.0


def opted_in_selector() -> Obj:
    return {"matchLabels": {MANAGED_LABEL: "true"}}


@dataclass(frozen=True)
class Installation:
    """The defaults are those of the Red Hat build of the default release, with every framework on."""

    version: Version = DEFAULT_KUEUE
    fair_sharing: bool = False
    preemption_strategies: tuple[str, ...] = PREEMPTION_STRATEGIES
    managed_namespaces: Obj = field(default_factory=opted_in_selector)  # a label selector
    frameworks: frozenset[str] | None = None  # as the Kueue resource spells them; None is all
    manage_jobs_without_queue_name: bool = False
    gang_scheduling: str = "None"  # or Parallel or Sequential
    pods_ready_timeout: int = PODS_READY_SECONDS
    excluded_resource_prefixes: tuple[str, ...] = ()
    transformations: tuple[Transformation, ...] = ()
    device_class_mappings: tuple[DeviceClassMapping, ...] = ()
    admission_fair_sharing: AdmissionFairSharing | None = None  # as stated: see `usage_settings`
    feature_gates: tuple[tuple[str, bool], ...] = ()  # those of MODELLED_GATES that are stated
    unmodelled: tuple[str, ...] = ()  # settings that change decisions and that the model lacks
    assumed: tuple[str, ...] = ()  # names of the fields above that were neither read nor given

    @property
    def features(self) -> Features:
        features = features_of(self.version)
        return replace(features, topologies=False) if TOPOLOGIES_OFF in self.unmodelled else features

    @property
    def usage_settings(self) -> AdmissionFairSharing | None:
        """Those of admission fair sharing, if it is on."""
        is_on = self.gate("AdmissionFairSharing", features_of(self.version).usage_orders_admission)
        return self.admission_fair_sharing if is_on else None

    @property
    def may_order_by_usage(self) -> bool:
        return self.usage_settings is not None or "admission_fair_sharing" in self.assumed

    @property
    def derived_resources(self) -> set[str]:
        """Those that Kueue charges for something else, so that no node need offer them."""
        outputs = {name for one in self.transformations for name, _factor in one.outputs}
        return outputs | {one.resource for one in self.device_class_mappings}

    def as_stated(self, settings: Obj) -> Installation:
        """With these fields from a whole file of settings, so that a feature which that leaves out is off."""
        known = settings.keys() & {"device_class_mappings", "admission_fair_sharing"}
        return replace(self, **settings, assumed=tuple(name for name in self.assumed if name not in known))

    def gate(self, name: str, default: bool) -> bool:
        return dict(self.feature_gates).get(name, default)

    def decides_unlike(self, other: Installation) -> bool:
        """Whether the two schedulers could treat the same Workloads differently."""
        rules = [
            (one.version[:2], one.fair_sharing and _fair_rules(one), one.usage_settings, one.device_class_mappings)
            for one in (self, other)
        ]
        return rules[0] != rules[1]

    def ranks_flavors_unlike(self, other: Installation, by_preference: bool) -> bool:
        """Two patches of one release may. `by_preference` is for a queue that states flavorFungibility.preference."""
        rules = [
            (
                one.flavors_need_victims,
                by_preference and (one.preference_is_not_reversed, one.flavors_without_victims_last),
            )
            for one in map(features_of, (self.version, other.version))
        ]
        return rules[0] != rules[1]


def _fair_rules(installation: Installation) -> tuple[object, ...]:
    """With what patch releases have changed in the choice of victims."""
    features = features_of(installation.version)
    return (
        installation.preemption_strategies,
        features.borrowers_have_a_share,
        features.exact_shares,
        features.nominal_before_share,
    )
