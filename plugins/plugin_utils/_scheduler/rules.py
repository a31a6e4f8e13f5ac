"""All that the scheduler takes from the installation."""

from __future__ import annotations

from dataclasses import dataclass

from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.releases import Features, features_of


@dataclass(frozen=True, slots=True)
class Rules:
    """All that the scheduler takes from the installation."""

    features: Features
    fair_sharing: bool
    strategies: tuple[str, ...]
    unmodelled: tuple[str, ...]

    @classmethod
    def of(cls, installation: Installation) -> Rules:
        strategies = installation.preemption_strategies or Installation().preemption_strategies
        return cls(features_of(installation.version), installation.fair_sharing, strategies, installation.unmodelled)
