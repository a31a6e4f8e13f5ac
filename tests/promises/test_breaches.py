"""The checks of test_promises.py notice a broken promise, and let an addition pass."""

import json
import re

import pytest
import yaml

from tests.promises import scenes
from tests.promises.facts import STORED, assert_kept, keys_of_result, lost_facts, write_facts
from tests.promises.interface import interface_facts
from tests.promises.user import User
from tests.promises.variables import copy_of, spied_copy, variable_facts
from tests.sandbox.programs import ROOT

RELEASE = STORED / "1.0"


def append(path, code):
    path.write_text(f"{path.read_text()}\n{code}\n")


def edit_yaml(path, change):
    content = yaml.safe_load(path.read_text())
    change(content)
    path.write_text(yaml.safe_dump(content, sort_keys=False))


def test_removals_and_changes_of_the_interface_are_noticed_and_additions_are_not(tmp_path):
    root = copy_of(ROOT, tmp_path)
    append(
        root / "plugins/modules/olm_operator.py",
        'del ARGUMENT_SPEC["operand"]\n'
        'ARGUMENT_SPEC["wait_timeout"] = {"type": "int", "default": 1}\n'
        'ARGUMENT_SPEC["approval"] = {"type": "str", "choices": ["Automatic", "Added"], "aliases": ["added"]}\n'
        'ARGUMENT_SPEC["added"] = {"type": "str"}',
    )
    append(
        root / "plugins/action/quota_export.py",
        'ActionModule.ARGUMENT_SPEC = {**ActionModule.ARGUMENT_SPEC, "demanded": {"required": True}}',
    )
    append(root / "plugins/plugin_utils/_plan/codes.py", 'CODES |= {"over-quota": "warning", "added": "risk"}')
    documented = root / "plugins/modules/quota_plan.py"
    documented.write_text(documented.read_text().replace("\nwritten:", "\nwrote:").replace("  guards:", "  fences:"))
    edit_yaml(root / "meta/runtime.yml", lambda runtime: runtime["action_groups"]["kueue"].remove("workload"))
    edit_yaml(root / "roles/kueue_viz/defaults/main.yml", lambda defaults: defaults.update(kueue_viz_routes=True))
    (root / "roles/kueue_queues/tasks/apply.yml").unlink()
    (root / "playbooks/render.yml").rename(root / "playbooks/added.yml")

    assert lost_facts(RELEASE, "interface", interface_facts(root)) == [
        "action group kueue has workload",
        'documented module quota_plan guards accepts "any value"',
        "documented module quota_plan guards has the type list of raw and the default []",
        "documented module quota_plan returns written, a list of dict",
        "finding over-quota has the severity risk",
        'module olm_operator approval accepts "Manual"',
        'module olm_operator operand accepts "any value"',
        "module olm_operator operand has the type bool and the default true",
        "module olm_operator wait_timeout has the type int and the default 900",
        'module quota_export requires ["dest"]',
        "playbook render.yml exists",
        "role kueue_queues has the tasks file apply",
        "role kueue_viz gives kueue_viz_routes the default false",
    ]


def test_a_playbook_that_ignores_variables_or_drops_its_result_is_noticed(tmp_path):
    spied = spied_copy(ROOT, tmp_path / "copy")
    task = {"gpuops.kueue.doctor": {"show": "{{ kueue_show | default(true, true) }}", "grace_period": 1}}
    play = {"hosts": "kueue_clusters", "serial": 1, "gather_facts": False, "tasks": [task]}
    (spied / "playbooks/doctor.yml").write_text(json.dumps([play]))
    assert set(lost_facts(RELEASE, "variables_of_doctor", variable_facts(spied, RELEASE, "doctor", tmp_path))) >= {
        'least: doctor gets only ["context"]',
        "least: publishes kueue_doctor_result",
        'short: doctor gets api_key = "kueue_api_key"',
        'short: doctor gets ignore = ["kueue_ignore"]',
        "short: doctor gets show = false",
        "works on 3 of 3 hosts at a time",
    }


def test_a_plan_that_is_not_the_stored_one_is_noticed(tmp_path):
    user = User(ROOT, RELEASE, tmp_path)
    edit_yaml(user.folder / "inputs/plans.yml", lambda inputs: inputs.update(plans={"evict": inputs["plans"]["prune"]}))
    with pytest.raises(AssertionError, match="evict has another digest"):
        scenes.plans(user)


def test_a_key_that_a_result_loses_is_noticed_at_any_depth(tmp_path):
    write_facts(tmp_path, "keys", keys_of_result("result", {"plan": {"changes": [{"kind": "Cohort"}]}, "_own": 1}))
    assert_kept(tmp_path, "keys", keys_of_result("result", {"plan": {"changes": [{"kind": "Topology", "added": 1}]}}))
    with pytest.raises(AssertionError, match=re.escape("was: result.plan.changes[].kind is a str")):
        assert_kept(tmp_path, "keys", keys_of_result("result", {"plan": {"changes": [{"kind": 1}]}}))
