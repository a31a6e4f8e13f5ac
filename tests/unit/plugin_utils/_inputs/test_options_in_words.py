"""Messages name an option so that a user of the playbooks can type it."""

import re
from pathlib import Path

import pytest

from plugins.plugin_utils._action.planning import PLAN_SPEC
from plugins.plugin_utils._inputs.layout.run_options import OPTIONS_OF_RUN
from plugins.plugin_utils._playbooks import names, slips
from plugins.plugin_utils._playbooks.variables import Variables
from tests.unit.plugin_utils._plan.planning import finding, plan_of

CALL = re.compile(r"""option_text\(["'](\w+)["'][^)]*?(?:role=["'](\w+)["'])?\)""")


def test_every_variable_that_a_message_names_exists():
    source = "".join(file.read_text() for file in (Path(__file__).parents[4] / "plugins").rglob("*.py"))
    named = {"_".join(filter(None, ("kueue", role, name))) for name, role in CALL.findall(source)}
    assert {"kueue_pace", "kueue_gpu_nodes_vendors"} <= named <= names.known()


@pytest.mark.parametrize(
    ("top", "words"),
    [
        ({"pace": "gradual"}, "`pace: gradual` (-e kueue_pace=gradual)"),
        ({"kueue_prune": True}, "`prune: true` (-e kueue_prune=true)"),
        ({"allow": ["over-quota"]}, "`allow` (kueue_allow)"),
        ({"wait_timeout": None}, "`wait_timeout` (kueue_wait_timeout)"),
    ],
)
def test_an_option_at_the_top_of_a_layout_is_an_error_that_says_how_to_pass_it(top, words):
    error = finding(plan_of([], layout={"teams": []} | top), "unknown-field")
    assert (error.severity, error.remedy) == ("error", f"Take it out of the layout, and give the run {words}.")


def test_the_layout_knows_every_option_of_a_plan():
    assert {name for name in PLAN_SPEC if not name.startswith("_")} - {"layout"} == OPTIONS_OF_RUN


@pytest.mark.parametrize(
    ("raw", "is_warned"),
    [
        ({"__kueue_run": {}, "pace": "gradual"}, True),
        ({"__kueue_run": {}, "pace": "gradual", "kueue_queues_pace": "{{ pace }}"}, False),
        ({"pace": "gradual"}, False),
    ],
)
def test_an_option_given_as_a_variable_without_the_prefix_gets_a_warning(raw, is_warned):
    warnings = []
    assert slips.check(Variables(raw, lambda given: [raw[one] for one in given], str, warnings.append), True) == ""
    assert warnings == ["The variable pace has no effect on gpuops.kueue. Did you mean kueue_pace?"] * is_warned
