from pathlib import Path

import yaml

from plugins.module_utils._jobs.jobs import submit
from plugins.module_utils._k8s.kinds import MANAGED_LABEL, QUEUE_LABEL
from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._kueue.installation import Installation

EXAMPLES = Path(__file__).parents[4] / "examples" / "workloads"


def example(name):
    return yaml.safe_load((EXAMPLES / f"{name}.yml").read_text())


def template(cpu="1", **spec):
    return {"spec": {"containers": [{"name": "main", "resources": {"requests": {"cpu": cpu}}}], **spec}}


def manifest(api_version, kind, spec, name="train", queue="main", labels=(), **metadata):
    labels = dict(labels) | ({QUEUE_LABEL: queue} if queue else {})
    metadata = {"name": name, "namespace": "team-a", "labels": labels, **metadata}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}


def job(spec=(), **metadata):
    return manifest("batch/v1", "Job", {"template": template(), **dict(spec)}, **metadata)


def named(kind, name, namespace=None, **rest):
    return {"kind": kind, "metadata": {"name": name, "namespace": namespace}, **rest}


def submitted(obj, *context, opted_in=True, **settings):
    labels = {MANAGED_LABEL: "true"} if opted_in else {}
    namespace = {"kind": "Namespace", "metadata": {"name": "team-a", "labels": labels}}
    return submit(obj, Snapshot().changed([namespace, *context]), Installation(**settings))
