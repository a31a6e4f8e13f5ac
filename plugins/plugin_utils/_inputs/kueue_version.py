"""Which version of Kueue a cluster runs."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from ...module_utils._k8s.kinds import Obj, Ref, dig, labels_of, name_of
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._kueue.releases import KUEUE_OF_RHBOK, NEWEST_KUEUE, Version

CONTROLLER_NAME = "kueue-controller-manager"
UPSTREAM_NAMESPACE = "kueue-system"
_USUAL_NAMESPACES = ("openshift-kueue-operator", UPSTREAM_NAMESPACE)
_VERSION = re.compile(r"v?([0-9]{1,4})\.([0-9]{1,4})(?:[-.+].*)?")
_CSV_PREFIX = "kueue-operator."


class Detected(NamedTuple):
    version: Version
    certain: bool


def parse_version(text: str) -> Version | None:
    match = _VERSION.fullmatch(text)
    return (int(match[1]), int(match[2])) if match else None


def controller_of(snapshot: Snapshot) -> Obj | None:
    found = likeliest((ref for ref in snapshot.of("Deployment") if ref.name == CONTROLLER_NAME), snapshot)
    return snapshot.get(found) if found else None


def likeliest(refs: Iterable[Ref], snapshot: Snapshot) -> Ref | None:
    """Anybody can give an object Kueue's name, so one beside the operator or in a usual namespace comes first."""
    of_operator = {ref.namespace for ref in snapshot.of("ClusterServiceVersion") if ref.name.startswith(_CSV_PREFIX)}
    return min(
        refs,
        key=lambda ref: (ref.namespace not in of_operator, ref.namespace not in _USUAL_NAMESPACES, ref),
        default=None,
    )


def containers_of(controller: Obj | None) -> list[Obj]:
    return dig(controller, "spec", "template", "spec", "containers") or []


def operator_versions(snapshot: Snapshot) -> list[Version]:
    """Of the Red Hat operator's CSVs, the one that is running first."""
    csvs = [csv for ref, csv in snapshot.of("ClusterServiceVersion").items() if ref.name.startswith(_CSV_PREFIX)]
    csvs.sort(key=lambda csv: (dig(csv, "status", "phase") not in ("Succeeded", "Replacing"), name_of(csv)))
    texts = (dig(csv, "spec", "version") or name_of(csv).removeprefix(_CSV_PREFIX) for csv in csvs)
    return [version for version in map(parse_version, texts) if version]


def detect_version(snapshot: Snapshot) -> Detected:
    for version in operator_versions(snapshot):
        return _of_red_hat_build(version)
    for text in _stated_versions(controller_of(snapshot)):
        if stated := parse_version(text):
            is_red_hat_build = stated[0] > 0 and bool(snapshot.of("Kueue"))
            return _of_red_hat_build(stated) if is_red_hat_build else Detected(stated, True)
    return Detected(_newest_that_serves(snapshot), False)


def _of_red_hat_build(version: Version) -> Detected:
    if version in KUEUE_OF_RHBOK:
        return Detected(KUEUE_OF_RHBOK[version], True)
    if version < min(KUEUE_OF_RHBOK):
        return Detected(min(KUEUE_OF_RHBOK.values()), False)
    # All that is known of a later build is that its Kueue is newer.
    return Detected((NEWEST_KUEUE[0], NEWEST_KUEUE[1] + 1), False)


def _stated_versions(controller: Obj | None) -> list[str]:
    images = (container.get("image") or "" for container in containers_of(controller))
    names = (image.partition("@")[0].rpartition("/")[2] for image in images)
    tags = [name.partition(":")[2] for name in names if "kueue" in name.partition(":")[0]]
    return [*tags, labels_of(controller or {}).get("app.kubernetes.io/version", "")]


def _newest_that_serves(snapshot: Snapshot) -> Version:
    served = snapshot.served or {}
    if not served.get("ClusterQueue", "").endswith("/v1beta1"):
        return NEWEST_KUEUE
    if served.get("Topology", "").endswith("/v1beta1"):
        return (0, 14)
    return (0, 13) if served.get("Cohort", "").endswith("/v1beta1") else (0, 12)
