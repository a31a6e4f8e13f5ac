"""One write of a plan: what it sends, and whether the object is still as the plan saw it."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from .._k8s.change import Action, Change
from .._k8s.content import owned_keys, same_content, stated_content
from .._k8s.errors import BadInput
from .._k8s.kinds import OWNER_LABEL, WRITTEN_KINDS, Obj, Ref, is_terminating, labels_of, ref_of
from .._k8s.marks import marks_once_written, withdrawn
from .._k8s.quantity import QuantityError
from .._k8s.team_metadata import marks_of, record_of, with_marks
from .._kueue.api_versions import to_internal, to_served

_ACTIONS = ("create", "update", "replace", "delete")


class Write(NamedTuple):
    """`wanted` and `seen` are in v1beta2 form. The `live` objects below are as the cluster serves them."""

    stage: int
    action: Action
    ref: Ref
    wanted: Obj
    seen: Obj | None
    when_empty: bool

    @property
    def planned(self) -> Change:
        return Change(self.action, self.ref, self.seen, self.wanted)

    def changes_for(self, live: Obj | None, api_version: str) -> list[Change]:
        """What is left to do, for an object that has no obstacle."""
        if self._is_done(live):
            return []
        if live is None:
            return [Change.create(self.body(api_version, _inheritance(self.seen)))]
        if self.action == "delete":
            return [Change("delete", self.ref, live, None)]
        if self.action == "replace" and (is_terminating(live) or not self._has_content(live)):
            return [Change("replace", self.ref, live, self.body(api_version, _inheritance(live)))]
        return [Change("update", self.ref, live, self.body(api_version, live))]

    def _is_done(self, live: Obj | None) -> bool:
        if live is None or self.action == "delete":
            return self.action == "delete" and (live is None or is_terminating(live))
        marked = marks_once_written(live, self.wanted) == marks_of(live)
        return marked and self._has_content(live) and not self._newly_terminating(live)

    def _has_content(self, live: Obj) -> bool:
        return same_content(to_internal(live), self.wanted)

    def obstacle(self, live: Obj | None) -> str:
        """What someone else has done that this write would undo; empty if nothing."""
        if live is None:
            return "deleted" if self.action == "update" else ""
        if self._is_done(live):
            return ""
        if self._newly_terminating(live) and self.action != "replace":
            return "marked for deletion"
        as_seen = self.seen is not None and same_content(to_internal(live), self.seen)
        if not as_seen and (self.action == "delete" or not self._has_content(live)):
            return "changed" if self.seen else "created with other content"
        return self._relabelled(live)

    def body(self, api_version: str, live: Obj | None = None) -> Obj:
        """The object to send. Over a live one, it keeps all else of that: above all its finalizers."""
        wanted = self.wanted
        served = to_served(
            {"apiVersion": wanted["apiVersion"], "kind": self.ref.kind, **stated_content(wanted)}, api_version
        )
        metadata = {key: value for key, value in (live or {}).get("metadata", {}).items() if key != "managedFields"}
        metadata |= {"name": self.ref.name} | ({"namespace": self.ref.namespace} if self.ref.namespace else {})
        others = {key: value for key, value in (live or {}).items() if key not in owned_keys(self.ref.kind)}
        empty: Obj = {"spec": {}} if "spec" in owned_keys(self.ref.kind) else {}
        body = {**others, **empty, **served, "apiVersion": api_version, "metadata": metadata}
        return with_marks(body, marks_once_written(live, wanted))

    def _newly_terminating(self, live: Obj) -> bool:
        return is_terminating(live) and not (self.action == "update" and is_terminating(self.seen or {}))

    def _relabelled(self, live: Obj) -> str:
        owner, seen_owner = labels_of(live).get(OWNER_LABEL), labels_of(self.seen or {}).get(OWNER_LABEL)
        expected = {seen_owner} if self.action == "delete" else {seen_owner, labels_of(self.wanted).get(OWNER_LABEL)}
        if owner not in expected and self.ref.kind != "Namespace":
            return f"given the owner {owner!r}" if owner else "disowned"
        if self.action == "delete":
            return ""
        now, seen = marks_of(live), marks_of(self.seen)
        for key, value in marks_of(self.wanted).items():
            if now.get(key) not in (value, seen.get(key)):
                return f"given another value for {key[1]}"
        # The plan has not judged the loss of these.
        unplanned = set(withdrawn(live, self.wanted)).difference(withdrawn(self.seen, self.wanted))
        if record_of(live) not in (record_of(self.seen), record_of(self.wanted)) or (record_of(live) and unplanned):
            return "given other labels or annotations of a team"
        return ""


def parse_writes(text: str) -> list[Write]:
    try:
        entries = json.loads(text)
    except ValueError as error:
        raise BadInput(f"writes is not JSON: {error}", "Use quota_plan to write queues.") from None
    if not isinstance(entries, list):
        raise BadInput("writes is not a JSON list", "Use quota_plan to write queues.")
    writes = [_parse_write(f"writes[{index}]", entry) for index, entry in enumerate(entries)]
    if len({(write.stage, write.ref) for write in writes}) < len(writes):
        raise BadInput("writes has an object twice in one stage", "Put its writes in separate stages.")
    return sorted(writes, key=lambda write: write.stage)


def _parse_write(place: str, entry: Any) -> Write:
    try:
        wanted, action, seen = entry["object"], entry["action"], entry.get("seen")
        write = Write(int(entry["stage"]), action, ref_of(wanted), wanted, seen, bool(entry.get("when_empty")))
        if action != "delete" and write.ref.kind in WRITTEN_KINDS:
            write.body(wanted["apiVersion"])
    except QuantityError as error:
        raise BadInput(f"{place}: {error}", "Correct it.") from None
    except (KeyError, TypeError, ValueError, AttributeError):
        raise BadInput(
            f"{place} is malformed", "It needs stage, action, and an object with apiVersion, kind and metadata.name."
        ) from None
    faults = {
        f"action must be one of {', '.join(_ACTIONS)}": action not in _ACTIONS,
        "a plan does not write this kind": write.ref.kind not in WRITTEN_KINDS,
        "all but a create need the object as it was seen": action != "create" and not isinstance(seen, dict),
        "a Namespace is never deleted": write.ref.kind == "Namespace" and action in ("delete", "replace"),
        "only queues can be empty": write.when_empty and write.ref.kind not in ("ClusterQueue", "LocalQueue"),
    }
    for fault, found in faults.items():
        if found:
            raise BadInput(f"{place} ({write.ref}): {fault}", "Use quota_plan to write queues.")
    return write


def _inheritance(replaced: Obj | None) -> Obj:
    """The new object keeps the labels and annotations that others gave the old one."""
    return with_marks({"metadata": {}}, marks_of(replaced))
