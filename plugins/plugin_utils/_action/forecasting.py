"""The options of quota_forecast, read into the request for a forecast."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from ...module_utils._k8s.capacity import GPU_RESOURCES
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj, Ref, is_terminating
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._k8s.wording import option_text
from ...module_utils._kueue.releases import Version
from .._forecast.caveats import unreadable_kinds
from .._forecast.forecast import Request
from .._forecast.sides import Side
from .._inputs.desired_state import Desired
from .._inputs.files.locating import Files
from .._inputs.history.csv_file import Spelling, load_history
from .._inputs.history.numbers import MARKS
from .._inputs.history.records import finished_history
from .._inputs.history.snapshot_series import folder_named, seen_ledger
from .._inputs.history.stays import history_of
from .._inputs.history.times import DATE_ORDERS
from .._inputs.installation import installations_of
from .._inputs.layout_and_manifests import load_desired
from .._plan.changes import prunable, rehearsed_changes
from .._plan.cohort_depth import too_deep
from .._plan.rehearsal import as_stored
from .arguments import entries_of
from .planning import INPUT_SPEC, PLAN_SPEC, time_of, written_input

SPELLING_OPTIONS = ("date_order", "decimal_mark", "duration_unit", "time_zone")
FORECAST_SPEC: dict[str, dict[str, Any]] = {
    **INPUT_SPEC,
    **{name: PLAN_SPEC[name] for name in ("prune", "owner", "reports", "show")},
    "baseline": {"type": "raw"},
    "history": {"type": "str"},
    "date_order": {"type": "str", "choices": list(DATE_ORDERS)},
    "decimal_mark": {"type": "str", "choices": list(MARKS)},
    "duration_unit": {"type": "str", "choices": ["seconds", "minutes", "hours", "days"]},
    "time_zone": {"type": "str"},
    "gpu_resources": {"type": "list", "elements": "str", "default": list(GPU_RESOURCES)},
    "evicted_work": {"type": "str", "choices": ["restarts", "resumes"], "default": "restarts"},
    "time_limit": {"type": "int", "default": 900},
}


def snapshot_entries(options: Obj) -> list[Any] | None:
    """A baseline stands for the cluster, so with one no cluster is contacted."""
    entries: list[Any] | None = options["snapshot"]
    return [] if entries is None and options["baseline"] is not None else entries


def is_of_cluster(options: Obj, files: Files) -> bool:
    """Whether the history is the cluster's Workloads, alone or with a folder of its snapshots, and no CSV file."""
    return options["history"] is None or folder_named(options["history"], files) is not None


def request_of(options: Obj, snapshot: Snapshot, of_snapshot: list[Finding], files: Files) -> Request:
    installation, intended, of_scheduler = installations_of(snapshot, options["scheduler"])
    at, of_time = time_of(options)
    baseline = load_desired(options["baseline"], [], files, snapshot, installation, "baseline", at)
    desired = written_input(options, files, snapshot, intended, at)
    pruned = prunable(desired.objects, snapshot, options["owner"]) if options["prune"] else []
    gpus = list(dict.fromkeys(entries_of(options["gpu_resources"]))) or list(GPU_RESOURCES)
    if options["history"] is None:
        history = finished_history(snapshot, installation)
    elif is_of_cluster(options, files):
        now = int(time.time()) if snapshot_entries(options) is None else 0
        history = history_of(seen_ledger(options["history"], files, snapshot, installation, now))
    else:
        history = load_history(options["history"], files, spelling_of(options, gpus[0]))
    today = as_written(snapshot, baseline, installation.version)
    proposed = as_written(snapshot, desired, installation.version, pruned)
    findings = [*of_time, *of_snapshot, *of_scheduler, *baseline.findings, *desired.findings]
    findings += unreadable_kinds(snapshot, needs_workloads=is_of_cluster(options, files))
    source = "cluster" if snapshot_entries(options) is None else "snapshot"
    if refusal := too_deep(today, source, baseline.places) or too_deep(proposed, source, desired.places):
        findings += refusal
        today = proposed = replace(snapshot, objects={})
    if not any(finding.severity == "error" for finding in findings):
        findings += _empty_input(options, desired, today)
    return Request(
        history=history,
        baseline=Side(today, installation, baseline.teams or desired.teams),
        proposed=Side(proposed, intended, desired.teams or baseline.teams),
        findings=findings,
        gpu_resources=gpus,
        resume=options["evicted_work"] == "resumes",
        time_limit=options["time_limit"],
        live=source == "cluster",
    )


def spelling_of(options: Obj, gpu_resource: str) -> Spelling:
    given: Obj = {name: options[name] or "" for name in SPELLING_OPTIONS}
    return Spelling(**given, gpu_resource=gpu_resource)


def as_written(snapshot: Snapshot, desired: Desired, version: Version, pruned: Collection[Ref] = ()) -> Snapshot:
    # What is being deleted and is still wanted will be created anew.
    snapshot = snapshot.changed(removed=[ref for ref in desired.objects if is_terminating(snapshot.get(ref) or {})])
    teams = {*desired.teams, *(ref.name for ref in pruned if ref.kind == "ClusterQueue")}
    changes = rehearsed_changes(desired.objects.values(), snapshot, version, teams)
    return snapshot.changed(put=(as_stored(change).obj for change in changes), removed=pruned)


def _empty_input(options: Obj, desired: Desired, today: Snapshot) -> Iterator[Finding]:
    if not desired.objects and (options["prune"] or options["baseline"] is not None):
        message = "The proposal has no objects, so nothing would ever be admitted."
        yield Finding("empty-input", "error", "layout", message, "Give a layout or manifests.", "layout")
    if not today.of("ClusterQueue"):
        message = "There is no ClusterQueue today, so there is nothing to compare the proposal with."
        yield Finding(
            "empty-input", "error", "baseline", message, f"Give a layout as {option_text('baseline')}.", "baseline"
        )
