"""What users saved with a release must open in every later one. The files in tests/stored are never regenerated."""

import json
from pathlib import Path

import pytest

from plugins.plugin_utils._report.plan.html import render_html
from tests.unit.plugin_utils._plan.planning import plan_of, said

RELEASES = sorted(plan.parent for plan in (Path(__file__).parents[3] / "stored").glob("*/plan.json"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_a_stored_layout_and_snapshot_give_the_stored_plan(release):
    stored = json.loads((release / "plan.json").read_text())
    given = {
        "snapshot": [str(release / "snapshot.json")],
        "layout": str(release / "layout.yml"),
        "owner": stored["owner"],
    }
    plan = plan_of(**given)
    assert stored.keys() <= plan.data.keys()
    assert [plan.data[key] for key in ("changes", "quota")] == [stored[key] for key in ("changes", "quota")]
    assert said(plan_of(**given, apply=True, approved_digest=stored["digest"]), "error") == []
    assert said(plan_of(**given, apply=True, approved_digest=f"sha256:{'0' * 64}"), "error") != []
    assert {f"{one['code']}:{one['subject']}" for one in stored["findings"]} <= set(said(plan))
    assert stored["digest"] in render_html(stored)
