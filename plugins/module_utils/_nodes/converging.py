"""Reads GPU nodes and what stands behind them, changes them, and waits for their slices."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from .._api.client import Client
from .._api.waiting import wait_until
from .._k8s.errors import BadInput, Forbidden
from .._k8s.kinds import Obj, condition_of, dig, group_and_kind, group_of, is_true, name_of
from .._k8s.readiness import NotYet
from .._k8s.wording import listing, option_text
from .._write.writer import Writer
from .changes import DesiredNodes, NodeChanges, NodesState, node_changes
from .pools import METADATA_OPERATOR_NAMESPACE, refuse_denied_writes
from .selection import NVIDIA, Selection
from .taints import parse_taints
from .time_slicing import config_map_place, offered_gpus

_MACHINE_GROUP = "machine.openshift.io"
_WHO_AM_I = "/apis/authentication.k8s.io/v1/selfsubjectreviews"

NODES_SPEC: Obj = {
    "vendors": {"type": "list", "elements": "str", "choices": ["nvidia", "amd"], "default": ["nvidia", "amd"]},
    "nodes": {"type": "list", "elements": "str", "default": []},
    "node_labels": {"type": "dict", "default": {}},
    "resource": {"type": "str"},
    "taints": {"type": "list", "elements": "raw"},
    "remove_taints": {"type": "list", "elements": "raw", "default": []},
    "allow_eviction": {"type": "bool", "default": False},
    "update_machine_sets": {"type": "bool", "default": True},
    "machine_sets": {"type": "list", "elements": "str", "default": []},
    "time_slicing_replicas": {"type": "int"},
    "wait": {"type": "bool", "default": True},
    "wait_timeout": {"type": "int", "default": 600},
}


def desired_nodes(options: Mapping[str, Any]) -> DesiredNodes:
    ways = [name for name in ("nodes", "node_labels", "resource") if options[name]]
    if len(ways) > 1:
        raise BadInput(f"Nodes are selected in more than one way: {listing(ways)}.", "Give only one of them.")
    if options["machine_sets"] and not options["update_machine_sets"]:
        raise BadInput("machine_sets names MachineSets, but update_machine_sets is false.", "Drop one of the two.")
    for key, value in options["node_labels"].items():
        if not isinstance(value, str):
            raise BadInput(f"node_labels: the value of {key} is not text.", "Put it in quotes.")
    selection = Selection(
        tuple(options["vendors"]),
        tuple(options["nodes"]),
        options["node_labels"],
        options["resource"] or "",
        tuple(options["machine_sets"]),
    )
    replicas = options["time_slicing_replicas"]
    if replicas is not None and replicas < 1:
        raise BadInput(f"time_slicing_replicas is {replicas}.", "Give the slices per GPU, or 1 for whole GPUs.")
    if replicas and selection.by_vendor and NVIDIA not in selection.vendors:
        raise BadInput(
            "Only NVIDIA GPUs can be time-sliced.",
            f"Add nvidia to {option_text('vendors', role='gpu_nodes')}, or unset "
            f"{option_text('time_slicing_replicas', role='gpu_nodes')}.",
        )
    taints = parse_taints(options["taints"], options["remove_taints"])
    return DesiredNodes(selection, taints, options["update_machine_sets"], options["allow_eviction"], replicas)


def planned_nodes(client: Client, desired: DesiredNodes) -> NodeChanges:
    state = _read(client, desired)
    planned = node_changes(desired, state)
    machines = [change.ref for change in planned.changes if group_of(change.obj) == _MACHINE_GROUP]
    if state.managed_by_red_hat and machines:
        review = client.transport.request("POST", _WHO_AM_I, "ask for the account's name", {})
        refuse_denied_writes(machines, review["status"]["userInfo"]["username"], planned.machine_pools)
    return planned


def converge_nodes(writer: Writer, desired: DesiredNodes, wait: bool) -> NodeChanges:
    client = writer.client
    planned = planned_nodes(client, desired)
    writer.write(planned.changes, lambda: planned_nodes(client, desired).changes)
    if planned.slices and wait and not client.read_only:
        _wait_for_slices(client, planned, writer.timeout)
    return planned


def _read(client: Client, desired: DesiredNodes) -> NodesState:
    # The GPU operator marks every ClusterPolicy but one as ignored.
    policies = client.list_if_served(*group_and_kind("ClusterPolicy"))
    policy = next((each for each in policies if dig(each, "status", "state") != "ignored"), None)
    config_map = None
    if desired.time_slicing_replicas and (policy or desired.time_slicing_replicas > 1):
        namespace, name = config_map_place(policy)
        config_map = client.get(client.resource("", "ConfigMap"), name, namespace)
    needs_machines = desired.update_machine_sets or desired.taints.remove
    state = NodesState(
        nodes=client.list(client.resource("", "Node")),
        machines=client.list_if_served(_MACHINE_GROUP, "Machine") if needs_machines else [],
        machine_sets=client.list_if_served(_MACHINE_GROUP, "MachineSet") if desired.update_machine_sets else [],
        policy=policy,
        plugin_config_map=config_map,
    )
    # An account that may change nodes need not be allowed to find this out.
    with suppress(Forbidden):
        if client.find(_MACHINE_GROUP, "Machine") and client.get_if_served(
            "", "Namespace", METADATA_OPERATOR_NAMESPACE
        ):
            state = replace(state, managed_by_red_hat=True)
            if not desired.update_machine_sets:
                machines, machine_sets = (
                    client.list_if_served(_MACHINE_GROUP, kind) for kind in ("Machine", "MachineSet")
                )
                state = replace(state, machines=machines, machine_sets=machine_sets)
    return state


def _wait_for_slices(client: Client, planned: NodeChanges, timeout: float) -> None:
    """Quota given as a percentage is worked out next, from what the nodes offer then."""
    expected = {name: offered_gpus(outcome) for name, outcome in planned.slices.items()}

    def probe() -> bool | NotYet:
        late = [
            f"{name_of(node)} offers {offered_gpus(node)}, not {expected[name_of(node)]}"
            for node in client.list(client.resource("", "Node"))
            if name_of(node) in expected
            and is_true(condition_of(node, "Ready"))
            and expected[name_of(node)] not in (offered_gpus(node), offered_gpus(node, "capacity"))
        ]
        return NotYet(listing(late)) if late else True

    wait_until("the nodes to offer their GPU slices", probe, timeout, "Read the log of NVIDIA's device plugin there.")
