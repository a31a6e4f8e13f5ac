"""What the tests of rendering and of exporting share."""

import subprocess
from pathlib import Path

import yaml

from plugins.module_utils._k8s.content import same_content
from plugins.module_utils._k8s.kinds import WRITTEN_KINDS
from plugins.plugin_utils._action.saving import carry_out, changes_in
from plugins.plugin_utils._gitops.render import render
from tests.sandbox.objects import node
from tests.sandbox.programs import find_program
from tests.unit.plugin_utils._inputs.loading import (
    ROOT,
    SOUND,
    desired,
    snapshot_of,
)

LAB = yaml.safe_load((ROOT / "examples/lab/layout.yml").read_text())
NEWEST = (0, 18)


def every_kind():
    state = desired(SOUND["layout"], SOUND["manifests"], snapshot=snapshot_of(node("n", labels={"pool": "gpu"})))
    assert {ref.kind for ref in state.objects} == set(WRITTEN_KINDS)
    return state


def assert_same(read, objects):
    assert read.findings == []
    assert read.objects.keys() == objects.keys()
    assert [ref for ref, obj in objects.items() if not same_content(obj, read.objects[ref])] == []


def assert_renders_faithfully(state, folder, api=None):
    carry_out(changes_in(folder, render(state, NEWEST, api).files))
    built = subprocess.run([find_program("kustomize"), "build", folder], capture_output=True, check=True).stdout
    (folder / "built").write_bytes(built)
    assert_same(desired(manifests=[str(folder / "built")]), state.objects)
    return list(yaml.safe_load_all(built))


def awkward(version):
    given = yaml.safe_load(Path(__file__).with_name("awkward.yml").read_text())
    return desired(given["layout"], given["manifests"], version)


def rendered_objects(state, version, api=None):
    """In the order of their kinds' creation."""
    files, findings = render(state, version, api)
    assert findings == []
    return [obj for name, text in files.items() if name != "kustomization.yaml" for obj in yaml.safe_load_all(text)]


def drift(rendered, live, path=""):
    """As Argo CD compares: the server may add keys to a mapping, but a list must come back exactly."""
    if not (isinstance(rendered, dict) and isinstance(live, dict)):
        return [] if rendered == live else [f"{path}: {rendered!r} came back as {live!r}"]
    return [found for key, value in rendered.items() for found in drift(value, live.get(key), f"{path}.{key}")]
