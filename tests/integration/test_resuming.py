"""An approved run is killed after each of its writes, and the same digest must let it finish."""

import json
from contextlib import suppress
from types import SimpleNamespace

import pytest

from plugins.modules import (
    kueue_config,
    node_taints,
    objects,
    olm_operator,
    openshift_ai,
    plan_info,
    uninstall,
    upstream_release,
)
from plugins.plugin_utils._action.parts import read_parts
from plugins.plugin_utils._action.planning import PLAN_SPEC, request_of
from plugins.plugin_utils._inputs.files.locating import Files
from tests.integration.installing import PATIENT, RHBOK, Killed, brisk, csvs, dying_client, release_file
from tests.integration.test_gpu_nodes import CRDS, add_gpu_stack
from tests.integration.test_openshift_ai import EXAMPLE
from tests.integration.test_uninstall import installed_by_us
from tests.sandbox.in_process import call

SETTINGS = {"frameworks": ["BatchJob"], "preemption_policy": "FairSharing"}
WRITER = SimpleNamespace(ARGUMENT_SPEC=objects.ARGUMENT_SPEC, work=objects.write_plan)
SUBSCRIPTIONS = {
    "lws-cert-manager": "openshift-cert-manager-operator",
    "lws-operator": "leader-worker-set",
    "operator": RHBOK,
}


def plan_of(cluster, **given):
    """What quota_plan makes of these options, with no Ansible between it and its module."""
    options = {name: spec.get("default") for name, spec in PLAN_SPEC.items()} | given
    action = SimpleNamespace(read=lambda _module, **arguments: call(plan_info, cluster, **arguments))
    parts, snapshot, findings = read_parts(action, options)
    return parts.plan(request_of(parts.options_under(options), snapshot, findings, Files())), parts


def finish(cluster, take_step, **options):
    """Returns how many runs were killed."""
    approved = {"apply": True, "approved_digest": plan_of(cluster, **options)[0].data["digest"]}
    for killed in range(99):
        plan, parts = plan_of(cluster, **options, **approved)
        assert [one.message for one in plan.obstacles(applying=True) if parts.needs_gate] == [], killed
        if not (steps := parts.steps(has_queues_to_apply=bool(plan.changes))):
            return killed
        with suppress(Killed):
            plugin, arguments = take_step(steps[0], plan, parts)
            call(plugin, cluster, client=dying_client(cluster, 1), **PATIENT, **arguments)
        cluster.stand_in.settle()
    raise AssertionError("the runs do not converge")


def settings_of(parts):
    return kueue_config, SETTINGS | {"frameworks": parts.answers["operator"]["frameworks"]}


@pytest.mark.parametrize("channel", ["stable-v1.1", "stable-v1.4"])
def test_an_installation_on_bare_openshift(new_cluster, channel):
    cluster = add_gpu_stack(brisk(new_cluster(olm=True, openshift_ai="3.4", crds=CRDS)))
    operator = {"channel": channel, "approval": "Manual"}
    nodes = {"taints": ["nvidia.com/gpu:NoSchedule", "more:PreferNoSchedule"], "remove_taints": ["old"]}
    nodes |= {"time_slicing_replicas": 2}
    ai = {"hardware_profiles": EXAMPLE["kueue_openshift_ai_hardware_profiles"], "projects": ["team-a"]}
    parts = {
        "lws": {"options": {}, "frameworks": ["LeaderWorkerSet"]},
        "operator": {"options": SETTINGS | operator},
        "nodes": {"options": nodes},
        "openshift_ai": {"options": ai, "frameworks": ["PyTorchJob"], "frameworks_if_available": ["TrainJob"]},
    }

    def take_step(step, plan, parts):
        if step in SUBSCRIPTIONS:
            return olm_operator, {"name": SUBSCRIPTIONS[step], **(operator if step == "operator" else {})}
        return {
            "settings": settings_of(parts),
            "slices": (node_taints, nodes | {"taints": [], "remove_taints": []}),
            "queues": (WRITER, {"writes": json.dumps(plan.writes[:1])}),
            "nodes": (node_taints, nodes),
            "openshift-ai": (openshift_ai, ai),
        }[step]

    assert finish(cluster, take_step, layout=EXAMPLE["kueue_layout"], _parts=parts) > 20
    assert len(cluster.api.list("HardwareProfile")) == 1


def test_an_installation_of_upstream_and_its_upgrade(new_cluster, tmp_path):
    cluster = brisk(new_cluster())
    for version, options, first in (("0.17.3", SETTINGS, None), ("0.18.6", {"upgrade": True}, "operator")):
        release = {"manifest": release_file(tmp_path, version=version)}

        def take_step(step, _plan, parts, release=release):
            return (upstream_release, {"name": "kueue", **release}) if step == "release" else settings_of(parts)

        assert finish(cluster, take_step, _parts={"operator": {"options": options | release}}, _step=first) > 0


@pytest.mark.parametrize("approval", ["Automatic", "Manual"])
def test_an_upgrade_to_another_channel(new_cluster, approval):
    cluster = brisk(new_cluster(rhbok="1.1"))
    wanted = {"channel": "stable-v1.4", "approval": approval}
    step = olm_operator, {"name": RHBOK, "reinstall": True, **wanted}
    parts = {"operator": {"options": wanted | {"upgrade": True}}}
    assert finish(cluster, lambda *_: step, _parts=parts, _step="operator") > 3
    assert csvs(cluster) == {f"{RHBOK}.v1.4.1": "Succeeded"}


def test_an_uninstall(new_cluster):
    cluster = installed_by_us(new_cluster(operators=["cert-manager"]), RHBOK)
    step = uninstall, {"confirm": True}
    assert finish(cluster, lambda *_: step, _parts={"uninstall": {"options": {}}}, _step="uninstall") > 5
    assert cluster.api.list("Kueue") == []
