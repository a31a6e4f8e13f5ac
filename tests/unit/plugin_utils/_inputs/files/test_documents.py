"""Files as people save them."""

import json
import os
import shutil

import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret

from plugins.module_utils._k8s.kinds import Ref
from plugins.plugin_utils._inputs.files import yaml_reader
from plugins.plugin_utils._inputs.files.locating import MOST_INPUT_BYTES, Files
from tests.sandbox.programs import find_program
from tests.unit.plugin_utils._inputs.loading import desired, only, said

FLAVOR = """\
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: gpu
spec:
  nodeLabels:
    present: "true"
"""
GPU = Ref("ResourceFlavor", "", "gpu")
CLEAN = yaml.safe_load(FLAVOR)
FROM_SERVER = CLEAN | {
    "metadata": {
        "name": "gpu",
        "uid": "1",
        "resourceVersion": "7",
        "finalizers": ["kueue.x-k8s.io/resource-in-use"],
        "managedFields": [{"fieldsV1": {"f:spec": {}}}],
        "labels": {"gpuops.kueue/owner": "other"},
        "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{}"},
    },
    "status": {"conditions": []},
}
VAULT = VaultLib([("default", VaultSecret(b"password"))])


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(content, name="in.yaml"):
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    with open(name, "wb") as file:
        file.write(content if isinstance(content, bytes) else content.encode())
    return name


FORMS = {
    "byte-order mark": FLAVOR.encode("utf-8-sig"),
    "UTF-16": FLAVOR.encode("utf-16"),
    "UTF-16 without a mark": FLAVOR.encode("utf-16-be"),
    "UTF-32": FLAVOR.encode("utf-32"),
    "CRLF": FLAVOR.replace("\n", "\r\n"),
    "empty documents": f"---\n---\n# nothing\n---\n{FLAVOR}---\n",
    "joined files with marks": f"\ufeff# one\n---\n\ufeff{FLAVOR}",
    "unquoted true": FLAVOR.replace('"true"', "true"),
    "JSON with tabs": json.dumps(CLEAN, indent="\t"),
    "JSON list": json.dumps([CLEAN]),
    "flow YAML": yaml.safe_dump(CLEAN, default_flow_style=True),
    "oc get": yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": [FROM_SERVER]}),
    "raw API list": json.dumps(
        CLEAN | {"kind": "ResourceFlavorList", "items": [{"metadata": {"name": "gpu"}, "spec": CLEAN["spec"]}]}
    ),
    "merge key": FLAVOR.replace('present: "true"', '<<: [{present: "no"}]\n    present: "true"'),
    "unsafe tag": FLAVOR.replace('"true"', "!unsafe true"),
}


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_each_form_gives_the_clean_result(content):
    state = desired(manifests=[save(content)])
    assert (state.findings, state.objects) == ([], {GPU: CLEAN})


def test_pure_python_parser_reads_the_same(monkeypatch):
    monkeypatch.setattr(yaml_reader, "loader_class", lambda: yaml.SafeLoader)
    assert desired(manifests=[save(FORMS["merge key"])]).objects == {GPU: CLEAN}


@pytest.mark.parametrize("text", ["1.10", "010", "yes", "True", "1e3", "0x1F", "2026-01-02", "1_000"])
def test_unquoted_label_keeps_its_text(text):
    labels = desired(manifests=[save(FLAVOR.replace('"true"', text))]).objects[GPU]["spec"]["nodeLabels"]
    assert labels == {"present": text}
    assert type(labels["present"]) is str


def test_json_number_keeps_its_text():
    state = desired(manifests=[save(json.dumps(CLEAN).replace('"true"', "1.10"))])
    assert state.objects[GPU]["spec"]["nodeLabels"] == {"present": "1.10"}


