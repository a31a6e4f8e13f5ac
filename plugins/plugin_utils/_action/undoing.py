"""Saving the undo file before a plan is written, and reading it to go back."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj
from ...module_utils._kueue.releases import NEWEST_KUEUE, Version
from ...module_utils._parts.steps import QUEUES
from .._inputs.desired_state import Desired
from .._inputs.files.documents import Document, Reader
from .._inputs.files.locating import Files
from .._plan.assessment import Request
from .._plan.plan import Plan
from .._undo.going_back import desired_of
from .._undo.record import Undo, read_undo, undo_of
from .base import ActionError
from .saving import FileChange, carry_out

_NOTHING_WRITTEN = "Nothing was written by this task."


def going_back(request: Request, path: str | None, files: Files) -> Request:
    """The request for what the file has as it was, in place of a layout."""
    if not path:
        remedy = "Set kueue_undo_file to the file that the run has saved."
        missing = Finding("invalid-value", "error", "undo_file", "No undo file is given.", remedy, "undo_file")
        return replace(request, desired=Desired(findings=[missing]))
    undo, findings = _read(path, files, request.intended.version)
    if undo is None:
        return replace(request, desired=Desired(findings=findings))
    return replace(request, desired=desired_of(undo, request.snapshot, request.installation), owner=undo.owner)


def save_undo(plan: Plan, options: Obj, files: Files, check_mode: bool) -> None:
    """A run with nothing to write leaves the file alone, and so does one that only finishes the run that saved it."""
    path, steps = Path(options["undo_file"]), (options["_first_plan"] or {}).get("steps", ())
    undo = undo_of(plan, [step for step in steps if step != QUEUES])
    try:
        existed = path.exists()
        earlier = _earlier(path, undo, files) if existed else None
        if check_mode or not undo.entries or (earlier and earlier.covers(undo, plan.changes)):
            return
        text = json.dumps(undo.as_data(), indent=1) + "\n"
        if existed:
            carry_out([FileChange(path, None, text)])
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            # The hosts of a fleet run side by side, and may all have been given one path.
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
    except OSError as error:
        cause = f"undo_file: {path} cannot be written: {error.strerror}."
        raise ActionError(f"{cause} Give another path, and each cluster its own. {_NOTHING_WRITTEN}") from error


def _earlier(path: Path, undo: Undo, files: Files) -> Undo | None:
    if path.is_file() and not path.stat().st_size:
        return None
    earlier, findings = _read(str(path), Files(decrypt=files.decrypt), NEWEST_KUEUE)
    if earlier is None:
        cause = f"{findings[0].place}: {findings[0].message}"
        raise ActionError(f"undo_file: {path} would be overwritten. {cause} Give another path. {_NOTHING_WRITTEN}")
    if not earlier.is_of(undo.cluster.get("id", "")) or earlier.owner != undo.owner:
        whose = f"the owner {earlier.owner} on {earlier.cluster.get('server') or 'another cluster'}"
        remedy = "Give each cluster and owner a path of its own, as with inventory_hostname in it."
        raise ActionError(f"undo_file: {path} is the way back for {whose}. {remedy} {_NOTHING_WRITTEN}")
    return earlier


def _read(path: str, files: Files, version: Version) -> tuple[Undo | None, list[Finding]]:
    reader = Reader(files)
    document = reader.single(Document.inline(path, "undo_file"))
    return read_undo(document, version) if document else (None, reader.findings)
