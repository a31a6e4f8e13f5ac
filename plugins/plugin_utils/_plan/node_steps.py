"""A what-if's step with nodes, as the Nodes that it deletes or applies."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count, islice

from ...module_utils._k8s.capacity import HOSTNAME_LABEL, PASSING_TAINTS
from ...module_utils._k8s.kinds import Obj, dig, labels_of, name_of, pick, ref_of
from ...module_utils._k8s.node import CORDON
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._k8s.wording import counted, listing, nearest
from .._inputs.desired_state import NodeStep, Step


class StepError(Exception):
    """Holds the cause and the remedy."""


def with_its_nodes(step: Step, snapshot: Snapshot, at_start: Snapshot) -> Step:
    """New nodes may be like one that an earlier step has lost."""
    if (wanted := step.nodes) is None:
        return step
    known = snapshot.named("Node")
    if wanted.action == "add":
        known = at_start.named("Node") | known
    chosen = _chosen(wanted, known)
    if wanted.action == "lose":
        return replace(step, delete=tuple(map(ref_of, chosen)))
    if wanted.action == "add":
        return replace(step, apply=tuple(_copies(chosen[0], wanted, known)))
    return replace(step, apply=tuple(_cordoned(node, wanted.action == "cordon") for node in chosen))


def title_of(step: NodeStep) -> str:
    if step.action == "add":
        return f"add {counted(step.count, 'node')} like {step.names[0]}"
    return f"{step.action} {listing(step.names, 3) or f'the nodes with {_pairs(step)}'}"


def _chosen(step: NodeStep, known: dict[str, Obj]) -> list[Obj]:
    if not known:
        raise StepError("No Nodes are known.", "Plan against a cluster, or a snapshot with Nodes.")
    for name in (name for name in step.names if name not in known):
        close = nearest(name, known)
        raise StepError(f"There is no node {name}.", f"Did you mean {close}?" if close else "Check its name.")
    names = step.names or sorted(name for name, node in known.items() if step.labels.items() <= labels_of(node).items())
    if not names:
        raise StepError(f"No node has {_pairs(step)}.", "Check the labels against those of the nodes.")
    return [known[name] for name in names]


def _pairs(step: NodeStep) -> str:
    return listing(f"{key}={value}" for key, value in step.labels.items())


def _cordoned(node: Obj, cordon: bool) -> Obj:
    spec = node.get("spec") or {}
    taints = [taint for taint in spec.get("taints") or () if taint["key"] != CORDON.key]
    taints += [{"key": CORDON.key, "effect": CORDON.effect}] * cordon
    return {**node, "spec": {**spec, "unschedulable": cordon, "taints": taints}}


def _copies(model: Obj, step: NodeStep, taken: Collection[str]) -> Iterator[Obj]:
    """They are ready and empty, whatever ails the model."""
    names = (f"{name_of(model)}-new-{number}" for number in count(1))
    taints = [taint for taint in dig(model, "spec", "taints") or () if not taint["key"].startswith(PASSING_TAINTS)]
    status = pick(model.get("status"), "allocatable", "capacity") | {
        "conditions": [{"type": "Ready", "status": "True"}]
    }
    for name in islice((name for name in names if name not in taken), step.count):
        metadata = {"name": name, "labels": {**labels_of(model), **step.labels, HOSTNAME_LABEL: name}}
        yield {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": {"taints": taints}, "status": status}
