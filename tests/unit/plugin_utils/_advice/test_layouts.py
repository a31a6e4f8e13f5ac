"""An option's layout as the user's own file."""

import json
import subprocess

import pytest
import yaml

from tests.unit.plugin_utils._advice.asking import advice_for, guarantee
from tests.unit.plugin_utils._plan.teams import Cluster

BLOCK = """\
# Agreed in März
flavors: [{name: h100}, {name: a100}]
teams:
  - name: a   # the first
    quota:
      - flavor: h100
        resources:
          nvidia.com/gpu: 12  # twelve

  - name: b
    quota:
    - flavor: a100  # older
      resources: {nvidia.com/gpu: {nominal: 8}}
  - name: c
    quota: [{flavor: h100, resources: {nvidia.com/gpu: 8}}]  # last"""
ALIASES = """\
flavors: [{name: h100}]
teams:
  - name: a  # the first
    quota: &share [{flavor: h100, resources: {nvidia.com/gpu: &eight 8}}]
  - {name: b, quota: *share}
  - name: c
    quota: [{flavor: h100, resources: {nvidia.com/gpu: *eight}}]  # last
"""
MERGES = """\
x-team: &team
  quota: [{flavor: h100, resources: {nvidia.com/gpu: 8}}]  # the first
flavors: [{name: h100}]
teams:
  - <<: *team
    name: a
  - {<<: *team, name: b}
  - {name: c, <<: [*team]}  # last
"""
TEXTS = {"block": BLOCK, "crlf": BLOCK.replace("\n", "\r\n"), "aliases": ALIASES, "merges": MERGES}
TEXTS |= {
    "tab": BLOCK.replace("  # older", "\t# older"),
    "dash": BLOCK.replace("- flavor: a100  #", "-  # a-b\n      flavor: a100  #"),
}


def advised(path, text):
    path.write_bytes(text.encode())
    return advice_for(Cluster(str(path)), str(path), guarantee("b", 12), protect=["c"])


@pytest.mark.parametrize("name", TEXTS)
def test_the_diff_gives_the_options_layout_and_keeps_the_comments(tmp_path, name):
    path = tmp_path / "layout.yml"
    advice = advised(path, TEXTS[name])
    (option,), (text,) = advice.data["options"], advice.texts
    assert yaml.safe_load(text.replace("\t", " ")) == option["layout"]
    assert [part.split("\n")[0] for part in text.split("#")[1:]] == [
        part.split("\n")[0] for part in TEXTS[name].split("#")[1:]
    ]
    subprocess.run(["patch", "--binary", "--quiet", path], input=option["diff"].encode(), check=True)
    assert path.read_bytes().decode() == text


def test_a_file_in_json_stays_json(tmp_path):
    advice = advised(tmp_path / "layout.json", json.dumps(yaml.safe_load(BLOCK), indent=1))
    assert json.loads(advice.texts[0]) == advice.data["options"][0]["layout"]
