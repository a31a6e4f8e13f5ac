"""Bringing a folder on the controller up to date, with check mode and diff mode."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from difflib import unified_diff
from pathlib import Path

from ...module_utils._k8s.kinds import Obj
from .._gitops.folder import FileChange, carry_out, changes_in
from .base import ActionError, ClusterAction
from .size import MOST_IN_DIFF

DEST_SPEC: Obj = {"dest": {"type": "path", "required": True}}


def save_files(
    action: ClusterAction,
    dest: str,
    files: Mapping[str, str],
    objection: Callable[[FileChange], str],
    stale_names: Iterable[str] = (),
) -> Obj:
    """The task's result. Nothing is written if there is an objection to replacing a file; one to removing keeps it."""
    if not dest.strip():
        raise ActionError("dest is empty. Give the path of a folder.")
    try:
        changes = changes_in(Path(dest), files, stale_names)
        refused = {change: reason for change in changes if change.before is not None and (reason := objection(change))}
        if reasons := [reason for change, reason in refused.items() if change.after is not None]:
            raise ActionError("\n".join(["Nothing was written.", *reasons]))
        changes = [change for change in changes if change not in refused]
        if not action.check_mode:
            carry_out(changes)
    except OSError as error:
        raise ActionError(f"dest: {error.filename or dest}: {error.strerror}. Give a writable folder.") from error
    result: Obj = {
        "changed": bool(changes),
        "files": [str(Path(dest, name)) for name in files],
        "removed": [str(change.path) for change in changes if change.after is None],
    }
    return result | ({"diff": [{"prepared": _diff_of(changes)}]} if action.diff_mode and changes else {})


def _diff_of(changes: list[FileChange]) -> str:
    text = "".join(
        line
        for path, before, after in changes
        for line in unified_diff(
            (before or "").splitlines(True), (after or "").splitlines(True), f"before: {path}", f"after: {path}"
        )
    )
    return text if len(text) <= MOST_IN_DIFF else f"{text[:MOST_IN_DIFF]}\n... and more\n"
