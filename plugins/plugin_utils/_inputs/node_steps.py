"""The steps of a what-if that lose, cordon or add nodes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...module_utils._k8s.kinds import Obj
from ...module_utils._kueue.releases import Version
from ...module_utils._kueue.validation.problems import KeyPath, Problem
from ...module_utils._kueue.validation.scalars import FILLED, LABEL_KEY, LABEL_VALUE, LABELS, Integer
from ...module_utils._kueue.validation.shapes import Field, ListOf, MapOf, Reading, Record, record
from .desired_state import NodeStep

_MOST_NODES = 5000  # all that Kubernetes supports
_NAMES = ListOf(FILLED, least=1, unique=True)


def _has_one_way(choice: Obj, version: Version) -> Iterator[Problem]:
    if ("names" in choice) == ("labels" in choice):
        yield Problem((), "needs exactly one of `names` and `labels`", "Give one of them.")


class _Nodes(Record):
    """A name alone, or a list of them, is short for `names`."""

    def read(self, value: Any, path: KeyPath, reading: Reading) -> Obj:
        if isinstance(value, dict):
            return super().read(value, path, reading)
        is_list = isinstance(value, (list, tuple))
        return {"names": _NAMES.read(value, path, reading) if is_list else [FILLED.read(value, path, reading)]}


_NODES = _Nodes({"names": Field(_NAMES), "labels": Field(MapOf(LABEL_KEY, LABEL_VALUE))}, (_has_one_way,))
_NEW_NODES = record(
    like=Field(FILLED, "It names the node to copy.", required=True), count=Integer(1, _MOST_NODES), labels=LABELS
)
NODE_ACTIONS = {
    **dict.fromkeys(("lose_nodes", "cordon_nodes", "uncordon_nodes"), Field(_NODES)),
    "add_nodes": Field(_NEW_NODES),
}


def node_step(step: Obj) -> NodeStep | None:
    for action in NODE_ACTIONS.keys() & step.keys():
        given = step[action]
        names = [given.get("like") or ""] if action == "add_nodes" else given.get("names") or ()
        return NodeStep(action.removesuffix("_nodes"), tuple(names), given.get("labels") or {}, given.get("count") or 1)
    return None
