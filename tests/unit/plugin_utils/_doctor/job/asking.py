"""Explanations made as the action makes them, less Ansible and the cluster."""

from plugins.module_utils._health import job_reading
from plugins.module_utils._health.job_question import JOB_SPEC, job_named
from plugins.module_utils._health.symptoms import trim_pending_pod
from plugins.module_utils._k8s.kinds import FOR_SOME_PLANS, KNOWN_KINDS, WORK_GROUPS
from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._kueue.workload_objects import seconds_of
from plugins.plugin_utils._action.explaining import inquiry_of
from plugins.plugin_utils._doctor.job.explanation import explain_job
from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._inputs.snapshots import load_snapshot
from tests.unit.plugin_utils._doctor.examining import NOW, reported
from tests.unit.plugin_utils._plan.planning import API, thing

OF_MEMBER = ("Workload", "LocalQueue", "Job", "RayCluster", "PyTorchJob")
SETTINGS = thing(
    "Kueue",
    "cluster",
    api="kueue.openshift.io/v1",
    spec={"config": {"integrations": {"frameworks": ["BatchJob", "Pod", "Deployment", "StatefulSet", "RayCluster"]}}},
)
_ALL = [*KNOWN_KINDS, *WORK_GROUPS]


def ask(name, *objects, may=None, places=None, events=(), **options):
    """Of a cluster. `may` are the kinds that the account may list, and then only in the job's namespace."""
    asked, objects = job_named(name), [SETTINGS, *map(reported, objects)]
    forbidden = dict.fromkeys(_ALL if may else (), "Forbidden.")
    snapshot = Snapshot(
        served=dict.fromkeys(_ALL, API),
        unreadable={kind: why for kind, why in forbidden.items() if kind not in FOR_SOME_PLANS},
        unseen={kind: why for kind, why in forbidden.items() if kind in FOR_SOME_PLANS},
    ).changed(obj for obj in objects if not may and obj["kind"] in KNOWN_KINDS)
    own = [obj for obj in objects if obj["metadata"].get("namespace") == asked.namespace]
    trims = {kind: trim for kind, trim in job_reading._TRIMS.items() if not may or kind in may}
    pending = (obj for obj in own if "Pod" in trims and obj.get("status", {}).get("phase") == "Pending")
    evidence = {
        "now": seconds_of(NOW),
        "objects": {kind: [trim(obj) for obj in own if obj["kind"] == kind] for kind, trim in trims.items()},
        "unreadable": dict.fromkeys({*job_reading._TRIMS, "Event", "Namespace"} - trims.keys() if may else (), "No."),
        "pods": list(filter(None, map(trim_pending_pod, pending))),
        "events": list(events),
        "places": places or {},
    }
    return explain_job(inquiry_of(_options(options), asked, snapshot, [], Files(), evidence), asked)


def ask_files(name, *entries, **options):
    asked = job_named(name)
    inquiry = inquiry_of(_options(options), asked, *load_snapshot(list(entries), Files()), Files(), now=seconds_of(NOW))
    return explain_job(inquiry, asked)


def _options(given):
    return {name: spec.get("default") for name, spec in JOB_SPEC.items()} | given


def standing(explanation):
    return explanation["verdict"]["status"], explanation["cause"]["reason"], explanation["cause"]["certain"]
