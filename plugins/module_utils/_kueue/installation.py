"""How Kueue is set up on a cluster, as far as that bears on its decisions."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from .._k8s.kinds import MANAGED_LABEL, Obj
from .releases import DEFAULT_KUEUE, Features, Version, features_of

PREEMPTION_STRATEGIES = ("LessThanOrEqualToFinalShare", "LessThanInitialShare")
TOPOLOGIES_OFF = "TopologyAwareScheduling=false"  # in `unmodelled`
PODS_READY_SECONDS = 300  # fixed in the Red Hat build, until gang scheduling became the default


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
    unmodelled: tuple[str, ...] = ()  # settings that change decisions and that the model lacks
    assumed: tuple[str, ...] = ()  # names of the fields above that were neither read nor given

    @property
    def features(self) -> Features:
        features = features_of(self.version)
        return replace(features, topologies=False) if TOPOLOGIES_OFF in self.unmodelled else features

    def decides_unlike(self, other: Installation) -> bool:
        """Whether the two schedulers could treat the same Workloads differently."""
        rules = [(one.version[:2], one.fair_sharing and _fair_rules(one)) for one in (self, other)]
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
