"""A team's `labels` and `annotations`: which keys it may use, and what teams that share a namespace must agree on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ....module_utils._k8s.kinds import LAST_APPLIED, MANAGED_LABEL, NAMESPACE_NAME_LABEL, Obj, annotations_of
from ....module_utils._k8s.team_metadata import SECTIONS, Key, marks_of
from ....module_utils._kueue.releases import Version
from ....module_utils._kueue.validation.problems import Problem, quoted
from ....module_utils._openshift_ai.dashboard import PROJECT_LABEL
from ..manifests import MOST_ANNOTATION_BYTES, annotation_bytes

_OF_ARGO = "tells who owns the object, and Argo CD or Helm sets it", "Remove it."
_OF_RENDER = "is set by render.yml", "Remove it. To change it, put an overlay of your own on top of the rendered one."
# By key, or by the start of keys.
_RESERVED = {
    "gpuops.kueue/*": ("has the prefix of this collection's own keys", "Use another prefix, such as example.com/."),
    MANAGED_LABEL: (
        "is set on every namespace of a team, to opt it in to Kueue",
        "Remove it. To keep a namespace out of Kueue, take it out of the team's `namespaces`.",
    ),
    PROJECT_LABEL: (
        "is set by site.yml, to list the project in OpenShift AI's dashboard",
        "Remove it. To keep a project out of the dashboard, set it to false with `oc label`.",
    ),
    NAMESPACE_NAME_LABEL: ("is set by Kubernetes", "Remove it."),
    LAST_APPLIED: ("is set by kubectl and oc", "Remove it."),
    "openshift.io/sa.scc.*": ("is set by OpenShift, to a value of its own for each namespace", "Remove it."),
    "app.kubernetes.io/instance": _OF_ARGO,
    "argocd.argoproj.io/instance": _OF_ARGO,
    "argocd.argoproj.io/tracking-id": _OF_ARGO,
    "argocd.argoproj.io/sync-wave": _OF_RENDER,
    "argocd.argoproj.io/sync-options": _OF_RENDER,
}
_PREFIXES = [key[:-1] for key in _RESERVED if key.endswith("*")]


def keys_are_the_users(team: Obj, version: Version) -> Iterator[Problem]:
    for section in SECTIONS:
        for key in team.get(section) or ():
            if why := _why_reserved(key):
                yield Problem((section, key), *why)


def take_marks(team: Obj) -> dict[Key, str]:
    """Takes them out of the team's fields, less those that have errors."""
    marks = marks_of({"metadata": {section: team.pop(section, None) for section in SECTIONS}})
    return {key: value for key, value in marks.items() if value is not None and not _why_reserved(key[1])}


def disagreements(marks: dict[Key, str], namespace: Obj) -> Iterator[Problem]:
    """With the earlier teams of that namespace."""
    name, theirs = namespace["metadata"]["name"], marks_of(namespace) if marks else {}
    for key in (key for key in marks if theirs.get(key, marks[key]) != marks[key]):
        cause = f"is {quoted(marks[key])}, but another team gives the namespace {name} the value {quoted(theirs[key])}"
        yield Problem(key, cause, "Give both teams the same value, or a key or a namespace of their own.")


def excess(objects: Iterable[Obj | None]) -> Iterator[Problem]:
    if any(annotation_bytes(annotations_of(obj or {})) > MOST_ANNOTATION_BYTES for obj in objects):
        yield Problem(("annotations",), "has more than the 256 KiB that fit on one object", "Shorten them.")


def _why_reserved(key: str) -> tuple[str, str] | None:
    return _RESERVED.get(next((f"{prefix}*" for prefix in _PREFIXES if key.startswith(prefix)), key))
