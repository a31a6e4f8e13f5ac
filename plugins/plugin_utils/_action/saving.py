"""Bringing some files of a folder on the controller up to date, and no others."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from difflib import unified_diff
from pathlib import Path
from typing import NamedTuple

from ...module_utils._k8s.kinds import Obj
from .base import ActionError, ClusterAction
from .size import MOST_IN_DIFF

DEST_SPEC: Obj = {"dest": {"type": "path", "required": True}}


class FileChange(NamedTuple):
    path: Path
    before: str | None
    after: str | None  # None removes it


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
            raise ActionError("\n".join(["Nothing was written by this task.", *reasons]))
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


def changes_in(folder: Path, wanted: Mapping[str, str], other_names: Iterable[str] = ()) -> list[FileChange]:
    """What it takes to have the wanted files, and none of the other names. Raises OSError."""
    names = dict.fromkeys([*wanted, *other_names])
    changes = (FileChange(folder / name, _text_of(folder / name), wanted.get(name)) for name in names)
    return [change for change in changes if change.before != change.after]


def carry_out(changes: Iterable[FileChange]) -> None:
    """All is drafted before anything is replaced, so a full disk leaves the old files whole. Raises OSError."""
    drafts = {change: change.path.with_name(f".{change.path.name}.{os.getpid()}") for change in changes}
    try:
        for change, draft in drafts.items():
            if change.after is not None:
                draft.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(change.after.encode())
        for change, draft in drafts.items():
            if change.after is None:
                change.path.unlink()
            else:
                draft.replace(change.path)
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()


def _text_of(path: Path) -> str | None:
    try:
        # Line ends are translated, so that a checkout on Windows is neither foreign nor changed.
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except FileNotFoundError:
        return None


def _diff_of(changes: list[FileChange]) -> str:
    text = "".join(
        line
        for path, before, after in changes
        for line in unified_diff(
            (before or "").splitlines(True), (after or "").splitlines(True), f"before: {path}", f"after: {path}"
        )
    )
    return text if len(text) <= MOST_IN_DIFF else f"{text[:MOST_IN_DIFF]}\n... and more\n"
