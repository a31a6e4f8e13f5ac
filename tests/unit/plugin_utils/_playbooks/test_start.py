import pytest
import yaml

from plugins.plugin_utils._playbooks import start
from tests.sandbox.programs import ROOT
from tests.unit.plugin_utils._playbooks.variables import host_with

SLIP = {"kueue_digest": "sha256:" + "ab" * 32}
PLAYS = {path.stem: yaml.safe_load(path.read_text())[0] for path in ROOT.glob("playbooks/*.yml")}


def refusal(function, variables, *arguments):
    return function(host_with(variables, []), *arguments).get("_refusal", "")


@pytest.mark.parametrize("name", sorted(name for name, play in PLAYS.items() if "hosts" in play))
def test_every_playbook_checks_its_variables(name):
    assert "'start." in PLAYS[name]["module_defaults"]["group/gpuops.kueue.kueue"]


def test_the_playbooks_that_can_write_to_a_cluster_say_so():
    writing = {name for name, play in PLAYS.items() if "writes" in play.get("vars", {}).get("__kueue_run", {})}
    assert writing == {"apply", "plan", "rollback", "site", "submit", "uninstall", "upgrade"}


@pytest.mark.parametrize(
    ("run", "check", "stops"),
    [
        ({"writes": True}, False, True),
        ({"writes": "yes"}, False, True),
        ({"writes": True}, True, False),
        ({}, False, False),
    ],
)
def test_a_slip_stops_a_playbook_only_if_it_writes(run, check, stops):
    assert bool(refusal(start.connection, SLIP | {"__kueue_run": run, "ansible_check_mode": check})) is stops


def test_a_slip_stops_a_role_alone_where_it_writes():
    assert refusal(start.queues, SLIP)
    assert refusal(start.writes_of_queues, SLIP)
    assert refusal(start.step, SLIP, "nodes", "gpu_nodes")
    assert not refusal(start.queues, SLIP | {"kueue_apply": "false"})
    assert not refusal(start.plan_of_queues, SLIP)


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"__kueue_run": {"needs": {"kueue_dest": "Set it."}}, "kueue_dest": ""}, "kueue_dest is not set. Set it."),
        ({"__kueue_run": {"role": "kueue_operator"}, "kueue_operator_method": "x"}, "Bad variables for kueue_operator"),
        ({"__kueue_approval_step": "hold_to_approval"}, "No plan was approved for a"),
        ({"kueue_fleet": True}, "a is one of several clusters"),
    ],
)
def test_other_faults_take_the_same_way(variables, said):
    assert refusal(start.connection, variables).startswith(said)


@pytest.mark.parametrize(
    ("serial", "failed", "stopped"),
    [("1,100%", "a", "bcd"), ("1,100%", "b", ""), (2, "a", "cd"), (2, "c", ""), ("25%", "b", "cd"), (None, "a", "")],
)
def test_a_failure_stops_the_later_batches_and_not_its_own(serial, failed, stopped):
    healthy = [host for host in "abcd" if host != failed]
    play = {"__kueue_run": {"canary": True}, "kueue_serial": serial}
    play |= {"ansible_play_hosts_all": list("abcd"), "ansible_play_hosts": healthy}
    said = {
        host: refusal(start.connection, play | {"inventory_hostname": host, "ansible_play_batch": [host]})
        for host in healthy
    }
    assert said == dict.fromkeys(healthy, "") | dict.fromkeys(
        stopped, f"Not started, because the run has failed on {failed}."
    )


@pytest.mark.parametrize("writes", [True, False])
def test_plan_yml_points_to_apply_yml_when_it_writes(writes):
    warnings = []
    start.connection_of_plan(
        host_with({"__kueue_run": PLAYS["plan"]["vars"]["__kueue_run"] | {"writes": writes}}, warnings)
    )
    assert ["apply.yml" in warning for warning in warnings] == [True] * writes


@pytest.mark.parametrize("serial", ["1.5", "1,all", ["one"]])
def test_batches_that_ansible_cannot_form_are_refused_by_name(serial):
    assert refusal(start.connection, {"__kueue_run": {"canary": True}, "kueue_serial": serial}).startswith(
        "kueue_serial has '"
    )
