from plugins.module_utils._k8s.change import Change, delete, edit
from plugins.module_utils._write.results import entries_of, summary_of
from tests.sandbox.objects import manifest

SETTINGS = manifest("ConfigMap", "settings", "system", data={"a": "1", "b": "2"})


def test_a_diff_shows_the_content_that_changes_and_no_more():
    changes = [Change.create(SETTINGS), *edit(SETTINGS, {"data": {"b": "3", "c": "4"}}), *delete(SETTINGS)]

    result = summary_of(changes, diff=True)

    assert result["changes"] == [f"{action} ConfigMap/system/settings" for action in ("create", "patch", "delete")]
    assert [(diff["before"], diff["after"]) for diff in result["diff"]] == [
        ({}, {"data": SETTINGS["data"]}),
        ({"data": {"b": "2"}}, {"data": {"b": "3", "c": "4"}}),
        ({"data": SETTINGS["data"]}, {}),
    ]


def test_a_long_record_is_cut_and_says_so():
    result = summary_of([Change.create(SETTINGS)] * 503, diff=True)

    assert (len(result["changes"]), result["changes"][-1]) == (501, "and 3 more")
    assert (len(result["diff"]), result["diff"][-1]) == (101, {"prepared": "... and 403 more changes\n"})


def test_an_empty_record_is_no_change():
    assert summary_of([]) == entries_of([]) == {"changed": False, "changes": []}
