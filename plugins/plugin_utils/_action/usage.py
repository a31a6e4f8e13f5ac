"""The options of usage_info, read into its figures."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace
from heapq import nlargest
from typing import Any

from ...module_utils._k8s.finding import Finding, errors_in
from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._k8s.wording import did_you_mean, option_text
from ...module_utils._kueue.validation.problems import INVALID, quoted
from .._inputs.files.locating import Files
from .._inputs.installation import installations_of
from .._inputs.layout_and_manifests import load_desired
from .._plan.cohort_depth import too_deep
from .._plan.outcome import cluster_of
from .._plan.rehearsal import world_of
from .._plan.world import World
from .._usage.resources import gpu_resources_of
from .._usage.teams import team_names
from .._usage.usage import Request, invalid_usage, make_usage, unread_kinds
from .arguments import entries_of
from .forecasting import FORECAST_SPEC, SPELLING_OPTIONS, as_written, snapshot_entries
from .size import Cut
from .usage_history import past_of

_SHARED = ("snapshot", "layout", "baseline", "history", *SPELLING_OPTIONS, "reports", "show")
USAGE_SPEC: dict[str, dict[str, Any]] = {
    **{name: FORECAST_SPEC[name] for name in _SHARED},
    "period": {"type": "raw"},
    "gpu_resources": {"type": "list", "elements": "str", "default": []},
    "suggest": {"type": "bool", "default": True},
    "time_limit": {"type": "int", "default": 60},
}


def usage_of(options: Obj, snapshot: Snapshot, of_snapshot: list[Finding], files: Files) -> tuple[Obj, list[Finding]]:
    """The data, and the errors that left it without figures."""
    now, live = int(time.time()), snapshot_entries(options) is None
    installation = installations_of(snapshot, {})[0]
    cluster = cluster_of(snapshot, installation, live)
    # A layout only names the teams, unless there is no cluster for it to describe.
    option = "layout" if options["baseline"] is None else "baseline"
    stands_in = option == "baseline" or (not live and not snapshot.of("ClusterQueue"))
    desired = load_desired(options[option], [], files, snapshot, installation, option, now)
    findings = [*of_snapshot, *unread_kinds(snapshot)]
    findings += errors_in(desired.findings) if stands_in or not desired.teams else ()
    state = as_written(snapshot, desired, installation.version) if stands_in else snapshot
    findings += too_deep(state, "cluster" if live else "snapshot", desired.places)
    if errors := errors_in(findings):
        return invalid_usage(cluster, errors), errors

    world = world_of(state, installation)
    resources, of_resources = _resources(options, world)
    has_present = live or not stands_in or bool(snapshot.objects)
    names = team_names([*world.queue_specs], desired.teams)
    request = Request(world, cluster, names, resources, has_present=has_present)
    past, of_past = past_of(options, request, files, now, live)
    findings += [*of_resources, *of_past]
    if not has_present and past is None and not errors_in(findings):
        message = "There is neither a cluster's state nor a history, so nothing is known to have run."
        findings.append(
            Finding(
                "empty-input",
                "error",
                "snapshot",
                message,
                f"Give {option_text('snapshot')} or {option_text('history')}.",
                "snapshot",
            )
        )
    if errors := errors_in(findings):
        return invalid_usage(cluster, errors), errors
    if past and not entries_of(options["gpu_resources"]):
        resources = gpu_resources_of(world, (stay.work.workload for stay in past.ledger.stays))
    return make_usage(replace(request, resources=resources, past=past, findings=findings)), []


def _resources(options: Obj, world: World) -> tuple[list[str], list[Finding]]:
    given = list(dict.fromkeys(entries_of(options["gpu_resources"])))
    listed = {resource for spec in world.quota_specs.values() for _flavor, resource in spec.quotas}
    known = {name for name in listed | world.hardware.offered if name not in ("cpu", "memory")}
    findings = [
        Finding(
            INVALID,
            "error",
            "gpu_resources",
            f"No queue or node has a device called {quoted(name)}{did_you_mean(name, known)}.",
            "Give the resource's whole name, such as nvidia.com/gpu, or leave the option out.",
            "gpu_resources",
        )
        for name in given
        if name not in known and (known.isdisjoint(given) or "/" not in name)
    ]
    return given or gpu_resources_of(world), findings


def usage_cuts(usage: Obj) -> Iterator[Cut]:
    period, suggestion = usage.get("period") or {}, usage.get("suggestion") or {}
    yield Cut("findings.workloads", usage["findings"], "workloads", 10)
    for most in (1000, 500, 200, 20):
        yield from (Cut(key, [usage], key, most // 10) for key in ("findings", "outside_kueue", "unavailable_nodes"))
        yield Cut("suggestion.teams", [suggestion], "teams", most)
        yield Cut("period.teams", [period], "teams", most)
        yield from (Cut(key, [usage], key, most, _busiest) for key in ("teams", "flavors"))
        if most == 200:  # whole or not at all, since part of a split does not keep the flavor's total
            yield Cut("suggestion.quota", [suggestion], "quota", 0)


def _busiest(rows: list[Obj], most: int) -> list[Obj]:
    chosen = nlargest(most, range(len(rows)), key=lambda at: rows[at]["used"] + rows[at]["waiting"])
    return [rows[at] for at in sorted(chosen)]
