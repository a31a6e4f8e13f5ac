"""Forecasts made as the action makes them, less Ansible, and the inputs to make them from."""

import tempfile
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from plugins.plugin_utils._action.forecasting import FORECAST_SPEC, request_of
from plugins.plugin_utils._forecast.forecast import make_forecast
from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._inputs.snapshots import load_snapshot

GPU = "nvidia.com/gpu"
HOUR = 3600
HEADER = "name,team,arrival (h),duration (h),gpus,priority"
SHARING = {"cohort": "all", "preemption": {"reclaim_within_cohort": "Any"}}


def forecast_of(*rows, header=HEADER, snapshot=(), seen=None, **options):
    """The rows of a CSV file, or none for the snapshot's finished Workloads. `seen` sets fields of the Snapshot."""
    given = (
        {name: spec.get("default") for name, spec in FORECAST_SPEC.items()}
        | {"snapshot": None if snapshot is None else []}
        | options
    )
    read, findings = load_snapshot(list(snapshot or ()), Files())
    with tempfile.TemporaryDirectory() as folder:
        if rows:
            given["history"] = "history.csv"
            Path(folder, "history.csv").write_text("\n".join([header, *rows]))
        files = Files(lambda name: Path(folder, name))
        return make_forecast(request_of(given, replace(read, **(seen or {})), findings, files))[0]


def team(name, gpus, **fields):
    return {"name": name, "quota": [{"flavor": "gpu", "resources": {GPU: gpus}}], **fields}


def layout(*teams, **sections):
    return {"flavors": [{"name": "gpu"}], "teams": list(teams), **sections}


def figures(forecast, name, side, *keys):
    (row,) = [row for row in forecast["teams"] if row["name"] == name] if name else [forecast["total"]]
    return tuple(row[side][key] for key in keys)


def said(forecast):
    return [(finding["code"], finding["subject"], finding.get("side")) for finding in forecast["findings"]]


def finished(name, namespace, created, admitted, ended, gpus=1, count=1, min_count=None, **spec):
    """A Workload. Its times are hours, or None for what did not happen."""

    def stamp(hours):
        return f"{datetime(2026, 3, 2) + timedelta(hours=hours):%Y-%m-%dT%H:%M:%SZ}"

    template = {"spec": {"containers": [{"name": "main", "resources": {"requests": {GPU: str(gpus)}}}]}}
    pod_set = {"name": "main", "count": count, "template": template} | ({"minCount": min_count} if min_count else {})
    conditions = [
        {"type": kind, "status": "True", "reason": kind, "message": "", "lastTransitionTime": stamp(hours)}
        for kind, hours in (("Admitted", admitted), ("Finished", ended))
        if hours is not None
    ]
    return {
        "apiVersion": "kueue.x-k8s.io/v1beta2",
        "kind": "Workload",
        "metadata": {"name": name, "namespace": namespace, "creationTimestamp": stamp(created)},
        "spec": {"queueName": "local-queue", "priority": 0, "podSets": [pod_set], **spec},
        "status": {"conditions": conditions},
    }
