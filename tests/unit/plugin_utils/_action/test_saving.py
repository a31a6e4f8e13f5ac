"""Bringing a folder up to date without harming what is not ours."""

from types import SimpleNamespace

import pytest

from plugins.plugin_utils._action.base import ActionError
from plugins.plugin_utils._action.saving import save_files


def save(folder, files, stale=(), check=False):
    def objection(change):
        return f"{change.path.name} is foreign." if change.before == "foreign\n" else ""

    return save_files(SimpleNamespace(check_mode=check, diff_mode=True), str(folder), files, objection, stale)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_check_mode_says_what_the_real_run_does_and_a_second_run_changes_nothing(tmp_path):
    checked = save(tmp_path, {"a": "new\n"}, check=True)
    assert contents(tmp_path) == {}
    assert save(tmp_path, {"a": "new\n"}) == checked
    assert (checked["changed"], checked["diff"][0]["prepared"].splitlines()[-1]) == (True, "+new")
    assert save(tmp_path, {"a": "new\n"}) == {"changed": False, "files": [str(tmp_path / "a")], "removed": []}


def test_an_objection_to_replacing_one_file_stops_all_of_them(tmp_path):
    (tmp_path / "b").write_text("foreign\n")
    with pytest.raises(ActionError, match=r"Nothing was written by this task\.\nb is foreign\."):
        save(tmp_path, {"a": "new\n", "b": "new\n"})
    assert contents(tmp_path) == {"b": "foreign\n"}


def test_a_stale_file_goes_unless_there_is_an_objection(tmp_path):
    (tmp_path / "a").write_text("ours\n")
    (tmp_path / "b").write_text("foreign\n")
    assert save(tmp_path, {}, stale=["a", "b"])["removed"] == [str(tmp_path / "a")]
    assert contents(tmp_path) == {"b": "foreign\n"}


def test_an_empty_dest_is_not_taken_for_the_current_folder():
    with pytest.raises(ActionError, match="dest is empty"):
        save(" ", {"a": "new\n"}, check=True)
