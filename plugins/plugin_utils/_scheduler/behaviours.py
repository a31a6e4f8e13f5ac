"""Where Kueue's releases decide differently, with their default feature gates."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any

from ...module_utils._objects.installation import Installation, Version


def _since(major: int, minor: int) -> Any:
    return field(metadata={"since": (major, minor)})  # pylint: disable=invalid-field-call


@dataclass(frozen=True, slots=True)
class Behaviours:
    """Each holds from the named release on. docs/model.md says what they mean."""

    hierarchical_reclaim: bool = _since(0, 12)
    flavors_need_victims: bool = _since(0, 12)
    borrowers_have_a_share: bool = _since(0, 12)
    flavors_ranked_by_borrowing: bool = _since(0, 14)
    victims_credit_their_own_queue: bool = _since(0, 14)
    preemptor_stays_head: bool = _since(0, 14)
    exact_shares: bool = _since(0, 14)
    topologies: bool = _since(0, 14)
    parked_return_late: bool = _since(0, 16)
    priorities_follow_their_class: bool = _since(0, 16)
    nominal_before_share: bool = _since(0, 16)
    uncovered_zero_is_ignored: bool = _since(0, 16)
    victim_search_ignores_pods: bool = _since(0, 18)
    flavors_without_victims_last: bool = _since(0, 18)
    selectors_see_one_flavor: bool = _since(0, 18)
    flavor_search_resumes: bool = _since(0, 18)
    equals_park_together: bool = _since(0, 18)
    shareless_borrowers_yield: bool = _since(0, 18)


def behaviours_of(version: Version) -> Behaviours:
    return Behaviours(**{entry.name: version >= entry.metadata["since"] for entry in fields(Behaviours)})


@dataclass(frozen=True, slots=True)
class Rules:
    """All that the scheduler takes from the installation."""

    behaviours: Behaviours
    fair_sharing: bool
    strategies: tuple[str, ...]
    unmodelled: tuple[str, ...]

    @classmethod
    def of(cls, installation: Installation) -> Rules:
        strategies = installation.preemption_strategies or Installation().preemption_strategies
        return cls(behaviours_of(installation.version), installation.fair_sharing, strategies, installation.unmodelled)
