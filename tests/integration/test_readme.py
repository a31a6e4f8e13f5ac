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


def test_the_first_layout_has_no_findings():
    plan = plan_of([node("gpu-1", gpus=4)], layout=yaml.safe_load(block("yaml")))
    assert (plan.findings, len(plan.changes)) == ([], 6)


def test_every_link_in_the_manual_leads_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md"), *(ROOT / "roles").glob("*/README.md")]
    links = [(page, target) for page in pages for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())]
    assert links
    assert [f"{page.name}: {target}" for page, target in links if not (page.parent / target).exists()] == []
