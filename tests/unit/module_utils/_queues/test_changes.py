import json

import pytest

from plugins.module_utils._k8s.errors import BadInput
from plugins.module_utils._k8s.merge_patch import patched
from plugins.module_utils._k8s.team_metadata import marks_of, set_by
from plugins.module_utils._queues.changes import parse_writes
from tests.integration.planned_writes import KUEUE, local_queue, queue, write

THEIRS = {"metadata": {"labels": {"team": "a"}, "finalizers": ["example.com/keep"], "resourceVersion": "7"}}


def parsed(*arguments, **options):
    return parse_writes(json.dumps([write(*arguments, **options)]))[0]


@pytest.mark.parametrize(
    ("planned", "live", "actions"),
    [
        (("create", queue("a")), None, ["create"]),
        (("create", queue("a")), queue("a", "8000m"), []),
        (("update", queue("a", 2), queue("a")), queue("a"), ["update"]),
        (("update", queue("a", 2), queue("a")), queue("a", 2), []),
        (("replace", local_queue("a", "b"), local_queue("a")), local_queue("a"), ["replace"]),
        (("replace", local_queue("a", "b"), local_queue("a")), None, ["create"]),
        (("delete", queue("a"), queue("a")), queue("a"), ["delete"]),
        (("delete", queue("a"), queue("a")), None, []),
    ],
)
def test_what_is_left_to_do(planned, live, actions):
    one = parsed(*planned)

    assert one.obstacle(live) == ""
    assert [change.action for change in one.changes_for(live, KUEUE)] == actions


def test_an_update_keeps_what_others_added_and_a_replacement_only_their_labels():
    [update] = parsed("update", queue("a", 2), queue("a")).changes_for(patched(queue("a"), THEIRS), KUEUE)
    moved = parsed("replace", local_queue("a", "b"), local_queue("a"))
    [replacement] = moved.changes_for(patched(local_queue("a"), THEIRS), KUEUE)

    assert patched(update.after, THEIRS) == update.after
    assert replacement.after["metadata"].keys() == {"name", "namespace", "labels"}
    assert replacement.after["metadata"]["labels"]["team"] == "a"


def test_an_older_api_gets_its_own_field_names():
    [change] = parsed("create", queue("a", cohortName="all")).changes_for(None, "kueue.x-k8s.io/v1beta1")

    assert (change.after["spec"]["cohort"], "cohortName" in change.after["spec"]) == ("all", False)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("{", "not JSON"),
        ("{}", "not a JSON list"),
        ('[{"action": "create"}]', r"writes\[0\] is malformed"),
        (json.dumps([write("update", queue("a"))]), "need the object as it was seen"),
        (json.dumps([write("create", queue("a"))] * 2), "twice in one stage"),
    ],
)
def test_malformed_writes_are_refused(text, said):
    with pytest.raises(BadInput, match=said):
        parse_writes(text)


def test_a_write_takes_off_only_the_labels_of_teams_that_the_plan_saw():
    seen = set_by("a", {("labels", "cost"): "1"}, queue("a"))
    one = parsed("update", queue("a"), seen)
    [update] = one.changes_for(patched(seen, THEIRS), KUEUE)
    assert marks_of(update.after) == marks_of(patched(queue("a"), THEIRS))
    assert (one.obstacle(seen), one.changes_for(update.after, KUEUE)) == ("", [])
    assert (
        one.obstacle(set_by("b", {("labels", "tier"): "gold"}, seen)) == "given other labels or annotations of a team"
    )
    edited = patched(seen, {"metadata": {"labels": {"cost": "2"}}})
    assert parsed("update", queue("a"), edited).obstacle(seen) == "given other labels or annotations of a team"
