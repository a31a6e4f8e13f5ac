"""A folder of snapshots as a history: it still has the Workloads that the cluster has since deleted."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ....module_utils._k8s.finding import Finding, errors_in
from ....module_utils._k8s.snapshot import Snapshot
from ....module_utils._k8s.wording import option_text
from ....module_utils._kueue.installation import Installation
from ....module_utils._kueue.validation.problems import INVALID, InputError
from ..files.locating import Files
from ..installation import read_installation
from ..snapshots import load_snapshot
from .stays import Ledger, Sightings, last_sign_of_life

_ENDINGS = (".json", ".yml", ".yaml")


def folder_named(name: str, files: Files) -> Path | None:
    """None for anything else. The reader of CSV files says what is wrong with that."""
    try:
        path = files.find(name)
    except InputError:
        return None
    return path if path.is_dir() else None


def seen_ledger(name: str | None, files: Files, snapshot: Snapshot, installation: Installation, now: int = 0) -> Ledger:
    """Of this snapshot, and of those in the folder of that name. `now` is for one that has just been read."""
    sightings, folder = Sightings(), name and folder_named(name, files)
    errors = _read_series(folder, files, snapshot.cluster_id, sightings) if folder else []
    if at := now or _taken_at(snapshot):
        sightings.add(snapshot, installation, at)
    return replace(sightings.ledger(name or ""), findings=errors)


def _taken_at(snapshot: Snapshot) -> int:
    """In seconds. 0 if nothing tells."""
    return snapshot.taken_at or last_sign_of_life(snapshot)


def _read_series(folder: Path, files: Files, cluster_id: str, sightings: Sightings) -> list[Finding]:
    """One file at a time, since a month of them would not fit in memory. Stops at the first that has an error."""
    found = (path for path in folder.rglob("[!.]*") if path.suffix.lower() in _ENDINGS and path.is_file())
    paths = sorted(path for path in found if path.stat().st_size)  # a save that failed may leave an empty file
    if not paths:
        remedy = f"Save some there with snapshot.yml and {option_text('finished', 'true')}, or give a CSV file."
        return [Finding("empty-input", "error", str(folder), "The folder has no snapshots.", remedy, "history")]
    for path in paths:
        snapshot, findings = load_snapshot([str(path)], replace(files, resolve=Path))
        cluster_id = cluster_id or snapshot.cluster_id
        if errors := errors_in(findings) or _unfit(snapshot, str(path), cluster_id):
            return errors
        if at := _taken_at(snapshot):
            sightings.add(snapshot, read_installation(snapshot), at)
    return []


def _unfit(snapshot: Snapshot, file: str, cluster_id: str) -> list[Finding]:
    if snapshot.cluster_id not in ("", cluster_id):
        message = f"This snapshot is of another cluster, {snapshot.server or snapshot.cluster_id}."
        return [Finding(INVALID, "error", file, message, "Keep one folder for each cluster.", file)]
    if why := snapshot.unreadable.get("Workload"):
        message = f"This snapshot lacks the Workloads. {why}"
        return [Finding("incomplete-snapshot", "error", file, message, "Take it out of the folder.", file)]
    return []
