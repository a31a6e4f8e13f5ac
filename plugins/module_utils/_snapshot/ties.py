"""The fields that tie a pod to volumes, ports and other pods, and what a snapshot keeps of them."""

from __future__ import annotations

from .._k8s.kinds import Obj, dig, labels_of, pick
from .._k8s.selectors import requirements_of
from .._kueue.workload_objects import REQUIRED_AFFINITY

_REQUIRED = REQUIRED_AFFINITY[-1]
_SELECTING = ("topologyKey", "labelSelector", "matchLabelKeys", "namespaces", "namespaceSelector")


def claims_of(pod: Obj) -> list[str]:
    names = (dig(volume, "persistentVolumeClaim", "claimName") for volume in dig(pod, "spec", "volumes") or ())
    return list(filter(None, names))


def host_ports_of(pod: Obj) -> list[Obj]:
    return [port for container in dig(pod, "spec", "containers") or () for port in _host_ports(container)]


def terms_of(pod: Obj, affinity: str) -> list[Obj]:
    return dig(pod, "spec", "affinity", affinity, _REQUIRED) or []


def spreads_of(pod: Obj) -> list[Obj]:
    stated = dig(pod, "spec", "topologySpreadConstraints") or ()
    return [term for term in stated if term.get("whenUnsatisfiable") != "ScheduleAnyway"]


def selected_labels(pod: Obj) -> dict[str, str]:
    """Those of its labels that show whether it keeps away from pods like itself."""
    terms = (*terms_of(pod, "podAntiAffinity"), *spreads_of(pod))
    keys = [one.key for term in terms for one in requirements_of(term.get("labelSelector") or {})]
    return pick(labels_of(pod), *keys, *(key for term in terms for key in term.get("matchLabelKeys") or ()))


def with_ties(trimmed: Obj, pod: Obj) -> Obj:
    """`trimmed` is what is otherwise kept of its spec. Of its volumes only the names of claims get in."""
    affinity = trimmed.get("affinity", {}) | {
        name: {_REQUIRED: [pick(term, *_SELECTING) for term in terms]}
        for name in ("podAffinity", "podAntiAffinity")
        if (terms := terms_of(pod, name))
    }
    containers = zip(trimmed.get("containers", ()), dig(pod, "spec", "containers") or (), strict=True)
    more = {
        "affinity": affinity,
        "containers": [kept | {"ports": ports} if (ports := _host_ports(one)) else kept for kept, one in containers],
        "topologySpreadConstraints": [pick(term, *_SELECTING) for term in spreads_of(pod)],
        "volumes": [{"persistentVolumeClaim": {"claimName": name}} for name in claims_of(pod)],
    }
    return trimmed | {key: value for key, value in more.items() if value}


def trim_volume(volume: Obj) -> Obj | None:
    """None unless it is in use, and only some nodes can use it."""
    spec = volume.get("spec") or {}
    if not (spec.get("nodeAffinity") and dig(volume, "status", "phase") == "Bound"):
        return None
    kept = {"claimRef": pick(spec.get("claimRef"), "namespace", "name"), "nodeAffinity": spec["nodeAffinity"]}
    return pick(volume, "apiVersion", "kind") | {"metadata": pick(volume["metadata"], "name"), "spec": kept}


def _host_ports(container: Obj) -> list[Obj]:
    return [pick(port, "hostPort", "protocol") for port in container.get("ports") or () if port.get("hostPort")]
