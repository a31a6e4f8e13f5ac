import pytest

from plugins.plugin_utils._playbooks.gate import before, is_due
from tests.unit.plugin_utils._playbooks.variables import reading

PART = {"options": {}}


@pytest.mark.parametrize(
    ("steps", "check", "due"),
    [([], False, False), (["viz"], False, True), (["queues"], False, True), (["queues", "viz"], True, False)],
)
def test_site_yml_gates_again_before_each_step_that_writes(steps, check, due):
    site = {"__kueue_site_parts": {"viz": PART}, "__kueue_site_plan": {"_steps": steps}}
    assert is_due(reading(**site, ansible_check_mode=check)) == due


@pytest.mark.parametrize(
    ("step", "role_part", "name", "digest"),
    [("nodes", "gpu_nodes", "nodes", None), ("operator", "operator_upgrade", "operator", "d")],
)
def test_a_role_alone_takes_no_layout_and_only_an_upgrade_takes_the_digest(step, role_part, name, digest):
    read = reading(
        kueue_layout="a.yml", kueue_allow="x", kueue_approved_digest="d", **{f"__kueue_{role_part}_part": PART}
    )
    options = before(read, step, role_part)
    assert (is_due(read), options.pop("approved_digest", None)) == (True, digest)
    assert options == {"allow": "x", "apply": True, "_parts": {name: PART}, "_step": step}
