"""An invalid object is left out of the simulation. What follows from that must not call it missing."""

from __future__ import annotations

from collections.abc import Collection

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import WRITTEN_KINDS, Obj, Ref
from ...module_utils._k8s.wording import listing

_MISSING_KINDS = {
    "LocalQueueNotFound": "LocalQueue",
    "ClusterQueueNotFound": "ClusterQueue",
    "FlavorNotFound": "ResourceFlavor",
    "AdmissionCheckNotFound": "AdmissionCheck",
    "TopologyNotFound": "Topology",
}


def is_echo(finding: Finding, invalid: Collection[Ref]) -> bool:
    if finding.code.startswith("missing-") and finding.extent:
        return finding.extent.keys() <= {ref.name for ref in invalid}
    return _blames_a_queue(finding.code, invalid)


def without_echoes(outcome: Obj, invalid: Collection[Ref]) -> Obj:
    """The parts of an outcome that differ."""
    if not invalid:
        return {}
    return {
        "workloads": {key: _reworded(state, invalid) for key, state in outcome["workloads"].items()},
        "findings": [one for one in outcome["findings"] if not _blames_a_queue(one["code"], invalid)],
    }


def _blames_a_queue(code: str, invalid: Collection[Ref]) -> bool:
    return code == "never-admitted" and any(ref.kind in WRITTEN_KINDS for ref in invalid)


def _reworded(state: Obj, invalid: Collection[Ref]) -> Obj:
    kind = _MISSING_KINDS.get(state.get("reason", ""))
    if not (refs := sorted(ref for ref in invalid if ref.kind == kind)):
        return state
    message = f"The plan cannot tell whether it starts, because of the error in {listing(refs)}."
    return state | {"message": message, "remedy": "Correct that error first.", "permanent": False}
