"""A sandbox's objects in a file, and back. They go straight through etcd, so UIDs and field managers stay as they were.

That includes the UID of kube-system, which is the cluster's id in every digest.
"""

import json

from tests.sandbox.control_plane import CRD_KEYS, SERVER_KEYS
from tests.sandbox.crd_sets import SETS, plural_of
from tests.sandbox.etcd import decode
from tests.sandbox.stand_in.catalog import MARKETPLACE
from tests.sandbox.waiting import eventually

OURS = "gpuops.kueue"
IDENTITY = "/registry/namespaces/kube-system"
# Its value is a resourceVersion.
REVISION = f"{OURS}/config-revision"


def objects_in(sandbox):
    entries = ((decode(entry["key"]), entry["value"]) for entry in sandbox.plane.etcd.dump()[1])
    return {key: json.loads(decode(value)) for key, value in entries if not key.startswith(SERVER_KEYS)}


def save_cluster(sandbox, path, sets=()):
    """The first line says how to make what is left out: the catalog, and the CRDs of these sets."""
    sandbox.stand_in.settle()
    objects = objects_in(sandbox)
    kinds = [
        f"{name}/{kind}"
        for name in sets
        for group, _, _, kinds in SETS[name]
        for kind in kinds.split()
        if f"{CRD_KEYS}{plural_of(kind)}.{group}" in objects
    ]
    base = {"olm": f"/registry/namespaces/{MARKETPLACE}" in objects, "crds": kinds}
    lines = [base, *([key, obj] for key, obj in sorted(objects.items()) if _is_saved(key, obj))]
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))


def _is_saved(key, obj):
    metadata = obj["metadata"]
    if key.startswith(CRD_KEYS):
        return any(entry["manager"] == OURS for entry in metadata.get("managedFields", ()))
    is_built_in = "kubernetes.io/bootstrapping" in metadata.get("labels", {}) or obj["kind"] == "PriorityClass"
    return not is_built_in and MARKETPLACE not in key and obj["kind"] != "ClusterVersion"


def restore_cluster(sandbox, path):
    base, *entries = map(json.loads, path.read_text().splitlines())
    sandbox.reset(**base)
    with sandbox.stand_in.restarted():
        sandbox.plane.etcd.put_all((key, json.dumps(obj)) for key, obj in entries)
        own_crds = {key.removeprefix(CRD_KEYS) for key, _ in entries if key.startswith(CRD_KEYS)}
        eventually(lambda: own_crds <= {f"{each.plural}.{each.group}" for each in sandbox.api.discover()}, "the CRDs")
        sandbox.stand_in.settle()
    sandbox.stand_in.delay = 0.01


def marks_in(sandbox):
    """The collection's labels and annotations on every object."""
    return {
        f"{key.removeprefix('/registry/')} has in its {part} {name}" + ("" if name == REVISION else f" = {value}")
        for key, obj in objects_in(sandbox).items()
        for metadata in (obj["metadata"], obj.get("spec", {}).get("template", {}).get("metadata", {}))
        for part in ("labels", "annotations")
        for name, value in metadata.get(part, {}).items()
        if name.startswith(f"{OURS}/")
    }
