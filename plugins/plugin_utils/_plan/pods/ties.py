"""What holds a pod to some nodes, beyond its selector: its volumes, its devices, and other pods."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from ....module_utils._k8s.kinds import Obj, Ref, dig, labels_of, ref_of
from ....module_utils._k8s.selectors import requirements_of
from ....module_utils._k8s.snapshot import Snapshot
from ....module_utils._snapshot.ties import claims_of, host_ports_of, spreads_of, terms_of
from .node_pools import NODE_NAME, Affinity, affinity_of


class Tie(NamedTuple):
    """It holds wherever a node label has the value that it has on the pod's own node."""

    what: str
    label: str
    rivals: Hashable = None  # it also holds where no pod with a tie of these rivals is
    is_strict: bool = False  # and nowhere else


class TieReader:
    def __init__(self, snapshot: Snapshot) -> None:
        volumes = snapshot.of("PersistentVolume")
        self._sees_volumes = not snapshot.lacks("PersistentVolume") and (snapshot.served is not None or bool(volumes))
        self._volumes = {
            _claim(dig(volume, "spec", "claimRef", "namespace"), dig(volume, "spec", "claimRef", "name")): affinity
            for volume in volumes.values()
            # A released one still names its claim, whose name another may have taken.
            if dig(volume, "status", "phase") in (None, "Bound")
            and (affinity := affinity_of(dig(volume, "spec", "nodeAffinity", "required")))
        }

    def volumes(self, pod: Obj) -> list[Affinity]:
        """Of those that only some nodes can use."""
        claims = (_claim(ref_of(pod).namespace, name) for name in (claims_of(pod) if self._volumes else ()))
        return [self._volumes[claim] for claim in claims if claim in self._volumes]

    def ties(self, pod: Obj) -> Iterator[Tie]:
        if not self._sees_volumes and claims_of(pod):
            yield Tie("a volume whose nodes the snapshot does not show", NODE_NAME)
        if dig(pod, "spec", "resourceClaims"):
            yield Tie("a claim on a device", NODE_NAME)
        for port in host_ports_of(pod):
            yield Tie("a host port", NODE_NAME, (port["hostPort"], port.get("protocol") or "TCP"), is_strict=True)
        for term in terms_of(pod, "podAffinity"):
            yield Tie("an affinity to other pods", term["topologyKey"])
        for term in terms_of(pod, "podAntiAffinity"):
            rivals = _rivals(pod, term)
            yield Tie("an anti-affinity to other pods", term["topologyKey"], rivals, is_strict=rivals is not None)
        for term in spreads_of(pod):
            yield Tie("a topology spread constraint", term["topologyKey"], _rivals(pod, term))


def _rivals(pod: Obj, term: Obj) -> Hashable:
    """A snapshot has too few labels to find the pods that a term selects, unless they are those that have it too."""
    namespace, requirements = ref_of(pod).namespace, requirements_of(term.get("labelSelector") or {})
    selects_itself = requirements and all(one.matches(labels_of(pod)) for one in requirements)
    is_local = term.get("namespaces") in (None, [], [namespace]) and term.get("namespaceSelector") is None
    own = tuple(labels_of(pod).get(key) for key in term.get("matchLabelKeys") or ())
    return (namespace, term["topologyKey"], requirements, own) if selects_itself and is_local else None


def _claim(namespace: str, name: str) -> Ref:
    return Ref("PersistentVolumeClaim", namespace, name)
