"""The ClusterQueues and Cohorts that the layout does not have, so that no advice can move their quota."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._k8s.kinds import Ref
from ...module_utils._k8s.quantity import format_amount
from ...module_utils._k8s.wording import listing
from ...module_utils._kueue.specs import FlavorResource
from .situation import Situation, main_keys
from .team_names import how_to_include, place_of


def passed_over(situation: Situation) -> Iterator[str]:
    """Those with the most unused quota come first, since a long list is cut."""
    for key in _keys(situation):
        by_place: dict[str, list[Ref]] = {}
        for ref in _outsiders(situation, key):
            by_place.setdefault(place_of(ref, situation.request), []).append(ref)
        for place, refs in by_place.items():
            yield (
                f"Advice moves only the layout's quota, so it passed over the {key[1]} of {key[0]} that is {place}: "
                f"{listing(_holding(situation, ref, key) for ref in refs)}. "
                f"{how_to_include(refs[0], situation.request)}{' Do likewise for others.' * bool(refs[1:])} "
                "Then ask again."
            )


def unused_outside(situation: Situation) -> str:
    """A sentence for the verdict with a space before it, or nothing."""
    refs = dict.fromkeys(
        ref for key in _keys(situation) for ref in _outsiders(situation, key) if _unused(situation, ref, key)
    )
    return f" The unused quota of {listing(refs, 3)} was not considered, as it is outside the layout." if refs else ""


def _keys(situation: Situation) -> list[FlavorResource]:
    return main_keys(sorted({key for _ref, key in situation.wanted}))


def _outsiders(situation: Situation, key: FlavorResource) -> list[Ref]:
    specs = situation.unmoved.quota_specs
    holding = (ref for ref, spec in specs.items() if key in spec.quotas and spec.quotas[key].nominal)
    outside = (ref for ref in holding if ref not in situation.holders)
    return sorted(outside, key=lambda ref: (-_unused(situation, ref, key), ref))


def _unused(situation: Situation, ref: Ref, key: FlavorResource) -> int:
    """By the queue's own work. A Cohort has none, so that says nothing of its quota."""
    nominal = situation.unmoved.quota_specs[ref].quotas[key].nominal
    return max(nominal - situation.usage(ref, key), 0) if ref.kind == "ClusterQueue" else 0


def _holding(situation: Situation, ref: Ref, key: FlavorResource) -> str:
    nominal = format_amount(key[1], situation.unmoved.quota_specs[ref].quotas[key].nominal)
    if ref.kind == "Cohort":
        return f"{ref} (has {nominal})"
    unused = _unused(situation, ref, key)
    use = f"does not use {format_amount(key[1], unused)}" if unused else "uses all"
    return f"{ref} ({use} of its {nominal})"
