import pytest
import yaml

from plugins.plugin_utils._action.planning import PLAN_SPEC
from plugins.plugin_utils._playbooks.names import known, meant_by, unknown_among
from tests.sandbox.programs import ROOT


def test_the_options_of_the_plan_and_the_variables_of_the_roles_are_known():
    specs = [yaml.safe_load(path.read_text()) for path in ROOT.glob("roles/*/meta/argument_specs.yml")]
    of_roles = {name for spec in specs for name in spec["argument_specs"]["main"]["options"]}
    assert unknown_among({f"kueue_{name}" for name in PLAN_SPEC if name[0] != "_"} | of_roles) == []


def test_so_are_those_of_other_actions_and_playbooks_and_the_facts_that_they_publish():
    names = (
        "goals history job ignore api_key serial fleet lws_enabled uninstall_confirm doctor_result operator_scheduler"
    )
    assert unknown_among(f"kueue_{name}" for name in names.split()) == []


def test_a_role_a_module_and_an_option_that_no_playbook_passes_on_are_no_variables():
    assert known().isdisjoint(["kueue_queues", "kueue_config", "kueue_channel", "kueue_clusters", "kueue_digest"])


@pytest.mark.parametrize(
    ("slip", "meant"),
    [
        ("layuot", ["layout"]),
        ("manifest", ["manifests"]),
        ("digest", ["approved_digest"]),
        ("operator_chanel", ["operator_channel"]),
        ("channel", ["lws_channel", "operator_channel"]),
        ("zzz", []),
    ],
)
def test_the_nearest_name(slip, meant):
    assert meant_by(f"kueue_{slip}") == [f"kueue_{name}" for name in meant]
