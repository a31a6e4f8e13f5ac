"""One Kubernetes object from an input, checked and made plain: as desired state, or as a cluster's state."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from ...module_utils._jobs.jobs import is_job
from ...module_utils._jobs.kinds import is_bare_workload, job_kind_of, parent_kind_of
from ...module_utils._jobs.references import REFERENCED_KINDS, is_referenced
from ...module_utils._jobs.trimming import trim_job, trim_runtime
from ...module_utils._jobs.unknown_kinds import has_containers, unknown_job
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import (
    BATCH_ROLES,
    KNOWN_KINDS,
    KUEUE_GROUP,
    LAST_APPLIED,
    NAMESPACE_NAME_LABEL,
    OBSERVED_KINDS,
    OWNER_LABEL,
    WRITTEN_KINDS,
    Obj,
    Ref,
    dig,
    group_of,
)
from ...module_utils._k8s.wording import listing, nearest, option_text
from ...module_utils._kueue.api_versions import to_internal
from ...module_utils._kueue.releases import Version
from ...module_utils._kueue.validation.problems import AMBIGUOUS, INVALID, quoted, shortened
from ...module_utils._kueue.validation.scalars import (
    ANYTHING,
    FILLED,
    IGNORED,
    LABEL_KEY,
    LABELS,
    NAME,
    SHORT_NAME,
    TEXT,
    text_of,
)
from ...module_utils._kueue.validation.shapes import Field, MapOf, Reading, Record
from .files.documents import Document
from .schema.cluster_objects import CRON_JOB, JOB, JOB_STATE, METADATA, OBSERVED, PLACED, QUEUE_STATUS
from .schema.kueue_objects import WRITTEN

Use = Literal["written", "job", "referenced", "other"]

NAME_A_NAMESPACE = f"Name it there, or give {option_text('namespace')}."

_KUEUE_KINDS = ("Workload", *(kind for kind, known in WRITTEN_KINDS.items() if known.group == KUEUE_GROUP))
_KINDS_OF_OTHERS_TOO = ("Workload", "Topology", "Cohort")
# Manifests with these, or with a parent of jobs, opened before they were simulated. What a server takes still does.
_ONCE_SKIPPED = ("TrainJob", "RayService", "JAXJob", "SparkApplication")
_SET_BY_SERVER = (
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "managedFields",
    "finalizers",
    "ownerReferences",
    "selfLink",
    "generateName",
)
# They describe the cluster that the object was read from, not what its author wants.
_FOREIGN_KEYS = {
    "labels": (OWNER_LABEL, NAMESPACE_NAME_LABEL),
    "annotations": (
        LAST_APPLIED,
        "openshift.io/sa.scc.mcs",
        "openshift.io/sa.scc.supplemental-groups",
        "openshift.io/sa.scc.uid-range",
    ),
}
MOST_ANNOTATION_BYTES = 256 * 1024


def _desired_shape(kind: str) -> Record:
    metadata = {
        "name": Field({"Namespace": SHORT_NAME, "RoleBinding": FILLED}.get(kind, NAME), required=True),
        "namespace": Field(SHORT_NAME if WRITTEN_KINDS[kind].namespaced else IGNORED),
        "labels": Field(LABELS),
        "annotations": Field(MapOf(LABEL_KEY, TEXT)),
    } | dict.fromkeys(_SET_BY_SERVER, Field(IGNORED))
    return _object_shape(kind, Field(Record(metadata), required=True), Field(IGNORED))


def _object_shape(kind: str, metadata: Field, status: Field) -> Record:
    head = {"apiVersion": Field(TEXT), "kind": Field(TEXT), "metadata": metadata}
    return Record({**head, **WRITTEN[kind].fields, "status": status})


_DESIRED = {kind: _desired_shape(kind) for kind in WRITTEN}
_OBSERVED_WRITTEN = {kind: _object_shape(kind, Field(METADATA, required=True), Field(QUEUE_STATUS)) for kind in WRITTEN}
_HEAD = Record(dict.fromkeys(("apiVersion", "kind"), Field(FILLED, "Every Kubernetes object has one.", required=True)))


class Manifest(NamedTuple):
    use: Use
    ref: Ref
    obj: Obj | None  # None if it has errors
    makes_pods: bool = False  # of an "other", whose pods a default LocalQueue would take


@dataclass
class ManifestReader:
    version: Version
    findings: list[Finding]
    submits: bool = False  # its jobs are simulated, which takes a namespace
    _memo: dict[object, Any] = field(default_factory=dict)
    _generated: set[Ref] = field(default_factory=set)

    def desired(self, document: Document) -> Manifest | None:
        """None where not even its identity can be told."""
        ref = self._identify(document)
        if ref is None:
            return None
        manifest = self._desired(document, ref)
        return manifest._replace(obj=None) if document.unfilled else manifest

    def _desired(self, document: Document, ref: Ref) -> Manifest:
        value = document.value
        reading = Reading(self.version, _api_of(value))
        if is_written(value):
            obj = _DESIRED[ref.kind].read(value, (), reading)
            _check_desired_metadata(ref, obj.get("metadata") or {}, reading)
            return Manifest("written", ref, to_internal(obj) if self._passes(document, ref, reading) else None)
        if _is_queued(value) or parent_kind_of(value):
            obj = JOB.read(value, (), reading)
            was_skipped = parent_kind_of(value) or ref.kind in _ONCE_SKIPPED
            if self.submits and not (ref.namespace or was_skipped):
                _check_namespace(ref, reading, INVALID)
            if reading.problems and was_skipped:
                found = document.findings(reading.problems, shortened(str(ref)))
                if all(finding.code == AMBIGUOUS for finding in found):
                    self.findings += [replace(finding, severity="warning") for finding in found]
                    return Manifest("job", ref, _named(value, ref))
            return Manifest("job", ref, _named(obj, ref) if self._passes(document, ref, reading) else None)
        if unknown_job(value):
            return Manifest("job", ref, _named(value, ref))
        if is_referenced(value):
            return Manifest("referenced", ref, _referenced(value, ref, reading))
        obj = {"apiVersion": text_of(value["apiVersion"]), "kind": ref.kind}
        if _is_observed(value) and ref.kind != "ConfigMap":
            # It is never written, so its faults are not ours to refuse; but a plan may read it if it is sound.
            whole = OBSERVED[ref.kind].read(value, (), replace(reading, observed=True))
            obj = obj if reading.problems else whole
        return Manifest("other", ref, _named(obj, ref), has_containers(value))

    def observed(self, document: Document, from_server: bool = False) -> Obj | None:
        """The object with its status. None if it has errors, or is of no use to a plan."""
        ref = self._identify(document)
        if ref is None:
            return None
        value = document.value
        metadata = value["metadata"]
        from_server = from_server or ("uid" in metadata and "resourceVersion" in metadata)
        reading = Reading(self.version, _api_of(value), False, True, ANYTHING if from_server else None, self._memo)
        if "managedFields" in metadata or "name" not in metadata:
            value = {**value, "metadata": {**metadata, "managedFields": None, "name": ref.name}}
        if is_written(value) or (ref.kind == "RoleBinding" and dig(metadata, "labels", OWNER_LABEL)):
            obj, namespaced = _OBSERVED_WRITTEN[ref.kind].read(value, (), reading), WRITTEN_KINDS[ref.kind].namespaced
        elif _is_observed(value):
            obj, namespaced = OBSERVED[ref.kind].read(value, (), reading), ref.kind in ("Workload", "LimitRange")
        elif _is_queued(value):
            obj, namespaced = JOB.read(value, (), reading), False
            if ref.kind in PLACED and not reading.problems:
                PLACED[ref.kind].read(value, (), reading)
        elif is_referenced(value):
            return _referenced(value, ref, reading)
        elif ref.kind == "CronJob" and parent_kind_of(value):
            # One that no server would hold makes no runs, and does not spoil the file.
            obj = CRON_JOB.read(value, (), reading)
            return _named(trim_job(obj), ref) if ref.namespace and not reading.problems else None
        else:
            return None
        if namespaced:
            _check_namespace(ref, reading)
        if job_kind_of(value) and not reading.problems:
            JOB_STATE.read(obj, (), reading)
        if not self._passes(document, ref, reading):
            return None
        if (obj["metadata"].get("name"), obj["metadata"].get("namespace", "")) != (ref.name, ref.namespace):
            obj = _named(obj, ref)
        if ref.kind == "Namespace":
            obj["metadata"].setdefault("labels", {})[NAMESPACE_NAME_LABEL] = ref.name
        return to_internal(obj)

    def _passes(self, document: Document, ref: Ref, reading: Reading) -> bool:
        if reading.problems:
            self.findings += document.findings(reading.problems, shortened(str(ref)))
        return not reading.problems

    def _identify(self, document: Document) -> Ref | None:
        value, reading = document.value, Reading(self.version)
        if not isinstance(value, dict):
            reading.wrong_type((), value, "a Kubernetes object")
        elif "kind" not in value and value.keys() & {"teams", "flavors", "cohorts", "priority_classes"}:
            reading.fault((), "is a layout, not a Kubernetes object", f"Give it as {option_text('layout')}.")
        elif not all(isinstance(value.get(key), str) and value[key] for key in _HEAD.fields):
            _HEAD.read({key: value.get(key) for key in _HEAD.fields}, (), reading)
            if not reading.problems:
                reading.fault(("kind",), "or apiVersion is not text", "Write the object's kind and API version.")
        else:
            _check_api_version(value, reading)
            ref = self._ref_of(value, reading)
            if not f"{ref}{value['apiVersion']}".isprintable():
                reading.fault((), "has an unprintable character in its kind, apiVersion or name", "Remove it.")
            return ref if self._passes(document, ref, reading) else None
        self.findings += document.findings(reading.problems, document.place())
        return None

    def _ref_of(self, value: Obj, reading: Reading) -> Ref:
        kind, metadata = text_of(value["kind"]) or "", value.get("metadata")
        if not isinstance(metadata, dict):
            if not reading.problems:
                reading.wrong_type(("metadata",), metadata, "a mapping with the object's name")
            return Ref(kind, "", "")
        known = WRITTEN_KINDS.get(kind) or (OBSERVED_KINDS[kind] if _is_observed(value) else None)
        known = REFERENCED_KINDS[kind] if is_referenced(value) else known
        namespace = metadata.get("namespace") if known is None or known.namespaced else None
        if namespace is not None and type(namespace) is not str:  # pylint: disable=unidiomatic-typecheck
            namespace = TEXT.read(namespace, ("metadata", "namespace"), reading)
        ref = Ref(kind, namespace or "", text_of(metadata.get("name")) or "")
        if ref.name:
            return ref
        prefix = text_of(metadata.get("generateName"))
        if not prefix or is_written(value):
            reading.fault(("metadata", "name"), "is missing", "Give the object a name.")
            return ref
        ref, copies = ref._replace(name=prefix), 1
        while ref in self._generated:
            copies += 1
            ref = ref._replace(name=f"{prefix}{copies}")
        self._generated.add(ref)
        return ref


def _api_of(value: Obj) -> str:
    return str(value["apiVersion"]).rpartition("/")[2]


def is_written(value: Obj) -> bool:
    described = WRITTEN.get(value["kind"])
    if described is None or value["apiVersion"] not in described.api_versions:
        return False
    return value["kind"] != "RoleBinding" or dig(value, "roleRef", "name") in BATCH_ROLES


def is_for_a_tool(value: Any) -> bool:
    """Such as the configuration of a kind cluster. With no metadata and no spec, it is no object of any cluster."""
    if not isinstance(value, dict) or value.keys() & {"metadata", "spec"} or not isinstance(value.get("kind"), str):
        return False
    group = group_of(value)
    return "." in group and "kueue" not in group.lower() and not (value["kind"] in KNOWN_KINDS or is_job(value))


def _is_queued(value: Obj) -> bool:
    return is_bare_workload(value) or job_kind_of(value) is not None


def _referenced(value: Obj, ref: Ref, reading: Reading) -> Obj:
    """Its faults matter only to a job that names it, and are found then."""
    plain = JOB.read(value, (), reading)
    return _named(trim_runtime(value if reading.problems else plain), ref)


def _is_observed(value: Obj) -> bool:
    return value["kind"] in OBSERVED and OBSERVED_KINDS[value["kind"]].group == group_of(value)


def _check_api_version(value: Obj, reading: Reading) -> None:
    """A slip in a Kueue object's head must not get it skipped as somebody else's kind."""
    kind, api_version, group = value["kind"], value["apiVersion"], group_of(value)
    if kind in _KUEUE_KINDS:
        served = WRITTEN[kind if kind in WRITTEN else "ClusterQueue"].api_versions
        is_ours = kind not in _KINDS_OF_OTHERS_TOO or "kueue" in api_version.lower() or not group
    elif kind in WRITTEN:
        served = WRITTEN[kind].api_versions
        is_ours = group in ("", "core", WRITTEN_KINDS[kind].group)
    else:
        if group == KUEUE_GROUP:
            kinds = {known.lower(): known for known in _KUEUE_KINDS}
            meant = kinds.get(nearest(kind[:100].lower(), kinds) or "") or f"one of {listing(_KUEUE_KINDS, 20)}"
            reading.fault(("kind",), f"is {quoted(kind)}, which Kueue does not have", f"Use {meant}.")
        elif group == "gpuops.kueue":
            remedy = f"A saved snapshot has the kind Snapshot, and goes under {option_text('snapshot')}."
            reading.fault(("kind",), f"is {quoted(kind)}, which cannot be used here", remedy)
        return
    if is_ours and api_version not in served:
        reading.fault(("apiVersion",), f"is {quoted(api_version)}, which has no {kind}", f"Use {served[0]}.")


def _check_namespace(ref: Ref, reading: Reading, code: str = AMBIGUOUS) -> None:
    if not ref.namespace:
        cause = f"is missing, so the {ref.kind} would land in whichever namespace is current"
        remedy = "Name its namespace." if reading.observed else NAME_A_NAMESPACE
        reading.fault(("metadata", "namespace"), cause, remedy, code)


def _check_desired_metadata(ref: Ref, metadata: Obj, reading: Reading) -> None:
    if WRITTEN_KINDS[ref.kind].namespaced:
        _check_namespace(ref, reading)
    if ref.name in (".", "..") or (ref.kind == "RoleBinding" and set(ref.name) & set("/%")):
        reading.fault(("metadata", "name"), "cannot be part of a URL", "Use a name without / and %.")
    metadata.update(own_metadata({section: metadata.pop(section, None) for section in _FOREIGN_KEYS}))
    if annotation_bytes(metadata.get("annotations", {})) > MOST_ANNOTATION_BYTES:
        reading.fault(("metadata", "annotations"), "has more than 256 KiB", "Shorten them.")


def annotation_bytes(annotations: Obj) -> int:
    return sum(len(key) + len((text or "").encode()) for key, text in annotations.items())


def own_metadata(metadata: Obj) -> Obj:
    """The labels and annotations that the object's author gave it."""
    sections = {
        section: {key: text for key, text in (metadata.get(section) or {}).items() if key not in foreign}
        for section, foreign in _FOREIGN_KEYS.items()
    }
    return {section: entries for section, entries in sections.items() if entries}


def _named(obj: Obj, ref: Ref) -> Obj:
    others = {key: item for key, item in (obj.get("metadata") or {}).items() if key != "namespace"}
    return {**obj, "metadata": others | metadata_of(ref)}


def metadata_of(ref: Ref) -> Obj:
    return {"name": ref.name, "namespace": ref.namespace} if ref.namespace else {"name": ref.name}
