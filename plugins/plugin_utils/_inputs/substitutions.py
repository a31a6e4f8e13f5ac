"""The options `namespace` and `variables`: what a site's manifests leave to whoever applies them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...module_utils._jobs.jobs import is_job, submit
from ...module_utils._jobs.references import REFERENCED_KINDS, is_referenced
from ...module_utils._jobs.trimming import SPEC_FIELDS, trim_job, trim_runtime
from ...module_utils._jobs.unknown_kinds import has_containers
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import KNOWN_KINDS, KUEUE_GROUP, Obj, group_of
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.releases import NEWEST_KUEUE
from ...module_utils._kueue.validation.problems import AMBIGUOUS, KeyPath
from ...module_utils._kueue.validation.scalars import SHORT_NAME
from ...module_utils._kueue.validation.shapes import Reading
from ...module_utils._kueue.validation.variables import (
    GIVE_VALUES,
    OR_ESCAPE,
    Filling,
    Values,
    is_from_a_server,
    is_note,
    is_script,
    read_variables,
    without_values,
)
from .files.documents import Document
from .manifests import ManifestReader, is_written
from .unwritten import settings_manifest

# Skipped, but simulated. They hold no scripts.
_SURROUNDINGS = ("Node", "PriorityClass", "LimitRange", "ResourceQuota", "RuntimeClass", "ResourceClaimTemplate")
# What decides the Workloads of a kind that no snapshot keeps, and that has no table of fields for that reason.
_OF_ANY_JOB = frozenset(
    ("namespace", "resources", "nodeSelector", "tolerations", "priorityClassName", "queueName", "count", "minReplicas")
)


class _Missing(NamedTuple):
    name: str
    place: str
    is_needed: bool  # the input cannot be used without it
    is_read: bool
    is_written: bool  # and so planned as it will be, even with the ${NAME} in it


@dataclass
class Substitutions:
    """It collects the faults of all the manifests that it is applied to, so that one error can name them all.

    Release 1.0 had no variables, and took a ${NAME} for text wherever text would do. Without the option that holds.
    """

    namespace: str = ""
    values: Values | None = None
    simulates: bool = True  # if not, only the objects that are written matter
    _faults: list[Finding] = field(default_factory=list)
    _missing: list[_Missing] = field(default_factory=list)

    @classmethod
    def of(cls, options: Obj, simulates: bool = True) -> Substitutions:
        of_namespace, of_values, given = Reading(), Reading(), options.get("variables")
        namespace = options.get("namespace") and SHORT_NAME.read(options["namespace"], ("namespace",), of_namespace)
        values = None if given is None else read_variables(given, of_values)
        faults = Document(namespace, lambda path: "namespace").findings(of_namespace.problems, "namespace")
        faults += Document.inline(given, "variables").findings(of_values.problems, "variables")
        return cls(namespace or "", values, simulates, faults)

    def applied_to(self, document: Document) -> Document:
        filling, place = Filling(self.values), document.place
        value = filling.filled(document.value)
        document = Document(value, lambda path: place(*filling.as_written(path)))
        if not (isinstance(value, dict) and isinstance(value.get("kind"), str)):
            return document
        metadata = value.get("metadata")
        if self.namespace and isinstance(metadata, dict) and metadata.get("namespace") in (None, ""):
            metadata |= {"namespace": self.namespace} if _is_namespaced(value) else {}
        blanks = [blank for blank in filling.blanks if self._matters(value, blank.path)]
        problems = [problem for problem in filling.reading.problems if self._matters(value, problem.path)]
        self._faults += document.findings(problems, "variables")
        is_needed = bool(blanks) and (self.values is not None or _is_refused(document))
        self._missing += (
            _Missing(name, document.place(*path), is_needed, _is_read(value, path), is_written(value))
            for name, path in blanks
        )
        return document._replace(unfilled=frozenset(blank.path for blank in blanks)) if is_needed else document

    def findings(self) -> Iterator[Finding]:
        yield from self._faults
        if any(one.is_needed for one in self._missing):
            message = without_values([one[:2] for one in self._missing], self.values)
            remedy = f"{GIVE_VALUES} {OR_ESCAPE}"
            yield Finding(AMBIGUOUS, "error", "variables", message, remedy, self._missing[0].place)
        elif self.simulates and (read := [one for one in self._missing if one.is_read]):
            message = f"{without_values([one[:2] for one in read], None)} The plan takes the text as it stands."
            doubt = "" if all(one.is_written for one in read) else "some variables have no value"
            yield Finding(AMBIGUOUS, "warning", "variables", message, GIVE_VALUES, read[0].place, doubt=doubt)

    def _matters(self, obj: Obj, path: KeyPath) -> bool:
        """Not in a job's commands, nor in an object that is only skipped: a ${NAME} there may be a shell's."""
        if is_from_a_server(path):
            return False
        if is_written(obj) or path[:1] in (("kind",), ("apiVersion",)):
            return True
        is_simulated = is_job(obj) or is_referenced(obj) or settings_manifest(obj) or _is_surrounding(obj)
        return bool(self.simulates and is_simulated) and not (is_script(path) or is_note(path))


def _is_read(obj: Obj, path: KeyPath) -> bool:
    """Whether a plan may depend on the field."""
    if is_note(path):
        return False
    if is_referenced(obj):
        return _has(trim_runtime(obj), path)
    if not is_job(obj):
        return True
    if path in (("metadata", "name"), ("metadata", "generateName")):
        return False
    if obj["kind"] in SPEC_FIELDS:
        return _has(trim_job(obj), path)
    return any(key in _OF_ANY_JOB or str(key).startswith(f"{KUEUE_GROUP}/") for key in path)


def _is_surrounding(obj: Obj) -> bool:
    return obj["kind"] in _SURROUNDINGS and _known_scope(obj) is not None


def _is_namespaced(obj: Obj) -> bool:
    """No server is asked. Of an unknown kind, only one that makes pods matters, and its name tells a cluster's own."""
    known = _known_scope(obj)
    if known is not None:
        return known
    return not obj["kind"].startswith("Cluster") and (is_job(obj) or has_containers(obj))


def _known_scope(obj: Obj) -> bool | None:
    known = KNOWN_KINDS.get(obj["kind"]) or REFERENCED_KINDS.get(obj["kind"])
    return known.namespaced if known and known.group == group_of(obj) else None


def _is_refused(document: Document) -> bool:
    """Whether a ${NAME} in it stands where no such text can."""
    findings: list[Finding] = []
    manifest = ManifestReader(NEWEST_KUEUE, findings).desired(document)
    if manifest and manifest.use == "job" and manifest.obj:
        findings += submit(manifest.obj, Snapshot(), Installation(NEWEST_KUEUE)).findings
    return any(finding.severity == "error" and "${" in finding.message for finding in findings)


def _has(value: Any, path: KeyPath) -> bool:
    for key in path:
        try:
            value = value[key]
        except (LookupError, TypeError):
            return False
    return value is not None