def test_vaulted_file_and_value():
    value = VAULT.encrypt("true").decode().replace("\n", "\n      ")
    for content in (VAULT.encrypt(FLAVOR), FLAVOR.replace('"true"', f"!vault |\n      {value}")):
        assert desired(manifests=[save(content)], files=Files(decrypt=VAULT.decrypt)).objects == {GPU: CLEAN}
        assert "--ask-vault-pass" in only(desired(manifests=["in.yaml"]).findings).remedy


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))
FAULTS = {
    "repeated key": (FLAVOR + '    present: "no"\n', "ambiguous-value in.yaml:8 ", "line 7"),
    "repeated key in JSON": ('{"kind": "A",\n"kind": "B"}', "ambiguous-value in.yaml:2 ", "twice"),
    "missing separator": (FLAVOR + FLAVOR, "ambiguous-value in.yaml:8 ", "---"),
    "placeholder": (FLAVOR.replace('"true"', "${POOL}"), "ambiguous-value in.yaml:7 ", "${POOL}"),
    "template": (FLAVOR.replace('"true"', "{{ pool }}"), "ambiguous-value in.yaml:7 ", "never templated"),
    "label without value": (FLAVOR.replace('"true"', ""), "invalid-value in.yaml:7 ", "is empty"),
    "tab": (FLAVOR.replace("  name", "\tname"), "unreadable-input in.yaml:4 ", "spaces"),
    "pasted space": (FLAVOR.replace("kind: ", "kind:\xa0"), "unreadable-input in.yaml:", "non-breaking"),
    "Python tag": ("a: !!python/object/apply:len [[]]", "unreadable-input in.yaml:1 ", "tag"),
    "Latin-1": (b"a: 1\n# caf\xe9", "unreadable-input in.yaml:2 ", "UTF-8"),
    "control character": ("a: 1\nb: \x1b", "unreadable-input in.yaml:2 ", "control"),
    "empty": ("# nothing\n", "unreadable-input in.yaml ", "no YAML"),
    "cut JSON": ('{"kind":\n"A", "x": [', "unreadable-input in.yaml:", "not valid"),
    "alias bomb": (LAUGHS, "unreadable-input in.yaml:7 ", "1,000,000"),
    "alias of itself": ("a: &a [*a]", "unreadable-input in.yaml:1 ", "*a"),
    "deep by aliases": (CHAIN, "unreadable-input in.yaml:100 ", "100 levels"),
    "deep YAML": ("a: " + "[" * 100_000, "unreadable-input in.yaml:1 ", "100 levels"),
    "deep JSON": ("[" * 100_000, "unreadable-input in.yaml:1 ", "100 levels"),
    "layout as manifest": ("teams: []", "invalid-value in.yaml:1 ", "`layout`"),
    "line in JSON": (json.dumps(CLEAN, indent="\t").replace("nodeLabels", "x"), "unknown-field in.yaml:8 ", "spec.x"),
}


@pytest.mark.parametrize(("content", "start", "words"), FAULTS.values(), ids=FAULTS)
def test_fault_has_file_line_and_cause(content, start, words):
    state = desired(manifests=[save(content)])
    text = said(only(state.findings))
    assert text.startswith(start)
    assert words in text
    assert state.objects == {}


def test_oversized_file_is_refused():
    os.truncate(save(""), MOST_INPUT_BYTES + 1)
    assert "32 MiB" in only(desired(layout="in.yaml").findings).message


def test_reading_goes_on_after_a_bad_file():
    save(FLAVOR, "folder/deep/a.yml")
    save("a: [", "folder/b.yaml")
    save("not: [yaml", "folder/README.md")
    save(FLAVOR, "folder/.git/c.yaml")
    os.symlink("..", "folder/deep/loop")
    state = desired(manifests=["missing.yaml", "folder"])
    assert [finding.place for finding in state.findings] == ["missing.yaml", "folder/b.yaml:2"]
    assert state.places == {GPU: "folder/deep/a.yml:1"}


@pytest.fixture
def overlay():
    save(FLAVOR, "overlay/flavor.yaml")
    save(FLAVOR.replace("gpu", "unlisted"), "overlay/unlisted.yaml")
    save("resources: [flavor.yaml]\nnamePrefix: prod-\n", "overlay/kustomization.yaml")
    os.mkdir("bin")


@pytest.mark.parametrize(("tool", "path"), [("kustomize", "overlay"), ("kubectl", "overlay/kustomization.yaml")])
def test_overlay_is_built(overlay, tool, path, monkeypatch):
    program = find_program(tool) if tool == "kustomize" else shutil.which(tool)
    if not program:
        pytest.skip(f"needs {tool}")
    os.symlink(program, f"bin/{tool}")
    monkeypatch.setenv("PATH", os.path.abspath("bin"))
    assert list(desired(manifests=[path]).objects) == [GPU._replace(name="prod-gpu")]
    os.remove("overlay/flavor.yaml")
    assert "flavor.yaml" in only(desired(manifests=[path]).findings).message


def test_overlay_is_never_read_as_a_plain_folder(overlay, monkeypatch):
    monkeypatch.setenv("PATH", os.path.abspath("bin"))
    for path in ("overlay", "."):
        state = desired(manifests=[path])
        assert "none of kustomize, oc and kubectl" in only(state.findings).message
        assert state.objects == {}
