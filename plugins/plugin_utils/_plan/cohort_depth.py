"""The refusal of a chain of cohorts that is too long to simulate. It comes before any world is made of them."""

from __future__ import annotations

from collections.abc import Mapping

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Ref, dig
from ...module_utils._k8s.snapshot import Snapshot
from .world import cohort_ref

TOO_DEEP = "cohort-too-deep"
# Kueue sets no limit, but the model's work grows with the square of the depth.
MOST_COHORT_LEVELS = 990


def too_deep(snapshot: Snapshot, place: str, places: Mapping[Ref, str] | None = None) -> list[Finding]:
    """Of the longest chain. `places` has the cohorts that the input defines, and `place` is that of the others."""
    parents = {name: dig(cohort, "spec", "parentName") or "" for name, cohort in snapshot.named("Cohort").items()}
    levels = _levels(parents)
    name = max(sorted(levels), key=levels.__getitem__, default="")
    if levels.get(name, 0) <= MOST_COHORT_LEVELS:
        return []
    chain = [name]
    while parents.get(chain[-1]):
        chain.append(parents[chain[-1]])
    given = next(filter(None, ((places or {}).get(cohort_ref(each)) for each in chain)), None)
    message = (
        f"The chain of cohorts from {chain[-1]} down to {name} has {len(chain):,} levels. "
        f"At most {MOST_COHORT_LEVELS} can be simulated, so nothing was."
    )
    remedy = "Give some of those cohorts a parent nearer to the root."
    if not given:
        remedy += " On a cluster, do that with `oc edit`, as no plan can be made until then."
    return [Finding(TOO_DEEP, "error", str(cohort_ref(name)), message, remedy, given or place)]


def _levels(parents: Mapping[str, str]) -> dict[str, int]:
    """A root has level 1. Cohorts in or below a cycle have none, as no quota passes through them."""
    children: dict[str, list[str]] = {}
    for name in {*parents, *parents.values()} - {""}:
        children.setdefault(parents.get(name, ""), []).append(name)
    found = [("", 0)]
    for parent, level in found:
        found += [(name, level + 1) for name in children.get(parent, ())]
    return dict(found[1:])
