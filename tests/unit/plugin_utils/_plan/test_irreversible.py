"""Changes that have no way back."""

import pytest

from tests.unit.plugin_utils._plan.planning import finding, plan_of, said
from tests.unit.plugin_utils._plan.pools import applied, layout, plan_of_fault, team

RACKED = layout(topology_name="racks")


def test_giving_a_flavor_a_topology_is_said_to_be_for_good():
    found = finding(plan_of_fault("topology-is-one-way"), "irreversible-change")
    assert (found.subject, found.severity) == ("ResourceFlavor/h100", "warning")
    assert "can never be taken off" in found.message


@pytest.mark.parametrize(("version", "freezes_taints"), [("0.16", True), ("0.18", False)])
def test_it_names_what_that_release_freezes(version, freezes_taints):
    scheduler = {"version": version}
    message = finding(plan_of(applied(layout()), layout=RACKED, scheduler=scheduler), "irreversible-change").message
    assert ("spec.nodeLabels" in message, "spec.nodeTaints" in message) == (True, freezes_taints)
    assert said(plan_of(applied(RACKED), layout=layout(), scheduler=scheduler)) == [
        "immutable-field:ResourceFlavor/big",
        "left-out-of-input:Topology/racks",
    ]


def test_a_new_flavor_and_one_that_has_its_topology_are_not_warned_of():
    assert said(plan_of([], layout=RACKED)) == said(plan_of(applied(RACKED), layout=RACKED)) == []


@pytest.mark.parametrize("is_used", [True, False])
def test_an_object_that_is_made_anew_and_put_to_use(is_used):
    def with_check(controller, used):
        strategy = {"admission_checks_strategy": {"admission_checks": [{"name": "budget"}]}} if used else {}
        return layout(team("a", **strategy), team("b")) | {
            "admission_checks": [{"name": "budget", "controller_name": controller}]
        }

    plan = plan_of(applied(with_check("example.com/old", False)), layout=with_check("example.com/new", is_used))
    assert said(plan) == ["irreversible-change:AdmissionCheck/budget"] * is_used
