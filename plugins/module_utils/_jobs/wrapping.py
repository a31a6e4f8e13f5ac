"""Wrapping objects in an AppWrapper, with the pod sets that Kueue should charge for."""

from __future__ import annotations

import re
from copy import deepcopy

from .._k8s.kinds import PRIORITY_CLASS_LABEL, QUEUE_LABEL, Obj
from .._k8s.wording import listing
from .cursor import Cursor, MalformedJobError
from .families import appwrapper
from .pod_templates import Role

_OPTION_OF_LABEL = {QUEUE_LABEL: "queue", PRIORITY_CLASS_LABEL: "priority_class"}
_COPIED_METADATA = ("name", "generateName", "labels", "annotations")
_MAY_MULTIPLY = re.compile(r"replicas|size|count|parallelism|completions|instances|^num|scal", re.IGNORECASE)


def wrap(
    objects: object,
    name: object = None,
    namespace: object = None,
    queue: object = None,
    priority_class: object = None,
    counts: object = None,
) -> Obj:
    """Raises MalformedJobError rather than guess. The objects are not altered."""
    members = _members(Cursor(objects, ("input",)).required())
    options = Cursor({"name": name, "namespace": namespace, "queue": queue, "priority_class": priority_class})
    given = Cursor(counts, ("counts",))
    unused = set(given.mapping())
    components: list[Obj] = [
        {"podSets": _pod_sets(member, given, unused), "template": _template(member)} for member in members
    ]
    for key in sorted(unused):
        paths = listing(pod_set["path"] for component in components for pod_set in component["podSets"])
        raise MalformedJobError(given[key].path, "names no pod template", f"The input has {paths or 'none'}.")
    total = sum(len(component["podSets"]) for component in components)
    if not 0 < total <= appwrapper.MOST_POD_SETS:
        remedy = "Split it over several AppWrappers." if total else "Add the object that runs the pods."
        problem = f"has {total} pod templates, and an AppWrapper needs 1 to {appwrapper.MOST_POD_SETS}"
        raise MalformedJobError("input", problem, remedy)
    first = next(member for member, component in zip(members, components, strict=True) if component["podSets"])
    stated = [member["metadata"] for member in members]
    labels = {
        label: _agreed(options[option], [metadata["labels"][label] for metadata in stated])
        for label, option in _OPTION_OF_LABEL.items()
    }
    metadata = {
        "name": options["name"].text() or first["metadata"]["name"].required().text(),
        "namespace": _agreed(options["namespace"], [metadata["namespace"] for metadata in stated]),
        "labels": _filled(labels),
    }
    return {
        "apiVersion": appwrapper.API_VERSION,
        "kind": "AppWrapper",
        "metadata": _filled(metadata),
        "spec": {"components": [_filled(component) for component in components]},
    }


def _members(objects: Cursor) -> list[Cursor]:
    if not isinstance(objects.value, list | dict):
        raise objects.wrong("an object or a list of objects (from_yaml_all reads them from text)")
    if isinstance(objects.value, dict) and objects["kind"].text() == "List":
        objects = objects["items"]
    entries = objects.entries() if isinstance(objects.value, list) else [objects]
    members = [entry for entry in entries if entry.present]
    for member in members:
        member["apiVersion"].required()
        if member["kind"].required().text() == "AppWrapper":
            raise MalformedJobError(member.path, "is an AppWrapper already", "AppWrappers cannot be nested.")
    return members


def _pod_sets(member: Cursor, given: Cursor, unused: set[str]) -> list[Obj]:
    inferred = appwrapper.inferred_counts(member)
    known = inferred or appwrapper.real_counts(member)
    paths = list(known or appwrapper.find_templates(member.value))
    title = f"{member['kind'].text()}/{member['metadata']['name'].text()}"
    if not paths and _has_containers(member["spec"].value):
        raise MalformedJobError(
            title, "has containers but no pod template", "An AppWrapper cannot count its pods, so submit it unwrapped."
        )
    pod_sets = []
    for path in paths:
        Role.of("", 1, appwrapper.template_at(member, path))
        key = next((key for key in (f"{title}:{path}", path) if given[key].present), "")
        unused.discard(key)
        count = given[key].integer(0) if key else known[path] if known else _stated_replicas(member, path)
        if count is None:
            raise MalformedJobError(
                title,
                f"does not say plainly how many pods it makes from {path}",
                f"Give the number, as in counts={{'{path}': 2}}.",
            )
        if inferred and count != inferred[path]:
            raise given[key].wrong(f"{inferred[path]}, which is what an AppWrapper itself counts for {title}")
        pod_sets.append({"path": path, "replicas": count})
    return pod_sets


def _stated_replicas(member: Cursor, path: str) -> int | None:
    """The replicas right beside a template, provided that nothing on the way to it could multiply them."""
    if not path.endswith(".template"):
        return None
    around = [appwrapper.cursor_at(member, path[: dot.start()]) for dot in re.finditer(r"\.", path)]
    numbers = [holder[key].path for holder in around for key in holder.mapping() if _MAY_MULTIPLY.search(key)]
    replicas = around[-1]["replicas"]
    return replicas.integer(0) if replicas.present and numbers == [replicas.path] else None


def _has_containers(value: object) -> bool:
    if isinstance(value, dict):
        return "containers" in value or _has_containers(list(value.values()))
    return isinstance(value, list) and any(map(_has_containers, value))


def _template(member: Cursor) -> Obj:
    """Without what a server adds, and without the queue: only the AppWrapper is queued."""
    metadata = {key: member["metadata"][key].value for key in _COPIED_METADATA}
    labels = member["metadata"]["labels"].texts()
    metadata["labels"] = {label: value for label, value in labels.items() if label not in _OPTION_OF_LABEL}
    fields = {key: value for key, value in member.mapping().items() if key != "status"}
    return deepcopy(fields | {"metadata": _filled(metadata)})


def _agreed(option: Cursor, stated: list[Cursor]) -> str:
    values = sorted({field.text() for field in stated} - {""})
    if len(values) > 1 and not option.text():
        raise MalformedJobError(
            "input", f"names more than one {option.path}: {listing(values)}", f"Give {option.path}."
        )
    return option.text() or "".join(values)


def _filled(mapping: Obj) -> Obj:
    return {key: value for key, value in mapping.items() if value}
