"""Short ways to read input, and to build the objects that the tests of inputs share."""

import os
from pathlib import Path
from string import Template

import pytest
import yaml

from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._kueue.installation import Installation
from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._inputs.layout_and_manifests import load_desired
from plugins.plugin_utils._inputs.snapshots import load_snapshot

ROOT = Path(__file__).parents[4]
SOUND = yaml.safe_load(Path(__file__).with_name("every_kind.yml").read_text())
FIELD = Path(os.environ["KUEUE_TEST_FIELD"]) if os.environ.get("KUEUE_TEST_FIELD") else None
SITES = sorted(path for path in FIELD.iterdir() if path.is_dir()) if FIELD else []
SITE_VARIABLES = {"ONDEMAND_NODEPOOL": "on-demand", "DWS_NODEPOOL": "dws"}
each_site = pytest.mark.parametrize("site", SITES, ids=lambda site: site.name)


def desired(layout=None, manifests=None, version=(0, 18), snapshot=None, files=None):
    return load_desired(layout, manifests, files or Files(), snapshot or Snapshot(), Installation(version))


def snapshot_of(*entries):
    snapshot, findings = load_snapshot(list(entries), Files())
    assert findings == []
    return snapshot


def only(findings):
    assert len(findings) == 1, findings
    return findings[0]


def said(finding):
    return f"{finding.code} {finding.place} {finding.message} {finding.remedy}"


def kueue(kind, spec, name="x", api="v1beta2", **metadata):
    return {"apiVersion": f"kueue.x-k8s.io/{api}", "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec}


def group(flavors=("f",), resources=("cpu",), **amounts):
    return {
        "coveredResources": list(resources),
        "flavors": [
            {"name": flavor, "resources": [{"name": name, "nominalQuota": "4", **amounts} for name in resources]}
            for flavor in flavors
        ],
    }


def team(name="a", resources=None, **fields):
    return {"name": name, "quota": [{"flavor": "f", "resources": resources or {"cpu": 4}}], **fields}


def site_text(site):
    """A site's files as its owners apply them: with a namespace, and with the placeholders filled in."""
    text = "\n---\n".join(path.read_text() for path in sorted(site.glob("*.yaml")))
    return Template(text).safe_substitute(SITE_VARIABLES)


def site_objects(site):
    objects = [obj for obj in yaml.safe_load_all(site_text(site)) if obj]
    for obj in objects:
        if obj["kind"] == "LocalQueue":
            obj["metadata"].setdefault("namespace", "site")
    return objects


def options_of_site(site):
    """What its owners give to `kubectl -n` and to envsubst."""
    return {"namespace": "site", "variables": SITE_VARIABLES if site.name == "gke-tpu-provisioning" else None}
