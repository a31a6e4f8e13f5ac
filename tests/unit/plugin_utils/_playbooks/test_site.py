import re

import pytest

from plugins.plugin_utils._playbooks.site import add_ons, steps
from tests.sandbox.programs import ROOT
from tests.unit.plugin_utils._playbooks.variables import reading

NONE = dict.fromkeys(("lws", "appwrapper", "viz"), False)
ALL = dict.fromkeys(NONE, True)


def names(entries):
    for entry in entries:
        assert (ROOT / "roles" / entry["role"] / "tasks" / f"{entry['tasks']}.yml").exists()
    return " ".join(f"{entry['role'].removeprefix('kueue_')}/{entry['tasks']}" for entry in entries)


def test_kueueviz_learns_the_version_of_kueue_unless_it_has_its_own():
    assert names(add_ons(reading(), ALL)) == "lws/_part appwrapper/_part operator/plan viz/_part"
    assert names(add_ons(reading(kueue_viz_version="0.18.6"), NONE | {"viz": True})) == "viz/_part"


def test_a_plan_with_no_step_includes_nothing():
    assert steps(reading(), NONE, [], {"operator": {"pending": ["settings"]}}) == []


@pytest.mark.parametrize(("check", "of_ai"), [(False, "openshift_ai/_switch "), (True, "")])
def test_the_order_of_a_whole_installation(check, of_ai):
    part = {"options": {"projects": ["a"]}, "frameworks": ["Pod"]}
    read = reading(__kueue_site_openshift_ai=part, ansible_check_mode=check)
    answers = {"lws": {"pending": ["operator"]}, "operator": {"pending": ["settings"], "scheduler": {"frameworks": []}}}
    assert names(steps(read, ALL, ["slices", "queues", "nodes", "openshift-ai"], answers)) == (
        "lws/install operator/install gpu_nodes/_slice queues/apply gpu_nodes/_taint appwrapper/main viz/main "
        f"{of_ai}openshift_ai/_connect openshift_ai/_frameworks"
    )


def test_every_loop_is_extended_so_that_each_cluster_keeps_its_order():
    files = [*ROOT.glob("playbooks/*.yml"), *ROOT.glob("playbooks/tasks/*.yml"), *ROOT.glob("roles/*/tasks/**/*.yml")]
    texts = "".join(file.read_text() for file in files)
    assert len(re.findall(r"^ +loop:", texts, re.MULTILINE)) == texts.count("extended: true") > 0
