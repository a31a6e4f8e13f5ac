"""Bringing some files of a folder up to date, and no others."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple


class FileChange(NamedTuple):
    path: Path
    before: str | None
    after: str | None  # None removes it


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
