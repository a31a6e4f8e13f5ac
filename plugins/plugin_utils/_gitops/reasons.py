"""Why an export has an object in its manifests, though a layout can hold that kind."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ...module_utils._k8s.content import content_of
from ...module_utils._k8s.kinds import MANAGED_LABEL, Obj, Ref
from ...module_utils._k8s.team_metadata import marks_of
from ...module_utils._k8s.wording import counted, listing

_OWN_PREFIX = "gpuops.kueue/"
_MOST_LINES, _MOST_DETAILS = 20, 3

_MARKED_QUEUE = (
    "It has labels or annotations that no layout set, and a team would put them on its namespaces too. "
    "To make it a team, remove them on the cluster and export again. To keep them, write the team by hand with "
    "its `cluster_queue` and `namespaces`, and delete the manifests that the team replaces."
)
MARKED = (
    "It has labels or annotations that a layout would not give it. "
    "To have it in the layout, remove them on the cluster and export again."
)
_EDITED = (
    "This collection's own annotations on it no longer match the cluster. "
    "Apply the layout that made it, and export again."
)
_INEXACT = "A layout cannot state these fields exactly as they are."
NAMESPACES_DIFFER = (
    "Its team's labels and annotations are not on exactly the team's namespaces, so a team would change a namespace. "
    "Apply the layout that made it, and export again."
)
OWN_FIELDS = "A team's LocalQueue has no fields but clusterQueue."
OTHER_MARKS = (
    "It does not have the same labels and annotations as its team. "
    "To have it in the team, add its namespace to the team's `namespaces`, and delete this manifest."
)
NO_TEAM = "Its ClusterQueue is no team of the layout, and only a team has LocalQueues."
NO_SELECTOR = (
    "Its ClusterQueue has no namespaceSelector and so admits nothing, which a team with namespaces would change. "
    "To have it in the team, give the ClusterQueue a selector and export again."
)
NOT_OPTED_IN = (
    f"Its namespace lacks the label {MANAGED_LABEL}=true, which a team would add. "
    "If Kueue is to manage that namespace's jobs, label it and export again."
)
OTHER_NAME = (
    "A team has one name for all its LocalQueues, and this one has another. It works as a manifest. "
    "To have it in the team, add its namespace to the team's `namespaces`, and move its jobs to the team's LocalQueue."
)
OTHER_BINDING = (
    "A team's `groups` make only the binding <team>-kueue-batch-users, which is the same in each of its namespaces."
)


class Reason(NamedTuple):
    text: str  # the same for all objects that have this reason
    details: tuple[str, ...] = ()  # this object's keys or fields


def difference(obj: Obj, made: Obj) -> Reason:
    """Between a cluster's object and what a layout would make in its place."""
    keys = sorted({key for (_section, key), _value in marks_of(obj).items() ^ marks_of(made).items()})
    if foreign := tuple(key for key in keys if not key.startswith(_OWN_PREFIX)):
        return Reason(_MARKED_QUEUE if obj["kind"] == "ClusterQueue" else MARKED, foreign)
    if keys:
        return Reason(_EDITED, tuple(keys))
    ours, theirs = (content_of(one).get("spec", content_of(one)) for one in (obj, made))
    return Reason(_INEXACT, tuple(sorted(key for key in {*ours, *theirs} if ours.get(key) != theirs.get(key))))


def in_words(reasons: Mapping[Ref, Reason]) -> list[str]:
    """One line for each reason, and those of ClusterQueues first, since the others often follow from them."""
    names: dict[str, list[str]] = {}
    for ref, (text, details) in sorted(reasons.items(), key=lambda item: (item[0].kind != "ClusterQueue", item[0])):
        names.setdefault(text, []).append(f"{ref} ({listing(details, _MOST_DETAILS)})" if details else str(ref))
    lines = [f"{listing(its)}: {text}" for text, its in names.items()]
    rest = sum(map(len, list(names.values())[_MOST_LINES:]))
    return lines[:_MOST_LINES] + [f"And {counted(rest, 'more object')}, for other reasons."] * bool(rest)
