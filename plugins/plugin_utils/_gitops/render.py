"""Desired objects as the files of a kustomize overlay, in Argo CD's sync waves."""

from __future__ import annotations

from typing import NamedTuple

from ...module_utils._k8s.content import content_of, stated_content
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import KUEUE_GROUP, WRITTEN_KINDS, Obj, annotations_of, dig
from ...module_utils._k8s.wording import listing, option_text
from ...module_utils._kueue.api_versions import to_served
from ...module_utils._kueue.releases import Version, features_of, since, version_text
from ...module_utils._kueue.validation.problems import INVALID, UNSUPPORTED
from .._inputs.desired_state import Desired
from .._inputs.files.documents import Document
from .._inputs.files.yaml_writer import as_yaml
from .._inputs.manifests import ManifestReader

MARK = "# Written by gpuops.kueue.quota_render, which replaces or removes this file. Edit the layout instead.\n"
_KUSTOMIZATION = "kustomization.yaml"
_FILE_OF_KIND = {kind: f"{known.plural}.yaml" for kind, known in WRITTEN_KINDS.items()}
FILE_NAMES = (*_FILE_OF_KIND.values(), _KUSTOMIZATION)

_WAVE, _OPTIONS = "argocd.argoproj.io/sync-wave", "argocd.argoproj.io/sync-options"
# Each kind comes after those that it names. Wave 0 is left to the operator.
_WAVES = (
    ("Namespace", "WorkloadPriorityClass", "Topology", "ProvisioningRequestConfig", "MultiKueueCluster"),
    ("ResourceFlavor", "MultiKueueConfig"),
    ("AdmissionCheck", "Cohort"),
    ("ClusterQueue",),
    ("LocalQueue", "RoleBinding"),
)
_WAVE_OF_KIND = {kind: str(number) for number, kinds in enumerate(_WAVES, 1) for kind in kinds}
_V1BETA1_FROM = {"Cohort": since("cohort_v1beta1"), "Topology": since("topology_v1beta1")}


class Rendered(NamedTuple):
    files: dict[str, str]  # by name; none if there are findings
    findings: list[Finding]


def render(desired: Desired, version: Version, api: str | None = None, is_assumed: bool = False) -> Rendered:
    """`api` is v1beta1 or v1beta2. Without it, the newest that this version of Kueue serves.

    If the version `is_assumed`, v1beta1 may be asked for because the cluster has no other, so it has the old words.
    """
    api = api or ("v1beta2" if features_of(version).v1beta2 else "v1beta1")
    findings = [*desired.findings, *_objections(desired, version, api)]
    reader = ManifestReader(version, findings)
    by_file: dict[str, list[Obj]] = {}
    for ref, obj in sorted(desired.objects.items()):
        served = "v1alpha1" if version < _V1BETA1_FROM.get(ref.kind, (0, 0)) else api
        manifest = to_served(_for_argo(obj), f"{KUEUE_GROUP}/{served}")
        if _has_new_words(obj) and features_of(version).v1beta2 and not is_assumed:
            manifest["spec"]["flavorFungibility"] = obj["spec"]["flavorFungibility"]
        if served != "v1beta2":  # it may lack a field that the input uses
            reader.desired(_placed(manifest, desired.places[ref]))
        by_file.setdefault(_FILE_OF_KIND[ref.kind], []).append(manifest)
    if findings:
        return Rendered({}, findings)
    names = [name for name in FILE_NAMES if name in by_file]
    kustomization = {"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": names}
    by_file[_KUSTOMIZATION] = [kustomization]
    return Rendered({name: MARK + as_yaml(by_file[name]) for name in (*names, _KUSTOMIZATION)}, [])


def doubts(desired: Desired, api: str | None, is_assumed: bool) -> list[str]:
    """Where the overlay may drift, for want of knowing the cluster's Kueue."""
    queues = [ref.name for ref, obj in sorted(desired.objects.items()) if _has_new_words(obj)]
    if not (queues and api == "v1beta1" and is_assumed):
        return []
    return [
        f"ClusterQueue {listing(queues)} is rendered with the words Borrow and Preempt, which every Kueue takes. "
        "Kueue 0.16 and newer give them back as MayStopSearch, which Argo CD shows as drift. "
        f"Give the cluster's version in {option_text('scheduler')}, or a {option_text('snapshot')}, to get the "
        "right words."
    ]


def _has_new_words(obj: Obj) -> bool:
    return "MayStopSearch" in (dig(obj, "spec", "flavorFungibility") or {}).values()


def _placed(manifest: Obj, place: str) -> Document:
    return Document(manifest, lambda path: place)


def _objections(desired: Desired, version: Version, api: str) -> list[Finding]:
    if not desired.objects and not desired.findings:
        message = "The input has no objects, and an empty overlay would have Argo CD prune every queue."
        return [Finding(INVALID, "error", "layout", message, "Give a layout or manifests.", "layout")]
    if api == "v1beta2" and not features_of(version).v1beta2:
        message = f"Kueue {version_text(version)} does not serve v1beta2."
        return [Finding(UNSUPPORTED, "error", "api_version", message, "Use v1beta1.", "api_version")]
    return []


def _for_argo(obj: Obj) -> Obj:
    """As the server gives it back, or Argo CD would show drift: with canonical quantities and no empty fields.

    A default that the server adds to a mapping is no drift, but one in a list is, since lists are compared whole.
    Only a RoleBinding's subjects get such a default.
    """
    content = content_of(obj) if obj["kind"] == "RoleBinding" else stated_content(obj)
    annotations = {_WAVE: _WAVE_OF_KIND[obj["kind"]]}
    if obj["kind"] == "Namespace":
        annotations[_OPTIONS] = "Prune=false,Delete=false"  # a team's work must outlive its queue
    elif WRITTEN_KINDS[obj["kind"]].group == KUEUE_GROUP:
        annotations[_OPTIONS] = "SkipDryRunOnMissingResource=true"  # the operator installs these kinds late
    metadata = {**obj["metadata"], "annotations": annotations | annotations_of(obj)}
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "metadata": metadata, **content}
