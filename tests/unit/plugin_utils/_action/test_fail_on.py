import pytest

from plugins.plugin_utils._action import fail_on
from tests.unit.plugin_utils._plan.planning import owned, plan_of, queue, running, site

BEFORE = [*owned(*site(queue("a", 4))), running("train", "a", 4)]
EVICTS = site(queue("a", 4, stopPolicy="HoldAndDrain"))
BLIND = {"unreadable": {"PriorityClass": "Forbidden"}}
ALLOW = ["evicts-running-work", "strands-pending-work"]
PLANS = {
    "safe": ("safe", {"manifests": site(queue("a", 8))}),
    "accepted": ("accepted", {"manifests": EVICTS, "allow": ALLOW}),
    "unverified": ("unverified", {"manifests": site(queue("a", 8)), "seen": BLIND}),
    "accepted estimate": ("accepted", {"manifests": EVICTS, "allow": ALLOW, "seen": BLIND}),
    "refused": ("refused", {"manifests": EVICTS}),
    "invalid": ("invalid", {"manifests": ["no-such-file.yml"]}),
}


def planned(name):
    status, options = PLANS[name]
    plan = plan_of(BEFORE, **options)
    assert plan.data["verdict"]["status"] == status
    return plan


@pytest.mark.parametrize(
    ("level", "apply", "failing"),
    [
        ("invalid", False, ["invalid"]),
        ("refused", False, ["refused", "invalid"]),
        ("unverified", False, ["unverified", "accepted estimate", "refused", "invalid"]),
        ("invalid", True, ["refused", "invalid"]),
        ("unverified", True, ["refused", "invalid"]),
    ],
)
def test_which_verdicts_fail(level, apply, failing):
    options = {"fail_on": level, "apply": apply}

    def fails(plan):
        return plan.obstacles(fail_on.risks_fail(options)) or fail_on.failure_of_estimate(plan, options)

    assert [name for name in PLANS if fails(planned(name))] == failing


@pytest.mark.parametrize("name", ["unverified", "accepted estimate"])
def test_the_failure_of_an_estimate_names_the_doubt_once_and_the_option(name):
    message = fail_on.failure_of_estimate(planned(name), {"fail_on": "unverified", "apply": False})["msg"]
    assert (message.count("PriorityClass objects could not be read"), "kueue_fail_on=" in message) == (1, True)


def test_a_run_that_writes_an_estimate_is_told_that_the_option_did_not_stop_it():
    options = {"fail_on": "unverified", "apply": True}
    assert [len(fail_on.warnings_of(planned(name), options)) for name in ("safe", "unverified")] == [0, 1]
