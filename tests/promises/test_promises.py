"""Playbooks written for a release keep working, and what users stored with it still opens.

If one of these fails, change the code. Nothing in tests/stored is ever edited or recorded again.
"""

import json

import pytest

from plugins.plugin_utils._report.plan.html import render_html
from plugins.plugin_utils._report.plan.markdown import render_markdown
from plugins.plugin_utils._report.plan.text import render_text
from tests.promises import scenes
from tests.promises.facts import assert_kept, releases
from tests.promises.interface import interface_facts
from tests.promises.user import User
from tests.promises.variables import runs_of, spied_copy, variable_facts
from tests.sandbox.programs import ROOT


def name_of(value):
    return getattr(value, "__name__", None) or getattr(value, "name", value)


each_release = pytest.mark.parametrize("release", releases(), ids=name_of)


@pytest.fixture(scope="module")
def spied(tmp_path_factory):
    return spied_copy(ROOT, tmp_path_factory.mktemp("spied"))


@each_release
def test_the_interface(release):
    assert_kept(release, "interface", interface_facts(ROOT))


@pytest.mark.parametrize(("release", "run"), [(one, run) for one in releases() for run in runs_of(one)], ids=name_of)
def test_the_variables(release, run, spied, tmp_path):
    assert_kept(release, f"variables_of_{run}", variable_facts(spied, release, run, tmp_path))


@each_release
def test_saved_plans_can_still_be_shown(release):
    plans = [json.loads(path.read_text()) for path in (release / "saved/plans").iterdir()]
    assert plans
    for plan in plans:
        for shown in (render_html(plan), render_markdown(plan), render_text(plan, lambda text, role: text)):
            assert all(finding["code"] in shown for finding in plan["findings"])
            assert plan["digest"] in shown or plan["verdict"]["status"] == "invalid"


@pytest.mark.parametrize("scene", scenes.WITHOUT_CLUSTER, ids=name_of)
@each_release
def test_stored_files(release, scene, tmp_path):
    user = User(ROOT, release, tmp_path)
    scene(user)
    assert_kept(release, scene.__name__, user.facts)


@pytest.mark.parametrize("scene", scenes.ON_THE_SANDBOX, ids=name_of)
@each_release
def test_stored_clusters(release, scene, tmp_path, running_sandbox, packed_modules):
    user = User(ROOT, release, tmp_path, running_sandbox, packed_modules)
    scene(user)
    assert_kept(release, scene.__name__, user.facts)
