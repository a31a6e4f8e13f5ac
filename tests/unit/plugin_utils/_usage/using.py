"""Usage worked out as the action does it, less Ansible, and the objects to work it out from."""

import json
import tempfile
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from plugins.plugin_utils._action.usage import USAGE_SPEC, usage_of
from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._inputs.snapshots import load_snapshot
from tests.unit.plugin_utils._plan import planning
from tests.unit.plugin_utils._plan.planning import flavor, groups, site, thing

GPU = "nvidia.com/gpu"
HOUR = 3600


def usage(*objects, files=None, seen=None, **options):
    """`files` has text or data by path. `seen` sets fields of the Snapshot."""
    given = {name: spec.get("default") for name, spec in USAGE_SPEC.items()} | {"snapshot": []} | options
    read, findings = load_snapshot(list(objects), Files())
    with tempfile.TemporaryDirectory() as folder:
        for name, content in (files or {}).items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(content if isinstance(content, str) else json.dumps(content))
        return usage_of(given, replace(read, **(seen or {})), findings, Files(lambda name: Path(folder, name)))[0]


def from_csv(*rows, header="team,arrival,duration,gpus", **options):
    return usage(files={"history.csv": "\n".join([header, *rows])}, history="history.csv", **options)


def quota(gpus, **limits):
    return {"nominalQuota": str(gpus), **{name: str(limit) for name, limit in limits.items() if limit is not None}}


def queue(name, gpus, cohort="all", resource=GPU, **spec):
    return planning.queue(name, cohort=cohort, quota={"plain": {resource: gpus}}, **spec)


def queue_of_flavors(name, **gpus):
    (group, *_others) = of_flavors = groups({one: {GPU: amount} for one, amount in gpus.items()})
    group["flavors"] = [one["flavors"][0] for one in of_flavors]
    return planning.queue(name, resourceGroups=[group])


def two_pools(name="a", small=2, large=8):
    flavors = [flavor(pool, nodeLabels={"pool": pool}) for pool in ("l4", "h100")]
    return [*site(queue_of_flavors(name, l4=small, h100=large)), *flavors]


def cohort(name, gpus=None, parent=None):
    spec = {"resourceGroups": groups({"plain": {GPU: gpus}})} if gpus is not None else {}
    return thing("Cohort", name, spec=spec | ({"parentName": parent} if parent else {}))


def running(name, gpus, resource=GPU, **more):
    """Its name starts with that of its queue."""
    return planning.running(name, name.partition("-")[0], requests={resource: gpus}, **more)


def waiting(name, gpus, resource=GPU, pool=None, **more):
    workload = planning.waiting(name, name.partition("-")[0], requests={resource: gpus}, **more)
    workload["spec"]["podSets"][0]["template"]["spec"] |= {"nodeSelector": {"pool": pool}} if pool else {}
    return workload


def node(name, gpus=8, ready=True, installed=None, labels=None, **spec):
    status = {"allocatable": {GPU: str(gpus)}, "capacity": {GPU: str(installed or gpus)}}
    status["conditions"] = [{"type": "Ready", "status": str(ready)}]
    return thing("Node", name, labels=labels, api="v1", spec=spec, status=status)


def stamp(hours):
    return f"{datetime(2026, 3, 1) + timedelta(hours=hours):%Y-%m-%dT%H:%M:%SZ}"


def lived(name, gpus, created, admitted=None, ended=None, evicted=None, past=0, **more):
    """A Workload. Its times are hours from the start of March 2026. `past` is the length of its evicted runs."""
    workload = waiting(name, gpus) | {"status": {}} if admitted is None else running(name, gpus, **more)
    workload["metadata"]["creationTimestamp"] = stamp(created)
    states = [("Admitted", "True", admitted), ("Finished", "True", ended)]
    states.append(("Admitted", "False", evicted) if admitted is None else ("Requeued", "True", evicted))
    workload["status"]["conditions"] = [
        {"type": kind, "status": status, "reason": kind, "lastTransitionTime": stamp(hours)}
        for kind, status, hours in states
        if hours is not None
    ]
    workload["status"]["accumulatedPastExecutionTimeSeconds"] = past * HOUR
    return workload


def saved(hours, *objects, cluster="one", **header):
    head = {"apiVersion": "gpuops.kueue/v1", "kind": "Snapshot", "format": 2, "cluster": {"id": cluster}}
    return head | {"taken_at": stamp(hours), "items": list(objects), **header}


def table(rows, *keys, by="team"):
    return {row[by] or row["cohort"]: tuple(row[key] for key in keys) if keys[1:] else row[keys[0]] for row in rows}


def said(result):
    return [(finding["code"], finding["severity"]) for finding in result["findings"]]
