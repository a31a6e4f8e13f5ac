import re

import pytest
import yaml

from tests.sandbox.programs import ROOT

MODULES = {
    file.stem: yaml.safe_load(re.search(r'^DOCUMENTATION = r"""(.*?)"""', file.read_text(), re.M | re.S)[1])
    for file in (ROOT / "plugins" / "modules").glob("[a-z]*.py")
}
UNGATED = ["kueue_config", "node_taints", "objects", "olm_operator", "openshift_ai", "upstream_release", "workload"]


@pytest.mark.parametrize("name", sorted(MODULES))
def test_a_module_says_the_release_that_added_it(name):
    assert re.fullmatch(r"\d+\.\d+\.\d+", MODULES[name]["version_added"])


@pytest.mark.parametrize("name", [*UNGATED, "uninstall"])
def test_a_module_that_writes_with_no_gate_says_so(name):
    said = " ".join([MODULES[name]["short_description"], *MODULES[name]["description"]])
    assert re.search("no gate|not pass the gate", said)
