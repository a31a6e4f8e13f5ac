"""The record of what was written, in the forms that modules return. AAP drops a result above 700,000 bytes."""

from __future__ import annotations

from collections.abc import Sequence

from .._k8s.change import Change
from .._k8s.kinds import Obj
from .._k8s.wording import listing

_MOST_CHANGES = 500
_MOST_DIFFS = 100


def entries_of(written: Sequence[Change]) -> Obj:
    return {"changed": bool(written), "changes": [change.as_entry() for change in written]}


def summary_of(written: Sequence[Change], diff: bool = False) -> Obj:
    """Each change as a line such as "patch Node/gpu-1"."""
    lines = [str(change) for change in written[:_MOST_CHANGES]]
    if len(written) > _MOST_CHANGES:
        lines.append(f"and {len(written) - _MOST_CHANGES} more")
    diffs = [_diff_of(change) for change in written[:_MOST_DIFFS]]
    if len(written) > _MOST_DIFFS:
        diffs.append({"prepared": f"... and {len(written) - _MOST_DIFFS} more changes\n"})
    return {"changed": bool(written), "changes": lines, **({"diff": diffs} if diff else {})}


def record_in_words(written: Sequence[object], in_doubt: Sequence[object] = ()) -> str:
    """For a failure. A task is one of many in a run, so it speaks only of itself."""
    sentences = []
    if written:
        sentences.append(f"Written before this: {listing(written, 10)}.")
    if in_doubt:
        sentences.append(f"No answer settled whether these were written: {listing(in_doubt, 10)}.")
    return " ".join(sentences) or "Nothing was written by this task."


def diff_entry(title: object, before: object, after: object) -> Obj:
    return {"before_header": str(title), "after_header": str(title), "before": before, "after": after}


def _diff_of(change: Change) -> Obj:
    if change.action == "patch":
        return diff_entry(change.ref, _fields_at(change.before or {}, change.patch), change.patch)
    return diff_entry(change.ref, _content(change.before or {}), _content(change.after or {}))


def _content(obj: Obj) -> Obj:
    return {key: value for key, value in obj.items() if key in ("spec", "data")}


def _fields_at(obj: Obj, patch: Obj) -> Obj:
    return {
        key: _fields_at(obj[key], value) if isinstance(value, dict) and isinstance(obj[key], dict) else obj[key]
        for key, value in patch.items()
        if key in obj
    }
