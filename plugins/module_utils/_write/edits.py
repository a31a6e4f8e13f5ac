"""A module's changes as a value: worked out from what was read, then written in order, or only shown."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from .._api.client import Client, pause_after_conflict
from .._k8s.errors import ClusterError, Conflict, NotFound
from .._k8s.kinds import Obj, name_of, ref_of

_ATTEMPTS = 10
# AAP drops a result above 700,000 bytes.
_MOST_CHANGES = 500
_MOST_DIFFS = 100


@dataclass(frozen=True)
class Edit:
    action: Literal["create", "patch", "delete"]
    obj: Obj  # the new object, or the one that was read
    patch: Obj = field(default_factory=dict)  # a JSON merge patch

    @classmethod
    def if_needed(cls, obj: Obj, patch: Obj) -> list[Edit]:
        needed = _effective(obj, patch)
        return [cls("patch", obj, needed)] if needed else []

    def __str__(self) -> str:
        return f"{self.action} {ref_of(self.obj)}"

    def as_diff(self) -> Obj:
        header = str(ref_of(self.obj))
        content = {key: value for key, value in self.obj.items() if key in ("spec", "data")}
        before, after = {
            "create": ({}, content),
            "patch": (_fields_at(self.obj, self.patch), self.patch),
            "delete": (content, {}),
        }[self.action]
        return {"before_header": header, "after_header": header, "before": before, "after": after}


@dataclass
class Outline:
    edits: list[Edit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


OutlineT = TypeVar("OutlineT", bound=Outline)


class Editor:
    """Writes edits, unless the client is read-only, and keeps count of them for the result."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self.done: list[Edit] = []

    def carry_out(self, outline: OutlineT, outline_afresh: Callable[[], OutlineT]) -> None:
        """An edit holds only for the object as it was read. If someone was quicker, all is worked out again."""
        failures = 0
        while True:
            try:
                for edit in outline.edits:
                    self._write(edit)
                    self.done.append(edit)
                    failures = 0
                return
            except (Conflict, NotFound) as error:
                if error.uncertain:
                    self.done.append(edit)
                failures += 1
                if failures == _ATTEMPTS:
                    raise
            pause_after_conflict(failures)
            outline = outline_afresh()

    def result(self, diff: bool) -> Obj:
        changes = list(map(str, self.done[:_MOST_CHANGES]))
        if len(self.done) > _MOST_CHANGES:
            changes.append(f"and {len(self.done) - _MOST_CHANGES} more")
        diffs = [edit.as_diff() for edit in self.done[:_MOST_DIFFS]]
        if len(self.done) > _MOST_DIFFS:
            diffs.append({"prepared": f"... and {len(self.done) - _MOST_DIFFS} more changes\n"})
        return {"changed": bool(self.done), "changes": changes, **({"diff": diffs} if diff else {})}

    def __enter__(self) -> Editor:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, ClusterError):
            error.result.update(self.result(diff=False))

    def _write(self, edit: Edit) -> None:
        client, metadata = self._client, edit.obj["metadata"]
        if client.read_only:
            return
        if edit.action == "create":
            client.create(edit.obj)
            return
        resource, name, namespace = client.resource_of(edit.obj), name_of(edit.obj), metadata.get("namespace", "")
        as_read = {"resourceVersion": metadata["resourceVersion"]}
        if edit.action == "patch":
            client.patch(resource, name, merged(edit.patch, {"metadata": as_read}), namespace)
        else:
            client.delete(resource, name, namespace, **as_read)


def merged(one: Obj, other: Obj) -> Obj:
    """Two merge patches as one."""
    result = dict(one)
    for key, value in other.items():
        both = isinstance(value, dict) and isinstance(one.get(key), dict)
        result[key] = merged(one[key], value) if both else value
    return result


def _effective(obj: Any, patch: Obj) -> Obj:
    """The patch without what the object already has."""
    needed = {}
    for key, value in patch.items():
        current = obj.get(key) if isinstance(obj, dict) else None
        if isinstance(value, dict):
            if inner := _effective(current, value):
                needed[key] = inner
        elif value != current:
            needed[key] = value
    return needed


def _fields_at(obj: Obj, patch: Obj) -> Obj:
    return {
        key: _fields_at(obj[key], value) if isinstance(value, dict) and isinstance(obj[key], dict) else obj[key]
        for key, value in patch.items()
        if key in obj
    }
