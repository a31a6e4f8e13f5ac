"""The README's examples, as they stand there."""

import re

import yaml

from tests.sandbox.objects import node
from tests.sandbox.programs import ROOT
from tests.sandbox.runner import Ansible
from tests.unit.plugin_utils._plan.planning import plan_of


def block(language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]


def test_the_plan_that_is_shown_is_what_the_example_prints(tmp_path):
    run = Ansible(tmp_path).playbook("playbooks/plan.yml", args=["-e", "@examples/busy/vars.yml"])
    assert block("text") in run.output


def test_the_advice_that_is_shown_is_what_its_example_prints_and_its_first_option_can_be_applied(tmp_path):
    ansible, example = Ansible(tmp_path), ["-e", "@examples/deadline/vars.yml"]
    advised = ansible.playbook("playbooks/advise.yml", {"kueue_dest": str(tmp_path)}, args=example)
    gradual = {"kueue_layout": str(tmp_path / "option-1.yml"), "kueue_pace": "gradual"}
    planned = ansible.playbook("playbooks/plan.yml", gradual, args=example)
    shown = re.findall(r"```text\n(.*?)```", (ROOT / "docs" / "moving-quota.md").read_text(), re.DOTALL)
    assert [text in run.output for text, run in zip(shown, (advised, planned), strict=True)] == [True, True]
    assert f"Saved {tmp_path}/option-1.yml, {tmp_path}/option-2.yml and {tmp_path}/option-3.yml\n" in advised.output
    assert "Saved" not in planned.output
    assert planned.result("quota_plan")["plan"]["verdict"]["status"] == "safe"


def test_the_transfers_that_are_shown_can_be_made_with_no_eviction(tmp_path):
    (transfers,) = re.findall(
        r"```yaml\n(transfers:.*?)```", (ROOT / "docs" / "moving-quota.md").read_text(), re.DOTALL
    )
    lent = tmp_path / "lent.yml"
    lent.write_text((ROOT / "examples" / "deadline" / "layout.yml").read_text() + transfers)
    variables = {"kueue_layout": str(lent), "kueue_at": "2027-01-11T08:00:00Z", "kueue_pace": "gradual"}
    run = Ansible(tmp_path).playbook("playbooks/plan.yml", variables, args=["-e", "@examples/deadline/vars.yml"])
    plan = run.result("quota_plan")["plan"]
    assert (plan["verdict"]["status"], [one["state"] for one in plan["transfers"]]) == ("safe", ["active"] * 2)


def test_the_first_layout_has_no_findings():
    plan = plan_of([node("gpu-1", gpus=4)], layout=yaml.safe_load(block("yaml")))
    assert (plan.findings, len(plan.changes)) == ([], 5)
