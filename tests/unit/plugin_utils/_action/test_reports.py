"""Reports are saved by the endings of their names."""

import json

import pytest

from plugins.plugin_utils._action.base import ActionError
from plugins.plugin_utils._action.reports import save_reports

DATA = {"title": "Plan \N{RIGHTWARDS ARROW}"}
RENDERERS = {".md": lambda data: f"# {data['title']}"}


def test_each_report_gets_its_format_and_its_folder(tmp_path):
    save_reports([tmp_path / "new" / "plan.MD", tmp_path / "plan.json"], DATA, RENDERERS)
    assert (tmp_path / "new" / "plan.MD").read_text(encoding="utf-8") == "# Plan \N{RIGHTWARDS ARROW}"
    assert json.loads((tmp_path / "plan.json").read_text()) == DATA


def test_an_unknown_ending_stops_all_of_them(tmp_path):
    with pytest.raises(ActionError, match=r"plan\.txt does not say its format\. The endings are \.json and \.md\."):
        save_reports([tmp_path / "plan.json", tmp_path / "plan.txt"], DATA, RENDERERS)
    assert list(tmp_path.iterdir()) == []


def test_a_report_that_cannot_be_written_leaves_no_draft(tmp_path):
    (tmp_path / "plan.json").mkdir()
    with pytest.raises(ActionError, match=r"plan\.json cannot be written: Is a directory"):
        save_reports([tmp_path / "plan.json"], DATA, RENDERERS)
    assert [path.name for path in tmp_path.iterdir()] == ["plan.json"]
