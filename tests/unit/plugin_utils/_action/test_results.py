"""A task's message, diff and list of writes."""

from plugins.module_utils._k8s.finding import Finding
from plugins.plugin_utils._action.results import conclusion, diff_of, refusal, with_plan
from tests.unit.plugin_utils._plan.planning import flavor, owned, plan_of

DATA = {"verdict": {"summary": "2 changes."}}
ERROR = Finding("typo", "error", "ClusterQueue/a", "It is wrong.", "Correct it.", "layout.yml:3")
RISK = Finding("over-quota", "risk", "ClusterQueue/b", "It is full.", "Wait.")


def test_without_obstacles_the_message_is_the_verdict():
    assert conclusion(DATA, [], " Nothing was written.") == {"msg": "2 changes."}


def test_a_failure_names_each_obstacle_and_how_to_accept_a_risk():
    assert conclusion(DATA, [ERROR, RISK], " Nothing was written.") == {
        "failed": True,
        "msg": "2 changes. Nothing was written.\n"
        "- typo at layout.yml:3: It is wrong. Correct it.\n"
        "- over-quota at ClusterQueue/b: It is full. Wait. To accept it, allow over-quota:ClusterQueue/b",
    }


def test_a_long_refusal_counts_what_it_leaves_out():
    _heading, *shown, last = refusal([ERROR] * 5000, "No.").splitlines()
    assert last == f"- and {5000 - len(shown)} more; a report in JSON has them all."


def test_a_diff_shows_only_the_fields_that_change():
    before, after = (flavor(nodeLabels={"zone": "a", "rack": rack}) for rack in ("1", "2"))
    (entry,) = diff_of(plan_of(owned(before), [after]).changes)
    assert (entry["before"], entry["after"]) == (
        'ResourceFlavor/plain\n  spec.nodeLabels.rack: "1"\n',
        'ResourceFlavor/plain\n  spec.nodeLabels.rack: "2"\n',
    )


def test_a_long_diff_counts_what_it_leaves_out():
    *shown, last = diff_of(plan_of([], [flavor()]).changes * 2000)
    assert last == {"prepared": f"... and {2000 - len(shown)} more changes\n"}


def test_of_many_writes_the_last_are_returned():
    assert with_plan({"written": list(range(3005))}, DATA) == {"written": list(range(5, 3005)), "plan": DATA}
