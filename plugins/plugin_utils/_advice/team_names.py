"""What to say of a name that is no team of the layout."""

from __future__ import annotations

from ...module_utils._k8s.kinds import Ref
from ...module_utils._k8s.wording import did_you_mean
from .._inputs.layout.expansion import default_cluster_queue
from .._plan.assessment import Request
from .._plan.world import queue_ref


def how_to_include(ref: Ref, request: Request) -> str:
    entry = "`cohorts`" if ref.kind == "Cohort" else f"`teams`, with `cluster_queue: {ref.name}` and its `namespaces`"
    if ref in request.desired.objects:
        return f"Write {ref} under the layout's {entry}, and delete the manifests that this replaces."
    return f"If {ref} is yours to manage, write it under the layout's {entry}."


def no_such_team(name: str, request: Request, known: set[str]) -> tuple[str, Ref | None]:
    """A message, and the ClusterQueue outside the layout that the name stands for."""
    desired, lead = request.desired, f"The layout has no team {name}"
    if name in desired.teams:
        return f"{lead}. That is the ClusterQueue of its team {desired.teams[name]}.", None
    for ref in map(queue_ref, (name, default_cluster_queue(name))):
        if ref.name not in desired.teams and (ref in desired.objects or request.snapshot.get(ref)):
            return f"{lead}. {ref} is {place_of(ref, request)}, and advice moves only the layout's quota.", ref
    return f"{lead}{did_you_mean(name, known)}.", None


def place_of(ref: Ref, request: Request) -> str:
    return "in the manifests" if ref in request.desired.objects else "on the cluster but not in the input"
