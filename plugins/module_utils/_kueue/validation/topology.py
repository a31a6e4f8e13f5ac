"""The shapes of a pod set's topologyRequest, and of the topologyAssignment that answers it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..._k8s.kinds import Obj
from ..topology import domains_in
from .problems import KeyPath
from .scalars import BOOLEAN, COUNT, INT32, TEXT, WORDS, Integer, open_record
from .shapes import ListOf, Reading, Shape

TOPOLOGY_REQUEST = replace(
    open_record(
        required=TEXT,
        preferred=TEXT,
        unconstrained=BOOLEAN,
        podSetGroupName=TEXT,
        podSetSliceRequiredTopology=TEXT,
        podSetSliceSize=INT32,
        podsetSliceRequiredTopologyConstraints=ListOf(open_record("topology", "size", topology=TEXT, size=INT32)),
    ),
    keep_empty=True,
)


_VALUES = replace(
    open_record(universal=TEXT, individual=open_record("roots", prefix=TEXT, suffix=TEXT, roots=WORDS)), keep_empty=True
)
_PACKED = open_record(
    domainCount=Integer(1, 100_000),
    valuesPerLevel=ListOf(_VALUES),
    podCounts=open_record(universal=COUNT, individual=ListOf(COUNT)),
)
_FIELDS = open_record(
    "levels", levels=WORDS, domains=ListOf(open_record(values=WORDS, count=COUNT)), slices=ListOf(_PACKED)
)


class _Assignment(Shape):
    def read(self, value: Any, path: KeyPath, reading: Reading) -> Obj:
        known = len(reading.problems)
        assignment = _FIELDS.read(value, path, reading)
        if len(reading.problems) == known and not _is_whole(assignment):
            cause = "does not give each of its domains a count of pods and a value for every level"
            reading.fault(path, cause, "Save the Workload from the cluster again, as Kueue wrote it.")
        return assignment


def _is_whole(assignment: Obj) -> bool:
    try:
        return all(0 < len(values) == len(assignment["levels"]) for values, _count in domains_in(assignment))
    except (KeyError, ValueError):
        return False


TOPOLOGY_ASSIGNMENT = _Assignment()
